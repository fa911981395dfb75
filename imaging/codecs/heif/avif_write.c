/* AVIF out. */
#include "imaging/codecs/bytes.h"
#include "imaging/codecs/formats.h"
#include "imaging/codecs/heif/libavif.h"
#include "imaging/codecs/metadata/exif.h"

/* Viewers follow an AVIF's boxes, and not its EXIF. */
static void set_orientation(avifImage *image, unsigned orientation)
{
    static const struct {
        uint8_t turns;
        int8_t mirror; /* 0 swaps top and bottom, 1 left and right */
    } boxes[] = {
        { 0, -1 }, { 0, 1 }, { 2, -1 }, { 0, 0 }, { 1, 0 }, { 3, -1 }, { 3, 0 }, { 1, -1 }
    };
    const uint8_t turns = boxes[orientation - 1].turns;
    const bool mirrored = boxes[orientation - 1].mirror >= 0;
    image->irot.angle = turns;
    image->imir = (avifImageMirror){ boxes[orientation - 1].mirror > 0 };
    image->transformFlags =
        (turns ? AVIF_TRANSFORM_IROT : 0) | (mirrored ? AVIF_TRANSFORM_IMIR : 0);
}

static avifRWData borrowed(img_span bytes)
{
    return (avifRWData){ (uint8_t *)bytes.data, bytes.size };
}

/* The view owns nothing. RGB is coded as it is, with green in the place of luma. */
static void fill_view(avifImage *view, const img_image *image, const img_encoding *encoding,
                      img_span icc)
{
    static const avifPixelFormat subsampled[] = { [IMG_420] = AVIF_PIXEL_FORMAT_YUV420,
                                                  [IMG_422] = AVIF_PIXEL_FORMAT_YUV422,
                                                  [IMG_444] = AVIF_PIXEL_FORMAT_YUV444 };
    const img_layout *layout = &image->layout;
    const bool rgb = layout->model == IMG_RGB;
    const unsigned colors = img_model_planes(layout->model);
    view->width = layout->planes[0].width;
    view->height = layout->planes[0].height;
    view->depth = 8;
    view->yuvFormat =
        colors == 1 ? AVIF_PIXEL_FORMAT_YUV400 : subsampled[rgb ? IMG_444 : encoding->subsampling];
    view->yuvRange = AVIF_RANGE_FULL;
    view->colorPrimaries = icc.size ? AVIF_COLOR_PRIMARIES_UNSPECIFIED : AVIF_COLOR_PRIMARIES_BT709;
    view->transferCharacteristics =
        icc.size ? AVIF_TRANSFER_CHARACTERISTICS_UNSPECIFIED : AVIF_TRANSFER_CHARACTERISTICS_SRGB;
    view->matrixCoefficients =
        rgb ? AVIF_MATRIX_COEFFICIENTS_IDENTITY : AVIF_MATRIX_COEFFICIENTS_BT601;
    view->icc = borrowed(icc);
    view->exif = borrowed(encoding->exif);
    view->xmp = borrowed(encoding->xmp);
    for (unsigned i = 0; i < colors; i++) {
        const unsigned plane = rgb ? (i + 1) % 3 : i;
        view->yuvPlanes[i] = img_row(image, plane, 0);
        view->yuvRowBytes[i] = (uint32_t)layout->planes[plane].pitch;
    }
    if (layout->alpha) {
        view->alphaPlane = img_row(image, colors, 0);
        view->alphaRowBytes = (uint32_t)layout->planes[colors].pitch;
    }
    set_orientation(view, img_exif_orientation(encoding->exif));
}

/* libavif must allocate the image: a newer one than we were built with has a larger struct. */
static avifResult write_file(const img_libavif *avif, avifEncoder *encoder, const img_image *image,
                             const img_encoding *encoding, img_span icc, avifRWData *file)
{
    avifImage *view = avif->ImageCreateEmpty();
    if (!view)
        return AVIF_RESULT_OUT_OF_MEMORY;
    fill_view(view, image, encoding, icc);
    const avifResult code = avif->EncoderWrite(encoder, view, file);
    view->icc = view->exif = view->xmp = (avifRWData)AVIF_DATA_EMPTY; /* or it would free them */
    avif->ImageDestroy(view);
    return code;
}

static void configure(const img_libavif *avif, avifEncoder *encoder, const img_encoding *encoding)
{
    static const int speeds[] = { 9, 8, 7, 7, 6, 5, 4, 3, 2, 1 };
    encoder->maxThreads = 1;
    encoder->speed = speeds[encoding->effort];
#if AVIF_VERSION_MAJOR >= 1
    encoder->quality = encoder->qualityAlpha =
        encoding->lossless ? AVIF_QUALITY_LOSSLESS : (int)encoding->quality;
#else
    /* The scale of later versions, and of libheif. */
    const int quantizer = encoding->lossless ? 0 : ((100 - (int)encoding->quality) * 63 + 50) / 100;
    encoder->minQuantizer = encoder->minQuantizerAlpha = quantizer;
    encoder->maxQuantizer = encoder->maxQuantizerAlpha = quantizer;
#endif
    if (!encoding->lossless && avif->CodecName(AVIF_CODEC_CHOICE_AOM, AVIF_CODEC_FLAG_CAN_ENCODE)) {
        encoder->codecChoice = AVIF_CODEC_CHOICE_AOM;
        (void)avif->EncoderSetCodecSpecificOption(encoder, "color:tune", "ssim");
        /* libaom leaves it off for stills. It is worth 2 to 3 % of the size, for next to no time.
         */
        (void)avif->EncoderSetCodecSpecificOption(encoder, "color:enable-cdef", "1");
    }
}

img_status img_avif_encode(const img_image *image, const img_encoding *encoding, img_span icc,
                           img_bytes *out, img_error *error)
{
    img_libavif avif;
    if (img_libavif_load(&avif, error))
        return error->status;
    avifEncoder *encoder = avif.EncoderCreate();
    if (!encoder)
        return img_fail_no_memory(error);
    configure(&avif, encoder, encoding);
    avifRWData file = AVIF_DATA_EMPTY;
    const avifResult code = write_file(&avif, encoder, image, encoding, icc, &file);
    img_status status = IMG_OK;
    if (code == AVIF_RESULT_OUT_OF_MEMORY)
        status = img_fail_no_memory(error);
    else if (code == AVIF_RESULT_NO_CODEC_AVAILABLE)
        status = img_fail(error, IMG_BAD_OPTION, "this libavif has no encoder: use another format");
    else if (code)
        status = img_fail(error, IMG_INTERNAL, "the AVIF could not be written: %s. %s",
                          avif.ResultToString(code), encoder->diag.error);
    avif.EncoderDestroy(encoder);
    if (!status && !img_bytes_copy(out, (img_span){ file.data, file.size }))
        status = img_fail_no_memory(error);
    avif.RWDataFree(&file);
    return status;
}

size_t img_avif_encoder_bytes(const img_layout *layout, const img_encoding *encoding)
{
    (void)encoding;
    /* libaom was measured at up to 15 times the planes, on noise, and 16 MiB. */
    return 20 * layout->bytes + (20 << 20);
}
