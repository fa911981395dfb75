/* Since iOS 18, an iPhone ties a photo's EXIF, depth and mattes to its HDR version too, which is a
 * `tmap` item. Before 1.18, libheif refuses a reference to two items, or to one of that type. */
#include "imaging/codecs/heif/boxes.h"
#include "imaging/codecs/heif/heif.h"

enum { SIZE_BYTES = 4, HEAD_BYTES = 8, COUNT_BYTES = 2 };

static void put_number(uint8_t *at, uint32_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        at[i] = (uint8_t)(number >> 8 * (size - 1 - i));
}

static bool is_attachment(const uint8_t *type)
{
    return !memcmp(type, "auxl", 4) || !memcmp(type, "cdsc", 4) || !memcmp(type, "thmb", 4);
}

/* `targets` starts at their count. */
static bool lists(img_span targets, size_t id_bytes, uint32_t item)
{
    for (unsigned left = img_take_number(&targets, COUNT_BYTES); left && targets.size >= id_bytes;
         left--) {
        if (img_take_number(&targets, id_bytes) == item)
            return true;
    }
    return false;
}

/* Packs the references that stay towards the start of their box, and gives their new end. */
static uint8_t *pack(img_bytes file, img_span rest, uint32_t primary)
{
    const size_t id_bytes = img_take_id_bytes(&rest);
    uint8_t *out = img_writable(file, rest.data);
    img_span body;
    for (const uint8_t *type; (type = img_next_box(&rest, &body));) {
        const uint8_t *box = type - SIZE_BYTES;
        size_t size = (size_t)(rest.data - box);
        const bool attachment = is_attachment(type);
        if (attachment && !(img_take(&body, id_bytes) && lists(body, id_bytes, primary)))
            continue;
        if (attachment)
            size = (size_t)(body.data - box) + COUNT_BYTES + id_bytes;
        memmove(out, box, size);
        if (attachment) {
            put_number(out, size, SIZE_BYTES);
            put_number(out + size - id_bytes - COUNT_BYTES, 1, COUNT_BYTES);
            put_number(out + size - id_bytes, primary, id_bytes);
        }
        out += size;
    }
    return out;
}

static void resize_box(img_bytes file, img_span body, size_t body_bytes)
{
    put_number(img_writable(file, body.data - HEAD_BYTES), HEAD_BYTES + body_bytes, SIZE_BYTES);
}

/* Whether its size is the number that is just before its type. */
static bool has_plain_head(img_span body)
{
    return body.size >= IMG_BOX_VERSION_BYTES &&
           img_be32(body.data - HEAD_BYTES) == HEAD_BYTES + body.size;
}

bool img_heif_detach_others(img_bytes file)
{
    const img_span meta = img_meta_boxes(img_span_of(file));
    const img_span hdlr = img_find_box(meta, "hdlr"), iref = img_find_box(meta, "iref");
    if (!has_plain_head(hdlr) || !has_plain_head(iref) || iref.data < hdlr.data)
        return false;
    const uint8_t *end = pack(file, iref, img_primary_id(meta));

    /* Offsets count from the file's start, so the meta box keeps its size. What is spare may be too
     * little for a box of its own, and pads the handler's name. */
    const size_t spare = (size_t)(iref.data + iref.size - end);
    uint8_t *gap = img_writable(file, hdlr.data + hdlr.size);
    resize_box(file, hdlr, hdlr.size + spare);
    resize_box(file, iref, iref.size - spare);
    memmove(gap + spare, gap, (size_t)(end - gap));
    memset(gap, 0, spare);
    return spare;
}
