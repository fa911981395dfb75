/* Flat areas repeat a few bits, in which a wrong decoder can cycle for ever. Only the state that
 * comes in from before the area tells which cycle is right. So where settling got stuck, each leg
 * is decoded from many guesses, and jpeg_repair then need only look up the one that came true.
 *
 * This kernel also lists the waves that jpeg_repair starts with. */

/* Lane n guesses that an MCU starts n times this far into the piece before the leg. As it is a
 * prime, some lane is right in a run of equal MCUs of up to JPEG_LANES bits, unless of just 29. */
enum { LANE_SPACING = 29 };

enum { MARGIN = 4 }; /* pieces that are staged before a zone */

/* The leg is staged from bit `start`, after the piece before it. */
static void explore_leg(global jpeg_leg *leg, walker *walk, uint start,
                        global const jpeg_piece *pieces, uint first, uint count)
{
    const uint lane = get_local_id(0) % JPEG_LANES;
    uint state = 0;
    if (first) {
        /* Where settling did work, one lane should have its result. */
        const uint anchor =
            pieces[first - 1].anchor ? pieces[first - 1].anchor : lane * LANE_SPACING;
        state =
            lane ? walk_piece(walk, start - JPEG_PIECE_BITS, 0, anchor) : pieces[first - 1].exit;
    }
    leg->entries[lane] = state;
    for (uint i = 0; i < JPEG_LEG; i++) {
        const uint anchor = first + i < count ? pieces[first + i].anchor : JPEG_PIECE_BITS;
        state = walk_piece(walk, start + i * JPEG_PIECE_BITS, state, anchor);
        leg->steps[lane][i] = state | walk->blocks << 16;
    }
}

/* One group for each zone. */
TASK_KERNEL(jpeg_explore, JPEG_GROUP)
{
    local uint4 skips[JPEG_COMPONENTS * SKIP_VECTORS];
    local uint4 words[STAGED_VECTORS(MARGIN + JPEG_ZONE)];
    local uint stuck[2]; /* the zone before, and this one */
    FIND_GIVEN_TASK(jpeg_decode_task);
    global const jpeg_piece *pieces = AT(jpeg_piece, task->pieces);
    const uint item = get_local_id(0), first = group * JPEG_ZONE, count = task->shape.pieces;

    if (item < 2)
        stuck[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint seen = first - JPEG_ZONE + item;
    if (item < 2 * JPEG_ZONE && seen < count && pieces[seen].entry == STUCK)
        atomic_or(&stuck[item / JPEG_ZONE], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    const bool explored = stuck[1];
    if (explored) {
        stage_skips(skips, arena, task);
        stage_pieces(words, arena, task, first - MARGIN, MARGIN + JPEG_ZONE);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint leg = item / JPEG_LANES * JPEG_LEG;
    if (explored && first + leg < count) {
        walker walk;
        walk_init(&walk, words, skips, arena, task);
        explore_leg(AT(jpeg_leg, task->legs) + (first + leg) / JPEG_LEG, &walk,
                    (MARGIN + leg) * JPEG_PIECE_BITS, pieces, first + leg, count);
    }

    /* A run of explored zones gets one wave, at its start. */
    const uint index = first + item;
    if (item < JPEG_ZONE && index < count) {
        const uint wanted = index ? pieces[index - 1].exit : 0;
        if (explored ? !item && !stuck[0] : pieces[index].entry != wanted)
            AT(jpeg_wave, task->waves)
        [atomic_inc(&task->wave_count)] = (jpeg_wave){ index, wanted };
    }
    if (!item)
        AT(uchar, task->explored)[group] = explored;
}
