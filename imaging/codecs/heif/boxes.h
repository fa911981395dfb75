/* Walking the boxes of an AVIF or HEIC. */
#ifndef IMG_HEIF_BOXES_H
#define IMG_HEIF_BOXES_H

#include "imaging/codecs/bytes.h"

enum { IMG_BOX_VERSION_BYTES = 4 };

/* Takes the next box, and gives its type. NULL at the end, or if it is cut short. */
static inline const uint8_t *img_next_box(img_span *rest, img_span *body)
{
    img_span after = *rest;
    const uint8_t *head = img_take(&after, 8);
    if (!head)
        return NULL;
    uint64_t size = img_be32(head) ? img_be32(head) : rest->size;
    if (size == 1 && img_take(&after, 8))
        size = (uint64_t)img_be32(head + 8) << 32 | img_be32(head + 12);
    const size_t head_bytes = rest->size - after.size;
    if (size < head_bytes || !img_take(rest, size))
        return NULL;
    *body = (img_span){ after.data, size - head_bytes };
    return head + 4;
}

static inline img_span img_find_box(img_span rest, const char *wanted)
{
    img_span body;
    for (const uint8_t *type; (type = img_next_box(&rest, &body));) {
        if (!memcmp(type, wanted, 4))
            return body;
    }
    return (img_span){ 0 };
}

/* 0 past the end. */
static inline uint32_t img_take_number(img_span *rest, size_t size)
{
    const uint8_t *at = img_take(rest, size);
    if (!at)
        rest->size = 0;
    return !at ? 0 : size == 1 ? *at : size == 2 ? img_be16(at) : img_be32(at);
}

/* The same place, in a file that may be changed. */
static inline uint8_t *img_writable(img_bytes file, const uint8_t *at)
{
    return file.data + (at - file.data);
}

static inline img_span img_meta_boxes(img_span file)
{
    img_span meta = img_find_box(file, "meta");
    img_take_number(&meta, IMG_BOX_VERSION_BYTES);
    return meta;
}

/* A box's version says how long the items' numbers in it are, or their count. */
static inline size_t img_take_id_bytes(img_span *box)
{
    return img_take_number(box, IMG_BOX_VERSION_BYTES) >> 24 ? 4 : 2;
}

static inline uint32_t img_primary_id(img_span meta)
{
    img_span pitm = img_find_box(meta, "pitm");
    const size_t id_bytes = img_take_id_bytes(&pitm);
    return img_take_number(&pitm, id_bytes);
}

static inline img_span img_item_entries(img_span meta)
{
    img_span iinf = img_find_box(meta, "iinf");
    const size_t count_bytes = img_take_id_bytes(&iinf);
    img_take_number(&iinf, count_bytes);
    return iinf;
}

/* Takes the next of those, and gives its item's number and type. NULL at the end. */
static inline const uint8_t *img_next_item(img_span *entries, uint32_t *id)
{
    img_span entry;
    if (!img_next_box(entries, &entry))
        return NULL;
    const size_t id_bytes = img_take_number(&entry, IMG_BOX_VERSION_BYTES) >> 24 > 2 ? 4 : 2;
    *id = img_take_number(&entry, id_bytes);
    return entry.size >= 6 ? entry.data + 2 : (const uint8_t *)"none";
}

#endif
