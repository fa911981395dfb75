/* A code's string is kept as its last few bytes and the code for all before them, which is a
 * multiple of eight long. So a string is written backwards, eight bytes at a time. */
#include <endian.h>

#include "imaging/codecs/gif/blocks.h"
#include "imaging/codecs/gif/lzw.h"

enum { WORD = 8 };

typedef struct {
    uint64_t tail; /* the first byte is lowest */
    uint16_t head, length;
    uint8_t first;
} string;

typedef struct {
    img_span block, rest;
    uint64_t window; /* the next bit is lowest */
    unsigned count;
} bit_reader;

/* `next` is the string that the coming code completes. After a clear it is one that no code names,
 * and so it is when the table is full. */
typedef struct {
    unsigned bits, next, previous;
} progress;

struct img_lzw {
    bit_reader in;
    progress at;
    unsigned index_bits;
    size_t width, taken, made; /* the last two are places in `indices` */
    string strings[IMG_LZW_CODES + 1];
    uint8_t indices[]; /* a row, and the longest string */
};

_Static_assert(sizeof(img_lzw) + UINT16_MAX + IMG_LZW_CODES + WORD <= IMG_LZW_BYTES, "the widest");

static progress cleared(unsigned index_bits)
{
    return (progress){ .bits = index_bits + 1, .next = (1U << index_bits) + 1 };
}

img_lzw *img_lzw_create(img_span packed, uint16_t width)
{
    img_lzw *lzw = malloc(sizeof *lzw + width + IMG_LZW_CODES + WORD);
    if (!lzw)
        return NULL;
    lzw->in = (bit_reader){ .rest = img_after(packed, 1) };
    lzw->index_bits = *packed.data;
    lzw->at = cleared(IMG_MIN(lzw->index_bits, 8));
    lzw->width = width;
    lzw->taken = lzw->made = 0;
    for (unsigned i = 0; i < 256; i++)
        lzw->strings[i] = (string){ .tail = i, .length = 1, .first = i };
    return lzw;
}

/* False if there are not that many. */
static inline bool have_bits(bit_reader *in, unsigned wanted)
{
    if (in->block.size >= WORD) {
        uint64_t word;
        memcpy(&word, in->block.data, WORD);
        in->window |= le64toh(word) << in->count;
        in->block = img_after(in->block, (63 - in->count) / 8);
        in->count |= 56;
        return true;
    }
    for (; in->count < wanted; in->count += 8) {
        if (!in->block.size && !(in->block = img_gif_next_sub_block(&in->rest)).size)
            return false;
        in->window |= (uint64_t)*img_take(&in->block, 1) << in->count;
    }
    return true;
}

static inline void add_string(string *strings, progress at, unsigned code)
{
    const string start = strings[at.previous];
    const unsigned used = start.length % WORD;
    const uint64_t last = strings[code == at.next ? at.previous : code].first;
    strings[at.next] = (string){ .tail = (used ? start.tail : 0) | last << 8 * used,
                                 .head = used ? start.head : at.previous,
                                 .length = start.length + 1,
                                 .first = start.first };
}

static inline void put_string(uint8_t *out, const string *strings, const string *part)
{
    for (size_t place = (part->length - 1U) / WORD * WORD;; place -= WORD) {
        memcpy(out + place, &(uint64_t){ htole64(part->tail) }, WORD);
        if (!place)
            return;
        part = &strings[part->head];
    }
}

static img_lzw_status fill_row(img_lzw *lzw)
{
    const unsigned clear = 1U << lzw->index_bits, end = clear + 1;
    const size_t width = lzw->width;
    bit_reader in = lzw->in;
    progress at = lzw->at;
    size_t made = lzw->made;
    while (made < width) {
        if (!have_bits(&in, at.bits))
            return IMG_LZW_CUT_SHORT;
        const unsigned code = in.window & ((1U << at.bits) - 1);
        in.window >>= at.bits;
        in.count -= at.bits;
        if (code == clear) {
            at = cleared(lzw->index_bits);
            continue;
        }
        if (code == end || code > at.next)
            return code == end ? IMG_LZW_CUT_SHORT : IMG_LZW_INVALID;
        add_string(lzw->strings, at, code);
        put_string(lzw->indices + made, lzw->strings, &lzw->strings[code]);
        made += lzw->strings[code].length;
        at.previous = code;
        at.next += at.next < IMG_LZW_CODES;
        at.bits += at.next >> at.bits && at.bits < IMG_LZW_MAX_BITS;
    }
    lzw->in = in;
    lzw->at = at;
    lzw->made = made;
    return IMG_LZW_OK;
}

img_lzw_status img_lzw_next_row(img_lzw *lzw, const uint8_t **row)
{
    img_lzw_status status = lzw->index_bits > 8 ? IMG_LZW_INVALID : IMG_LZW_OK;
    if (!status && lzw->made - lzw->taken < lzw->width) {
        lzw->made -= lzw->taken;
        memmove(lzw->indices, lzw->indices + lzw->taken, lzw->made);
        lzw->taken = 0;
        status = fill_row(lzw);
    }
    *row = lzw->indices + lzw->taken;
    lzw->taken += lzw->width;
    return status;
}
