#include "imaging/plan/geometry.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_SIDE = 1 << 30 }; /* whatever max-pixels is, so that coordinates fit an int */

/* Sides are whole numbers in doubles, since a derived side can pass 32 bits before it is refused.
 */
typedef struct {
    double scaled[2]; /* the whole picture after resizing */
    double canvas[2];
} fitting;

/* The stored axis that runs along a side of the picture as it is now. */
static img_axis *shown(img_geometry *geometry, unsigned side)
{
    return &geometry->axes[side ^ geometry->transposed];
}

static void turn(img_geometry *geometry, bool transpose, img_flip then)
{
    geometry->transposed ^= transpose;
    shown(geometry, IMG_X)->reversed ^= then == IMG_FLIP_HORIZONTAL || then == IMG_FLIP_BOTH;
    shown(geometry, IMG_Y)->reversed ^= then == IMG_FLIP_VERTICAL || then == IMG_FLIP_BOTH;
}

img_geometry img_geometry_start(img_size stored, unsigned orientation)
{
    static const img_flip flips[4] = { IMG_FLIP_NONE, IMG_FLIP_HORIZONTAL, IMG_FLIP_BOTH,
                                       IMG_FLIP_VERTICAL };
    img_geometry geometry = { .axes = { { .count = stored.width }, { .count = stored.height } } };
    turn(&geometry, orientation > 4, flips[(orientation - 1) % 4]);
    return geometry;
}

void img_geometry_turn(img_geometry *geometry, unsigned quarters, img_flip then)
{
    for (unsigned i = 0; i < quarters; i++)
        turn(geometry, true, IMG_FLIP_HORIZONTAL);
    turn(geometry, false, then);
}

static void crop_axis(img_axis *axis, uint32_t from, uint32_t count)
{
    count = IMG_MIN(count, axis->count - from);
    axis->first += axis->reversed ? axis->count - from - count : from;
    axis->count = count;
}

img_status img_geometry_crop(img_geometry *geometry, img_rect rect, img_error *error)
{
    img_axis *x = shown(geometry, IMG_X), *y = shown(geometry, IMG_Y);
    if (rect.x >= x->count || rect.y >= y->count)
        return img_fail_option(error, "crop", "crop starts at %u,%u, outside the %ux%u picture",
                               rect.x, rect.y, x->count, y->count);
    crop_axis(x, rect.x, rect.width);
    crop_axis(y, rect.y, rect.height);
    return IMG_OK;
}

static double round_side(double side)
{
    return fmax(floor(side + 0.5), 1);
}

static fitting fit(const double source[2], const img_spec *spec)
{
    const double box[2] = { spec->box.width ? round_side(spec->box.width * spec->dpr) : 0,
                            spec->box.height ? round_side(spec->box.height * spec->dpr) : 0 };
    const bool boxed = box[IMG_X] && box[IMG_Y];
    if (boxed && spec->fit == IMG_FILL)
        return (fitting){ { box[IMG_X], box[IMG_Y] }, { box[IMG_X], box[IMG_Y] } };

    /* The leading side meets the box, and the other follows from it. */
    const bool wider = source[IMG_X] * box[IMG_Y] > source[IMG_Y] * box[IMG_X];
    const bool covers = spec->fit == IMG_COVER || spec->fit == IMG_OUTSIDE;
    const unsigned lead = (boxed ? wider != covers : box[IMG_X] > 0) ? IMG_X : IMG_Y, other = !lead;

    fitting out;
    const bool resizes = box[lead] && (spec->enlarge || box[lead] < source[lead]);
    out.scaled[lead] = out.canvas[lead] = resizes ? box[lead] : source[lead];
    out.scaled[other] = out.canvas[other] =
        round_side(source[other] * out.scaled[lead] / source[lead]);

    if (boxed && spec->fit == IMG_COVER) {
        out.canvas[other] = round_side(box[other] * out.scaled[lead] / box[lead]);
    } else if (boxed && spec->fit == IMG_CONTAIN) {
        out.canvas[lead] = box[lead];
        out.canvas[other] = box[other];
    }
    return out;
}

/* Maps the part of the scaled picture that the canvas shows, and gives the padding before it. */
static uint32_t place(img_axis *axis, double scaled, double canvas, double gravity)
{
    const double kept = fmin(scaled, canvas);
    const double cut = fmin(fmax(floor(gravity * scaled - kept / 2 + 0.5), 0), scaled - kept);
    axis->pixels = (uint32_t)kept;
    axis->step = axis->count / scaled;
    axis->start = axis->first + (axis->reversed ? scaled - kept - cut : cut) * axis->step;
    return (uint32_t)(gravity * (canvas - kept));
}

img_status img_check_pixels(double width, double height, uint64_t max_pixels, img_error *error)
{
    if (width * height <= (double)max_pixels && fmax(width, height) <= MAX_SIDE)
        return IMG_OK;
    return img_fail(error, IMG_TOO_MANY_PIXELS,
                    "the picture would become %.0fx%.0f, more than max-pixels allows (%" PRIu64 ")",
                    width, height, max_pixels);
}

img_status img_geometry_fit(img_geometry *out, const img_spec *spec, uint64_t max_pixels,
                            img_error *error)
{
    img_axis *x = shown(out, IMG_X), *y = shown(out, IMG_Y);
    const fitting sizes = fit((double[]){ x->count, y->count }, spec);
    const double width = spec->window.width ? spec->window.width : sizes.canvas[IMG_X];
    const double height = spec->window.width ? spec->window.height : sizes.canvas[IMG_Y];
    if (img_check_pixels(width, height, max_pixels, error))
        return error->status;

    out->canvas = (img_size){ (uint32_t)width, (uint32_t)height };
    out->picture.x = place(x, sizes.scaled[IMG_X], width, spec->gravity.x);
    out->picture.y = place(y, sizes.scaled[IMG_Y], height, spec->gravity.y);
    out->picture.width = x->pixels;
    out->picture.height = y->pixels;
    return IMG_OK;
}
