#include <endian.h>

#include "imaging/codecs/gif/blocks.h"
#include "imaging/codecs/gif/lzw.h"

enum { SLOT_BITS = 14, SLOTS = 1 << SLOT_BITS, SUB_BLOCK_BYTES = 255, RUN = 4096, WORD = 8 };

/* A slot holds a string's last index, the code for what comes before it, and its own code. */
typedef struct {
    uint32_t slots[SLOTS];
    uint8_t bytes[SUB_BLOCK_BYTES + 2 * RUN];
} tables;

typedef struct {
    uint32_t *slots;
    uint8_t *out;
    uint64_t window; /* the bits that do not fill a byte yet */
    unsigned count;
    unsigned index_bits, bits, next; /* `next` is the code of the next new string */
    unsigned prefix;                 /* the code of what has been matched so far */
} packer;

static inline void put_code(packer *p, unsigned code)
{
    p->window |= (uint64_t)code << p->count;
    p->count += p->bits;
    memcpy(p->out, &(uint64_t){ htole64(p->window) }, WORD);
    p->out += p->count / 8;
    p->window >>= p->count / 8 * 8;
    p->count %= 8;
    p->bits += p->next >> p->bits != 0;
}

static inline void put_clear(packer *p)
{
    put_code(p, 1U << p->index_bits);
    p->bits = p->index_bits + 1;
    p->next = (1U << p->index_bits) + 2;
    memset(p->slots, 0, SLOTS * sizeof *p->slots);
}

static void pack_run(packer *state, const uint8_t *indices, size_t count)
{
    packer p = *state;
    for (size_t i = 0; i < count; i++) {
        const uint32_t key = (uint32_t)indices[i] << IMG_LZW_MAX_BITS | p.prefix;
        /* Only the one step waits for the prefix. */
        size_t slot = indices[i] * 0x9E3779B1U >> (32 - SLOT_BITS) ^ p.prefix;
        while (p.slots[slot] && p.slots[slot] >> IMG_LZW_MAX_BITS != key)
            slot = (slot + IMG_LZW_CODES + 1) % SLOTS;
        if (p.slots[slot]) {
            p.prefix = p.slots[slot] % IMG_LZW_CODES;
            continue;
        }
        put_code(&p, p.prefix);
        p.prefix = indices[i];
        if (p.next < IMG_LZW_CODES - 1)
            p.slots[slot] = key << IMG_LZW_MAX_BITS | p.next++;
        else
            put_clear(&p);
    }
    *state = p;
}

/* Writes the sub-blocks that have at least `least` bytes, and keeps what is left. */
static bool flush(img_sink *sink, packer *p, uint8_t *bytes, size_t least)
{
    const uint8_t *from = bytes;
    for (uint8_t size; (size = IMG_MIN(p->out - from, SUB_BLOCK_BYTES)) >= least; from += size) {
        if (!img_sink_write(sink, &size, 1) || !img_sink_write(sink, from, size))
            return false;
    }
    memmove(bytes, from, p->out - from);
    p->out -= from - bytes;
    return true;
}

static bool pack_frame(img_sink *sink, const img_gif_frame *frame, unsigned bits, tables *t)
{
    const img_rect place = frame->place;
    packer p = { t->slots, t->bytes, .index_bits = bits, .bits = bits + 1,
                 .prefix = *frame->indices };
    put_clear(&p);
    for (uint32_t i = 0; i < place.height; i++) {
        const size_t y = frame->interlaced ? img_gif_interlaced_row(i, place.height) : i;
        for (size_t x = i == 0; x < place.width; x += RUN) {
            pack_run(&p, frame->indices + y * frame->pitch + x, IMG_MIN(place.width - x, RUN));
            if (!flush(sink, &p, t->bytes, SUB_BLOCK_BYTES))
                return false;
        }
    }
    put_code(&p, p.prefix);
    put_code(&p, (1U << bits) + 1);
    p.out += p.count != 0;
    return flush(sink, &p, t->bytes, 1);
}

bool img_lzw_write(img_sink *sink, const img_gif_frame *frame, unsigned bits)
{
    tables *t = malloc(sizeof *t);
    const bool written = t && img_sink_write(sink, &(uint8_t){ bits }, 1) &&
                         pack_frame(sink, frame, bits, t) && img_sink_write(sink, "", 1);
    free(t);
    return written;
}
