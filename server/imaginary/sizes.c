#include "server/imaginary/sizes.h"

#include <math.h>
#include <string.h>

#include "imaging/options/values.h"

enum { MAX_CUT = 16383, MAX_SIDE = 10000000 }; /* bimg's, and libvips's */

/* Whole numbers, which may pass 32 bits before they are refused. */
typedef struct {
    double width, height;
} sides;

/* imaginary's routes differ only in which of these they turn on. */
typedef struct {
    sides box;
    bool crop, embed, enlarge, force, smart, area;
} intent;

static double whole(double side)
{
    return fmax(floor(side + 0.5), 1);
}

/* Only for a box with one side. The division comes first, and drops its remainder. */
static sides with_aspect_ratio(sides box, const char *ratio)
{
    const char *colon = ratio ? strchr(ratio, ':') : NULL;
    long across, down;
    if (!colon || (box.width && box.height) ||
        !img_read_whole((img_text){ ratio, colon - ratio }, 1, MAX_SIDE, &across) ||
        !img_read_whole(img_text_of(colon + 1), 1, MAX_SIDE, &down))
        return box;
    if (box.width)
        return (sides){ box.width, floor(box.width / (double)across) * (double)down };
    return (sides){ floor(box.height / (double)down) * (double)across, box.height };
}

static intent intent_of(const srv_imaginary_step *step)
{
    const srv_imaginary_params *params = &step->params;
    const bool crop_asked = params->no_crop.given && !params->no_crop.on;
    intent out = {
        .box = with_aspect_ratio((sides){ params->width, params->height }, params->aspect_ratio),
        .embed = params->embed.on,
        .force = params->force.on,
        .smart = params->gravity == SRV_SMART || step->operation == SRV_OP_SMART_CROP,
    };
    switch (step->operation) {
    case SRV_OP_RESIZE:
        out.embed = true;
        out.crop = crop_asked;
        break;
    case SRV_OP_FIT: out.embed = true; break;
    case SRV_OP_CROP:
    case SRV_OP_SMART_CROP: out.crop = true; break;
    case SRV_OP_ENLARGE:
        out.enlarge = true;
        out.crop = !params->no_crop.on;
        break;
    case SRV_OP_EXTRACT: out.area = true; break;
    case SRV_OP_ZOOM:
        out.area = params->top || params->left;
        out.crop = out.area && crop_asked;
        break;
    default: break;
    }
    const bool shaped = out.crop || out.embed || out.enlarge || params->rotate;
    out.force |= !shaped && (out.box.width || out.box.height);
    return out;
}

/* Completes the box, and gives the picture's size in it. */
static sides scale_to(sides *box, sides in, bool crop)
{
    if ((!box->width && !box->height) || (crop && (!box->width || !box->height))) {
        *box = (sides){ box->width ? box->width : in.width, box->height ? box->height : in.height };
        return in;
    }
    const bool boxed = box->width && box->height;
    const bool wider = in.width * box->height > box->width * in.height;
    const sides scaled = (boxed ? wider != crop : box->width > 0)
                             ? (sides){ box->width, whole(box->width * in.height / in.width) }
                             : (sides){ whole(box->height * in.width / in.height), box->height };
    if (!boxed)
        *box = scaled;
    return scaled;
}

static int32_t cut_at(uint32_t scaled, uint32_t window, bool start, bool end)
{
    const uint32_t spare = scaled - window;
    return (int32_t)(start ? 0 : end ? spare : (spare + 1) / 2);
}

static void cut(srv_imaginary_frame *frame, img_size box, srv_imaginary_gravity gravity)
{
    const img_size scaled = frame->scaled;
    frame->window =
        (img_size){ IMG_MIN(scaled.width, box.width), IMG_MIN(scaled.height, box.height) };
    frame->origin = (img_offset){
        cut_at(scaled.width, frame->window.width, gravity == SRV_WEST, gravity == SRV_EAST),
        cut_at(scaled.height, frame->window.height, gravity == SRV_NORTH, gravity == SRV_SOUTH),
    };
}

static void embed(srv_imaginary_frame *frame, img_size box)
{
    frame->window = box;
    frame->origin = (img_offset){ ((int32_t)frame->scaled.width - (int32_t)box.width) / 2,
                                  ((int32_t)frame->scaled.height - (int32_t)box.height) / 2 };
}

static img_status extract(srv_imaginary_frame *frame, const srv_imaginary_params *params,
                          img_size box, img_error *error)
{
    const img_size area = { params->area_width ? params->area_width : box.width,
                            params->area_height ? params->area_height : box.height };
    const img_size scaled = frame->scaled;
    if (params->left + area.width > scaled.width || params->top + area.height > scaled.height)
        return img_fail(error, IMG_BAD_OPTION,
                        "extract_area: bad extract area: %ux%u at %u,%u is not inside the %ux%u "
                        "picture",
                        area.width, area.height, params->left, params->top, scaled.width,
                        scaled.height);
    frame->window = area;
    frame->origin = (img_offset){ (int32_t)params->left, (int32_t)params->top };
    return IMG_OK;
}

static img_status too_large(img_error *error, unsigned limit)
{
    return img_fail(error, IMG_BAD_OPTION, "Maximum image size exceeded: %u pixels a side", limit);
}

static img_status choose_window(srv_imaginary_frame *frame, const intent *wanted, img_size box,
                                const srv_imaginary_params *params, img_error *error)
{
    frame->window = frame->scaled;
    if (wanted->smart || (wanted->crop && !wanted->force)) {
        cut(frame, box, params->gravity);
        frame->smart = wanted->smart;
    } else if (wanted->embed && !wanted->force) {
        embed(frame, box);
    } else if (wanted->area && extract(frame, params, box, error)) {
        return error->status;
    }
    const img_size window = frame->window;
    const bool cuts = window.width < frame->scaled.width || window.height < frame->scaled.height;
    return cuts && IMG_MAX(window.width, window.height) > MAX_CUT ? too_large(error, MAX_CUT)
                                                                  : IMG_OK;
}

img_status srv_imaginary_frame_of(srv_imaginary_frame *out, const srv_imaginary_step *step,
                                  img_size picture, img_error *error)
{
    const intent wanted = intent_of(step);
    const sides in = { picture.width, picture.height };
    sides box = wanted.box, scaled = scale_to(&box, in, wanted.crop);
    if (step->operation == SRV_OP_FIT)
        box = scaled;
    if (wanted.force)
        scaled = box;
    else if (!wanted.enlarge && in.width < box.width && in.height < box.height)
        scaled = box = in;

    /* A zoom counts only where nothing else sets the size. */
    const bool resized = wanted.force || box.width != in.width || box.height != in.height;
    if (step->operation == SRV_OP_ZOOM && !resized)
        scaled =
            (sides){ in.width * (step->params.factor + 1), in.height * (step->params.factor + 1) };
    if (fmax(fmax(scaled.width, scaled.height), fmax(box.width, box.height)) > MAX_SIDE)
        return too_large(error, MAX_SIDE);

    const img_size size = { (uint32_t)scaled.width, (uint32_t)scaled.height };
    *out = (srv_imaginary_frame){ size, .window = size };
    if (!resized && !wanted.area)
        return IMG_OK;
    return choose_window(out, &wanted, (img_size){ (uint32_t)box.width, (uint32_t)box.height },
                         &step->params, error);
}
