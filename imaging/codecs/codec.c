#include "imaging/codecs/codec.h"

#include <stdlib.h>
#include <strings.h>

#include "imaging/codecs/animation/player.h"
#include "imaging/codecs/formats.h"
#include "imaging/codecs/metadata/exif.h"
#include "imaging/codecs/metadata/metadata.h"
#include "imaging/codecs/rows.h"
#include "imaging/jpeg/encode.h"

typedef struct {
    img_format_info info;
    img_status (*probe)(img_probe *, img_error *);
    img_status (*decode)(const img_probe *, const img_image *, img_error *);
    img_status (*encode)(const img_image *, const img_encoding *, img_span, img_bytes *,
                         img_error *);
    img_status (*add_metadata)(img_bytes *, const img_encoding *,
                               img_error *); /* unless `encode` does */
    size_t (*encoder_bytes)(const img_layout *, const img_encoding *);
} codec;

static img_status probe_jpeg(img_probe *probe, img_error *error)
{
    const img_status status = img_jpeg_header_read(&probe->jpeg, &probe->icc, probe->file, error);
    if (status)
        return status;
    probe->size = probe->jpeg.size;
    probe->model = probe->jpeg.model;
    probe->progressive = probe->jpeg.progressive;
    probe->exif = probe->jpeg.exif;
    probe->xmp = probe->jpeg.xmp;
    probe->orientation = img_exif_orientation(probe->jpeg.exif);
    return IMG_OK;
}

static const codec codecs[] = {
    [IMG_JPEG] = {
        .info = { "jpeg", "jpg", "image/jpeg", IMG_JPEG_MAX_SIDE, .holds_profile = true,
                  .read = true, .written = true },
        .probe = probe_jpeg,
        .encode = img_jpeg_encode,
        .add_metadata = img_jpeg_add_metadata,
        .encoder_bytes = img_jpeg_encoder_bytes,
    },
    [IMG_PNG] = {
        .info = { "png", "png", "image/png", INT32_MAX, .holds_alpha = true, .holds_profile = true,
                  .read = true, .written = true },
        .probe = img_png_probe,
        .decode = img_png_decode,
        .encode = img_png_encode,
        .add_metadata = img_png_add_metadata,
        .encoder_bytes = img_png_encoder_bytes,
    },
    [IMG_GIF] = {
        .info = { "gif", "gif", "image/gif", UINT16_MAX, .holds_alpha = true,
                  .holds_animation = true, .read = true, .written = true },
        .probe = img_gif_probe,
        .decode = img_frames_decode,
        .encode = img_gif_encode,
        .encoder_bytes = img_gif_encoder_bytes,
    },
    [IMG_WEBP] = {
        .info = { "webp", "webp", "image/webp", 16383, .holds_alpha = true, .holds_profile = true,
                  .holds_animation = true, .read = IMG_WITH_WEBP, .written = IMG_WITH_WEBP },
#if IMG_WITH_WEBP
        .probe = img_webp_probe,
        .decode = img_webp_decode,
        .encode = img_webp_encode,
        .encoder_bytes = img_webp_encoder_bytes,
#endif
    },
    [IMG_AVIF] = {
        .info = { "avif", "avif", "image/avif", 16384, .holds_alpha = true, .holds_profile = true,
                  .read = IMG_WITH_AVIF, .written = IMG_WITH_AVIF },
#if IMG_WITH_AVIF
        .probe = img_avif_probe,
        .decode = img_avif_decode,
        .encode = img_avif_encode,
        .encoder_bytes = img_avif_encoder_bytes,
#endif
    },
    [IMG_HEIC] = {
        .info = { "heic", "heic", "image/heic", .read = IMG_WITH_HEIC },
#if IMG_WITH_HEIC
        .probe = img_heic_probe,
        .decode = img_heic_decode,
#endif
    },
    [IMG_TIFF] = {
        .info = { "tiff", "tif", "image/tiff", INT32_MAX, .holds_alpha = true,
                  .holds_profile = true, .read = IMG_WITH_TIFF, .written = IMG_WITH_TIFF },
#if IMG_WITH_TIFF
        .probe = img_tiff_probe,
        .decode = img_tiff_decode,
        .encode = img_tiff_encode,
        .encoder_bytes = img_tiff_encoder_bytes,
#endif
    },
    [IMG_BMP] = {
        .info = { "bmp", "bmp", "image/bmp", .read = true },
        .probe = img_bmp_probe,
        .decode = img_bmp_decode,
    },
};

const img_format_info *img_format_get(img_format format)
{
    return format >= IMG_JPEG && format < IMG_COUNT(codecs) ? &codecs[format].info : NULL;
}

img_format img_format_find(const char *name)
{
    for (img_format format = IMG_JPEG; format < IMG_COUNT(codecs); format++) {
        const img_format_info *info = &codecs[format].info;
        if (strcasecmp(name, info->name) == 0 || strcasecmp(name, info->extension) == 0)
            return format;
    }
    if (strcasecmp(name, "heif") == 0)
        return IMG_HEIC;
    const bool rare_jpeg = strcasecmp(name, "jpe") == 0 || strcasecmp(name, "jfif") == 0;
    return rare_jpeg ? IMG_JPEG : IMG_FORMAT_OF_INPUT;
}

img_status img_probe_read(img_probe *out, img_span file, img_error *error)
{
    *out = (img_probe){ .file = file, .model = IMG_RGB, .bits = 8, .frames = 1, .orientation = 1 };
    img_status status = img_sniff(file, &out->format, error);
    if (!status)
        status = codecs[out->format].probe(out, error);
    if (status)
        img_probe_clear(out);
    return status;
}

img_status img_probe_choose(img_probe *probe, const img_recipe *recipe, img_error *error)
{
    probe->tolerant = recipe->count && recipe->outputs->tolerant;
    if (!recipe->count)
        return IMG_OK;
    if (recipe->outputs->frame == IMG_UNSET) {
        const unsigned most = recipe->outputs->frames;
        if (most && most < probe->frames) {
            probe->frames = most;
            probe->cut_short = false;
        }
        return IMG_OK;
    }
    const unsigned frame = (unsigned)recipe->outputs->frame;
    if (frame >= probe->frames)
        return img_fail_option(error, "frame", "there is no frame %u: the image's last is frame %u",
                               frame, probe->frames - 1);
    if (frame && !probe->frame_data.size)
        return img_fail(error, IMG_UNSUPPORTED, "only the first frame is read of a %s file",
                        codecs[probe->format].info.name);
    probe->chosen_frame = frame;
    probe->frames = 1;
    return IMG_OK;
}

void img_probe_clear(img_probe *probe)
{
    free(probe->icc.data);
    free(probe->exif_copy.data);
    free(probe->xmp_copy.data);
    probe->icc = probe->exif_copy = probe->xmp_copy = (img_bytes){ 0 };
    probe->exif = probe->xmp = (img_span){ 0 };
}

img_status img_decode(const img_probe *probe, const img_image *out, img_error *error)
{
    const codec *format = &codecs[probe->format];
    if (!format->decode)
        return img_fail(error, IMG_INTERNAL, "%s has decoders of its own", format->info.name);
    if (probe->tolerant)
        img_image_blank(out);
    return format->decode(probe, out, error);
}

static img_status encode_once(const img_image *image, const img_encoding *encoding, img_span icc,
                              img_bytes *out, img_error *error)
{
    const codec *format = &codecs[encoding->format];
    if (ce_cancelled(encoding->cancellation))
        return img_fail_cancelled(error);
    const img_status status = format->encode(image, encoding, icc, out, error);
    return status || !format->add_metadata ? status : format->add_metadata(out, encoding, error);
}

unsigned *img_encoding_size_setting(img_encoding *encoding)
{
    if (encoding->format == IMG_PNG || encoding->format == IMG_GIF)
        return encoding->colors ? &encoding->colors : NULL;
    return encoding->lossless || encoding->format == IMG_TIFF ? NULL : &encoding->quality;
}

unsigned img_encoding_least_setting(const img_encoding *encoding)
{
    img_encoding copy = *encoding;
    const unsigned *setting = img_encoding_size_setting(&copy);
    if (setting == &copy.colors)
        return 2;
    return setting ? IMG_MIN(IMG_MAX(copy.min_quality, 1), *setting) : 1;
}

/* Tries the setting as it is, and then halves the range below it. */
static img_status encode_within(const img_image *image, img_encoding encoding, img_span icc,
                                img_bytes *out, img_error *error)
{
    unsigned none = 1, *setting = img_encoding_size_setting(&encoding)
                                      ? img_encoding_size_setting(&encoding)
                                      : &none;
    const unsigned lowest = img_encoding_least_setting(&encoding);
    unsigned low = lowest, high = *setting;
    size_t least = SIZE_MAX;
    for (; low <= high; *setting = (low + high) / 2) {
        img_bytes tried = { 0 };
        if (encode_once(image, &encoding, icc, &tried, error)) {
            free(out->data);
            *out = (img_bytes){ 0 };
            return error->status;
        }
        least = IMG_MIN(least, tried.size);
        if (tried.size > encoding.max_bytes && !(encoding.min_quality && *setting == lowest)) {
            high = *setting - 1;
            free(tried.data);
        } else {
            low = *setting + 1;
            free(out->data);
            *out = tried;
        }
    }
    if (out->data)
        return IMG_OK;
    const char *advice = setting != &none || encoding.format == IMG_TIFF ? ""
                         : encoding.lossless                             ? " leave out lossless,"
                                                                         : " set colors,";
    return img_fail_option(
        error, "max-bytes",
        "max-bytes is %zu, but this %s takes at least %zu:%s resize it or raise max-bytes",
        encoding.max_bytes, codecs[encoding.format].info.name, least, advice);
}

img_status img_encode(const img_image *image, const img_encoding *encoding, img_span icc,
                      img_bytes *out, img_error *error)
{
    const codec *format = &codecs[encoding->format];
    const img_plane *plane = &image->layout.planes[0];
    *out = (img_bytes){ 0 };
    if (IMG_MAX(plane->width, plane->height) > format->info.max_side)
        return img_fail_option(
            error, "format",
            "%s holds at most %u pixels a side, not %u x %u: resize, or use format=png",
            format->info.name, format->info.max_side, plane->width, plane->height);
    return encoding->max_bytes ? encode_within(image, *encoding, icc, out, error)
                               : encode_once(image, encoding, icc, out, error);
}

size_t img_encoder_bytes(const img_layout *layout, const img_encoding *encoding)
{
    /* A search keeps its best file so far. */
    const size_t once = codecs[encoding->format].encoder_bytes(layout, encoding);
    return once + IMG_MIN(encoding->max_bytes, once);
}
