/* PNG out: the rows are filtered into lines, and libdeflate packs those all at once. */
#include "imaging/codecs/formats.h"
#include "imaging/codecs/palette.h"
#include "imaging/codecs/png/chunks.h"
#include "imaging/codecs/png/filters.h"
#include "imaging/codecs/rows.h"
#include "imaging/codecs/sink.h"

enum {
    CHUNK_FRAME_BYTES = 12,
    MAX_CHUNK_BYTES = 1 << 20, /* some readers refuse chunks of 8 MB */
    TRIAL_BAND = 8,
    TRIAL_SPACING = 128,
    THOROUGH_LEVEL = 10, /* from which libdeflate's tables take 9 MB, and not under 1 */
    BEST_FILTER = IMG_PNG_FILTER_COUNT, /* for each row, the one that leaves the least */
};

typedef struct {
    unsigned filter;
    int level;
} packing;

/* Photos have few repeats worth a search, but their differences are small. Text, drawings and
 * dithering are the other way round. */
static const struct {
    packing for_photos, for_drawings;
} efforts[] = {
    { { IMG_PNG_PAETH, 1 }, { IMG_PNG_NONE, 1 } }, { { IMG_PNG_PAETH, 1 }, { IMG_PNG_NONE, 2 } },
    { { IMG_PNG_PAETH, 1 }, { IMG_PNG_NONE, 3 } }, { { IMG_PNG_PAETH, 1 }, { IMG_PNG_NONE, 5 } },
    { { IMG_PNG_PAETH, 1 }, { IMG_PNG_NONE, 6 } }, { { BEST_FILTER, 2 }, { IMG_PNG_NONE, 7 } },
    { { BEST_FILTER, 5 }, { IMG_PNG_NONE, 8 } },   { { BEST_FILTER, 7 }, { IMG_PNG_NONE, 9 } },
    { { BEST_FILTER, 9 }, { IMG_PNG_NONE, 10 } },  { { BEST_FILTER, 10 }, { IMG_PNG_NONE, 10 } },
};

/* The pixels at `left`, `top` and every `step` from there, down to `bottom`. */
typedef struct {
    uint32_t left, top;
    img_size step;
    uint32_t bottom;
} pass;

typedef struct {
    const img_image *image;
    const img_palette *palette; /* if the image is one plane of its indices */
    unsigned bits;
    uint8_t *rows[2], *lines; /* in one block, with the margins that filters need */
    size_t line_bytes;        /* so far */
    img_sink file;
} writer;

static size_t row_room(const img_layout *layout)
{
    return (size_t)layout->planes[0].width * layout->plane_count + 2 * IMG_PNG_MARGIN;
}

/* Interlacing makes nearly twice the rows, each with a filter byte. */
static size_t lines_room(const img_layout *layout)
{
    const img_plane *plane = &layout->planes[0];
    return ((size_t)plane->width * layout->plane_count + 2) * plane->height + 2 * IMG_PNG_MARGIN;
}

/* Noise does not pack. This is more than libdeflate's bound. */
static size_t packed_room(size_t size)
{
    return size + size / 256 + 256;
}

static size_t largest_file(const img_layout *layout)
{
    const size_t packed = packed_room(lines_room(layout));
    return packed + packed / MAX_CHUNK_BYTES * CHUNK_FRAME_BYTES + 2048;
}

/* Returns the row's size. */
static size_t take_row(const writer *w, uint8_t *row, pass p, uint32_t y)
{
    const size_t planes = w->image->layout.plane_count;
    const size_t count = img_div_up(w->image->layout.planes[0].width - p.left, p.step.width);
    img_row_join(row, w->image, y);
    for (size_t x = 0; p.step.width > 1 && x < count; x++)
        memmove(row + x * planes, row + (p.left + x * p.step.width) * planes, planes);
    if (w->bits == 8)
        return count * planes;
    const size_t a_byte = 8 / w->bits, size = img_div_up(count, a_byte);
    for (size_t i = 0; i < size; i++) {
        unsigned byte = 0;
        for (size_t x = i * a_byte; x < (i + 1) * a_byte; x++)
            byte = byte << w->bits | (x < count ? row[x] : 0);
        row[i] = (uint8_t)byte;
    }
    return size;
}

static img_png_filter best_filter(uint8_t *scratch, const uint8_t *row, const uint8_t *above,
                                  size_t size, unsigned pixel_bytes)
{
    img_png_filter best = IMG_PNG_NONE;
    size_t least = SIZE_MAX;
    for (img_png_filter filter = IMG_PNG_NONE; filter < IMG_PNG_FILTER_COUNT; filter++) {
        img_png_filter_row(scratch, filter, row, above, size, pixel_bytes);
        size_t sum = 0;
        for (size_t i = 0; i < size; i++)
            sum += abs((int8_t)scratch[i]);
        best = sum < least ? filter : best;
        least = IMG_MIN(sum, least);
    }
    return best;
}

static void add_lines(writer *w, pass p, unsigned filter)
{
    const img_layout *layout = &w->image->layout;
    const unsigned planes = layout->plane_count;
    memset(w->rows[1], 0, (size_t)layout->planes[0].width * planes);
    for (uint32_t y = p.top, i = 0; y < p.bottom && p.left < layout->planes[0].width;
         y += p.step.height, i ^= 1) {
        uint8_t *row = w->rows[i], *above = w->rows[!i], *line = w->lines + w->line_bytes;
        const size_t size = take_row(w, row, p, y);
        *line = filter == BEST_FILTER ? best_filter(line + 1, row, above, size, planes) : filter;
        img_png_filter_row(line + 1, *line, row, above, size, planes);
        w->line_bytes += 1 + size;
    }
}

static void filter_picture(writer *w, unsigned filter, bool interlaced)
{
    static const uint8_t adam7[][4] = { { 0, 0, 8, 8 }, { 4, 0, 8, 8 }, { 0, 4, 4, 8 },
                                        { 2, 0, 4, 4 }, { 0, 2, 2, 4 }, { 1, 0, 2, 2 },
                                        { 0, 1, 1, 2 } };
    const uint32_t height = w->image->layout.planes[0].height;
    w->line_bytes = 0;
    if (!interlaced)
        add_lines(w, (pass){ 0, 0, { 1, 1 }, height }, filter);
    for (size_t i = 0; interlaced && i < IMG_COUNT(adam7); i++)
        add_lines(w, (pass){ adam7[i][0], adam7[i][1], { adam7[i][2], adam7[i][3] }, height },
                  filter);
}

/* Returns the packed size, or 0 when out of memory. */
static size_t pack(uint8_t *out, img_span bytes, int level)
{
    struct libdeflate_compressor *packer = libdeflate_alloc_compressor(level);
    const size_t size = packer ? libdeflate_zlib_compress(packer, bytes.data, bytes.size, out,
                                                          packed_room(bytes.size))
                               : 0;
    libdeflate_free_compressor(packer);
    return size;
}

/* Packs a few bands of the picture into the file's room, to see their size. */
static size_t try_packing(writer *w, packing tried)
{
    const uint32_t height = w->image->layout.planes[0].height;
    const uint32_t spacing = height / img_div_up(height, TRIAL_SPACING);
    w->line_bytes = 0;
    for (uint32_t y = (spacing - TRIAL_BAND) / 2; y + TRIAL_BAND <= height; y += spacing)
        add_lines(w, (pass){ 0, y, { 1, 1 }, y + TRIAL_BAND }, tried.filter);
    return pack(w->file.data, (img_span){ w->lines, w->line_bytes }, tried.level);
}

/* Its level is 0 when out of memory. */
static packing choose_packing(writer *w, int effort)
{
    const packing for_photos = efforts[effort].for_photos;
    const packing for_drawings = efforts[effort].for_drawings;
    if (w->palette || w->image->layout.planes[0].height < 4 * TRIAL_BAND)
        return for_drawings;
    const size_t as_photo = try_packing(w, for_photos), as_drawing = try_packing(w, for_drawings);
    if (!as_photo || !as_drawing)
        return (packing){ 0 };
    return as_photo < as_drawing ? for_photos : for_drawings;
}

static void put_be32(uint8_t *at, size_t value)
{
    memcpy(at, (uint8_t[]){ value >> 24, value >> 16, value >> 8, value }, 4);
}

/* The file has room. The data may lie further on in it. */
static void put_chunk(img_sink *file, const char *type, const uint8_t *data, size_t size)
{
    uint8_t *chunk = file->data + file->size;
    memmove(chunk + 8, data, size);
    put_be32(chunk, size);
    memcpy(chunk + 4, type, 4);
    put_be32(chunk + 8 + size, libdeflate_crc32(0, chunk + 4, 4 + size));
    file->size += CHUNK_FRAME_BYTES + size;
}

static void put_header(writer *w, bool interlaced)
{
    const img_layout *layout = &w->image->layout;
    const uint8_t type =
        w->palette ? 3 : (layout->model == IMG_GRAY ? 0 : 2) | (layout->alpha ? 4 : 0);
    uint8_t header[13] = { [8] = w->bits, type, [12] = interlaced };
    put_be32(header, layout->planes[0].width);
    put_be32(header + 4, layout->planes[0].height);
    w->file.size = sizeof IMG_PNG_SIGNATURE - 1;
    memcpy(w->file.data, IMG_PNG_SIGNATURE, w->file.size);
    put_chunk(&w->file, "IHDR", header, sizeof header);
}

static bool put_profile(img_sink *file, img_span icc)
{
    static const char name_and_method[] = "icc\0";
    uint8_t *data = memcpy(file->data + file->size + 8, name_and_method, sizeof name_and_method);
    const size_t size = pack(data + sizeof name_and_method, icc, 6);
    put_chunk(file, "iCCP", data, sizeof name_and_method + size);
    return size;
}

static void put_palette(img_sink *file, const img_palette *palette)
{
    uint8_t colors[IMG_PALETTE_MAX][3] = { 0 }, alphas[IMG_PALETTE_MAX] = { 0 };
    for (unsigned i = 0; i < palette->count; i++) {
        memcpy(colors[i], palette->colors[i].rgb, 3);
        alphas[i] = 255;
    }
    const size_t count = palette->count + palette->transparent;
    put_chunk(file, "PLTE", (const uint8_t *)colors, 3 * count);
    if (palette->transparent)
        put_chunk(file, "tRNS", alphas, count);
}

/* Packs the lines far enough ahead in the file that their chunks never catch up with them. */
static bool put_lines(writer *w, int level)
{
    const size_t most_chunks = img_div_up(packed_room(w->line_bytes), MAX_CHUNK_BYTES);
    uint8_t *packed = w->file.data + w->file.size + most_chunks * CHUNK_FRAME_BYTES;
    const size_t size = pack(packed, (img_span){ w->lines, w->line_bytes }, level);
    for (size_t done = 0; done < size; done += MAX_CHUNK_BYTES)
        put_chunk(&w->file, "IDAT", packed + done, IMG_MIN(size - done, MAX_CHUNK_BYTES));
    put_chunk(&w->file, "IEND", packed, 0);
    return size;
}

static int effort_of(const img_encoding *encoding)
{
    return encoding->effort == IMG_UNSET ? IMG_DEFAULT_EFFORT : encoding->effort;
}

static bool put_file(writer *w, const img_encoding *encoding, img_span icc)
{
    const packing chosen = choose_packing(w, effort_of(encoding));
    put_header(w, encoding->progressive);
    if (!chosen.level || (icc.size && !put_profile(&w->file, icc)))
        return false;
    if (w->palette)
        put_palette(&w->file, w->palette);
    filter_picture(w, chosen.filter, encoding->progressive);
    return put_lines(w, chosen.level);
}

/* False when out of memory. */
static bool write_file(const img_image *image, const img_palette *palette,
                       const img_encoding *encoding, img_span icc, img_bytes *out)
{
    const unsigned colors = palette ? palette->count + palette->transparent : 256;
    const size_t row = row_room(&image->layout);
    writer w = { image, palette, .bits = colors <= 2 ? 1 : colors <= 4 ? 2 : colors <= 16 ? 4 : 8 };
    uint8_t *block = malloc(2 * row + lines_room(&image->layout));
    bool written =
        block && img_sink_reserve(&w.file, largest_file(&image->layout) + packed_room(icc.size));
    if (written) {
        memset(block, 0, 2 * row);
        w.rows[0] = block + IMG_PNG_MARGIN;
        w.rows[1] = w.rows[0] + row;
        w.lines = block + 2 * row;
        written = put_file(&w, encoding, icc);
    }
    free(block);
    if (written)
        *out = img_sink_finish(&w.file);
    free(w.file.data);
    return written;
}

static img_layout layout_of_indices(const img_layout *layout)
{
    const img_plane *plane = &layout->planes[0];
    return (img_layout){ IMG_GRAY, .plane_count = 1,
                         .planes = { { 0, plane->width, plane->width, plane->height } },
                         .bytes = (size_t)plane->width * plane->height };
}

static bool write_with_palette(const img_image *image, const img_encoding *encoding, img_span icc,
                               img_bytes *out)
{
    const img_layout layout = layout_of_indices(&image->layout);
    const img_image indices = { layout, malloc(layout.bytes) };
    img_palette palette;
    const bool written = indices.data && img_palette_choose(&palette, image, encoding->colors) &&
                         img_palette_map(&palette, image, indices.data) &&
                         write_file(&indices, &palette, encoding, icc, out);
    free(indices.data);
    return written;
}

img_status img_png_encode(const img_image *image, const img_encoding *encoding, img_span icc,
                          img_bytes *out, img_error *error)
{
    const bool written = encoding->colors ? write_with_palette(image, encoding, icc, out)
                                          : write_file(image, NULL, encoding, icc, out);
    return written ? IMG_OK : img_fail_no_memory(error);
}

size_t img_png_encoder_bytes(const img_layout *layout, const img_encoding *encoding)
{
    const img_layout indices = layout_of_indices(layout);
    const img_layout *stored = encoding->colors ? &indices : layout;
    const bool thorough = efforts[effort_of(encoding)].for_drawings.level >= THOROUGH_LEVEL;
    const size_t palette =
        indices.bytes + img_div_up(indices.planes[0].width, UINT16_MAX) * IMG_PALETTE_WORK_BYTES;
    return 2 * row_room(stored) + lines_room(stored) + largest_file(stored) +
           (thorough ? 10 << 20 : 1 << 20) + (encoding->colors ? palette : 0);
}
