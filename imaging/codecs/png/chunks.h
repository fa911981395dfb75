/* A PNG is a signature and a row of chunks. */
#ifndef IMG_PNG_CHUNKS_H
#define IMG_PNG_CHUNKS_H

#include <libdeflate.h>

#include "imaging/codecs/bytes.h"

#define IMG_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

typedef struct {
    img_span type, data;
} img_png_chunk;

static inline img_span img_png_chunks_of(img_span file)
{
    return img_after(file, sizeof IMG_PNG_SIGNATURE - 1);
}

/* False at the last chunk, or at one that is cut short. */
static inline bool img_png_next_chunk(img_span *rest, img_png_chunk *out)
{
    const uint8_t *head = img_take(rest, 8);
    if (!head || !img_take(rest, (size_t)img_be32(head) + 4))
        return false;
    *out = (img_png_chunk){ { head + 4, 4 }, { head + 8, img_be32(head) } };
    return !IMG_HAS(out->type, 0, "IEND");
}

static inline bool img_png_is_intact(const img_png_chunk *chunk)
{
    const img_span data = chunk->data;
    return libdeflate_crc32(0, chunk->type.data, 4 + data.size) == img_be32(data.data + data.size);
}

/* False if it does not end. */
bool img_png_skip_string(img_span *rest);

/* Unpacks up to `size` bytes, and gives their count. 0 if the stream is broken. */
size_t img_png_inflate_start(img_span packed, uint8_t *out, uint32_t size);

#endif
