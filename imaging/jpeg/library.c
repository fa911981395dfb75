/* libjpeg as an entropy decoder, and as the judge of what is damaged. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "imaging/jpeg/idct.h"

enum {
    MAX_SCANS = 256, /* each one walks the whole picture, however few its bytes */
    /* With 512 bytes at hand libjpeg-turbo takes a short cut that lets bad codes pass. */
    FEED_BYTES = 511,
    FIXED_BYTES = 1 << 18, /* libjpeg's tables and pools */
    MAX_MCU_SIDE = 8 * MAX_SAMP_FACTOR,
};

typedef struct {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr source;
    jmp_buf escape;
    img_span file;
    size_t fed;
    bool ran_out; /* of bytes, so an end marker was made up */
    bool tolerant;
    jvirt_barray_ptr *arrays; /* the coefficients, which are zero until a scan gives them */
    const ce_cancellation *cancellation;
    img_error *error;
} reader;

static _Noreturn void give_up(reader *r, const char *why)
{
    img_fail(r->error, IMG_DAMAGED, "the JPEG is damaged: %s",
             r->ran_out ? "the file ends before its picture does" : why);
    longjmp(r->escape, 1);
}

static void on_error(j_common_ptr jpeg)
{
    reader *r = jpeg->client_data;
    char text[JMSG_LENGTH_MAX];
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY) {
        img_fail_no_memory(r->error);
        longjmp(r->escape, 1);
    }
    jpeg->err->format_message(jpeg, text);
    give_up(r, text);
}

static void on_message(j_common_ptr jpeg, int level)
{
    if (level >= 0 || ((const reader *)jpeg->client_data)->tolerant)
        return;
    switch (jpeg->err->msg_code) {
    case JWRN_ADOBE_XFORM:
    case JWRN_BOGUS_PROGRESSION:
    case JWRN_EXTRANEOUS_DATA:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL: return; /* these lose no pixels */
    default: on_error(jpeg);
    }
}

static boolean feed(j_decompress_ptr jpeg)
{
    static const JOCTET end_marker[] = { 0xFF, JPEG_EOI };
    reader *r = jpeg->client_data;
    const size_t size = IMG_MIN(r->file.size - r->fed, FEED_BYTES);
    r->ran_out = !size;
    r->source.next_input_byte = size ? r->file.data + r->fed : end_marker;
    r->source.bytes_in_buffer = size ? size : sizeof end_marker;
    r->fed += size;
    /* An arithmetic decoder reads on past a marker without a word. */
    if (r->ran_out && jpeg->arith_code && jpeg->input_iMCU_row + 1 < jpeg->total_iMCU_rows)
        give_up(r, "its scan is cut short");
    return TRUE;
}

static void skip(j_decompress_ptr jpeg, long count)
{
    reader *r = jpeg->client_data;
    const size_t wanted = IMG_MAX(count, 0), at_hand = IMG_MIN(wanted, r->source.bytes_in_buffer);
    r->source.next_input_byte += at_hand;
    r->source.bytes_in_buffer -= at_hand;
    r->fed += IMG_MIN(wanted - at_hand, r->file.size - r->fed);
}

static void do_nothing(j_decompress_ptr jpeg)
{
    (void)jpeg;
}

static void read_header(reader *r)
{
    r->source = (struct jpeg_source_mgr){ .init_source = do_nothing,
                                          .fill_input_buffer = feed,
                                          .skip_input_data = skip,
                                          .resync_to_restart = jpeg_resync_to_restart,
                                          .term_source = do_nothing };
    r->fed = 0;
    r->ran_out = false;
    r->jpeg.src = &r->source;
    jpeg_read_header(&r->jpeg, TRUE);
    r->jpeg.raw_data_out = TRUE;
}

/* Decodes a single scan into one row, over and over, only to meet its damage. */
static void rehearse(reader *r)
{
    j_decompress_ptr jpeg = &r->jpeg;
    read_header(r);
    jpeg->scale_denom = 8;
    jpeg_start_decompress(jpeg);
    JSAMPROW rows[MAX_MCU_SIDE];
    JSAMPARRAY planes[IMG_MAX_PLANES] = { rows, rows, rows, rows };
    rows[0] = *jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE,
                                       jpeg->image_width + MAX_MCU_SIDE, 1);
    for (unsigned i = 1; i < MAX_MCU_SIDE; i++)
        rows[i] = rows[0];
    while (jpeg->output_scanline < jpeg->output_height)
        jpeg_read_raw_data(jpeg, planes, MAX_MCU_SIDE);
    jpeg_abort_decompress(jpeg);
}

static bool has_every_component(j_decompress_ptr jpeg)
{
    for (int i = 0; i < jpeg->num_components; i++) {
        if (!jpeg->comp_info[i].quant_table ||
            (jpeg->progressive_mode && jpeg->coef_bits[i][0] < 0))
            return false;
    }
    return true;
}

static bool has_every_bit(j_decompress_ptr jpeg)
{
    for (int i = 0; jpeg->progressive_mode && i < jpeg->num_components * DCTSIZE2; i++) {
        if (jpeg->coef_bits[i / DCTSIZE2][i % DCTSIZE2])
            return false;
    }
    return has_every_component(jpeg);
}

/* Stops as soon as the picture is whole, so nothing that follows can spoil it. */
static void read_scans(reader *r)
{
    j_decompress_ptr jpeg = &r->jpeg;
    read_header(r);
    jpeg->buffered_image = TRUE;
    jpeg_start_decompress(jpeg);
    r->arrays = jpeg_read_coefficients(jpeg);
    for (;;) {
        if (ce_cancelled(r->cancellation)) {
            img_fail_cancelled(r->error);
            longjmp(r->escape, 1);
        }
        const int event = jpeg_consume_input(jpeg);
        if (event == JPEG_SCAN_COMPLETED && has_every_bit(jpeg))
            break;
        if (event == JPEG_REACHED_EOI) {
            /* A progression may leave out fine detail on purpose, but then it says that it ends. */
            if (r->ran_out || !has_every_component(jpeg))
                give_up(r, "a component is missing");
            break;
        }
        if (jpeg->input_scan_number > MAX_SCANS)
            give_up(r, "it has over 256 scans");
    }
}

static void transform(reader *r, const img_jpeg_header *header, img_jpeg_scale scale,
                      const img_image *out)
{
    jvirt_barray_ptr *arrays = r->arrays;
    r->arrays = NULL; /* so that a failure from here on is final */
    for (unsigned i = 0; i < header->component_count; i++) {
        img_jpeg_component component = header->components[i];
        const JQUANT_TBL *quant = r->jpeg.comp_info[i].quant_table;
        if (quant)
            memcpy(component.quant, quant->quantval, sizeof component.quant);
        img_jpeg_plane plane;
        img_jpeg_plane_init(&plane, &component, scale.sides[i], out, i, img_jpeg_best_isa());
        for (uint32_t row = 0; row < plane.blocks.height; row++) {
            JBLOCKROW blocks =
                *r->jpeg.mem->access_virt_barray((j_common_ptr)&r->jpeg, arrays[i], row, 1, FALSE);
            img_jpeg_idct_row(&plane,
                              &(img_jpeg_block_row){ .next = *blocks, .size = 64, .group = 1 }, 0,
                              row, plane.blocks.width);
        }
    }
}

static img_status decode(reader *r, const img_jpeg_header *header, img_jpeg_scale scale,
                         const img_image *out)
{
    if (!setjmp(r->escape)) {
        jpeg_create_decompress(&r->jpeg);
        if (header->simple && !r->tolerant) /* it is here because it looked irregular */
            rehearse(r);
        read_scans(r);
    } else if (!r->tolerant || !r->arrays || r->error->status != IMG_DAMAGED) {
        return r->error->status;
    }
    transform(r, header, scale, out);
    return IMG_OK;
}

static img_status decode_file(reader r, const img_jpeg_header *header, img_jpeg_scale scale,
                              const img_image *out, img_error *error)
{
    img_error cause = { 0 };
    r.error = &cause;
    r.cancellation = header->cancellation;
    r.jpeg.client_data = &r;
    r.jpeg.err = jpeg_std_error(&r.errors);
    r.errors.error_exit = on_error;
    r.errors.emit_message = on_message;
    const img_status status = decode(&r, header, scale, out);
    jpeg_destroy_decompress(&r.jpeg);
    if (status)
        *error = cause;
    return status;
}

img_status img_jpeg_decode_library(const img_jpeg_header *header, img_span file,
                                   img_jpeg_scale scale, const img_image *out, img_error *error)
{
    return decode_file((reader){ .file = file }, header, scale, out, error);
}

img_status img_jpeg_salvage(const img_jpeg_header *header, img_span file, img_jpeg_scale scale,
                            const img_image *out, img_error *error)
{
    return decode_file((reader){ .file = file, .tolerant = true }, header, scale, out, error);
}

size_t img_jpeg_library_bytes(const img_jpeg_header *header)
{
    size_t bytes = FIXED_BYTES;
    for (unsigned i = 0; i < header->component_count; i++) {
        /* libjpeg rounds up to the sampling factors, and keeps a pointer to each row. */
        const img_size blocks = img_jpeg_blocks(&header->components[i]);
        bytes += (size_t)(blocks.width + MAX_SAMP_FACTOR) * (blocks.height + MAX_SAMP_FACTOR) *
                 sizeof(JBLOCK);
    }
    return bytes;
}
