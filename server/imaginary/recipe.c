#include "server/imaginary/recipe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "server/dialect.h"
#include "server/imaginary/sizes.h"
#include "server/imaginary/watermark.h"

enum { QUALITY = 75, MAX_EFFORT = 9 };

/* The picture between two steps. */
typedef struct {
    img_size size;
    bool alpha;
    unsigned orientation;     /* EXIF's, while it has not been applied or stripped */
    bool upright;             /* it has been applied */
    bool stripped, converted; /* it has lost its metadata, and its profile */
    img_format format;
} picture;

static bool is_heif(const img_probe *probe)
{
    return probe->format == IMG_HEIC || probe->format == IMG_AVIF;
}

img_size srv_imaginary_loaded_size(const img_probe *probe)
{
    return srv_size_turned(probe->size, is_heif(probe) && probe->orientation > 4);
}

unsigned srv_imaginary_loaded_orientation(const img_probe *probe)
{
    return is_heif(probe) ? 1 : probe->orientation;
}

static const char *missing_params(const srv_imaginary_step *step, bool negotiated)
{
    const srv_imaginary_params *p = &step->params;
    switch (step->operation) {
    case SRV_OP_RESIZE:
    case SRV_OP_CROP:
    case SRV_OP_SMART_CROP: return p->width || p->height ? NULL : "param: height or width";
    case SRV_OP_FIT:
    case SRV_OP_ENLARGE: return p->width && p->height ? NULL : "params: height, width";
    case SRV_OP_THUMBNAIL: return p->width || p->height ? NULL : "params: width or height";
    case SRV_OP_EXTRACT:
        return p->area_width && p->area_height ? NULL : "params: areawidth or areaheight";
    case SRV_OP_ZOOM:
        if (p->factor && (p->top || p->left) && !p->area_width && !p->area_height)
            return "params: areawidth, areaheight";
        return p->factor ? NULL : "param: factor";
    case SRV_OP_ROTATE: return p->rotate ? NULL : "param: rotate";
    case SRV_OP_CONVERT: return p->type || negotiated ? NULL : "param: type";
    case SRV_OP_BLUR: return p->sigma || p->min_amplitude ? NULL : "param: sigma or minampl";
    case SRV_OP_WATERMARK: return p->text ? NULL : "param: text";
    case SRV_OP_WATERMARK_IMAGE: return p->image ? NULL : "param: image";
    default: return NULL;
    }
}

static img_status set_format(picture *now, const srv_imaginary_step *step, img_error *error)
{
    const char *type = step->params.type;
    const img_format format = srv_imaginary_format(type);
    if (format == IMG_PLANES)
        return img_fail(error, IMG_BAD_OPTION, "Unsupported image output type: %s", type);
    if (format != IMG_FORMAT_OF_INPUT)
        now->format = format;
    else if (type && step->operation == SRV_OP_CONVERT)
        return img_fail(error, IMG_BAD_OPTION, "Invalid image type: %.60s", type);
    return IMG_OK;
}

/* Turning */

static void turn_as_exif(img_spec *spec, unsigned orientation)
{
    static const uint16_t degrees[8] = { 0, 0, 180, 180, 90, 90, 270, 270 };
    static const bool mirrored[8] = { false, true, false, true, true, false, true, false };
    spec->rotate = degrees[orientation - 1];
    spec->flip = mirrored[orientation - 1] ? IMG_FLIP_HORIZONTAL : IMG_FLIP_NONE;
}

static void set_turn(img_spec *spec, picture *now, const srv_imaginary_step *step)
{
    const srv_imaginary_params *params = &step->params;
    if (params->rotate) {
        spec->rotate = IMG_MIN(params->rotate - params->rotate % 90, 270);
    } else if (!params->no_rotation.on && now->orientation > 1) {
        turn_as_exif(spec, now->orientation);
        now->orientation = 1;
        now->upright = true;
    }
    if (params->flip.on || step->operation == SRV_OP_FLIP)
        spec->flip ^= IMG_FLIP_HORIZONTAL;
    if (params->flop.on || step->operation == SRV_OP_FLOP)
        spec->flip ^= IMG_FLIP_VERTICAL;
    now->size = srv_size_turned(now->size, spec->rotate == 90 || spec->rotate == 270);
}

/* Sizing */

static bool same_size(img_size a, img_size b)
{
    return a.width == b.width && a.height == b.height;
}

/* Padding is always centred. */
static double gravity_for(int32_t origin, uint32_t scaled, uint32_t window)
{
    return window < scaled ? (origin + window / 2.0) / scaled : 0.5;
}

static bool is_black(img_rgba color)
{
    return !color.r && !color.g && !color.b;
}

static void set_padding(img_spec *spec, const srv_imaginary_params *params, bool alpha)
{
    img_rgba color = { 0, 0, 0, UINT8_MAX };
    switch (params->extend) {
    case SRV_EXTEND_COPY: spec->pad_mode = IMG_PAD_COPY; break;
    case SRV_EXTEND_MIRROR: spec->pad_mode = IMG_PAD_MIRROR; break;
    case SRV_EXTEND_BLACK: break;
    case SRV_EXTEND_WHITE: color.r = color.g = color.b = UINT8_MAX; break;
    case SRV_EXTEND_BACKGROUND: color = params->background; break;
    }
    color.a = alpha && params->extend != SRV_EXTEND_WHITE ? 0 : UINT8_MAX;
    spec->background = color;
}

static img_status set_frame(img_spec *spec, picture *now, const srv_imaginary_step *step,
                            img_error *error)
{
    srv_imaginary_frame frame;
    if (srv_imaginary_frame_of(&frame, step, now->size, error))
        return error->status;
    if (!same_size(frame.scaled, now->size)) {
        spec->box = frame.scaled;
        spec->fit = IMG_FILL;
        if (step->operation == SRV_OP_ZOOM && frame.scaled.width > now->size.width)
            spec->kernel = IMG_NEAREST;
    }
    if (!same_size(frame.window, frame.scaled)) {
        spec->window = frame.window;
        spec->gravity =
            (img_gravity){ gravity_for(frame.origin.x, frame.scaled.width, frame.window.width),
                           gravity_for(frame.origin.y, frame.scaled.height, frame.window.height),
                           frame.smart };
        set_padding(spec, &step->params, now->alpha);
    }
    now->size = frame.window;
    return IMG_OK;
}

/* Steps */

static img_status fill_step(img_spec *spec, picture *now, const srv_imaginary_step *step,
                            bool negotiated, img_error *error)
{
    const srv_imaginary_params *params = &step->params;
    const char *missing = missing_params(step, negotiated);
    if (missing)
        return img_fail(error, IMG_BAD_OPTION, "Missing required %s", missing);
    set_turn(spec, now, step);
    if (set_format(now, step, error) || set_frame(spec, now, step, error))
        return error->status;
    spec->blur = fmin(params->sigma, IMG_MAX_BLUR);
    now->stripped |= params->strip_meta.on;
    now->converted |= params->strip_meta.on || params->no_profile.on;
    if (now->stripped)
        now->orientation = 1;
    if (step->operation == SRV_OP_WATERMARK)
        return srv_imaginary_set_caption(&spec->caption, params, now->size, error);
    if (step->operation == SRV_OP_WATERMARK_IMAGE)
        return srv_imaginary_set_overlay(&spec->overlay, step, error);
    return IMG_OK;
}

static bool is_gray(const srv_imaginary_params *params)
{
    return params->color_space && strcmp(params->color_space, "bw") == 0;
}

static size_t most_specs(const srv_imaginary_params *params)
{
    return 1 + !is_black(params->background) + is_gray(params);
}

/* These come after a watermark, and so cannot share its spec. */
static void add_finish(img_recipe *recipe, picture *now, const srv_imaginary_params *params)
{
    if (!is_black(params->background)) {
        img_spec *spec = srv_recipe_add_step(recipe);
        spec->background = params->background;
        spec->flatten = true;
        now->alpha = false;
    }
    if (is_gray(params)) {
        srv_recipe_add_step(recipe)->grayscale = true;
        now->converted = true;
    }
}

/* The output */

static img_encoding encoding_of(const picture *now, const srv_imaginary_params *params)
{
    static const uint8_t efforts[] = { 4, 0, 1, 2, 3, 3, 4, 6, 8, 9 }; /* for zlib's levels */
    img_encoding out = { now->format, .effort = IMG_UNSET };
    const img_format_info *info = img_format_get(out.format);
    if (out.format == IMG_WEBP &&
        (!info->written || IMG_MAX(now->size.width, now->size.height) > info->max_side))
        out.format = IMG_JPEG;
    else if (out.format == IMG_HEIC || out.format == IMG_BMP)
        out.format = IMG_FORMAT_OF_INPUT;

    const bool avif = out.format == IMG_AVIF, png = out.format == IMG_PNG;
    out.quality = params->quality ? IMG_MIN(params->quality, 100) : avif ? 0 : QUALITY;
    out.subsampling = srv_default_subsampling(out.quality);
    out.progressive = params->interlace.on && out.format != IMG_GIF;
    out.colors = png && params->palette.on ? 256 : 0;
    if (png && params->compression)
        out.effort = efforts[IMG_MIN(params->compression, MAX_EFFORT)];
    if (avif && params->speed)
        out.effort = MAX_EFFORT - (int)IMG_MIN(params->speed, MAX_EFFORT);
    return out;
}

static void set_output(img_spec *spec, const picture *now, const srv_imaginary_params *last)
{
    *spec = IMG_SPEC_DEFAULTS;
    spec->frame = 0;
    spec->orient = now->upright;
    spec->background = (img_rgba){ 0, 0, 0, UINT8_MAX }; /* for a JPEG of a picture with alpha */
    spec->encoding = encoding_of(now, last);
    spec->profile = now->converted ? IMG_PROFILE_SRGB : IMG_PROFILE_KEEP;
    spec->metadata = now->stripped ? IMG_METADATA_NONE : IMG_METADATA_ALL;
}

/* Any step may be the one that applies EXIF's orientation, but only `orient` also resets the tag,
 * and that comes first. So the first spec undoes it. The plan joins such turns at no cost. */
static void undo_orientation(img_spec *spec, unsigned orientation)
{
    turn_as_exif(spec, orientation == 6 ? 8 : orientation == 8 ? 6 : orientation);
}

img_status srv_imaginary_recipe(img_recipe *out, const srv_imaginary_order *order,
                                const img_probe *probe, img_error *error)
{
    size_t room = 1;
    for (size_t i = 0; i < order->count; i++)
        room += most_specs(&order->steps[i].params);
    *out =
        (img_recipe){ malloc(sizeof *out->outputs), 1, .steps = malloc(room * sizeof *out->steps) };
    if (!out->outputs || !out->steps)
        return img_fail_no_memory(error);

    const unsigned orientation = srv_imaginary_loaded_orientation(probe);
    picture now = { srv_imaginary_loaded_size(probe), probe->alpha, orientation, is_heif(probe),
                    .format = probe->format };
    srv_imaginary_params last = { 0 };
    srv_recipe_add_step(out);
    for (size_t i = 0; i < order->count; i++) {
        const bool bare = order->steps[i].operation == SRV_OP_AUTO_ROTATE;
        const srv_imaginary_step *step =
            bare ? &(srv_imaginary_step){ .operation = SRV_OP_AUTO_ROTATE } : &order->steps[i];
        picture next = now;
        if (!fill_step(srv_recipe_add_step(out), &next, step, order->negotiated, error)) {
            add_finish(out, &next, &step->params);
            now = next;
            last = step->params;
        } else if (step->ignore_failure) {
            out->step_count--;
        } else {
            return error->status;
        }
    }
    if (now.upright)
        undo_orientation(out->steps, orientation);
    set_output(out->outputs, &now, &last);
    return IMG_OK;
}
