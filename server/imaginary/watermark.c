#include "server/imaginary/watermark.h"

#include <math.h>
#include <string.h>

#include "imaging/codecs/codec.h"
#include "imaging/options/values.h"

enum { DPI = 150, POINTS = 10, POINTS_AN_INCH = 72, COLUMNS = 6, INSET = 100 };
static const double TEXT_OPACITY = 0.25;

/* A font is named as Pango has it, such as "sans bold 12" or "serif 20px". Only its size counts. */
static double em_of(const char *font, double dpi)
{
    const img_text name = img_text_of(font ? font : "");
    const char *space = memrchr(name.data, ' ', name.size);
    img_text word = space ? (img_text){ space + 1, name.data + name.size - space - 1 } : name;
    const bool pixels = word.size > 2 && memcmp(word.data + word.size - 2, "px", 2) == 0;
    word.size -= pixels ? 2 : 0;
    double size;
    if (!img_read_real(word, 1, INT32_MAX, &size))
        return POINTS * dpi / POINTS_AN_INCH;
    return pixels ? size : size * dpi / POINTS_AN_INCH;
}

img_status srv_imaginary_set_caption(img_caption *caption, const srv_imaginary_params *params,
                                     img_size picture, img_error *error)
{
    const size_t length = strlen(params->text);
    if (length >= sizeof caption->text)
        return img_fail(error, IMG_BAD_OPTION, "text has %zu bytes, and the most is %zu", length,
                        sizeof caption->text - 1);
    const uint32_t wrap =
        params->text_width ? params->text_width : IMG_MAX(picture.width / COLUMNS, 1);
    const uint32_t gap = params->margin ? params->margin : wrap;
    const double opacity = params->opacity ? fmin(params->opacity, 1) : TEXT_OPACITY;
    const img_rgba color = params->color;
    *caption = (img_caption){
        .size = fmin(em_of(params->font, params->dpi ? params->dpi : DPI), IMG_MAX_CAPTION_EM),
        .color = { color.r, color.g, color.b, (uint8_t)lround(opacity * UINT8_MAX) },
        /* imaginary always starts that far into its tile, and cuts what then sticks out. */
        .margin = (int)IMG_MIN(gap, INSET),
        .wrap = wrap,
        .lenient = true,
        .repeat = !params->no_replicate.on,
        .gap = { gap, gap },
    };
    memcpy(caption->text, params->text, length + 1);
    return IMG_OK;
}

img_status srv_imaginary_set_overlay(img_overlay *overlay, const srv_imaginary_step *step,
                                     img_error *error)
{
    const srv_imaginary_params *params = &step->params;
    img_probe probe;
    img_error cause;
    if (img_probe_read(&probe, step->watermark, &cause))
        return img_fail(error, IMG_BAD_OPTION, "Unable to read watermark image. %s", cause.text);
    img_probe_clear(&probe);
    *overlay = (img_overlay){
        .name = "image",
        .file = step->watermark,
        .offset = { (int32_t)params->left, (int32_t)params->top },
        .opacity = params->opacity ? fmin(params->opacity, 1) : 1,
    };
    return IMG_OK;
}
