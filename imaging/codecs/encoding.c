/* What an output's encoding comes to, once its input is known. */
#include "imaging/codecs/formats.h"
#include "imaging/jpeg/encode.h"

enum { QUALITY = 80, AVIF_QUALITY = 50, HIGH_EFFORT = 7 };

static bool will_do(const img_encoding *encoding, img_format format)
{
    return encoding->accepted & 1u << format && img_format_get(format)->written;
}

static img_format best_format(const img_encoding *encoding, const img_probe *probe, bool alpha)
{
    const bool webp = will_do(encoding, IMG_WEBP);
    if (img_probe_is_animation(probe))
        return webp ? IMG_WEBP : IMG_GIF;
    if (encoding->colors)
        return IMG_PNG;
    /* Lossless AVIF is seldom smaller than PNG. */
    if (encoding->lossless)
        return webp ? IMG_WEBP : IMG_PNG;
    if (will_do(encoding, IMG_AVIF))
        return IMG_AVIF;
    if (webp)
        return IMG_WEBP;
    return alpha || probe->format == IMG_PNG || probe->format == IMG_GIF ? IMG_PNG : IMG_JPEG;
}

static img_format like_input(const img_encoding *encoding, img_format input)
{
    if (input == IMG_HEIC)
        return encoding->lossless ? IMG_PNG : IMG_JPEG;
    return input == IMG_TIFF || input == IMG_BMP ? IMG_PNG : input;
}

img_status img_encoding_resolve(img_encoding *encoding, const img_probe *probe, bool alpha,
                                img_error *error)
{
    if (encoding->format == IMG_PLANES)
        return IMG_OK;
    if (encoding->format == IMG_FORMAT_AUTO) {
        encoding->format = best_format(encoding, probe, alpha);
        /* One URL must serve every client, and some take no animation but a GIF. */
        encoding->lossless &= encoding->format != IMG_GIF;
    }
    if (encoding->format == IMG_FORMAT_OF_INPUT)
        encoding->format = like_input(encoding, probe->format);

    const img_format format = encoding->format;
    const char *name = img_format_get(format)->name;
    if (!img_format_get(format)->written)
        return img_fail_option(error, "format",
                               "this build does not write %s: use format=jpeg or format=png", name);
    if (encoding->lossless && (format == IMG_JPEG || format == IMG_GIF))
        return img_fail_option(error, "lossless",
                               "%s cannot be lossless: use format=png, format=webp or format=avif",
                               name);
    if (encoding->lossless && format == IMG_PNG && encoding->colors)
        return img_fail_option(error, "lossless",
                               "a palette is not lossless: leave out colors or lossless");

    if (!encoding->quality)
        encoding->quality = format == IMG_AVIF ? AVIF_QUALITY : QUALITY;
    if (!encoding->colors && format == IMG_GIF)
        encoding->colors = 256;
    if (encoding->effort == IMG_UNSET)
        encoding->effort = IMG_DEFAULT_EFFORT;
    return IMG_OK;
}

img_encoder_input img_encoder_wants(const img_encoding *encoding, bool gray)
{
    const img_format format = encoding->format;
    const img_size full = { 1, 1 };
    /* WebP and palettes have no grey, and could not hold a grey picture's profile. */
    if ((format == IMG_WEBP && encoding->lossless) || (format == IMG_PNG && encoding->colors))
        return (img_encoder_input){ IMG_RGB, full, false };
    if (format == IMG_WEBP)
        return (img_encoder_input){ IMG_YCBCR, img_chroma_step(IMG_420), true };
    if (gray)
        return (img_encoder_input){ IMG_GRAY, full, false };
    if (format == IMG_JPEG || (format == IMG_AVIF && !encoding->lossless))
        return (img_encoder_input){ IMG_YCBCR, img_chroma_step(encoding->subsampling), false };
    return (img_encoder_input){ IMG_RGB, full, false };
}

bool img_encoding_is_slow(const img_encoding *encoding)
{
    const img_format format = encoding->format;
    if (format == IMG_WEBP && (encoding->lossless || encoding->max_bytes))
        return true;
    return format == IMG_AVIF ||
           ((format == IMG_WEBP || format == IMG_PNG) && encoding->effort >= HIGH_EFFORT);
}
