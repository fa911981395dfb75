#include "imaging/jpeg/host/automaton.h"

#include <string.h>

#include "imaging/jpeg/standard.h"

enum { DC, AC, AC_SINGLES };

enum {
    INDICES = 1 << IMG_JPEG_INDEX_BITS,
    SIXTEEN_ZEROS = 0xF0,
    LAST_PAIRED = 63 - 16, /* from further on, one symbol can reach the block's end */
    MAX_FIRST_SIZE = 7,    /* so that its value fits in a byte */
};

/* A code, and the sign that follows it. */
typedef struct {
    unsigned prefix, length;
    unsigned size; /* of the value, in bits */
    img_jpeg_move move;
} entry;

/* The entries that fit in an index, shortest code first. */
typedef struct {
    entry entries[2 * 256];
    unsigned count;
} entry_list;

static img_jpeg_move make_move(bool dc, unsigned symbol, unsigned code, unsigned length,
                               bool positive)
{
    const unsigned size = symbol & 15;
    const unsigned bias = (positive ? 0 : 1 - (1U << size)) - (code << size);
    const bool ends = !dc && !size && symbol != SIXTEEN_ZEROS;
    return (img_jpeg_move){
        .fields = img_jpeg_move_fields(length + size, bias, 0),
        .first_advance = IMG_JPEG_ONE_PLACE,
        .advance = ends ? IMG_JPEG_END_OF_BLOCK : (symbol / 16 + 1) * IMG_JPEG_ONE_PLACE,
    };
}

bool img_jpeg_single_move(img_jpeg_move *out, const img_jpeg_table *table, uint64_t window)
{
    const uint16_t top = window >> 48;
    uint16_t length = 1;
    for (unsigned i = 0; i < 16; i++)
        length += top >= table->limits[i];
    if (length > 16) {
        *out = make_move(false, 0, 0, 1, true);
        return false;
    }
    const unsigned code = top >> (16 - length);
    const unsigned symbol = table->symbols[(uint8_t)(code + table->offsets[length - 1])];
    *out = make_move(table->dc, symbol, code, length, window << length >> 63);
    return true;
}

/* Sets every move whose index starts with `prefix`. */
static void fill(img_jpeg_table *table, unsigned prefix, unsigned length, img_jpeg_move move)
{
    const size_t count = INDICES >> length;
    img_jpeg_move *moves = table->moves + prefix * count;
    for (size_t i = 0; i < count; i++)
        memcpy(&moves[i], &move, sizeof move);
}

static void fill_singles(img_jpeg_table *table, entry_list *list, const img_jpeg_huffman *huffman,
                         bool dc)
{
    *table = (img_jpeg_table){ .symbols = huffman->symbols, .dc = dc };
    list->count = 0;
    for (unsigned length = 1, code = 0, rank = 0; length <= 16; length++, code *= 2) {
        table->offsets[length - 1] = rank - code;
        for (unsigned left = huffman->counts[length]; left; left--, code++, rank++) {
            const unsigned symbol = huffman->symbols[rank], size = symbol & 15,
                           sign_bits = size > 0;
            if (length + sign_bits > IMG_JPEG_INDEX_BITS || length + size > IMG_JPEG_MOVE_BITS)
                continue;
            for (unsigned sign = 0; sign <= sign_bits; sign++) {
                const entry e = { code << sign_bits | sign, length + sign_bits, size,
                                  make_move(dc, symbol, code, length, sign) };
                fill(table, e.prefix, e.length, e.move);
                list->entries[list->count++] = e;
            }
        }
        table->limits[length - 1] = code << (16 - length);
    }
}

/* Follows one whole symbol, whose bits are `taken`, with each AC entry that has room after it. */
static void fill_seconds(img_jpeg_table *table, img_jpeg_move first, unsigned taken,
                         const entry_list *seconds)
{
    const unsigned first_bits = img_jpeg_move_bits(first.fields);
    const unsigned first_value = taken + img_jpeg_move_bias(first.fields);
    const unsigned room = IMG_JPEG_INDEX_BITS - first_bits;
    for (const entry *e = seconds->entries; e < seconds->entries + seconds->count; e++) {
        const unsigned second_bits = img_jpeg_move_bits(e->move.fields);
        const unsigned bits = first_bits + second_bits;
        if (e->length > room + 1)
            break;
        if (e->length > room || bits > IMG_JPEG_MOVE_BITS)
            continue;
        const unsigned bias = img_jpeg_move_bias(e->move.fields) - (taken << second_bits);
        fill(table, taken << e->length | e->prefix, first_bits + e->length,
             (img_jpeg_move){ .fields = img_jpeg_move_fields(bits, bias, first_value),
                              .first_advance = first.advance,
                              .advance = first.advance + e->move.advance });
    }
}

static void fill_pairs(img_jpeg_table *table, const entry_list *firsts, const entry_list *seconds)
{
    for (const entry *e = firsts->entries; e < firsts->entries + firsts->count; e++) {
        const unsigned bits = img_jpeg_move_bits(e->move.fields);
        if (bits >= IMG_JPEG_INDEX_BITS || e->size > MAX_FIRST_SIZE ||
            e->move.advance == IMG_JPEG_END_OF_BLOCK)
            continue;
        const unsigned rest = bits - e->length;
        for (unsigned low = 0; low < 1U << rest; low++)
            fill_seconds(table, e->move, e->prefix << rest | low, seconds);
    }
}

static void fill_tables(img_jpeg_table tables[3], const img_jpeg_component *component)
{
    entry_list dc, ac;
    fill_singles(&tables[DC], &dc, &component->dc, true);
    fill_singles(&tables[AC_SINGLES], &ac, &component->ac, false);
    tables[AC] = tables[AC_SINGLES];
    fill_pairs(&tables[DC], &dc, &ac);
    fill_pairs(&tables[AC], &ac, &ac);
}

static bool same_codes(const img_jpeg_component *a, const img_jpeg_component *b)
{
    return !memcmp(&a->dc, &b->dc, sizeof a->dc) && !memcmp(&a->ac, &b->ac, sizeof a->ac);
}

/* Blocks that the bits cannot tell apart must share states, or a guess would never prove right. */
static unsigned shortest_period(const uint8_t *owners, unsigned count)
{
    unsigned period = 1;
    while (count % period || memcmp(owners, owners + period, count - period) != 0)
        period++;
    return period;
}

void img_jpeg_automaton_init(img_jpeg_automaton *automaton, const img_jpeg_header *header,
                             unsigned block_size)
{
    uint8_t owners[IMG_JPEG_MAX_MCU_BLOCKS] = { 0 }; /* the component whose tables a block uses */
    for (unsigned i = 0, block = 0; i < header->component_count; i++) {
        const img_jpeg_component *component = &header->components[i];
        unsigned owner = 0;
        while (!same_codes(&header->components[owner], component))
            owner++;
        if (owner == i)
            fill_tables(automaton->tables[i], component);
        for (unsigned left = component->h * component->v; left; left--)
            owners[block++] = owner;
    }
    const unsigned period = shortest_period(owners, header->mcu_blocks), last = block_size - 1;
    for (unsigned block = 0; block < period; block++) {
        const unsigned next = (block + 1) % period;
        const img_jpeg_table *tables = automaton->tables[owners[block]];
        img_jpeg_state *states = automaton->states[block];
        states[0] = (img_jpeg_state){ &tables[DC], states, 0, 0 };
        for (unsigned z = 1; z < 64; z++)
            states[z] = (img_jpeg_state){ &tables[z <= LAST_PAIRED ? AC : AC_SINGLES], &states[z],
                                          0, IMG_MIN(img_jpeg_zigzag[z - 1], last) };
        /* Like libjpeg, let a run that is too long end on the last coefficient. */
        for (unsigned z = 64; z < 2 * 64; z++)
            states[z] =
                (img_jpeg_state){ &automaton->tables[owners[next]][DC], automaton->states[next],
                                  block_size * sizeof(int16_t), last };
    }
}
