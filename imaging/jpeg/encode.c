#include "imaging/jpeg/encode.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "imaging/codecs/sink.h"

enum {
    MAX_PLANES = 3,
    STRIP_ROWS = 2 * DCTSIZE,
    HEADER_BYTES = 1024,
    FIXED_BYTES = 128 << 10, /* libjpeg's tables and pools */
};

typedef struct {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    jmp_buf escape;
    img_sink sink;
    struct jpeg_progress_mgr progress;
    const ce_cancellation *cancellation;
    img_error *error;
} writer;

static void on_error(j_common_ptr jpeg)
{
    writer *out = jpeg->client_data;
    char text[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, text);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        img_fail_no_memory(out->error);
    else
        img_fail(out->error, IMG_INTERNAL, "the JPEG could not be written: %s", text);
    longjmp(out->escape, 1);
}

static void on_progress(j_common_ptr jpeg)
{
    writer *out = jpeg->client_data;
    if (!ce_cancelled(out->cancellation))
        return;
    img_fail_cancelled(out->error);
    longjmp(out->escape, 1);
}

static void offer_room(j_compress_ptr jpeg)
{
    writer *out = jpeg->client_data;
    if (!img_sink_reserve(&out->sink, 1))
        ERREXIT(jpeg, JERR_OUT_OF_MEMORY);
    out->destination.next_output_byte = out->sink.data + out->sink.size;
    out->destination.free_in_buffer = out->sink.capacity - out->sink.size;
}

static boolean on_full(j_compress_ptr jpeg)
{
    writer *out = jpeg->client_data;
    out->sink.size = out->sink.capacity;
    offer_room(jpeg);
    return TRUE;
}

static void on_end(j_compress_ptr jpeg)
{
    writer *out = jpeg->client_data;
    out->sink.size = out->sink.capacity - out->destination.free_in_buffer;
}

static void configure(j_compress_ptr jpeg, const img_layout *layout, const img_encoding *encoding)
{
    jpeg->image_width = layout->planes[0].width;
    jpeg->image_height = layout->planes[0].height;
    jpeg->in_color_space = layout->model == IMG_GRAY ? JCS_GRAYSCALE : JCS_YCbCr;
    jpeg->input_components = (int)img_model_planes(layout->model);
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, (int)encoding->quality, TRUE);
    jpeg->raw_data_in = TRUE;
    jpeg->dct_method = JDCT_ISLOW;
    const img_size luma = img_jpeg_luma_blocks(layout, encoding);
    jpeg->comp_info[0].h_samp_factor = (int)luma.width;
    jpeg->comp_info[0].v_samp_factor = (int)luma.height;
    if (encoding->progressive)
        jpeg_simple_progression(jpeg);
}

/* libjpeg reads whole blocks. A row that ends inside one is copied to `spare` and extended. */
static JSAMPROW whole_blocks(const img_image *image, unsigned index, size_t y, JSAMPROW spare)
{
    const img_plane *plane = &image->layout.planes[index];
    uint8_t *row = img_row(image, index, IMG_MIN(y, plane->height - 1));
    if (plane->width % DCTSIZE == 0)
        return row;
    memcpy(spare, row, plane->width);
    memset(spare + plane->width, row[plane->width - 1], DCTSIZE);
    return spare;
}

static void write_planes(j_compress_ptr jpeg, const img_image *image)
{
    JSAMPROW rows[MAX_PLANES][STRIP_ROWS];
    JSAMPARRAY strips[MAX_PLANES] = { rows[0], rows[1], rows[2] };
    JSAMPARRAY spare = jpeg->mem->alloc_sarray(
        (j_common_ptr)jpeg, JPOOL_IMAGE, jpeg->image_width + DCTSIZE, MAX_PLANES * STRIP_ROWS);
    for (size_t strip = 0; jpeg->next_scanline < jpeg->image_height; strip++) {
        for (int i = 0; i < jpeg->num_components; i++) {
            const int height = jpeg->comp_info[i].v_samp_factor * DCTSIZE;
            for (int y = 0; y < height; y++)
                rows[i][y] = whole_blocks(image, i, strip * height + y, spare[i * STRIP_ROWS + y]);
        }
        jpeg_write_raw_data(jpeg, strips, STRIP_ROWS);
    }
}

static img_status write_file(writer *out, const img_image *image, const img_encoding *encoding,
                             img_span icc)
{
    if (setjmp(out->escape))
        return out->error->status;
    jpeg_create_compress(&out->jpeg);
    out->jpeg.dest = &out->destination;
    out->jpeg.progress = &out->progress;
    configure(&out->jpeg, &image->layout, encoding);
    jpeg_start_compress(&out->jpeg, TRUE);
    if (icc.size)
        jpeg_write_icc_profile(&out->jpeg, icc.data, (unsigned)icc.size);
    write_planes(&out->jpeg, image);
    jpeg_finish_compress(&out->jpeg);
    return IMG_OK;
}

img_status img_jpeg_check_profile(img_span icc, img_error *error)
{
    if (icc.size <= (size_t)255 * IMG_JPEG_ICC_SEGMENT_BYTES)
        return IMG_OK;
    return img_fail(error, IMG_BAD_OPTION,
                    "a JPEG cannot hold a colour profile of %zu bytes: use profile=srgb", icc.size);
}

img_status img_jpeg_encode(const img_image *image, const img_encoding *encoding, img_span icc,
                           img_bytes *out, img_error *error)
{
    img_status status = img_jpeg_check_profile(icc, error);
    if (status)
        return status;
    writer file = {
        .destination = { .init_destination = offer_room,
                         .empty_output_buffer = on_full,
                         .term_destination = on_end },
        .progress.progress_monitor = on_progress,
        .cancellation = encoding->cancellation,
        .error = error,
    };
    file.jpeg.err = jpeg_std_error(&file.errors);
    file.jpeg.client_data = &file;
    file.errors.error_exit = on_error;
    const size_t guess = HEADER_BYTES + icc.size + img_jpeg_scan_guess(&image->layout, encoding);
    if (!img_sink_reserve(&file.sink, guess))
        return img_fail_no_memory(error);

    status = write_file(&file, image, encoding, icc);
    if (!status)
        *out = img_sink_finish(&file.sink);
    jpeg_destroy_compress(&file.jpeg);
    free(file.sink.data);
    return status;
}

static size_t padded_samples(const img_plane *plane)
{
    return img_round_up(plane->width, STRIP_ROWS) * img_round_up(plane->height, STRIP_ROWS);
}

static size_t all_samples(const img_layout *layout)
{
    size_t samples = 0;
    for (unsigned i = 0; i < img_model_planes(layout->model); i++)
        samples += padded_samples(&layout->planes[i]);
    return samples;
}

/* Bytes for 64 samples, up to each quality. `ordinary` leaves room above sharp, busy photos, and
 * `most` above black and white noise, which is the costliest picture. */
typedef struct {
    uint8_t quality, ordinary, most;
} block_cost;

static const block_cost *cost_at(unsigned quality)
{
    static const block_cost costs[] = {
        { 25, 10, 36 }, { 50, 15, 48 }, { 70, 20, 56 },  { 80, 24, 64 },   { 85, 28, 70 },
        { 90, 34, 78 }, { 95, 44, 96 }, { 98, 56, 128 }, { 100, 68, 160 },
    };
    const block_cost *cost = costs;
    while (cost->quality < IMG_MIN(quality, 100))
        cost++;
    return cost;
}

size_t img_jpeg_scan_guess(const img_layout *layout, const img_encoding *encoding)
{
    /* Chroma costs under half of what luma does. */
    const size_t samples = (all_samples(layout) + padded_samples(&layout->planes[0])) / 2;
    return samples / DCTSIZE2 * cost_at(encoding->quality)->ordinary;
}

size_t img_jpeg_encoder_bytes(const img_layout *layout, const img_encoding *encoding)
{
    const size_t samples = all_samples(layout);
    const size_t file = HEADER_BYTES + samples / DCTSIZE2 * cost_at(encoding->quality)->most;
    const size_t coefficients = encoding->progressive ? samples * sizeof(JCOEF) : 0;
    const size_t spare_rows = (size_t)layout->planes[0].width * MAX_PLANES * STRIP_ROWS;
    return file + file / 4 + coefficients + spare_rows + FIXED_BYTES;
}
