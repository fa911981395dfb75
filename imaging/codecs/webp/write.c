/* WebP out. */
#include <stdlib.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/formats.h"
#include "imaging/codecs/sink.h"

static int write_bytes(const uint8_t *bytes, size_t size, const WebPPicture *picture)
{
    return img_sink_write(picture->custom_ptr, bytes, size);
}

static int goes_on(int percent, const WebPPicture *picture)
{
    (void)percent;
    return !ce_cancelled(((const img_encoding *)picture->user_data)->cancellation);
}

static bool configure(WebPConfig *config, const img_encoding *encoding)
{
    static const int methods[] = { 0, 1, 2, 2, 3, 4, 4, 5, 5, 6 };
    if (!WebPConfigPreset(config, WEBP_PRESET_DEFAULT, (float)encoding->quality))
        return false;
    config->method = methods[encoding->effort];
    config->exact = encoding->lossless;
    return !encoding->lossless || WebPConfigLosslessPreset(config, encoding->effort);
}

static bool import_rgb(WebPPicture *picture, const img_image *image)
{
    picture->use_argb = 1;
    if (!WebPPictureAlloc(picture))
        return false;
    for (int y = 0; y < picture->height; y++) {
        uint32_t *row = picture->argb + (size_t)y * picture->argb_stride;
        const uint8_t *r = img_row(image, 0, y), *g = img_row(image, 1, y);
        const uint8_t *b = img_row(image, 2, y);
        const uint8_t *a = image->layout.alpha ? img_row(image, 3, y) : NULL;
        for (int x = 0, width = picture->width; x < width; x++)
            row[x] = (a ? a[x] : 255u) << 24 | r[x] << 16 | g[x] << 8 | b[x];
    }
    return true;
}

static bool import_ycbcr(WebPPicture *picture, const img_image *image)
{
    const img_plane *planes = image->layout.planes;
    picture->y = img_row(image, 0, 0);
    picture->u = img_row(image, 1, 0);
    picture->v = img_row(image, 2, 0);
    picture->y_stride = (int)planes[0].pitch;
    picture->uv_stride = (int)planes[1].pitch;
    if (!image->layout.alpha)
        return true;
    /* libwebp smooths what is transparent, in place, so it gets a copy. */
    WebPPicture view = *picture;
    view.colorspace = WEBP_YUV420A;
    view.a = img_row(image, 3, 0);
    view.a_stride = (int)planes[3].pitch;
    return WebPPictureCopy(&view, picture);
}

static bool add_chunk(WebPMux *mux, const char *type, img_span data)
{
    return !data.size ||
           WebPMuxSetChunk(mux, type, &(WebPData){ data.data, data.size }, 0) == WEBP_MUX_OK;
}

static bool add_chunks(img_bytes *file, img_span icc, img_span exif, img_span xmp)
{
    WebPMux *mux = WebPMuxCreate(&(WebPData){ file->data, file->size }, 0);
    WebPData joined = { 0 };
    const bool made = mux && add_chunk(mux, "ICCP", icc) && add_chunk(mux, "EXIF", exif) &&
                      add_chunk(mux, "XMP ", xmp) && WebPMuxAssemble(mux, &joined) == WEBP_MUX_OK;
    WebPMuxDelete(mux);
    free(file->data);
    const bool copied = img_bytes_copy(file, (img_span){ joined.bytes, joined.size });
    WebPDataClear(&joined);
    return made && copied;
}

img_status img_webp_encode(const img_image *image, const img_encoding *encoding, img_span icc,
                           img_bytes *out, img_error *error)
{
    WebPConfig config;
    WebPPicture picture;
    if (!configure(&config, encoding) || !WebPPictureInit(&picture))
        return img_fail(error, IMG_INTERNAL, "libwebp is not the version that this was built for");
    img_sink sink = { 0 };
    picture.width = (int)image->layout.planes[0].width;
    picture.height = (int)image->layout.planes[0].height;
    picture.writer = write_bytes;
    picture.custom_ptr = &sink;
    picture.progress_hook = goes_on;
    picture.user_data = (void *)encoding;
    bool ok = (encoding->lossless ? import_rgb : import_ycbcr)(&picture, image) &&
              WebPEncode(&config, &picture);
    const WebPEncodingError code = picture.error_code;
    WebPPictureFree(&picture);

    *out = img_sink_finish(&sink);
    if (ok && (icc.size || encoding->exif.size || encoding->xmp.size))
        ok = add_chunks(out, icc, encoding->exif, encoding->xmp);
    if (ok)
        return IMG_OK;
    free(out->data);
    *out = (img_bytes){ 0 };
    if (ce_cancelled(encoding->cancellation))
        return img_fail_cancelled(error);
    if (code == VP8_ENC_ERROR_PARTITION0_OVERFLOW || code == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return img_fail(error, IMG_BAD_OPTION,
                        "the picture has more detail than WebP holds: lower quality, or resize");
    return img_fail_no_memory(error);
}

size_t img_webp_encoder_bytes(const img_layout *layout, const img_encoding *encoding)
{
    /* Measured on noise. Alpha goes through the lossless encoder. */
    const size_t lossy = (encoding->quality > 90 ? 28 : 18) + (layout->alpha ? 32 : 0);
    const size_t a_pixel = !encoding->lossless ? lossy : encoding->effort >= 5 ? 72 : 48;
    const size_t tables = encoding->lossless || layout->alpha ? 12 << 20 : 2 << 20;
    return a_pixel * layout->planes[0].width * layout->planes[0].height + tables;
}
