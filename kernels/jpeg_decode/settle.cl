/* The first search for each piece's entry. Every piece is decoded from a guess, and then again from
 * its neighbour's exit for as long as that changes. A wrong decoder soon falls into step with the
 * right one, so in a photo few pieces are left after a few rounds. */

#ifndef SETTLE_ROUNDS
#define SETTLE_ROUNDS 32
#endif
#ifndef STUCK_BLOCKS
#define STUCK_BLOCKS 512 /* a decoder that is out of step for so long is probably in a cycle */
#endif

static uint count_segments_to(global const uint *ends, uint count, uint byte)
{
    uint low = 0;
    while (low < count) {
        const uint middle = (low + count) / 2;
        if (ends[middle] <= byte)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static uint find_anchor(global const uint *ends, uint segments, uint index)
{
    const uint start = index * JPEG_PIECE_BITS;
    return segments ? max(8 * ends[segments - 1], start) - start : 0;
}

/* Guesses differ, or those of a flat area could all agree and all be wrong. Piece 0's is right. */
static uint guess_entry(uint index)
{
    return index * 0x9E3779B1 >> 27;
}

/* Takes the exit of the piece before as the entry. True if the piece must be decoded again. */
static bool follow_neighbour(local jpeg_piece *piece, uint round)
{
    const uint wanted = piece[-1].exit;
    if (piece->entry == wanted || piece->entry == STUCK)
        return false;
    const bool stuck = !piece->anchor && round > 2 &&
                       (round == SETTLE_ROUNDS || round * piece[-1].blocks > STUCK_BLOCKS);
    piece->entry = stuck ? STUCK : wanted;
    return !piece->anchor && !stuck;
}

TASK_KERNEL(jpeg_settle, JPEG_GROUP)
{
    local uint4 skips[JPEG_COMPONENTS * SKIP_VECTORS];
    local uint4 words[STAGED_VECTORS(JPEG_GROUP)];
    local jpeg_piece pieces[JPEG_GROUP];
    local uchar queue[JPEG_GROUP];
    local uint queued[2];
    FIND_GIVEN_TASK(jpeg_decode_task);
    const uint item = get_local_id(0);
    const uint first = group * (JPEG_GROUP - JPEG_LEAD), index = first + item;
    const uint count = min(task->shape.pieces - first, (uint)JPEG_GROUP);
    const bool owned = item < count && (item >= JPEG_LEAD || !group);

    stage_skips(skips, arena, task);
    stage_pieces(words, arena, task, first, JPEG_GROUP);
    global const uint *ends = segment_ends(arena, task);
    const uint segments =
        count_segments_to(ends, task->shape.segments, (index + 1) * (JPEG_PIECE_BITS / 8));
    pieces[item].entry = guess_entry(index);
    pieces[item].anchor = find_anchor(ends, segments, index);
    queue[item] = item;
    if (item < 2)
        queued[item] = item ? 0 : count;

    /* The queue keeps the busy items together. Groups start it at different items, since a GPU may
     * give the first items of every group to the same scheduler. */
    const uint place = (item + 32 * get_group_id(0)) % JPEG_GROUP;
    walker walk;
    walk_init(&walk, words, skips, arena, task);
    uint round = 0, busy;
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        busy = queued[round % 2];
        if (place < busy) {
            const uint at = queue[place];
            pieces[at].exit =
                walk_piece(&walk, at * JPEG_PIECE_BITS, pieces[at].entry, pieces[at].anchor);
            pieces[at].blocks = walk.blocks;
        }
        round++;
        if (!item)
            queued[round % 2] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item && item < count && follow_neighbour(&pieces[item], round))
            queue[atomic_inc(&queued[round % 2])] = item;
    } while (busy);

    if (owned) {
        AT(jpeg_piece, task->pieces)[index] = pieces[item];
        AT(uint, task->segments)[index] = segments;
    }
}
