#include "imaging/codecs/metadata/exif.h"

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/metadata/metadata.h"

enum { HEADER_BYTES = 8, ENTRY_BYTES = 12, MAX_ENTRIES = 160, TYPE_SHORT = 3, TYPE_LONG = 4 };
enum {
    ORIENTATION = 0x112,
    EXIF_DIRECTORY = 0x8769,
    GPS_DIRECTORY = 0x8825,
    PIXELS_ACROSS = 0xA002,
    PIXELS_DOWN = 0xA003,
};

typedef struct {
    img_span tiff; /* empty if it is not one */
    bool big;
} source;

typedef struct {
    uint32_t tag, type, count;
    img_span value;  /* in the source's byte order */
    uint32_t number; /* if there is no value */
} entry;

static source open_source(img_span tiff)
{
    const bool big = IMG_HAS(tiff, 0, "MM\0*");
    const bool valid = tiff.size >= HEADER_BYTES && (big || IMG_HAS(tiff, 0, "II*\0"));
    return (source){ valid ? tiff : (img_span){ 0 }, big };
}

static uint32_t get16(const source *in, const uint8_t *at)
{
    return in->big ? img_be16(at) : img_le16(at);
}

static uint32_t get32(const source *in, const uint8_t *at)
{
    return in->big ? img_be32(at) : img_le32(at);
}

/* The entries that are there of the directory at an offset. */
static img_span directory_at(const source *in, uint32_t offset)
{
    img_span rest = in->tiff;
    const uint8_t *count = offset && img_take(&rest, offset) ? img_take(&rest, 2) : NULL;
    return (img_span){ rest.data, count ? IMG_MIN(rest.size, get16(in, count) * ENTRY_BYTES) : 0 };
}

static img_span first_directory(const source *in)
{
    return directory_at(in, in->tiff.size ? get32(in, in->tiff.data + 4) : 0);
}

/* Skips entries whose type is unknown, or whose value is outside the data. */
static bool next_entry(const source *in, img_span *directory, entry *out)
{
    static const uint8_t sizes[] = { 0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, [129] = 1 };
    for (const uint8_t *at; (at = img_take(directory, ENTRY_BYTES));) {
        const uint32_t type = get16(in, at + 2), count = get32(in, at + 4);
        const uint64_t size = type < IMG_COUNT(sizes) ? (uint64_t)sizes[type] * count : 0;
        img_span rest = in->tiff;
        if (!size || (size > 4 && (!img_take(&rest, get32(in, at + 8)) || size > rest.size)))
            continue;
        *out =
            (entry){ get16(in, at), type, count, .value = { size > 4 ? rest.data : at + 8, size } };
        return true;
    }
    return false;
}

/* 0 if there is none. Some phones write a long where the standard asks for a short. */
static uint32_t find_number(const source *in, img_span directory, uint32_t tag)
{
    enum { TYPE_DIRECTORY = 13 };
    for (entry e; next_entry(in, &directory, &e);) {
        if (e.tag == tag && e.type == TYPE_SHORT)
            return get16(in, e.value.data);
        if (e.tag == tag && (e.type == TYPE_LONG || e.type == TYPE_DIRECTORY))
            return get32(in, e.value.data);
    }
    return 0;
}

img_span img_exif_start(img_span exif)
{
    if (IMG_HAS(exif, 0, "Exif\0\0"))
        img_take(&exif, 6);
    return exif;
}

unsigned img_exif_orientation(img_span tiff)
{
    const source in = open_source(tiff);
    const uint32_t value = find_number(&in, first_directory(&in), ORIENTATION);
    return value >= 1 && value <= 8 ? value : 1;
}

bool img_exif_has_orientation(img_span tiff)
{
    const source in = open_source(tiff);
    return find_number(&in, first_directory(&in), ORIENTATION) != 0;
}

/* Choosing */

static bool tells_of_rights(uint32_t tag)
{
    enum { ARTIST = 0x13B, COPYRIGHT = 0x8298, WINDOWS_AUTHOR = 0x9C9D };
    return tag == ARTIST || tag == COPYRIGHT || tag == WINDOWS_AUTHOR;
}

/* The rest of a first directory is about the old file's pixels, or is private. */
static bool tells_of_picture(uint32_t tag)
{
    static const uint16_t tags[] = {
        0x10D,  0x10E,  0x10F,  0x110, /* name, description, make and model */
        0x11A,  0x11B,  0x128,  0x213, /* resolution, and the place of chroma */
        0x131,  0x132,  0x13C,         /* software, date and computer */
        0x4746, 0x4749,                /* ratings */
        0x9C9B, 0x9C9C, 0x9C9E, 0x9C9F /* Windows' title, comment, keywords and subject */
    };
    for (size_t i = 0; i < IMG_COUNT(tags); i++) {
        if (tags[i] == tag)
            return true;
    }
    return tells_of_rights(tag);
}

/* Maker notes hold previews, and offsets that moving them would break. The interoperability
 * directory may name a colour space that the output is no longer in. */
static bool tells_of_shot(uint32_t tag)
{
    enum { MAKER_NOTE = 0x927C, INTEROPERABILITY = 0xA005, FIRST_PRIVATE = 0xC000 };
    return tag != MAKER_NOTE && tag != INTEROPERABILITY && tag < FIRST_PRIVATE &&
           tag != PIXELS_ACROSS && tag != PIXELS_DOWN && tag != GPS_DIRECTORY &&
           tag != EXIF_DIRECTORY;
}

static bool tells_of_place(uint32_t tag)
{
    return tag < 0x100;
}

/* In the order of their tags, as readers expect. */
typedef struct {
    entry entries[MAX_ENTRIES];
    size_t count;
} directory;

static void add_entry(directory *out, entry added)
{
    size_t place = out->count;
    while (place && out->entries[place - 1].tag > added.tag)
        place--;
    if (place && out->entries[place - 1].tag == added.tag)
        return;
    memmove(out->entries + place + 1, out->entries + place, (out->count++ - place) * sizeof added);
    out->entries[place] = added;
}

static void add_number(directory *out, uint32_t tag, uint32_t type, uint32_t number)
{
    add_entry(out, (entry){ tag, type, 1, .number = number });
}

/* Takes what it can have from `room`, and leaves space in the directory for three numbers. */
static void choose(directory *out, const source *in, img_span entries, bool (*wanted)(uint32_t),
                   size_t *room)
{
    for (entry e; out->count < MAX_ENTRIES - 3 && next_entry(in, &entries, &e);) {
        const size_t bytes = img_round_up(e.value.size, 2);
        if (wanted(e.tag) && bytes <= *room) {
            add_entry(out, e);
            *room -= bytes;
        }
    }
}

/* Writing */

static void put_number(const source *in, uint8_t *at, uint32_t number, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        at[in->big ? size - 1 - i : i] = (uint8_t)(number >> 8 * i);
}

static size_t table_bytes(const directory *table)
{
    return table->count ? 2 + table->count * ENTRY_BYTES + 4 : 0;
}

/* Values that do not fit in their entries go to the end of `out`, which is zeroed beyond it. */
static void put_directory(img_bytes *out, size_t offset, const source *in, const directory *table)
{
    if (table->count)
        put_number(in, out->data + offset, table->count, 2);
    for (size_t i = 0; i < table->count; i++) {
        const entry *e = &table->entries[i];
        uint8_t *at = out->data + offset + 2 + i * ENTRY_BYTES;
        put_number(in, at, e->tag, 2);
        put_number(in, at + 2, e->type, 2);
        put_number(in, at + 4, e->count, 4);
        if (!e->value.size) {
            put_number(in, at + 8, e->number, e->type == TYPE_SHORT ? 2 : 4);
        } else if (e->value.size <= 4) {
            memcpy(at + 8, e->value.data, e->value.size);
        } else {
            put_number(in, at + 8, out->size, 4);
            memcpy(out->data + out->size, e->value.data, e->value.size);
            out->size += img_round_up(e->value.size, 2);
        }
    }
}

bool img_exif_rewrite(img_bytes *out, img_span tiff, img_metadata_choice choice,
                      unsigned orientation, img_size size)
{
    const source in = open_source(tiff);
    const img_span entries = first_directory(&in);
    const bool all = choice == IMG_METADATA_ALL;
    directory first = { .count = 0 }, shot = { .count = 0 }, place = { .count = 0 };
    size_t room = IMG_METADATA_MAX_BYTES - HEADER_BYTES - 3 * (6 + MAX_ENTRIES * ENTRY_BYTES);
    choose(&first, &in, entries, all ? tells_of_picture : tells_of_rights, &room);
    if (all) {
        choose(&place, &in, directory_at(&in, find_number(&in, entries, GPS_DIRECTORY)),
               tells_of_place, &room);
        choose(&shot, &in, directory_at(&in, find_number(&in, entries, EXIF_DIRECTORY)),
               tells_of_shot, &room);
    }
    *out = (img_bytes){ 0 };
    if (!first.count && orientation == 1 && !(all && entries.size))
        return true;

    add_number(&first, ORIENTATION, TYPE_SHORT, orientation);
    const size_t children = !!shot.count + !!place.count;
    const size_t shot_offset = HEADER_BYTES + table_bytes(&first) + children * ENTRY_BYTES;
    if (shot.count) {
        add_number(&first, EXIF_DIRECTORY, TYPE_LONG, shot_offset);
        add_number(&shot, PIXELS_ACROSS, TYPE_LONG, size.width);
        add_number(&shot, PIXELS_DOWN, TYPE_LONG, size.height);
    }
    const size_t place_offset = shot_offset + table_bytes(&shot);
    if (place.count)
        add_number(&first, GPS_DIRECTORY, TYPE_LONG, place_offset);

    out->data = calloc(1, IMG_METADATA_MAX_BYTES);
    if (!out->data)
        return false;
    out->size = place_offset + table_bytes(&place);
    memcpy(out->data, in.big ? "MM\0*\0\0\0\x08" : "II*\0\x08\0\0\0", HEADER_BYTES);
    put_directory(out, HEADER_BYTES, &in, &first);
    put_directory(out, shot_offset, &in, &shot);
    put_directory(out, place_offset, &in, &place);
    return true;
}
