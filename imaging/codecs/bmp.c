/* BMP in, as Windows and OS/2 write it. Alpha counts where browsers take it: only if a mask names
 * it, and some pixel shows. */
#include "imaging/codecs/bytes.h"
#include "imaging/codecs/formats.h"
#include "imaging/codecs/rows.h"

enum { FILE_HEADER = 14, CORE_HEADER = 12, INFO_HEADER = 40, OS2_HEADER = 64, V5_HEADER = 124 };
enum { PLAIN, RLE8, RLE4, BITFIELDS, ALPHA_BITFIELDS = 6 };
enum { END_OF_ROW, END_OF_PICTURE, SKIP };

typedef struct {
    uint32_t mask;
    unsigned shift;
} field;

typedef struct {
    img_size size;
    bool top_down;
    unsigned bits, packing;
    field fields[4]; /* red, green, blue and alpha */
    uint8_t palette[256][3];
    img_span pixels, profile;
} bitmap;

static img_status damaged(img_error *error, const char *why)
{
    return img_fail(error, IMG_DAMAGED, "the BMP is damaged: %s", why);
}

static bool is_run_coded(const bitmap *in)
{
    return in->packing == RLE8 || in->packing == RLE4;
}

/* Masks follow the shortest header that has them, and are part of the longer ones. */
static bool read_fields(bitmap *out, const uint8_t *header, size_t header_size, img_span *rest)
{
    static const uint32_t of_16[4] = { 0x7C00, 0x3E0, 0x1F }, of_32[4] = { 0xFF0000, 0xFF00, 0xFF };
    uint32_t masks[4];
    memcpy(masks, out->bits == 16 ? of_16 : of_32, sizeof masks);
    if (out->packing >= BITFIELDS) {
        const size_t count = out->packing == ALPHA_BITFIELDS || header_size >= 56 ? 4 : 3;
        const uint8_t *at =
            header_size > INFO_HEADER ? header + INFO_HEADER : img_take(rest, 4 * count);
        if (!at)
            return false;
        for (size_t i = 0; i < count; i++)
            masks[i] = img_le32(at + 4 * i);
    } else if (out->bits == 32 && header_size > OS2_HEADER && img_le32(header + 52) == 0xFF000000) {
        masks[3] = 0xFF000000;
    }
    for (unsigned i = 0; i < 4; i++) {
        const unsigned shift = masks[i] ? __builtin_ctz(masks[i]) : 0;
        out->fields[i] = (field){ masks[i] >> shift, shift };
    }
    return true;
}

static img_status check_kind(const bitmap *in, size_t header_size, img_error *error)
{
    const unsigned bits = in->bits, packing = in->packing;
    /* OS/2 gives other meanings to the numbers after RLE4. */
    const bool masked =
        (packing == BITFIELDS || packing == ALPHA_BITFIELDS) && header_size != OS2_HEADER;
    if (packing > RLE4 && !masked)
        return img_fail(error, IMG_UNSUPPORTED,
                        "BMP compression %u is not read: save it uncompressed, or as PNG", packing);
    const bool known = packing == RLE8   ? bits == 8
                       : packing == RLE4 ? bits == 4
                       : masked          ? bits == 16 || bits == 24 || bits == 32
                                         : bits == 24 || (bits && 32 % bits == 0);
    if (!known)
        return img_fail(error, IMG_DAMAGED, "the BMP is damaged: it has %u bits a pixel", bits);
    if (!in->size.width || !in->size.height || in->size.width > INT32_MAX)
        return damaged(error, "its size is impossible");
    return IMG_OK;
}

static void read_size_and_kind(bitmap *out, const uint8_t *header, size_t header_size)
{
    if (header_size == CORE_HEADER) {
        out->size = (img_size){ img_le16(header + 4), img_le16(header + 6) };
        out->bits = img_le16(header + 10);
        return;
    }
    const uint32_t height = img_le32(header + 8);
    out->top_down = height > INT32_MAX;
    out->size = (img_size){ img_le32(header + 4), out->top_down ? -height : height };
    out->bits = img_le16(header + 14);
    out->packing = img_le32(header + 16);
}

static img_status read_header(bitmap *out, img_span file, img_error *error)
{
    *out = (bitmap){ 0 };
    /* img_sniff has seen the size to be a known one. Fields past it are zero. */
    const size_t header_size = img_le32(file.data + FILE_HEADER);
    uint8_t header[V5_HEADER] = { 0 };
    img_span rest = file;
    if (!img_take(&rest, FILE_HEADER + header_size))
        return damaged(error, "the file is cut short");
    memcpy(header, file.data + FILE_HEADER, header_size);
    read_size_and_kind(out, header, header_size);
    if (check_kind(out, header_size, error))
        return error->status;
    if (!read_fields(out, header, header_size, &rest))
        return damaged(error, "the file is cut short");

    const size_t entry = header_size == CORE_HEADER ? 3 : 4, used = img_le32(header + 32);
    const size_t most = out->bits <= 8 ? 1u << out->bits : 0;
    const size_t palette_start = file.size - rest.size, stated = img_le32(file.data + 10);
    /* Some writers leave the offset of the pixels at 0, or count no palette in it. */
    const size_t palette_end = palette_start + entry * (used && used < most ? used : most);
    const size_t start = stated > palette_start ? stated : palette_end;
    out->pixels = file;
    if (!img_take(&out->pixels, start))
        return damaged(error, "the file is cut short");
    for (size_t i = 0; i < (IMG_MIN(start, palette_end) - palette_start) / entry; i++) {
        for (unsigned c = 0; c < 3; c++)
            out->palette[i][c] = rest.data[i * entry + 2 - c];
    }

    rest = file;
    const size_t profile_size = img_le32(header + 116);
    if (!memcmp(header + 56, "DEBM", 4) &&
        img_take(&rest, (size_t)FILE_HEADER + img_le32(header + 112)) && profile_size <= rest.size)
        out->profile = (img_span){ rest.data, profile_size };
    return IMG_OK;
}

/* NULL if the file ends before it. The last row's padding may be missing. */
static const uint8_t *stored_row(const bitmap *in, size_t index)
{
    const size_t bytes = img_div_up((size_t)in->size.width * in->bits, 8);
    const size_t pitch = img_round_up(bytes, 4);
    if (!pitch || bytes > in->pixels.size || index > (in->pixels.size - bytes) / pitch)
        return NULL;
    return in->pixels.data + index * pitch;
}

static uint32_t sample_at(const bitmap *in, const uint8_t *row, size_t x, field part)
{
    const uint8_t *at = row + x * (in->bits / 8);
    const uint32_t pixel = in->bits == 32   ? img_le32(at)
                           : in->bits == 24 ? (uint32_t)at[2] << 16 | img_le16(at)
                                            : img_le16(at);
    return pixel >> part.shift & part.mask;
}

static bool some_pixel_shows(const bitmap *in)
{
    const uint8_t *row;
    for (size_t y = 0; in->fields[3].mask && y < in->size.height && (row = stored_row(in, y));
         y++) {
        for (size_t x = 0; x < in->size.width; x++) {
            if (sample_at(in, row, x, in->fields[3]))
                return true;
        }
    }
    return false;
}

static bool is_gray(const bitmap *in)
{
    bool gray = in->bits <= 8 && !in->profile.size;
    for (unsigned i = 0; i < 256; i++)
        gray &= in->palette[i][0] == in->palette[i][1] && in->palette[i][1] == in->palette[i][2];
    return gray;
}

img_status img_bmp_probe(img_probe *probe, img_error *error)
{
    bitmap in;
    if (read_header(&in, probe->file, error))
        return error->status;
    probe->size = in.size;
    probe->model = is_gray(&in) ? IMG_GRAY : IMG_RGB;
    probe->alpha = some_pixel_shows(&in);
    probe->bits = in.bits <= 8 ? in.bits : (unsigned)__builtin_popcount(in.fields[0].mask);
    return img_bytes_copy(&probe->icc, in.profile) ? IMG_OK : img_fail_no_memory(error);
}

static size_t shown_row(const bitmap *in, size_t index)
{
    return in->top_down ? index : in->size.height - 1 - index;
}

/* Stores what fits of `count` pixels. Index `i` of them is at `i & cycle` in `indices`. */
static void put_indices(const bitmap *in, const img_image *out, size_t x, size_t y,
                        const uint8_t *indices, size_t count, size_t cycle)
{
    count = x < in->size.width ? IMG_MIN(count, in->size.width - x) : 0;
    for (unsigned c = 0; c < out->layout.plane_count; c++) {
        uint8_t *row = img_row(out, c, shown_row(in, y));
        for (size_t i = 0; i < count; i++)
            row[x + i] = in->palette[img_packed_sample(indices, i & cycle, in->bits)][c];
    }
}

static void put_fields(const bitmap *in, const img_image *out, size_t y, const uint8_t *pixels)
{
    for (unsigned c = 0; c < out->layout.plane_count; c++) {
        const field part = in->fields[c];
        const size_t width = in->size.width, step = in->bits / 8;
        uint8_t *row = img_row(out, c, shown_row(in, y));
        if (part.mask == 255 && part.shift % 8 == 0 && part.shift < in->bits) {
            img_row_gather(row, pixels + part.shift / 8, step, width);
            continue;
        }
        for (size_t x = 0; x < width; x++)
            row[x] = part.mask ? img_to_byte(sample_at(in, pixels, x, part), part.mask) : 0;
    }
}

static bool decode_rows(const bitmap *in, const img_image *out)
{
    for (size_t y = 0; y < in->size.height; y++) {
        const uint8_t *row = stored_row(in, y);
        if (!row)
            return false;
        if (in->bits <= 8)
            put_indices(in, out, 0, y, row, in->size.width, SIZE_MAX);
        else
            put_fields(in, out, y, row);
    }
    return true;
}

/* Pixels that are skipped have the palette's first colour. */
static bool decode_runs(const bitmap *in, const img_image *out)
{
    const img_plane *plane = &out->layout.planes[0];
    for (unsigned c = 0; c < out->layout.plane_count; c++)
        memset(img_row(out, c, 0), in->palette[0][c], plane->pitch * plane->height);

    img_span rest = in->pixels;
    size_t x = 0, y = 0;
    for (const uint8_t *code, *data; y < plane->height && (code = img_take(&rest, 2));) {
        if (code[0]) {
            put_indices(in, out, x, y, code + 1, code[0], in->bits == 4);
            x += code[0];
        } else if (code[1] == END_OF_ROW) {
            x = 0;
            y++;
        } else if (code[1] == END_OF_PICTURE) {
            return true;
        } else if (code[1] == SKIP) {
            if (!(data = img_take(&rest, 2)))
                return false;
            x += data[0];
            y += data[1];
        } else {
            if (!(data = img_take(&rest, 2 * img_div_up((size_t)code[1] * in->bits, 16))))
                return false;
            put_indices(in, out, x, y, data, code[1], SIZE_MAX);
            x += code[1];
        }
    }
    return y + (x >= plane->width) >= plane->height;
}

img_status img_bmp_decode(const img_probe *probe, const img_image *out, img_error *error)
{
    bitmap in;
    if (read_header(&in, probe->file, error))
        return error->status;
    const bool whole = is_run_coded(&in) ? decode_runs(&in, out) : decode_rows(&in, out);
    return whole || probe->tolerant ? IMG_OK : damaged(error, "the file is cut short");
}
