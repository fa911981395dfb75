#include "imaging/jpeg/host/layers.h"

#include <endian.h>
#include <string.h>

#ifdef IMG_JPEG_TARGET_AVX2
#include <immintrin.h>
#endif

enum {
    INDEX_BITS = 10,
    MAX_VALUE_BITS = 14, /* with the bits yet to come, so that no coefficient wraps */
    ZERO_RUN = 15,       /* with no value: sixteen zeros, where a lesser run ends blocks */
    EASY_BITS = 32,      /* what is still at hand after a symbol and a sign */
};

typedef struct {
    uint8_t length; /* 0: it is longer than the index, or there is no such code */
    uint8_t run, size;
    uint8_t total; /* the bits of the code and its value */
} symbol;

typedef struct {
    symbol symbols[1 << INDEX_BITS];
    const img_jpeg_huffman *code;
    unsigned max_size;
} table;

/* The next bits are at the top of `window`. Those past `count` are right too, or zero. */
typedef struct {
    const uint8_t *next;
    uint64_t window;
    unsigned count;
} bit_reader;

typedef struct {
    const img_jpeg_layer *layer;
    const img_jpeg_scan *scan;
    const img_jpeg_grid *grids;
    table tables[IMG_MAX_PLANES];
} decoder;

/* What a restart segment carries from block to block. */
typedef struct {
    bit_reader bits;
    uint32_t ended_blocks;
    int dc[IMG_MAX_PLANES];
} state;

/* A symbol with too large a value counts as no code. */
static symbol make_symbol(const table *t, unsigned length, unsigned index)
{
    const unsigned run = t->code->symbols[index] >> 4, size = t->code->symbols[index] & 15;
    return size > t->max_size ? (symbol){ 0 } : (symbol){ length, run, size, length + size };
}

static void table_init(table *t, const img_jpeg_huffman *code, unsigned max_size)
{
    *t = (table){ .code = code, .max_size = max_size };
    symbol *next = t->symbols;
    for (unsigned length = 1, index = 0; length <= INDEX_BITS; length++) {
        for (unsigned i = 0; i < code->counts[length]; i++) {
            const symbol made = make_symbol(t, length, index++);
            for (unsigned copy = 0; copy < 1U << (INDEX_BITS - length); copy++)
                *next++ = made;
        }
    }
}

static symbol search(const table *t, uint64_t window)
{
    for (unsigned length = 1, first = 0, index = 0; length <= 16; length++) {
        const unsigned count = t->code->counts[length], rank = (window >> (64 - length)) - first;
        if (rank < count)
            return make_symbol(t, length, index + rank);
        index += count;
        first = 2 * (first + count);
    }
    return (symbol){ 0 };
}

/* Leaves at least 56 bits at hand. */
IMG_JPEG_INLINE void refill(bit_reader *bits)
{
    uint64_t word;
    memcpy(&word, bits->next, sizeof word);
    bits->window |= be64toh(word) >> bits->count;
    bits->next += (63 - bits->count) / 8;
    bits->count |= 56;
}

IMG_JPEG_INLINE void drop(bit_reader *bits, unsigned count)
{
    bits->window <<= count;
    bits->count -= count;
}

IMG_JPEG_INLINE uint64_t top(uint64_t window, unsigned count)
{
    return window >> 1 >> (63 - count);
}

IMG_JPEG_INLINE uint64_t take(bit_reader *bits, unsigned count)
{
    const uint64_t taken = top(bits->window, count);
    drop(bits, count);
    return taken;
}

IMG_JPEG_INLINE symbol peek_symbol(bit_reader *bits, const table *t)
{
    refill(bits);
    const symbol found = t->symbols[bits->window >> (64 - INDEX_BITS)];
    return __builtin_expect(found.length, 1) ? found : search(t, bits->window);
}

/* Takes a symbol and its value, which is negative if its first bit is 0. */
IMG_JPEG_INLINE int take_value(bit_reader *bits, symbol s)
{
    const uint64_t window = bits->window << s.length;
    const int64_t negative = (int64_t)~window >> 63;
    drop(bits, s.total);
    return (int)(((int64_t)top(window ^ negative, s.size) ^ negative) - negative);
}

/* Takes the symbol that ends this block and some after it, and returns how many in all. */
IMG_JPEG_INLINE uint32_t take_ending(bit_reader *bits, symbol s)
{
    drop(bits, s.length);
    return (1U << s.run) + (uint32_t)take(bits, s.run);
}

/* `value` is NULL for a block that only fills up an MCU. */
IMG_JPEG_INLINE bool decode_dc(const decoder *d, state *s, unsigned member, int16_t *value)
{
    const int unit = 1 << d->layer->low_bit;
    int added;
    if (d->layer->refines) {
        refill(&s->bits);
        added = (int)take(&s->bits, 1) * unit;
    } else {
        const symbol found = peek_symbol(&s->bits, &d->tables[member]);
        added = (s->dc[member] += take_value(&s->bits, found)) * unit;
        if (!found.length || added != (int16_t)added)
            return false;
    }
    if (value)
        *value = (int16_t)(*value | added);
    return true;
}

IMG_JPEG_INLINE bool start_ac(const decoder *d, state *s, img_jpeg_block block)
{
    const unsigned last = d->layer->last;
    const int unit = 1 << d->layer->low_bit;
    uint64_t nonzero = *block.nonzero;
    for (unsigned z = d->layer->first; z <= last; z++) {
        const symbol found = peek_symbol(&s->bits, d->tables);
        if (!found.size && found.run != ZERO_RUN) {
            s->ended_blocks = take_ending(&s->bits, found) - 1;
            *block.nonzero = nonzero;
            return found.length;
        }
        z += found.run;
        if (z > last)
            return false;
        block.values[block.square->places[z]] = (int16_t)(take_value(&s->bits, found) * unit);
        nonzero |= (uint64_t)(found.size != 0) << z;
    }
    *block.nonzero = nonzero;
    return true;
}

/* The set bit that has `skipped` others below it, or 0. */
typedef uint64_t bit_finder(uint64_t bits, unsigned skipped);

IMG_JPEG_INLINE uint64_t find_bit(uint64_t bits, unsigned skipped)
{
    while (skipped--)
        bits &= bits - 1;
    return bits & -bits;
}

/* Appends a bit to `gathered` for each coefficient in `passed`. */
IMG_JPEG_INLINE uint64_t gather(bit_reader *bits, uint64_t gathered, uint64_t passed)
{
    unsigned count = __builtin_popcountll(passed);
    if (__builtin_expect(count > EASY_BITS, 0)) {
        gathered = gathered << EASY_BITS | take(bits, EASY_BITS);
        count -= EASY_BITS;
        refill(bits);
    }
    return gathered << count | take(bits, count);
}

/* Each coefficient that is not zero gets a bit, wherever the runs of zeros between the new ones
 * pass it. Those bits are gathered by counting, and only the kept coefficients are then visited. */
IMG_JPEG_INLINE bool refine_ac(const decoder *d, state *s, img_jpeg_block block, bit_finder *find)
{
    const uint64_t band = img_jpeg_layer_band(d->layer), old = *block.nonzero & band;
    const uint8_t *places = block.square->places;
    const int unit = 1 << d->layer->low_bit;
    uint64_t zeros = band & ~old, waiting = old, fresh = 0, gathered = 0;
    while (!s->ended_blocks && zeros | waiting) {
        const symbol found = peek_symbol(&s->bits, d->tables);
        if (!found.size && found.run != ZERO_RUN) {
            if (!found.length)
                return false;
            s->ended_blocks = take_ending(&s->bits, found);
            break;
        }
        const uint64_t reached = find(zeros, found.run), behind = reached ^ (reached - 1);
        if (!reached)
            return false;
        const int sign = (int)((int64_t) ~(s->bits.window << found.length) >> 63) | 1;
        drop(&s->bits, found.total);
        block.values[places[__builtin_ctzll(reached)]] = (int16_t)(sign * found.size * unit);
        fresh |= reached & -(uint64_t)found.size;
        gathered = gather(&s->bits, gathered, waiting & behind);
        waiting &= ~behind;
        zeros &= ~behind;
    }
    s->ended_blocks -= s->ended_blocks != 0;
    refill(&s->bits);
    gathered = gather(&s->bits, gathered, waiting);
    *block.nonzero |= fresh;
    for (uint64_t rest = old & block.square->kept; rest; rest &= rest - 1) {
        const unsigned z = __builtin_ctzll(rest), later = __builtin_popcountll(old >> z) - 1;
        int16_t *value = &block.values[places[z]];
        *value = (int16_t)(*value + (int)(gathered >> later & 1) * (*value >> 15 | 1) * unit);
    }
    return true;
}

IMG_JPEG_INLINE bool decode_dc_mcu(const decoder *d, state *s, uint32_t column, uint32_t row)
{
    const img_jpeg_layer *layer = d->layer;
    for (unsigned member = 0; member < layer->count; member++) {
        const img_jpeg_component *component = &layer->header.components[layer->members[member]];
        const img_jpeg_grid *grid = &d->grids[layer->members[member]];
        const unsigned h = layer->count > 1 ? component->h : 1;
        const unsigned v = layer->count > 1 ? component->v : 1;
        for (uint32_t y = row * v; y < (row + 1) * v; y++) {
            for (uint32_t x = column * h; x < (column + 1) * h; x++) {
                const bool real = x < grid->blocks.width && y < grid->blocks.height;
                if (!decode_dc(d, s, member, real ? img_jpeg_grid_at(grid, x, y).values : NULL))
                    return false;
            }
        }
    }
    return true;
}

typedef enum { DC, START_AC, REFINE_AC } layer_kind;

IMG_JPEG_INLINE bool decode_mcu(const decoder *d, state *s, uint32_t x, uint32_t y, layer_kind kind,
                                bit_finder *find)
{
    if (kind == DC)
        return decode_dc_mcu(d, s, x, y);
    if (kind == START_AC && s->ended_blocks) {
        s->ended_blocks--;
        return true;
    }
    const img_jpeg_block block = img_jpeg_grid_at(&d->grids[*d->layer->members], x, y);
    return kind == START_AC ? start_ac(d, s, block) : refine_ac(d, s, block, find);
}

/* An MCU that overruns its segment stays within the scan's padding. */
IMG_JPEG_INLINE bool decode_mcus(const decoder *d, layer_kind kind, bit_finder *find)
{
    const img_jpeg_header *header = &d->layer->header;
    const uint32_t interval = header->restart_interval ? header->restart_interval : UINT32_MAX;
    const uint32_t *segment_end = d->scan->segment_ends;
    const uint8_t *bytes = d->scan->bytes;
    state s = { .bits.next = bytes };
    for (uint32_t y = 0, left = interval; y < header->mcus.height; y++) {
        for (uint32_t x = 0; x < header->mcus.width; x++, left--) {
            if (!left) {
                s = (state){ .bits.next = bytes + *segment_end++ };
                left = interval;
            }
            if (!decode_mcu(d, &s, x, y, kind, find) ||
                s.bits.next - s.bits.count / 8 > bytes + *segment_end)
                return false;
        }
    }
    return true;
}

IMG_JPEG_INLINE bool decode_any(const decoder *d, bit_finder *find)
{
    if (!d->layer->first)
        return decode_mcus(d, DC, find);
    return d->layer->refines ? decode_mcus(d, REFINE_AC, find) : decode_mcus(d, START_AC, find);
}

static bool decode(const decoder *d)
{
    return decode_any(d, find_bit);
}

#ifdef IMG_JPEG_TARGET_AVX2
IMG_JPEG_TARGET_AVX2 static inline uint64_t find_bit_avx2(uint64_t bits, unsigned skipped)
{
    return _pdep_u64((uint64_t)1 << skipped, bits);
}

IMG_JPEG_TARGET_AVX2 static bool decode_avx2(const decoder *d)
{
    return decode_any(d, find_bit_avx2);
}
#endif

bool img_jpeg_layer_decode(img_jpeg_isa isa, const img_jpeg_layer *layer, const img_jpeg_scan *scan,
                           const img_jpeg_grid *grids)
{
    decoder d = { layer, scan, .grids = grids };
    for (unsigned i = 0; i < layer->count && (layer->first || !layer->refines); i++) {
        const img_jpeg_component *component = &layer->header.components[layer->members[i]];
        table_init(&d.tables[i], layer->first ? &component->ac : &component->dc,
                   layer->refines ? 1 : MAX_VALUE_BITS - layer->low_bit);
    }
    return IMG_JPEG_CHOOSE(isa, decode)(&d);
}
