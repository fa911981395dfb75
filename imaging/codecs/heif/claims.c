/* libheif allocates for the sizes inside a file's items, whatever size the container declares. They
 * are found here, so that the memory can be reserved. */
#include "imaging/codecs/heif/boxes.h"
#include "imaging/codecs/heif/heif.h"

enum { PARAMETER_BYTES = 512 }; /* a parameter set has given its size by then */
enum { SPARE_STEPS = 16 << 20 };

typedef struct {
    uint64_t area;
    uint64_t steps_left; /* items may share their data, which would make the walk quadratic */
    bool hollow;         /* an AV1 item has no bytes, on which libheif's decoder leaks */
} survey;

static bool step(survey *found)
{
    return found->steps_left && --found->steps_left;
}

static void note(survey *found, img_size size)
{
    found->area = IMG_MAX(found->area, img_heif_padded_area(size));
}

typedef struct {
    uint8_t bytes[PARAMETER_BYTES];
    size_t position;
} bit_reader;

static uint32_t take_bits(bit_reader *in, unsigned count)
{
    uint32_t value = 0;
    for (; count; count--, in->position++) {
        const uint8_t byte = in->position / 8 < PARAMETER_BYTES ? in->bytes[in->position / 8] : 0;
        value = value << 1 | (byte >> (7 - in->position % 8) & 1);
    }
    return value;
}

static uint32_t take_golomb(bit_reader *in)
{
    unsigned zeros = 0;
    while (zeros < 32 && !take_bits(in, 1))
        zeros++;
    return zeros < 32 ? (1u << zeros) - 1 + take_bits(in, zeros) : UINT32_MAX;
}

/* AV1 */

static void skip_operating_points(bit_reader *in)
{
    unsigned delay_bits = 0; /* of the decoder model, if there is one */
    if (take_bits(in, 1)) {
        in->position += 64;
        if (take_bits(in, 1))
            take_golomb(in);
        if (take_bits(in, 1)) {
            delay_bits = take_bits(in, 5) + 1;
            in->position += 32 + 5 + 5;
        }
    }
    const bool display_delays = take_bits(in, 1);
    for (unsigned points = take_bits(in, 5) + 1; points; points--) {
        in->position += 12;
        if (take_bits(in, 5) > 7)
            in->position++;
        if (delay_bits && take_bits(in, 1))
            in->position += 2 * delay_bits + 1;
        if (display_delays && take_bits(in, 1))
            in->position += 4;
    }
}

/* Section 5.5 of the AV1 specification has the fields. After a full header a frame may give a size
 * of its own, which dav1d bounds only by the bits that it is written in. */
static void read_sequence_header(survey *found, img_span header)
{
    bit_reader in = { .position = 4 };
    memcpy(in.bytes, header.data, header.size);
    const bool reduced = take_bits(&in, 1);
    if (reduced)
        in.position += 5;
    else
        skip_operating_points(&in);
    const unsigned width_bits = take_bits(&in, 4) + 1, height_bits = take_bits(&in, 4) + 1;
    const uint32_t width = take_bits(&in, width_bits) + 1, height = take_bits(&in, height_bits) + 1;
    note(found,
         reduced ? (img_size){ width, height } : (img_size){ 1u << width_bits, 1u << height_bits });
}

/* HEVC */

/* Section 7.3.2.2 of H.265 has the fields. */
static void read_unit(survey *found, img_span unit)
{
    enum { SEQUENCE_PARAMETERS = 33, PROFILE_BITS = 88, LEVEL_BITS = 8, CHROMA_444 = 3 };
    if (unit.size < 2 || (unit.data[0] >> 1 & 63) != SEQUENCE_PARAMETERS)
        return;
    bit_reader in = { .position = 4 };
    for (size_t i = 2, size = 0; i < unit.size && size < PARAMETER_BYTES; i++) {
        if (!IMG_HAS(unit, i - 2, "\0\0\3"))
            in.bytes[size++] = unit.data[i];
    }
    const unsigned layers = take_bits(&in, 3);
    in.position += 1 + PROFILE_BITS + LEVEL_BITS;
    const uint32_t present = layers ? take_bits(&in, 16) : 0;
    for (unsigned i = 0; i < layers; i++) {
        in.position += present >> (15 - 2 * i) & 1 ? PROFILE_BITS : 0;
        in.position += present >> (14 - 2 * i) & 1 ? LEVEL_BITS : 0;
    }
    take_golomb(&in);
    if (take_golomb(&in) == CHROMA_444)
        in.position++;
    const uint32_t width = take_golomb(&in);
    note(found, (img_size){ width, take_golomb(&in) });
}

static void read_configuration(survey *found, img_span rest)
{
    enum { FIXED_BYTES = 22 };
    if (!img_take(&rest, FIXED_BYTES))
        return;
    for (unsigned arrays = img_take_number(&rest, 1); arrays; arrays--) {
        img_take_number(&rest, 1);
        for (unsigned units = img_take_number(&rest, 2); units && rest.size; units--) {
            const size_t size = img_take_number(&rest, 2);
            const uint8_t *unit = img_take(&rest, size);
            read_unit(found, (img_span){ unit, unit ? size : 0 });
        }
    }
}

/* Items */

/* Walks the iloc box, and the extents of the item that it is at. */
typedef struct {
    img_span rest, source, extent;
    unsigned index_bytes, offset_bytes, length_bytes, extents_left;
    uint64_t base, length; /* the second as the present extent states it */
} locations;

static uint64_t take_field(img_span *rest, unsigned bytes)
{
    const uint64_t high = bytes == 8 ? img_take_number(rest, 4) : 0;
    return bytes == 4 || bytes == 8 ? high << 32 | img_take_number(rest, 4) : 0;
}

static bool next_extent(survey *found, locations *item)
{
    if (!item->extents_left || !step(found))
        return false;
    item->extents_left--;
    take_field(&item->rest, item->index_bytes);
    const uint64_t offset = item->base + take_field(&item->rest, item->offset_bytes);
    const uint64_t length = item->length = take_field(&item->rest, item->length_bytes);
    item->extent = img_after(item->source, IMG_MIN(offset, item->source.size));
    if (length)
        item->extent.size = IMG_MIN(item->extent.size, length);
    return true;
}

/* Takes `wanted` bytes of the item, and gives a copy of the first of them. */
static img_span take_data(survey *found, locations *item, size_t wanted,
                          uint8_t copy[PARAMETER_BYTES])
{
    size_t copied = 0;
    while (wanted && (item->extent.size || next_extent(found, item))) {
        const size_t size = IMG_MIN(wanted, item->extent.size);
        const size_t kept = IMG_MIN(size, PARAMETER_BYTES - copied);
        if (kept)
            memcpy(copy + copied, item->extent.data, kept);
        item->extent = img_after(item->extent, size);
        copied += kept;
        wanted -= size;
    }
    return (img_span){ copy, copied };
}

static void read_obus(survey *found, locations item)
{
    enum { SEQUENCE_HEADER = 1, HAS_SIZE = 2, HAS_EXTENSION = 4, MOST_SIZE_BYTES = 8 };
    uint8_t copy[PARAMETER_BYTES];
    while (step(found) && take_data(found, &item, 1, copy).size) {
        const uint8_t head = *copy;
        take_data(found, &item, !!(head & HAS_EXTENSION), copy);
        uint64_t size = head & HAS_SIZE ? 0 : SIZE_MAX;
        for (unsigned i = 0, more = head & HAS_SIZE; more && i < MOST_SIZE_BYTES; i++) {
            const uint8_t byte = take_data(found, &item, 1, copy).size ? *copy : 0;
            size |= (uint64_t)(byte & 127) << 7 * i;
            more = byte & 128;
        }
        const img_span body = take_data(found, &item, size, copy);
        if ((head >> 3 & 15) == SEQUENCE_HEADER)
            read_sequence_header(found, body);
    }
}

static void read_item(survey *found, locations item, const uint8_t *type)
{
    uint8_t copy[PARAMETER_BYTES];
    const bool grid = !memcmp(type, "grid", 4);
    if (grid || !memcmp(type, "iovl", 4)) {
        img_span data = take_data(found, &item, PARAMETER_BYTES, copy);
        const size_t bytes = img_take_number(&data, 2) & 1 ? 4 : 2;
        img_take(&data, grid ? 2 : 8); /* the counts of tiles, or a colour */
        const uint32_t width = img_take_number(&data, bytes);
        note(found, (img_size){ width, img_take_number(&data, bytes) });
    }
    if (!memcmp(type, "av01", 4)) {
        found->hollow |= !next_extent(found, &item) || !item.length || !item.extent.size;
        read_obus(found, item);
    }
    while (!memcmp(type, "hvc1", 4) && step(found) && take_data(found, &item, 4, copy).size == 4)
        read_unit(found, take_data(found, &item, img_be32(copy), copy));
}

/* Reads the item as each type that the iinf box gives it, and goes to its end. */
static void read_as_listed(survey *found, locations *item, uint32_t id, img_span entries)
{
    uint32_t listed;
    for (const uint8_t *type; step(found) && (type = img_next_item(&entries, &listed));) {
        if (listed == id)
            read_item(found, *item, type);
    }
    while (next_extent(found, item))
        continue;
}

static void read_items(survey *found, img_span file, img_span meta)
{
    enum { IN_IDAT = 1 };
    const img_span entries = img_item_entries(meta), idat = img_find_box(meta, "idat");
    locations item = { .rest = img_find_box(meta, "iloc") };
    const unsigned version = img_take_number(&item.rest, IMG_BOX_VERSION_BYTES) >> 24;
    const unsigned sizes = img_take_number(&item.rest, 2), id_bytes = version < 2 ? 2 : 4;
    item.offset_bytes = sizes >> 12;
    item.length_bytes = sizes >> 8 & 15;
    item.index_bytes = version ? sizes & 15 : 0;
    for (uint32_t left = img_take_number(&item.rest, id_bytes);
         left && item.rest.size && step(found); left--) {
        const uint32_t id = img_take_number(&item.rest, id_bytes);
        item.source = version && (img_take_number(&item.rest, 2) & 15) == IN_IDAT ? idat : file;
        img_take_number(&item.rest, 2);
        item.base = take_field(&item.rest, sizes >> 4 & 15);
        item.extents_left = img_take_number(&item.rest, 2);
        item.extent.size = 0;
        read_as_listed(found, &item, id, entries);
    }
}

bool img_heif_largest_claim(img_span file, uint64_t *area)
{
    survey found = { .steps_left = file.size + SPARE_STEPS };
    const img_span meta = img_meta_boxes(file);
    img_span properties = img_find_box(img_find_box(meta, "iprp"), "ipco"), body;
    for (const uint8_t *type; (type = img_next_box(&properties, &body));) {
        if (!memcmp(type, "hvcC", 4))
            read_configuration(&found, body);
        if (!memcmp(type, "av1C", 4) && img_take(&body, 4))
            read_obus(&found, (locations){ .extent = body });
    }
    read_items(&found, file, meta);
    *area = found.area;
    return found.steps_left && !found.hollow;
}
