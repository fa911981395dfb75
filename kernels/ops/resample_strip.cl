/* Resampling in one launch, a work-item to sixteen rows: the shape for CPUs under PoCL.
 *
 * Filtering down is a sum of whole rows, which suits vectors. Its results are transposed into a
 * ring of columns, so that filtering across is a sum of whole vectors too, and stays in cache.
 *
 * Its vectors of 32 are Clang's and not OpenCL's. Drivers that go through SPIR-V abort on them. */
#if CE_CPU && CE_POCL

#define FETCH_VECTORS (RESAMPLE_STRIP_FETCH / 16)

/* Four rounds of unzipping pairs transpose sixteen vectors of sixteen. */
#define TRANSPOSE(type, tile)                                               \
    _Pragma("unroll") for (int round = 0; round < 4; round++)               \
    {                                                                       \
        type next[16];                                                      \
        _Pragma("unroll") for (int i = 0; i < 8; i++)                       \
        {                                                                   \
            next[i] = (type)((tile)[2 * i].even, (tile)[2 * i + 1].even);   \
            next[i + 8] = (type)((tile)[2 * i].odd, (tile)[2 * i + 1].odd); \
        }                                                                   \
        _Pragma("unroll") for (int i = 0; i < 16; i++)(tile)[i] = next[i];  \
    }

static void rows_to_columns(int16 *tiles, uint count)
{
    for (int16 *tile = tiles; tile < tiles + count; tile += 16) {
        TRANSPOSE(int16, tile)
    }
}

/* What one of the strip's rows is made from. Past the last row, that row is made again. */
typedef struct {
    ulong first;
    global const short *weights;
} row_taps;

INLINE row_taps taps_of_row(global uchar *arena, const resample_task *task, uint row)
{
    const ulong y = min(row, task->y.count - 1);
    return (row_taps){ AT(int, task->y.first)[y] - task->y.origin,
                       AT(short, task->y.weights) + y * task->y.taps };
}

/* A strip reads more rows at once than the processor's own prefetcher follows. */
INLINE void prefetch_next(global const uchar *source)
{
    __builtin_prefetch((const void *)(ulong)(source + RESAMPLE_STRIP_FETCH));
}

/* Plain samples take two taps at a time, as pairs of 16 bits in each lane. */

typedef ushort ushort32 __attribute__((ext_vector_type(32)));
typedef short short32 __attribute__((ext_vector_type(32)));

typedef struct __attribute__((packed)) {
    ushort32 pairs;
} unaligned_fetch;

typedef struct __attribute__((packed)) {
    int both;
} weight_pair;

/* x86 has this as one instruction, which LLVM does not find by itself. */
INLINE int16 weigh_pairs(int16 pairs, int weights)
{
#if defined(__AVX512BW__)
    return __builtin_ia32_pmaddwd512(__builtin_astype(pairs, short32),
                                     __builtin_astype((int16)weights, short32));
#elif defined(__AVX2__)
    const short16 both = as_short16((int8)weights);
    return (int16)(__builtin_ia32_pmaddwd256(as_short16(pairs.lo), both),
                   __builtin_ia32_pmaddwd256(as_short16(pairs.hi), both));
#else
    return (pairs << 16 >> 16) * (short)weights + (pairs >> 16) * (weights >> 16);
#endif
}

/* x86 zips within each 16 bytes. So a fetch's pairs of columns come out in fours, which alternate
 * between two vectors. */
#define ZIP_FOUR(i) i, i + 32, i + 1, i + 33, i + 2, i + 34, i + 3, i + 35
#define ZIP(a, b, i) \
    __builtin_shufflevector(a, b, ZIP_FOUR(i), ZIP_FOUR(i + 8), ZIP_FOUR(i + 16), ZIP_FOUR(i + 24))
#define ZIPPED_PLACE(pair) ((pair) / 4 % 2 * 16 + (pair) / 8 * 4 + (pair) % 4)

/* `sums` are of each vector's even columns, then of its odd ones. */
INLINE void add_two_rows(int16 sums[2][2], global const uchar *upper, global const uchar *lower,
                         int weights)
{
    const ushort32 a = ((global const unaligned_fetch *)upper)->pairs;
    const ushort32 b = ((global const unaligned_fetch *)lower)->pairs;
    const ushort32 zipped[2] = { ZIP(a, b, 0), ZIP(a, b, 4) };
#pragma unroll
    for (int i = 0; i < 2; i++) {
        sums[i][0] += weigh_pairs(__builtin_astype(zipped[i] & (ushort)255, int16), weights);
        sums[i][1] += weigh_pairs(__builtin_astype(zipped[i] >> (ushort)8, int16), weights);
    }
    prefetch_next(lower);
}

INLINE int16 join_halves(int16 low, int16 high)
{
    return (low & 0xFFFF) | high << 16;
}

/* Filters RESAMPLE_STRIP_FETCH columns from `left` down to the strip's rows. The ring gets each
 * column paired with the one before it. */
INLINE void fetch_samples(global uchar *arena, const resample_task *task, uint top, uint left,
                          int16 *ring, uint mask)
{
    const ulong pitch = task->source_pitch;
    int16 tiles[RESAMPLE_STRIP_FETCH / 2];
    for (uint row = 0; row < RESAMPLE_STRIP_ROWS; row++) {
        const row_taps down = taps_of_row(arena, task, top + row);
        global const uchar *source = arena + task->source + down.first * pitch + left;
        const int16 start = -(128 << RESAMPLE_WEIGHT_BITS);
        int16 sums[2][2] = { { start, start }, { start, start } };
        ulong t = 0;
#pragma nounroll
        for (; t + 1 < task->y.taps; t += 2, source += 2 * pitch) {
            prefetch_next(source);
            add_two_rows(sums, source, source + pitch,
                         ((global const weight_pair *)(down.weights + t))->both);
        }
        if (t < task->y.taps)
            add_two_rows(sums, source, source, (ushort)down.weights[t]);
#pragma unroll
        for (int i = 0; i < 2; i++)
            tiles[16 * i + row] =
                join_halves(MIDDLE_OF_SAMPLES(sums[i][0]), MIDDLE_OF_SAMPLES(sums[i][1]));
    }
    rows_to_columns(tiles, RESAMPLE_STRIP_FETCH / 2);

    int16 before = ring[(left - 1) & mask], *columns = ring + (left & mask);
#pragma unroll
    for (int pair = 0; pair < RESAMPLE_STRIP_FETCH / 2; pair++) {
        const int16 own = tiles[ZIPPED_PLACE(pair)];
        columns[2 * pair] = join_halves(before >> 16, own);
        columns[2 * pair + 1] = before = own;
    }
}

INLINE int16 filter_samples(const int16 *columns, global const short *weights, uint taps)
{
    int16 sum = 128 << (RESAMPLE_WEIGHT_BITS + RESAMPLE_SAMPLE_BITS);
    global const weight_pair *pair = (global const weight_pair *)(weights + taps % 2);
    if (taps % 2)
        sum += weigh_pairs(*columns, *weights << 16);
    columns += taps % 2;
#pragma nounroll
    for (; pair < (global const weight_pair *)(weights + taps); pair++, columns += 2)
        sum += weigh_pairs(columns[1], pair->both);
    return sum;
}

/* Colours that alpha weighs need 32 bits. */

#define LOAD_RUN(address, index) convert_int16(((global const uchar16 *)(address))[index])

INLINE void fetch_products(global uchar *arena, const resample_task *task, uint top, uint left,
                           int16 *columns, int16 *alpha_columns)
{
    for (uint row = 0; row < RESAMPLE_STRIP_ROWS; row++) {
        const row_taps down = taps_of_row(arena, task, top + row);
        global const uchar *source = arena + task->source + down.first * task->source_pitch + left;
        global const uchar *alpha = arena + task->alpha + down.first * task->alpha_pitch + left;

        int16 sums[FETCH_VECTORS] = { 0 }, alpha_sums[FETCH_VECTORS] = { 0 };
        for (uint t = 0; t < task->y.taps; t++) {
#pragma unroll
            for (int i = 0; i < FETCH_VECTORS; i++) {
                const int16 weight = down.weights[t] * LOAD_RUN(alpha, i);
                sums[i] += weight * LOAD_RUN(source, i);
                alpha_sums[i] += weight;
            }
            prefetch_next(source);
            source += task->source_pitch;
            alpha += task->alpha_pitch;
        }
#pragma unroll
        for (int i = 0; i < FETCH_VECTORS; i++) {
            columns[i * 16 + row] = MIDDLE_OF_PRODUCTS(sums[i]);
            alpha_columns[i * 16 + row] = MIDDLE_OF_ALPHAS(alpha_sums[i]);
        }
    }
    rows_to_columns(columns, RESAMPLE_STRIP_FETCH);
    rows_to_columns(alpha_columns, RESAMPLE_STRIP_FETCH);
}

INLINE int16 filter_columns(const int16 *columns, global const short *weights, uint taps)
{
    int16 sum = 0;
    for (uint t = 0; t < taps; t++)
        sum += weights[t] * columns[t];
    return sum;
}

/* Stores `count` runs of `length` samples. `along` is 1 or -1. */
static void store_runs(global uchar *target, const uchar16 *runs, uint count, long apart,
                       uint length, long along)
{
    for (uint i = 0; i < count; i++, target += apart) {
        if (length < 16) {
            for (uint j = 0; j < length; j++)
                target[j * along] = ((const uchar *)&runs[i])[j];
        } else if (along > 0) {
            ((global unaligned_run *)target)->samples = runs[i];
        } else {
            ((global unaligned_run *)(target - 15))->samples = runs[i].sfedcba9876543210;
        }
    }
}

static void store_tile(global uchar *arena, const resample_task *task, uint left, uint top,
                       uchar16 *columns)
{
    const long step_x = task->target_step_x, step_y = task->target_step_y;
    const uint width = min(task->x.count - left, 16u), height = min(task->y.count - top, 16u);
    global uchar *target = arena + task->target + left * step_x + top * step_y;
    if (step_x == 1 || step_x == -1) {
        TRANSPOSE(uchar16, columns)
        store_runs(target, columns, height, step_y, width, step_x);
    } else {
        store_runs(target, columns, width, step_x, height, step_y);
    }
}

/* The ring's first columns stand again after its end, so that no result's taps wrap. */
INLINE void repeat_start(int16 *ring, uint mask, uint left, uint taps)
{
    for (uint i = left & mask; i < min((left & mask) + RESAMPLE_STRIP_FETCH, taps); i++)
        ring[mask + 1 + i] = ring[i];
}

INLINE void fetch(global uchar *arena, const resample_task *task, uint top, uint left, int16 *ring,
                  int16 *alpha_ring, uint mask, bool premultiply)
{
    if (premultiply) {
        fetch_products(arena, task, top, left, ring + (left & mask), alpha_ring + (left & mask));
        repeat_start(alpha_ring, mask, left, task->x.taps);
    } else {
        fetch_samples(arena, task, top, left, ring, mask);
    }
    repeat_start(ring, mask, left, task->x.taps);
}

INLINE void resample_rows(global uchar *arena, const resample_task *task, uint top, int16 *ring,
                          int16 *alpha_ring, bool premultiply)
{
    const uint taps = task->x.taps;
    const uint mask = UINT_MAX >> clz(taps + RESAMPLE_STRIP_FETCH - 1);
    global const int *firsts = AT(int, task->x.first);
    global const short *weights = AT(short, task->x.weights);
    uint fetched = 0;
    uchar16 tile[16];

    for (uint left = 0; left < task->x.count; left += 16) {
        const uchar16 *end = tile + min(task->x.count - left, 16u);
#pragma nounroll
        for (uchar16 *result = tile; result < end; result++, weights += taps) {
            const uint first = *firsts++ - task->x.origin;
            while (__builtin_expect(fetched < first + taps, 0)) {
                fetched = max(fetched, first & -RESAMPLE_STRIP_FETCH);
                fetch(arena, task, top, fetched, ring, alpha_ring, mask, premultiply);
                fetched += RESAMPLE_STRIP_FETCH;
            }
            if (premultiply) {
                const int16 sum = filter_columns(ring + (first & mask), weights, taps);
                const int16 alpha = filter_columns(alpha_ring + (first & mask), weights, taps);
                *result = convert_uchar16(UNPREMULTIPLY(sum, alpha));
            } else {
                const int16 sum = filter_samples(ring + (first & mask), weights, taps);
                *result = convert_uchar16(SAMPLE_OF(sum));
            }
        }
        store_tile(arena, task, left, top, tile);
    }
}

TASK_KERNEL(resample_strip, 1)
{
    FIND_TASK(const resample_task);
    const resample_task own = *task;
    int16 ring[2 * RESAMPLE_STRIP_RING], alpha_ring[2 * RESAMPLE_STRIP_RING];
    if (own.premultiply)
        resample_rows(arena, &own, group * RESAMPLE_STRIP_ROWS, ring, alpha_ring, true);
    else
        resample_rows(arena, &own, group * RESAMPLE_STRIP_ROWS, ring, alpha_ring, false);
}

#endif
