/* AVIF in: a still, a grid, or a sequence's first frame. */
#include "imaging/codecs/bytes.h"
#include "imaging/codecs/formats.h"
#include "imaging/codecs/heif/heif.h"
#include "imaging/codecs/heif/libavif.h"
#include "imaging/codecs/metadata/exif.h"
#include "imaging/codecs/profile.h"

static img_status fail(const img_libavif *avif, img_error *error, img_span file,
                       const avifDecoder *decoder, avifResult code)
{
    if (code == AVIF_RESULT_OUT_OF_MEMORY)
        return img_fail_no_memory(error);
    if (code == AVIF_RESULT_NO_CODEC_AVAILABLE)
        return img_fail(error, IMG_UNSUPPORTED, "this libavif has no decoder for AVIF");
    if (strstr(decoder->diag.error, "too large"))
        return img_fail(error, IMG_TOO_MANY_PIXELS, "libavif reads at most %u pixels",
                        AVIF_DEFAULT_IMAGE_SIZE_LIMIT);
    const char *why = *decoder->diag.error ? decoder->diag.error : avif->ResultToString(code);
    return img_fail(error, IMG_DAMAGED, "the AVIF is damaged: %s",
                    img_heif_is_cut_short(file) ? "the file is cut short" : why);
}

static avifResult parse(const img_libavif *avif, avifDecoder *decoder, img_span file,
                        bool with_metadata)
{
    decoder->maxThreads = 1;
    decoder->strictFlags = AVIF_STRICT_DISABLED; /* older encoders break those rules harmlessly */
    decoder->imageDimensionLimit = 0;
    decoder->ignoreExif = decoder->ignoreXMP = !with_metadata;
    const avifResult code = avif->DecoderSetIOMemory(decoder, file.data, file.size);
    return code ? code : avif->DecoderParse(decoder);
}

/* A sequence may have a primary item of another size, whose properties are then not its own. */
static img_heif_item item_of(img_span file, img_size size)
{
    const img_heif_item item = img_heif_item_read(file, size);
    if (item.size.width == size.width && item.size.height == size.height)
        return item;
    return img_heif_item_read((img_span){ 0 }, size);
}

static img_size chroma_step(const avifImage *image)
{
    const avifPixelFormat format = image->yuvFormat;
    return (img_size){ format == AVIF_PIXEL_FORMAT_YUV444 ? 1 : 2,
                       format == AVIF_PIXEL_FORMAT_YUV420 ? 2 : 1 };
}

/* The most that a frame of this picture can need, with its padding. */
static size_t padded_area(const avifImage *image)
{
    return ((size_t)image->width + 256) * ((size_t)image->height + 256);
}

static size_t sample_bytes(const avifImage *image, size_t area, bool alpha)
{
    const img_size step = chroma_step(image);
    return (area * (1 + alpha) + 2 * area / step.width / step.height) * (image->depth > 8 ? 2 : 1);
}

typedef struct {
    uint32_t tiles; /* 0 if it is no grid */
    uint32_t area;  /* of each frame or tile, at most: they may be larger than they say */
} frames;

static frames frames_of(const avifDecoder *decoder, img_span file)
{
    const img_heif_tiles tiles =
        decoder->imageCount > 1 ? (img_heif_tiles){ 0 } : img_heif_tiles_read(file);
    const size_t area =
        tiles.count ? img_heif_padded_area(tiles.size) : padded_area(decoder->image);
    return (frames){ tiles.count, IMG_MIN(area, AVIF_DEFAULT_IMAGE_SIZE_LIMIT) };
}

/* The picture and, with their block data, the tiles that it is made of or the frame without its
 * grain. libavif 0.11 keeps a decoder for every tile, and later versions may. */
static size_t decoder_bytes(const avifDecoder *decoder, img_span file)
{
    enum { TILE_DECODER_BYTES = 512 << 10 }; /* dav1d's was measured at 400 KiB */
    const avifImage *image = decoder->image;
    const frames coded = frames_of(decoder, file);
    const size_t whole = sample_bytes(image, padded_area(image), decoder->alphaPresent);
    const size_t tile = sample_bytes(image, coded.area, false) + coded.area + TILE_DECODER_BYTES;
    return whole + (coded.tiles ? coded.tiles * tile : whole + coded.area) + (4 << 20);
}

static img_status describe(img_probe *probe, const avifDecoder *decoder, img_error *error)
{
    const avifImage *image = decoder->image;
    const img_heif_item item = item_of(probe->file, (img_size){ image->width, image->height });
    probe->size = (img_size){ item.crop.width, item.crop.height };
    probe->orientation = item.orientation;
    probe->model = image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? IMG_GRAY : IMG_RGB;
    probe->alpha = decoder->alphaPresent;
    probe->bits = image->depth;
    probe->frames = IMG_MAX(decoder->imageCount, 1);
    probe->decoder_bytes = decoder_bytes(decoder, probe->file) + probe->file.size;
    if (!img_bytes_copy(&probe->icc, (img_span){ image->icc.data, image->icc.size }) ||
        !img_bytes_copy(&probe->exif_copy, (img_span){ image->exif.data, image->exif.size }) ||
        !img_bytes_copy(&probe->xmp_copy, (img_span){ image->xmp.data, image->xmp.size }))
        return img_fail_no_memory(error);
    probe->exif = img_exif_start(img_span_of(probe->exif_copy));
    probe->xmp = img_span_of(probe->xmp_copy);
    if (probe->icc.size)
        return IMG_OK;
    return img_profile_of_codes(&probe->icc, image->colorPrimaries, image->transferCharacteristics,
                                probe->model, error);
}

/* libheif takes some containers that break the standard, as early encoders wrote them. */
static bool libheif_probes(img_probe *probe)
{
#if IMG_WITH_HEIC
    return !img_heif_is_cut_short(probe->file) && !img_heic_probe(probe, &(img_error){ 0 });
#else
    (void)probe;
    return false;
#endif
}

img_status img_avif_probe(img_probe *probe, img_error *error)
{
    img_libavif avif;
    if (img_libavif_load(&avif, error))
        return error->status;
    avifDecoder *decoder = avif.DecoderCreate();
    if (!decoder)
        return img_fail_no_memory(error);
    /* Broken metadata costs no pixels. */
    avifResult code = parse(&avif, decoder, probe->file, true);
    if (code)
        code = parse(&avif, decoder, probe->file, false);
    img_status status = IMG_OK;
    if (!code)
        status = describe(probe, decoder, error);
    else if (!libheif_probes(probe))
        status = fail(&avif, error, probe->file, decoder, code);
    avif.DecoderDestroy(decoder);
    return status;
}

static img_coded_picture picture_of(const avifImage *image)
{
    img_coded_picture picture = {
        .luma = { image->yuvPlanes[0], image->yuvRowBytes[0], image->depth },
        .alpha = { image->alphaPlane, image->alphaRowBytes, image->depth },
        .size = { image->width, image->height },
        .chroma_step = chroma_step(image),
        .matrix = image->matrixCoefficients,
        .primaries = image->colorPrimaries,
        .limited_range = image->yuvRange == AVIF_RANGE_LIMITED,
        .premultiplied = image->alphaPremultiplied,
    };
    for (unsigned i = 1; image->yuvFormat != AVIF_PIXEL_FORMAT_YUV400 && i < 3; i++)
        picture.chroma[i - 1] =
            (img_coded_plane){ image->yuvPlanes[i], image->yuvRowBytes[i], image->depth };
    return picture;
}

img_status img_avif_decode(const img_probe *probe, const img_image *out, img_error *error)
{
    img_libavif avif;
    if (img_libavif_load(&avif, error))
        return error->status;
    avifDecoder *decoder = avif.DecoderCreate();
    if (!decoder)
        return img_fail_no_memory(error);
    img_rect crop = { 0 };
    avifResult code = parse(&avif, decoder, probe->file, false);
#if IMG_WITH_HEIC
    if (code && code != AVIF_RESULT_OUT_OF_MEMORY) {
        avif.DecoderDestroy(decoder);
        return img_heic_decode(probe, out, error);
    }
#endif
    if (!code) {
        const avifImage *image = decoder->image;
        crop = item_of(probe->file, (img_size){ image->width, image->height }).crop;
        decoder->imageSizeLimit = frames_of(decoder, probe->file).area;
        code = avif.DecoderNextImage(decoder);
    }
    img_status status;
    if (code) {
        status = fail(&avif, error, probe->file, decoder, code);
    } else {
        const img_coded_picture picture = picture_of(decoder->image);
        status = img_coded_picture_convert(&picture, crop, out, error);
    }
    avif.DecoderDestroy(decoder);
    return status;
}
