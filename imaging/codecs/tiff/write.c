/* TIFF out: one page of 8-bit strips in LZW, which every reader knows. */
#include <stdio.h>
#include <stdlib.h>
#include <tiffio.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/formats.h"
#include "imaging/codecs/rows.h"
#include "imaging/codecs/sink.h"
#include "imaging/codecs/tiff/tiff.h"

enum { STRIP_BYTES = 256 << 10 };

typedef struct {
    img_sink sink;
    size_t position;
    char complaint[IMG_TIFF_COMPLAINT_SIZE]; /* libtiff's first */
} writer;

static tmsize_t write_bytes(thandle_t user, void *bytes, tmsize_t size)
{
    writer *out = user;
    img_sink *sink = &out->sink;
    const size_t end = out->position + (size_t)size;
    if (end > sink->size) {
        if (!img_sink_reserve(sink, end - sink->size))
            return -1;
        memset(sink->data + sink->size, 0, end - sink->size);
        sink->size = end;
    }
    memcpy(sink->data + out->position, bytes, (size_t)size);
    out->position = end;
    return size;
}

static tmsize_t read_nothing(thandle_t user, void *bytes, tmsize_t size)
{
    (void)user, (void)bytes, (void)size;
    return 0;
}

static toff_t size_so_far(thandle_t user)
{
    return ((const writer *)user)->sink.size;
}

static toff_t move_to(thandle_t user, toff_t offset, int whence)
{
    writer *out = user;
    out->position = img_tiff_seek(out->position, out->sink.size, offset, whence);
    return out->position;
}

static bool describe(TIFF *tiff, const img_layout *layout, img_span icc)
{
    const img_plane *plane = layout->planes;
    const uint32_t rows = img_div_up(STRIP_BYTES, (size_t)plane->width * layout->plane_count);
    const uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
    return TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, plane->width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, plane->height) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, layout->plane_count) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                        layout->model == IMG_GRAY ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, rows) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW) &&
           TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL) &&
           (!layout->alpha || TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha)) &&
           (!icc.size || TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)icc.size, icc.data));
}

img_status img_tiff_encode(const img_image *image, const img_encoding *encoding, img_span icc,
                           img_bytes *out, img_error *error)
{
    (void)encoding;
    const img_layout *layout = &image->layout;
    writer file = { .complaint = "" };
    uint8_t *row = malloc((size_t)layout->planes->width * layout->plane_count);
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFF *tiff = NULL;
    if (row && options) {
        TIFFOpenOptionsSetErrorHandlerExtR(options, img_tiff_note_error, file.complaint);
        tiff = TIFFClientOpenExt("TIFF", "wl", &file, read_nothing, write_bytes, move_to,
                                 img_tiff_close_nothing, size_so_far, NULL, NULL, options);
    }
    bool written = tiff && describe(tiff, layout, icc);
    for (uint32_t y = 0; written && y < layout->planes->height; y++) {
        img_row_join(row, image, y);
        written = TIFFWriteScanline(tiff, row, y, 0) == 1;
    }
    written = written && TIFFFlush(tiff);
    if (tiff)
        TIFFClose(tiff);
    TIFFOpenOptionsFree(options);
    free(row);
    if (written) {
        *out = img_sink_finish(&file.sink);
        return IMG_OK;
    }
    free(file.sink.data);
    return *file.complaint
               ? img_fail(error, IMG_INTERNAL, "cannot write the TIFF: %s", file.complaint)
               : img_fail_no_memory(error);
}

/* LZW makes noise half as large again, the sink may have a quarter to spare, and a strip can be one
 * very long row. */
size_t img_tiff_encoder_bytes(const img_layout *layout, const img_encoding *encoding)
{
    (void)encoding;
    return 2 * layout->bytes + 4 * (STRIP_BYTES + layout->planes->pitch * layout->plane_count);
}
