/* Reading files that cannot be trusted. */
#ifndef IMG_BYTES_H
#define IMG_BYTES_H

#include <stdlib.h>
#include <string.h>

#include "imaging/image.h"

static inline uint32_t img_be16(const uint8_t *at)
{
    return (uint32_t)at[0] << 8 | at[1];
}

static inline uint32_t img_le16(const uint8_t *at)
{
    return (uint32_t)at[1] << 8 | at[0];
}

static inline uint32_t img_be32(const uint8_t *at)
{
    return img_be16(at) << 16 | img_be16(at + 2);
}

static inline uint32_t img_le32(const uint8_t *at)
{
    return img_le16(at + 2) << 16 | img_le16(at);
}

/* `count` is at most the span's size. An empty span may have no address to add to. */
static inline img_span img_after(img_span span, size_t count)
{
    return count ? (img_span){ span.data + count, span.size - count } : span;
}

/* Takes bytes off the front. If there are too few it returns NULL and takes none. */
static inline const uint8_t *img_take(img_span *rest, size_t size)
{
    if (size > rest->size)
        return NULL;
    const uint8_t *taken = rest->data;
    *rest = img_after(*rest, size);
    return taken;
}

static inline bool img_has_bytes(img_span span, size_t offset, const char *bytes, size_t size)
{
    return offset + size <= span.size && memcmp(span.data + offset, bytes, size) == 0;
}

static inline bool img_starts_with(img_span span, const char *prefix)
{
    return img_has_bytes(span, 0, prefix, strlen(prefix));
}

static inline img_span img_span_of(img_bytes bytes)
{
    return (img_span){ bytes.data, bytes.size };
}

/* False when out of memory. */
static inline bool img_bytes_copy(img_bytes *out, img_span bytes)
{
    uint8_t *data = bytes.size ? malloc(bytes.size) : NULL;
    *out =
        data ? (img_bytes){ memcpy(data, bytes.data, bytes.size), bytes.size } : (img_bytes){ 0 };
    return out->size == bytes.size;
}

#define IMG_LITERAL(literal) ((img_span){ (const uint8_t *)(literal), sizeof(literal) - 1 })
#define IMG_HAS(span, offset, literal) img_has_bytes(span, offset, literal, sizeof(literal) - 1)

#endif
