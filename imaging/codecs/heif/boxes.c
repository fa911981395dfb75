/* The boxes that crop and turn the primary item. */
#include <math.h>

#include "imaging/codecs/heif/boxes.h"
#include "imaging/codecs/heif/heif.h"

enum { MAX_PROPERTIES = 255, MAX_INDEX = 0x7FFF, X = 0, Y = 1 };

bool img_heif_is_cut_short(img_span file)
{
    img_span body;
    while (img_next_box(&file, &body))
        continue;
    return file.size > 0;
}

bool img_heif_has_reserved_codes(img_span file)
{
    img_span rest = img_find_box(img_find_box(img_meta_boxes(file), "iprp"), "ipco"), body;
    for (const uint8_t *type; (type = img_next_box(&rest, &body));) {
        const uint8_t *at = memcmp(type, "colr", 4) == 0 ? img_take(&body, 10) : NULL;
        if (!at || memcmp(at, "nclx", 4) != 0)
            continue;
        const unsigned primaries = img_be16(at + 4), transfer = img_be16(at + 6);
        const unsigned matrix = img_be16(at + 8);
        if (!primaries || primaries == 3 || (primaries > 12 && primaries != 22) || !transfer ||
            transfer == 3 || transfer > 18 || matrix == 3 || matrix > 14)
            return true;
    }
    return false;
}

/* Walks the ipma boxes, which list each item's properties by their places in ipco, from 1. */
typedef struct {
    img_span boxes, box;
    size_t item_bytes, index_bytes;
    uint32_t item, left;
} associations;

/* Gives the bytes of the next index, which is for `item`. Empty at the end. */
static img_span next_association(associations *walk, uint32_t *index)
{
    while (!walk->left || walk->box.size < walk->index_bytes) {
        if (walk->box.size) {
            walk->item = img_take_number(&walk->box, walk->item_bytes);
            walk->left = img_take_number(&walk->box, 1);
            continue;
        }
        img_span body;
        const uint8_t *type = img_next_box(&walk->boxes, &body);
        if (!type)
            return (img_span){ 0 };
        if (memcmp(type, "ipma", 4) != 0)
            continue;
        const uint32_t version_and_flags = img_take_number(&body, IMG_BOX_VERSION_BYTES);
        img_take_number(&body, 4);
        *walk = (associations){ walk->boxes, body, version_and_flags >> 24 ? 4 : 2,
                                .index_bytes = version_and_flags & 1 ? 2 : 1 };
    }
    const img_span bytes = { walk->box.data, walk->index_bytes };
    *index = img_take_number(&walk->box, bytes.size) & (bytes.size == 2 ? MAX_INDEX : 0x7F);
    walk->left--;
    return bytes;
}

void img_heif_cancel_transforms(img_bytes file)
{
    associations walk = { .boxes = img_find_box(img_meta_boxes(img_span_of(file)), "iprp") };
    img_span rest = img_find_box(walk.boxes, "ipco"), body;
    bool transforms[MAX_INDEX + 1] = { false };
    const uint8_t *type;
    for (size_t i = 1; i <= MAX_INDEX && (type = img_next_box(&rest, &body)); i++)
        transforms[i] =
            !memcmp(type, "clap", 4) || !memcmp(type, "irot", 4) || !memcmp(type, "imir", 4);
    uint32_t index = 0;
    for (img_span bytes; (bytes = next_association(&walk, &index)).size;) {
        if (transforms[index])
            memset(img_writable(file, bytes.data), 0, bytes.size);
    }
}

/* How the coded picture is shown so far. The arrays go by its own axes. */
typedef struct {
    uint32_t start[2], length[2];
    bool reversed[2], transposed;
} view;

/* A clean aperture is in fractions, about the centre of what is shown. */
static void crop_view(view *shown, img_span clap)
{
    double numbers[4];
    for (unsigned i = 0; i < 4; i++) {
        const int32_t numerator = (int32_t)img_take_number(&clap, 4);
        const uint32_t denominator = img_take_number(&clap, 4);
        if (!denominator)
            return;
        numbers[i] = (double)numerator / denominator;
    }
    view cropped = *shown;
    for (unsigned i = X; i <= Y; i++) {
        const unsigned axis = i ^ shown->transposed;
        const double length = round(numbers[i]), spare = shown->length[axis] - length;
        if (length < 1 || spare < 0)
            return;
        const double before = fmin(fmax(floor(numbers[2 + i] + spare / 2), 0), spare);
        cropped.start[axis] += (uint32_t)(shown->reversed[axis] ? spare - before : before);
        cropped.length[axis] = (uint32_t)length;
    }
    *shown = cropped;
}

static void transform_view(view *shown, const uint8_t *type, img_span body)
{
    if (!memcmp(type, "clap", 4)) {
        crop_view(shown, body);
    } else if (!memcmp(type, "imir", 4)) {
        shown->reversed[(img_take_number(&body, 1) & 1 ? X : Y) ^ shown->transposed] ^= true;
    } else if (!memcmp(type, "irot", 4)) {
        /* A quarter turn anticlockwise is a mirroring, then a transposition. */
        for (unsigned turns = img_take_number(&body, 1) & 3; turns; turns--) {
            shown->reversed[X ^ shown->transposed] ^= true;
            shown->transposed ^= true;
        }
    }
}

typedef struct {
    const uint8_t *type;
    img_span body;
} property;

/* In the order in which they apply. Returns their count. */
static unsigned find_properties(property out[MAX_PROPERTIES], img_span meta, uint32_t id)
{
    associations walk = { .boxes = img_find_box(meta, "iprp") };
    const img_span ipco = img_find_box(walk.boxes, "ipco");

    unsigned count = 0, tried = 0;
    for (uint32_t index = 0; tried < MAX_PROPERTIES && next_association(&walk, &index).size;) {
        if (walk.item != id)
            continue;
        property found = { 0 };
        for (img_span rest = ipco; index && (found.type = img_next_box(&rest, &found.body));)
            index--;
        if (found.type)
            out[count++] = found;
        tried++;
    }
    return count;
}

static img_heif_item read_item(img_span meta, uint32_t id, img_size size)
{
    enum { HEVC_CHROMA_FORMAT = 16 };
    property properties[MAX_PROPERTIES];
    const unsigned count = find_properties(properties, meta, id);
    img_heif_item item = { .size = size };
    for (const property *p = properties; p < properties + count; p++) {
        if (!memcmp(p->type, "ispe", 4) && p->body.size >= 12)
            item.size = (img_size){ img_be32(p->body.data + 4), img_be32(p->body.data + 8) };
        if (!memcmp(p->type, "hvcC", 4) && p->body.size > HEVC_CHROMA_FORMAT)
            item.gray = !(p->body.data[HEVC_CHROMA_FORMAT] & 3);
    }

    view shown = { .length = { item.size.width, item.size.height } };
    for (const property *p = properties; p < properties + count; p++)
        transform_view(&shown, p->type, p->body);
    static const uint8_t orientations[2][2][2] = { { { 1, 4 }, { 2, 3 } }, { { 5, 6 }, { 8, 7 } } };
    item.orientation = orientations[shown.transposed][shown.reversed[X]][shown.reversed[Y]];
    item.crop = (img_rect){ shown.start[X], shown.start[Y], shown.length[X], shown.length[Y] };
    return item;
}

img_heif_item img_heif_item_read(img_span file, img_size size)
{
    const img_span meta = img_meta_boxes(file);
    return read_item(meta, img_primary_id(meta), size);
}

/* That of the first item that `id` is made from, or else its own. */
static img_size tile_size(img_span meta, uint32_t id)
{
    img_span iref = img_find_box(meta, "iref"), body;
    const size_t id_bytes = img_take_id_bytes(&iref);
    for (const uint8_t *type; (type = img_next_box(&iref, &body));) {
        if (!memcmp(type, "dimg", 4) && img_take_number(&body, id_bytes) == id &&
            img_take_number(&body, 2))
            return read_item(meta, img_take_number(&body, id_bytes), (img_size){ 0 }).size;
    }
    return read_item(meta, id, (img_size){ 0 }).size;
}

img_heif_tiles img_heif_tiles_read(img_span file)
{
    const img_span meta = img_meta_boxes(file);
    uint32_t coded = 0, grids = 0;
    img_span entries = img_item_entries(meta);
    for (const uint8_t *type; (type = img_next_item(&entries, &(uint32_t){ 0 }));) {
        coded += !memcmp(type, "av01", 4);
        grids += !memcmp(type, "grid", 4);
    }
    if (!grids)
        return (img_heif_tiles){ 0 };
    img_span iref = img_find_box(meta, "iref");
    const size_t id_bytes = img_take_id_bytes(&iref);
    img_span auxl = img_find_box(iref, "auxl");
    const img_size color = tile_size(meta, img_primary_id(meta));
    const img_size alpha = auxl.size ? tile_size(meta, img_take_number(&auxl, id_bytes)) : color;
    return (img_heif_tiles){
        coded, { IMG_MAX(color.width, alpha.width), IMG_MAX(color.height, alpha.height) }
    };
}
