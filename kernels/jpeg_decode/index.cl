/* Decodes each piece from its true entry, notes where its blocks start and their DC, and judges the
 * file. If no piece finds a fault, then every block has been noted, and lies within its segment. */

enum { BLOCK_RELATIVE = 1 << 24 }; /* its DC lacks the differences before its piece */

typedef struct {
    global const uint *ends;
    global uint2 *blocks;
    uint origin; /* the position in the stream of the first staged bit */
    uint segments, segment_blocks, total_blocks;
    uint slot_components, mcu_blocks;

    uint segment, segment_end, last_block; /* the last two are just past the segment */
    uint slot;                             /* twice the next block's place in its MCU */
    uint y, cb, cr;                        /* each component's DC differences so far */
    uint relative;                         /* BLOCK_RELATIVE, until a segment starts */
} indexer;

/* From here on, the walker counts the file's blocks. */
static void enter_segment(indexer *index, walker *walk, uint blocks_done)
{
    const uint first_block = index->segment * index->segment_blocks;
    walk->blocks = first_block + blocks_done;
    index->segment_end = 8 * index->ends[index->segment] - index->origin;
    index->last_block = min(first_block + index->segment_blocks, index->total_blocks);
}

/* A block's note has the position of its first AC symbol, and then its DC in 16 bits, the length of
 * that in the stream in 8, and a flag. */
static void note_block(indexer *index, const walker *walk)
{
    const uint symbol = next_symbol(walk), component = index->slot_components >> index->slot & 3;
    const int difference = symbol_value(symbol, peek(&walk->window));
    index->y += component == 0 ? difference : 0;
    index->cb += component == 1 ? difference : 0;
    index->cr += component == 2 ? difference : 0;
    const uint dc = select(select(index->y, index->cb, component & 1), index->cr, component & 2);
    index->blocks[walk->blocks] =
        (uint2)(index->origin + walk->window.position + symbol_bits(symbol),
                (dc & 0xFFFF) | symbol_bits(symbol) << 16 | index->relative);
    index->slot = index->slot + 2 == 2 * index->mcu_blocks ? 0 : index->slot + 2;
}

/* Returns whether the piece is sound, and ends as `piece` says it does. */
static bool index_piece(indexer *index, walker *walk, uint end, jpeg_piece piece)
{
    /* Some cameras leave bytes after a segment's last block. They mean nothing. */
    if (walk->blocks >= index->last_block)
        walk->window.position = 0;

    uint first_block = walk->blocks, limit = min(end, index->segment_end);
    for (;;) {
        if (walk->blocks >= index->last_block || walk->window.position >= limit) {
            const bool complete = walk->blocks >= index->last_block;
            if (walk->damaged || (complete && walk->window.position > index->segment_end))
                return false;
            if (index->segment_end > end)
                return complete || (walk_state(walk, end) == piece.exit &&
                                    walk->blocks - first_block == piece.blocks);
            if (!complete || ++index->segment == index->segments)
                return complete;

            walk_from(walk, index->segment_end, 0);
            enter_segment(index, walk, 0);
            first_block = walk->blocks;
            limit = min(end, index->segment_end);
            index->slot = index->y = index->cb = index->cr = index->relative = 0;
        }
        if (walk->window.position < limit) {
            if (!walk->zigzag)
                note_block(index, walk);
            walk_step(walk);
        }
    }
}

TASK_KERNEL(jpeg_index, JPEG_GROUP)
{
    local uint4 skips[JPEG_COMPONENTS * SKIP_VECTORS];
    local uint4 words[STAGED_VECTORS(JPEG_GROUP)];
    FIND_GIVEN_TASK(jpeg_decode_task);
    const uint first = group * JPEG_GROUP, at = first + get_local_id(0);
    stage_skips(skips, arena, task);
    stage_pieces(words, arena, task, first, JPEG_GROUP);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (at >= task->shape.pieces || task->unsettled)
        return;

    global const jpeg_piece *pieces = AT(jpeg_piece, task->pieces);
    indexer index = {
        .ends = segment_ends(arena, task),
        .blocks = AT(uint2, task->blocks),
        .origin = first * JPEG_PIECE_BITS,
        .segments = task->shape.segments,
        .segment_blocks = task->shape.segment_blocks,
        .total_blocks = task->shape.blocks,
        .slot_components = task->shape.slot_components,
        .mcu_blocks = task->shape.mcu_blocks,
        .segment = at ? AT(uint, task->segments)[at - 1] : 0,
        .relative = BLOCK_RELATIVE,
    };
    const uint start = get_local_id(0) * JPEG_PIECE_BITS;
    walker walk;
    walk_init(&walk, words, skips, arena, task);
    walk_from(&walk, start, at ? pieces[at - 1].exit : 0);
    enter_segment(&index, &walk, AT(uint4, task->totals)[at].y);
    index.slot = 2 * ((walk.blocks + (walk.zigzag != 0)) % index.mcu_blocks);

    if (!index_piece(&index, &walk, start + JPEG_PIECE_BITS, pieces[at]))
        atomic_or(AT(uint, task->verdict), JPEG_DAMAGED);
    AT(ushort4, task->dc_sums)
    [at] = (ushort4)(index.y, index.cb, index.cr, !index.relative);
}
