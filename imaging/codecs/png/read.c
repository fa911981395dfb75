/* PNG in. libpng reads the header, and the pixels that whole.c leaves to it. Other chunks are read
 * here, because libpng finds late ones only by decoding the picture, and drops profiles that colour
 * management can use. */
#include <png.h>
#include <stdlib.h>

#include "imaging/codecs/formats.h"
#include "imaging/codecs/metadata/exif.h"
#include "imaging/codecs/metadata/metadata.h"
#include "imaging/codecs/png/chunks.h"
#include "imaging/codecs/png/read.h"
#include "imaging/codecs/rows.h"

enum { TOLERANT_READ_BYTES = 128 }; /* a read that the file's end cuts short is lost whole */

typedef struct {
    png_structp png;
    png_infop info;
    img_span rest;
    uint8_t *row;
    bool out_of_memory, tolerant;
    size_t rows; /* read so far */
    int pass;
    img_error *error;
} reader;

static void on_error(png_structp png, const char *text)
{
    const reader *in = png_get_error_ptr(png);
    if (in->out_of_memory)
        img_fail_no_memory(in->error);
    else if (strcmp(text, "IEND: out of place") == 0)
        img_fail(in->error, IMG_DAMAGED, "the PNG is damaged: it has no pixels (IDAT)");
    else
        img_fail(in->error, IMG_DAMAGED, "the PNG is damaged: %s", text);
    png_longjmp(png, 1);
}

/* libpng tells what is wrong with a header in a warning, and then fails in general terms. */
static void on_warning(png_structp png, const char *text)
{
    if (strstr(text, " in IHDR"))
        on_error(png, text);
}

static void *allocate(png_structp png, png_alloc_size_t size)
{
    reader *in = png_get_mem_ptr(png);
    void *memory = malloc(size);
    in->out_of_memory |= !memory;
    return memory;
}

static void read_bytes(png_structp png, uint8_t *out, size_t size)
{
    const uint8_t *bytes = img_take(png_get_io_ptr(png), size);
    if (!bytes)
        png_error(png, "the file is cut short");
    memcpy(out, bytes, size);
}

static void read_header(reader *in)
{
    if (!IMG_HAS(in->rest, 0, IMG_PNG_SIGNATURE))
        png_error(in->png, "its signature is wrong, as after a transfer in text mode");
    png_set_read_fn(in->png, &in->rest, read_bytes);
    png_set_user_limits(in->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Chunks that are skipped take no memory, so they may be of any size. */
    png_set_keep_unknown_chunks(in->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_chunk_malloc_max(in->png, 0);
    /* Some writers state too small a window. Browsers and libdeflate pay it no heed. */
    png_set_option(in->png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
    if (in->tolerant) {
        png_set_crc_action(in->png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
        png_set_compression_buffer_size(in->png, TOLERANT_READ_BYTES);
    }
    png_read_info(in->png, in->info);
}

/* Reads the pixels at `left`, `top` and every `step` from there. */
static void read_pass(reader *in, const img_image *out, uint32_t left, uint32_t top, img_size step)
{
    const img_plane *plane = &out->layout.planes[0];
    const unsigned channels = out->layout.plane_count;
    if (left >= plane->width)
        return;
    const size_t count = img_div_up(plane->width - left, step.width);
    for (uint32_t y = top; y < plane->height; y += step.height) {
        png_read_row(in->png, in->row, NULL);
        in->rows++;
        if (step.width == 1) {
            img_row_split(out, 0, y, in->row, count);
            continue;
        }
        for (unsigned i = 0; i < channels; i++) {
            uint8_t *row = img_row(out, i, y) + left;
            for (size_t x = 0; x < count; x++)
                row[x * step.width] = in->row[x * channels + i];
        }
    }
}

/* Enlarges the passes before the one that broke off. */
static void fill_interlaced(const img_image *out, int broken_pass)
{
    const unsigned across = 8 >> broken_pass / 2, down = 8 >> IMG_MAX(broken_pass - 1, 0) / 2;
    for (unsigned i = 0; i < out->layout.plane_count; i++) {
        for (uint32_t y = 0; y < out->layout.planes[i].height; y++) {
            const uint8_t *known = img_row(out, i, y - y % down);
            for (uint32_t x = 0; x < out->layout.planes[i].width; x++)
                img_row(out, i, y)[x] = known[x - x % across];
        }
    }
}

/* Stops after the last row, so that nothing which follows the pixels can fail the file. Inlined
 * beside setjmp, its variables would be warned of. */
__attribute__((noinline)) static void read_pixels(reader *in, const img_image *out)
{
    png_set_expand(in->png);
    png_set_scale_16(in->png);
    png_read_update_info(in->png, in->info);
    if (png_get_channels(in->png, in->info) != out->layout.plane_count)
        png_error(in->png, "its pixels do not match its header");
    in->row = png_malloc(in->png, png_get_rowbytes(in->png, in->info));
    if (png_get_interlace_type(in->png, in->info) == PNG_INTERLACE_NONE) {
        read_pass(in, out, 0, 0, (img_size){ 1, 1 });
        return;
    }
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        in->pass = pass;
        const img_size step = { PNG_PASS_COL_OFFSET(pass), PNG_PASS_ROW_OFFSET(pass) };
        read_pass(in, out, PNG_PASS_START_COL(pass), PNG_PASS_START_ROW(pass), step);
    }
}

static void describe(const reader *in, img_probe *probe)
{
    const unsigned type = png_get_color_type(in->png, in->info);
    probe->size.width = png_get_image_width(in->png, in->info);
    probe->size.height = png_get_image_height(in->png, in->info);
    probe->model = type & PNG_COLOR_MASK_COLOR ? IMG_RGB : IMG_GRAY;
    /* Not png_get_valid, which still reports a misplaced tRNS that libpng will not apply. */
    int transparent_colors = 0;
    png_get_tRNS(in->png, in->info, NULL, &transparent_colors, NULL);
    probe->alpha = type & PNG_COLOR_MASK_ALPHA || transparent_colors > 0;
    probe->indexed = type == PNG_COLOR_TYPE_PALETTE;
    probe->bits = png_get_bit_depth(in->png, in->info);
    probe->progressive = png_get_interlace_type(in->png, in->info) != PNG_INTERLACE_NONE;
    /* libpng's two rows before scaling, ours after it, and zlib's window. */
    const size_t channels = img_model_planes(probe->model) + probe->alpha;
    const size_t by_rows = (probe->bits == 16 ? 5 : 3) * channels * probe->size.width + (128 << 10);
    probe->decoder_bytes = IMG_MAX(by_rows, img_png_whole_bytes(probe));
}

static img_status read_guarded(reader *in, img_probe *probe, const img_image *pixels)
{
    if (setjmp(png_jmpbuf(in->png)))
        return in->error->status;
    read_header(in);
    if (probe)
        describe(in, probe);
    if (pixels)
        read_pixels(in, pixels);
    return IMG_OK;
}

/* Fills whichever of `probe` and `pixels` is given. */
static img_status read_file(reader in, img_probe *probe, const img_image *pixels, img_error *error)
{
    img_error cause = { 0 };
    in.error = &cause;
    in.png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &in, on_error, on_warning, &in,
                                      allocate, NULL);
    in.info = png_create_info_struct(in.png);
    img_status status = in.info ? read_guarded(&in, probe, pixels) : img_fail_no_memory(&cause);
    if (status == IMG_DAMAGED && in.tolerant && in.rows && pixels) {
        if (png_get_interlace_type(in.png, in.info) != PNG_INTERLACE_NONE)
            fill_interlaced(pixels, in.pass);
        status = IMG_OK;
    }
    if (status)
        *error = cause;
    png_destroy_read_struct(&in.png, &in.info, NULL);
    free(in.row);
    return status;
}

/* After its keyword, the chunk has a flag, a method, a language and a translated keyword. */
static img_status read_xmp(img_span chunk, img_probe *probe, img_error *error)
{
    const uint8_t *packed = img_png_skip_string(&chunk) ? img_take(&chunk, 2) : NULL;
    if (!packed || !img_png_skip_string(&chunk) || !img_png_skip_string(&chunk))
        return IMG_OK;
    if (!*packed) {
        probe->xmp = chunk;
        return IMG_OK;
    }
    const size_t room = IMG_MIN(IMG_METADATA_MAX_BYTES + 16 * chunk.size, IMG_XMP_MAX_READ_BYTES);
    uint8_t *text = malloc(room);
    if (!text)
        return img_fail_no_memory(error);
    const size_t size = img_png_inflate_start(chunk, text, room);
    probe->xmp_copy = (img_bytes){ text, size < room ? size : 0 };
    probe->xmp = img_span_of(probe->xmp_copy);
    return IMG_OK;
}

img_status img_png_probe(img_probe *probe, img_error *error)
{
    const img_status status = read_file((reader){ .rest = probe->file }, probe, NULL, error);
    if (status)
        return status;

    img_span rest = img_png_chunks_of(probe->file), exif = { 0 }, xmp = { 0 };
    unsigned frames = 0;
    for (img_png_chunk c; img_png_next_chunk(&rest, &c);) {
        if (IMG_HAS(c.type, 0, "fcTL"))
            frames++;
        else if (IMG_HAS(c.type, 0, "eXIf") && !exif.size && img_png_is_intact(&c))
            exif = c.data;
        else if (IMG_HAS(c.type, 0, "iTXt") && IMG_HAS(c.data, 0, "XML:com.adobe.xmp\0") &&
                 img_png_is_intact(&c))
            xmp = c.data;
    }
    probe->exif = img_exif_start(exif);
    probe->orientation = img_exif_orientation(probe->exif);
    probe->frames = IMG_MAX(frames, 1);
    if (xmp.size && read_xmp(xmp, probe, error))
        return error->status;
    return img_png_read_color(probe, error);
}

img_status img_png_decode_by_rows(const img_probe *probe, const img_image *out, img_error *error)
{
    return read_file((reader){ .rest = probe->file, .tolerant = probe->tolerant }, NULL, out,
                     error);
}

img_status img_png_decode(const img_probe *probe, const img_image *out, img_error *error)
{
    if (img_png_decode_whole(probe, out))
        return IMG_OK;
    if (probe->tolerant) /* that attempt may have written anywhere */
        img_image_blank(out);
    return img_png_decode_by_rows(probe, out, error);
}
