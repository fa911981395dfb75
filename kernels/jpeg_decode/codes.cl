/* Huffman codes as lookup tables.
 *
 * A *symbol* has its byte, its code's length above that, and two flags. A *skip* passes over
 * symbols without their values: its low byte counts bits, and its high byte coefficients. */

enum {
    SYMBOL_INVALID = 1 << 14,
    SYMBOL_LONG = 1 << 15, /* the byte says which run of `tails` has the symbol */
    SKIP_ENDS_BLOCK = 1 << 15,
    SKIP_UNKNOWN = 127 << 8, /* too many coefficients to fit, which sends a decoder to `heads` */
};

static uint symbol_length(uint symbol)
{
    return symbol >> 8 & 31;
}

static uint symbol_run(uint symbol)
{
    return symbol >> 4 & 15;
}

static uint symbol_size(uint symbol)
{
    return symbol & 15;
}

static uint symbol_bits(uint symbol)
{
    return symbol_length(symbol) + symbol_size(symbol);
}

static bool symbol_ends_block(uint ac_symbol)
{
    return !symbol_size(ac_symbol) && symbol_run(ac_symbol) != 15;
}

/* `bits` starts with the symbol's code. */
static int symbol_value(uint symbol, uint bits)
{
    const uint rest = bits << symbol_length(symbol), size = symbol_size(symbol);
    const int value = rest >> 1 >> (31 - size);
    return (int)rest < 0 ? value : value + 1 - (1 << size);
}

static uint finish_symbol(global const jpeg_lookup *lookup, uint head, uint bits)
{
    if (!(head & SYMBOL_LONG))
        return head;
    return lookup->tails[(head & 255) << JPEG_TAIL_BITS |
                         (bits << JPEG_LOOKUP_BITS) >> (32 - JPEG_TAIL_BITS)];
}

static uint read_symbol(global const jpeg_lookup *lookup, uint bits)
{
    return finish_symbol(lookup, lookup->heads[bits >> (32 - JPEG_LOOKUP_BITS)], bits);
}

/* The end of a block counts as a coefficient, since it needs room for one. */
static uint symbol_skip(uint symbol, bool ac)
{
    if (ac && symbol_ends_block(symbol))
        return symbol_bits(symbol) | 1 << 8 | SKIP_ENDS_BLOCK;
    return symbol_bits(symbol) | (symbol_run(symbol) + 1) << 8;
}

static uint skip_coefficients(uint skip)
{
    return skip >> 8 & 127;
}

/* Codes of up to n bits, padded to 16, are those below `limits[n]`, and there are `counts[n]`. */
typedef struct {
    uint limits[17], counts[17];
} code_ranges;

static uint search_code(local const code_ranges *ranges, global const jpeg_code *code, uint bits16)
{
    uint shorter = 0;
    for (uint step = 8; step; step /= 2)
        shorter += bits16 >= ranges->limits[shorter + step] ? step : 0;
    if (bits16 >= ranges->limits[16])
        return SYMBOL_INVALID | 16 << 8;
    const uint rank = (bits16 - ranges->limits[shorter]) >> (15 - shorter);
    return (shorter + 1) << 8 | code->symbols[ranges->counts[shorter] + rank];
}

static void fill_lookup(global jpeg_lookup *lookup, local ushort *heads,
                        local const code_ranges *ranges, global const jpeg_code *code)
{
    const uint first_long = ranges->limits[JPEG_LOOKUP_BITS];
    const uint tails =
        (ranges->limits[16] - first_long + (1 << JPEG_TAIL_BITS) - 1) >> JPEG_TAIL_BITS;
    for (uint i = get_local_id(0); i < JPEG_LOOKUP_SIZE; i += JPEG_GROUP) {
        const uint tail = i - (first_long >> JPEG_TAIL_BITS);
        lookup->heads[i] = heads[i] =
            tail < tails ? SYMBOL_LONG | tail : search_code(ranges, code, i << JPEG_TAIL_BITS);
    }
    for (uint i = get_local_id(0); i < tails << JPEG_TAIL_BITS; i += JPEG_GROUP)
        lookup->tails[i] = search_code(ranges, code, first_long + i);
}

/* Over as many symbols of one block as have their whole code in `bits`. */
static uint longest_skip(uint first_symbol, bool ac, local const ushort *ac_heads, uint bits)
{
    if (first_symbol & (SYMBOL_LONG | SYMBOL_INVALID))
        return SKIP_UNKNOWN;
    uint skip = symbol_skip(first_symbol, ac);
    while (!(skip & SKIP_ENDS_BLOCK) && skip_coefficients(skip) < 64) {
        const uint used = skip & 31, next = ac_heads[bits << used & (JPEG_LOOKUP_SIZE - 1)];
        if (next & SYMBOL_LONG || used + symbol_length(next) > JPEG_LOOKUP_BITS)
            break;
        skip += symbol_skip(next, true);
    }
    return skip;
}

/* One group for each coding. */
TASK_KERNEL(jpeg_build_codes, JPEG_GROUP)
{
    local code_ranges ranges[2];
    local ushort heads[2][JPEG_LOOKUP_SIZE];
    FIND_GIVEN_TASK(jpeg_decode_task);
    global const jpeg_code *codes = AT(jpeg_preamble, task->input)->codes[group];
    const uint item = get_local_id(0);

    if (item < 2 * 17) {
        const uint ac = item / 17, length = item % 17;
        uint limit = 0, count = 0;
        for (uint n = 1; n <= 16; n++) {
            const uint added = n <= length ? codes[ac].counts[n] : 0;
            limit += added << (16 - n);
            count += added;
        }
        ranges[ac].limits[length] = limit;
        ranges[ac].counts[length] = count;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint ac = 0; ac < 2; ac++)
        fill_lookup(AT(jpeg_lookup, task->lookups) + 2 * group + ac, heads[ac], &ranges[ac],
                    &codes[ac]);
    barrier(CLK_LOCAL_MEM_FENCE);

    global ushort *skips = AT(ushort, task->skips) + 2 * group * JPEG_LOOKUP_SIZE;
    for (uint i = item; i < 2 * JPEG_LOOKUP_SIZE; i += JPEG_GROUP) {
        const uint ac = i / JPEG_LOOKUP_SIZE, bits = i % JPEG_LOOKUP_SIZE;
        skips[i] = longest_skip(heads[ac][bits], ac, heads[1], bits);
    }
}
