/* Planes to a baseline scan. jpeg_code_segments codes runs of blocks on their own, and
 * jpeg_join_segments shifts those into one string of bits. */

enum {
    GROUP = JPEG_ENCODE_GROUP,
    /* These first items redo the blocks before the segment, for the DC values that it starts from.
     */
    LEAD_ITEMS = GROUP - JPEG_SEGMENT_BLOCKS,
    SEGMENT_WORDS = JPEG_SEGMENT_BLOCKS * JPEG_BLOCK_WORDS,
    NEAR_WORDS = 1536, /* of a segment are put together in local memory; only noise has more */
    SUM_RUN = 8,
    END_OF_BLOCK = 0x00,
    SIXTEEN_ZEROS = 0xF0,
};

typedef struct {
    uint values[GROUP], runs[GROUP / SUM_RUN];
} sum_space;

/* The sum of the values of the items before this one, and that of them all. */
INLINE uint2 sum_over_group(local sum_space *space, uint value)
{
    const uint item = get_local_id(0);
    space->values[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint before = 0, total = 0;
    for (uint i = 0; i < SUM_RUN; i++)
        before += i < item % SUM_RUN ? space->values[item / SUM_RUN * SUM_RUN + i] : 0;
    if (item % SUM_RUN == SUM_RUN - 1)
        space->runs[item / SUM_RUN] = before + value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = 0; run < GROUP / SUM_RUN; run++) {
        before += run < item / SUM_RUN ? space->runs[run] : 0;
        total += space->runs[run];
    }
    return (uint2)(before, total);
}

typedef struct {
    uint plane;
    uint2 place;  /* in blocks */
    uint earlier; /* how many blocks back its plane's previous one is */
    bool
        filler; /* outside the plane: it has only the DC of the block before, which `place` names */
} block_site;

INLINE block_site locate_block(global const jpeg_encode_task *task, uint index)
{
    const uint mcu_blocks = task->mcu_blocks, mcu = index / mcu_blocks, slot = index % mcu_blocks;
    const uint2 mcu_place = (uint2)(mcu % task->mcus_across, mcu / task->mcus_across);
    const uint2 luma = (uint2)(task->luma_across, task->luma_down);
    const uint luma_blocks = luma.x * luma.y;
    if (slot >= luma_blocks)
        return (block_site){ 1 + slot - luma_blocks, mcu_place, mcu_blocks, false };

    const uint last_x = (task->planes[0].width - 1) / 8, last_y = (task->planes[0].height - 1) / 8;
    const uint x = mcu_place.x * luma.x + slot % 2, y = mcu_place.y * luma.y + slot / 2;
    const uint2 source = (uint2)(min(y > last_y ? x | 1 : x, last_x), min(y, last_y));
    const uint earlier = slot ? 1 : mcu_blocks - luma_blocks + 1;
    return (block_site){ 0, source, earlier, x > last_x || y > last_y };
}

/* An item's coefficients are GROUP apart. The two in one word belong to items that are far apart,
 * so that neighbours never meet in a memory bank. */
INLINE local short *column_of(local short *coefficients, uint item)
{
    return coefficients + item % (GROUP / 2) * 2 + item / (GROUP / 2);
}

/* Stores the block in zigzag order. Returns a bit for each AC that is not 0, the first on top. */
INLINE ulong prepare_block(local short *column, global const uchar *arena,
                           global const jpeg_encode_task *task, block_site site,
                           local const uint2 *divisors)
{
    int block[64];
    load_block(block, arena, &task->planes[site.plane], site.place);
    transform_block(block);
    ulong present = 0;
#pragma unroll
    for (uint i = 0; i < 64; i++) {
        const int value = quantize(block[i], divisors[2 * i + (site.plane > 0)]);
        column[zigzag_position(i) * GROUP] = (short)value;
        present |= value ? 1UL << (63 - zigzag_position(i)) : 0;
    }
    return site.filler ? 0 : present << 1;
}

typedef struct {
    local const uint *codes;
    local const short *column;
    ulong present;
    int dc_change;
} block_symbols;

/* Counts bits, and stores them too if `storing`. */
typedef struct {
    bool storing;
    uint position;
    uint word; /* the bits before `position` in its word, from the top */
    local uint *near;
    global uint *far;
} bit_writer;

/* Blocks share their first and last words with their neighbours. */
INLINE void store_word(const bit_writer *out)
{
    const uint index = out->position / 32;
    if (index < NEAR_WORDS)
        atomic_or(out->near + index, out->word);
    else
        atomic_or(out->far + index, out->word);
}

INLINE void put_code(bit_writer *out, uint code, uint value_bits)
{
    const uint length = code % 32, end = out->position % 32 + length;
    if (out->storing) {
        const ulong placed = (ulong)(code / 32 | value_bits) << (64 - end);
        out->word |= (uint)(placed >> 32);
        if (end >= 32) {
            store_word(out);
            out->word = (uint)placed;
        }
    }
    out->position += length;
}

INLINE void put_value(bit_writer *out, local const uint *codes_by_size, int value)
{
    const uint size = 32 - clz(abs(value));
    put_code(out, codes_by_size[size], (value - (value < 0)) & ((1 << size) - 1));
}

INLINE void put_block(bit_writer *out, const block_symbols *block)
{
    put_value(out, block->codes + JPEG_DC_CODES, block->dc_change);
    uint position = 0;
    for (ulong rest = block->present; rest;) {
        uint zeros = (uint)clz(rest);
        position += zeros + 1;
        rest <<= zeros + 1;
        for (; zeros >= 16; zeros -= 16)
            put_code(out, block->codes[SIXTEEN_ZEROS], 0);
        put_value(out, block->codes + 16 * zeros, block->column[position * GROUP]);
    }
    if (position < 63)
        put_code(out, block->codes[END_OF_BLOCK], 0);
    if (out->storing && out->word)
        store_word(out);
}

TASK_KERNEL(jpeg_code_segments, GROUP)
{
    local short coefficients[64 * GROUP];
    local uint2 divisors[2 * 64];
    local uint codes[2 * JPEG_CODES], near[NEAR_WORDS];
    local sum_space sums;
    FIND_GIVEN_TASK(jpeg_encode_task);
    const uint item = get_local_id(0);
    divisors[item] = make_divisor(task->quantizers[item % 2][item / 2]);
    for (uint i = item; i < 2 * JPEG_CODES; i += GROUP)
        codes[i] = AT(uint, task->tables)[i];
    for (uint i = item; i < NEAR_WORDS; i += GROUP)
        near[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Before the first block the index wraps round, and DC values start from 0. */
    const uint index = group * JPEG_SEGMENT_BLOCKS + item - LEAD_ITEMS;
    const bool exists = index < task->blocks, coded = exists && item >= LEAD_ITEMS;
    const block_site site = locate_block(task, index);
    local short *column = column_of(coefficients, item);
    column[0] = 0;
    const ulong present = exists ? prepare_block(column, arena, task, site, divisors) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const int dc_change = coded ? *column - *column_of(coefficients, item - site.earlier) : 0;
    const block_symbols block = { codes + (site.plane ? JPEG_CODES : 0), column, present,
                                  dc_change };
    bit_writer counter = { .storing = false };
    if (coded)
        put_block(&counter, &block);
    const uint2 bits = sum_over_group(&sums, counter.position);

    const uint words = (bits.y + 31) / 32;
    global uint *segment = AT(uint, task->segments) + group * SEGMENT_WORDS;
    for (uint i = NEAR_WORDS + item; i < words; i += GROUP)
        segment[i] = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);

    bit_writer writer = { true, bits.x, 0, near, segment };
    if (coded)
        put_block(&writer, &block);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = item; i < min(words, (uint)NEAR_WORDS); i += GROUP)
        segment[i] = near[i];
    if (item == 0)
        AT(uint, task->lengths)[group] = bits.y;
}

/* A work-group writes the words that start in its segment. The last of them ends in the next
 * segment, which is either longer than a word or the last one. */
TASK_KERNEL(jpeg_join_segments, GROUP)
{
    local sum_space sums;
    FIND_GIVEN_TASK(jpeg_encode_task);
    const uint item = get_local_id(0);
    global const uint *lengths = AT(uint, task->lengths);
    uint share = 0;
    for (uint i = item; i < group; i += GROUP)
        share += lengths[i];
    const uint start = sum_over_group(&sums, share).y, length = lengths[group];

    const bool last = (group + 1) * JPEG_SEGMENT_BLOCKS >= task->blocks;
    global const uint *segment = AT(uint, task->segments) + group * SEGMENT_WORDS;
    global uint *coded = AT(uint, task->coded);
    if (last && item == 0)
        coded[0] = start + length;

    const uint first = 1 + (start + 31) / 32, skipped = -start % 32, room = task->coded_words;
    for (uint i = item; 32 * i + skipped < length && first + i < room; i += GROUP) {
        const uint left = length - (32 * i + skipped);
        const uint following = 32 * (i + 1) < length ? segment[i + 1] : 0;
        uint word = (uint)(upsample(segment[i], following) >> (32 - skipped));
        if (left < 32 && !last)
            word |= segment[SEGMENT_WORDS] >> left;
        coded[first + i] = as_uint(as_uchar4(word).wzyx);
    }
}
