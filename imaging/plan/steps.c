#include "imaging/plan/steps.h"

#include <math.h>

#include "imaging/ops/ops.h"

/* A wider blur is made at a lower resolution, so that its cost does not grow. There the sigma is at
 * least two samples, and the way back up takes SMOOTHING samples of it. */
static const double WIDEST_DIRECT_BLUR = 4, SMOOTHING = 0.75;
enum { BLUR_MARGIN = 3 }; /* coarse samples beyond each edge, for the way back up */

static img_rgba over_white(img_rgba color)
{
    const unsigned white = 255 * (255 - color.a) + 127;
    return (img_rgba){ (color.r * color.a + white) / 255, (color.g * color.a + white) / 255,
                       (color.b * color.a + white) / 255, 255 };
}

static void add_filters(img_builder *builder, img_filter x, img_filter y)
{
    const img_shape in = img_builder_settle(builder);
    const img_resize resize = img_resize_make(img_shape_planes(in), in.alpha, x, y);
    img_builder_add(builder, img_resize_pass(in, (img_size){ x.count, y.count }, resize));
}

/* One sample for each `factor`, with a margin of samples beyond each end. */
static img_filter coarser(uint32_t samples, double factor, int margin, img_filter kind)
{
    kind.start = -margin * factor;
    kind.step = factor;
    kind.count = (uint32_t)ceil(samples / factor) + 2 * margin;
    kind.valid = (img_range){ 0, samples };
    return kind;
}

static img_filter back_from(img_filter coarse, img_filter kind)
{
    kind.start = -coarse.start / coarse.step;
    kind.step = 1 / coarse.step;
    kind.count = coarse.valid.end;
    kind.valid = (img_range){ 0, coarse.count };
    return kind;
}

static void add_round_trip(img_builder *builder, double factor, int margin, img_filter down,
                           img_filter up)
{
    const img_size size = img_builder_settle(builder).size;
    const img_filter x = coarser(size.width, factor, margin, down);
    const img_filter y = coarser(size.height, factor, margin, down);
    add_filters(builder, x, y);
    add_filters(builder, back_from(x, up), back_from(y, up));
}

static void add_blur(img_builder *builder, double sigma)
{
    const img_size size = img_builder_settle(builder).size;
    if (sigma <= WIDEST_DIRECT_BLUR) {
        add_filters(builder, img_filter_blur(size.width, sigma),
                    img_filter_blur(size.height, sigma));
        return;
    }
    const double factor = floor(sigma / 2), smoothing = SMOOTHING * factor;
    add_round_trip(builder, factor, BLUR_MARGIN,
                   (img_filter){ .sigma = sqrt(sigma * sigma - smoothing * smoothing) },
                   (img_filter){ .sigma = SMOOTHING });
}

/* Whole quarter turns are exact and cost nothing, so only the rest is interpolated. */
static void add_rotation(img_builder *builder, double degrees, img_rgba background)
{
    const double quarters = floor(degrees / 90 + 0.5), rest = degrees - 90 * quarters;
    if ((unsigned)quarters % 4)
        img_builder_turn(builder, (unsigned)quarters, IMG_FLIP_NONE);
    if (rest == 0)
        return;
    img_builder_allow(builder, background);
    img_builder_add(builder, img_rotate_pass(img_builder_settle(builder), rest, background));
}

static void add_geometry(img_builder *builder, const img_spec *spec, img_rgba background)
{
    if (spec->crop.width)
        img_builder_crop(builder, spec->crop);
    add_rotation(builder, spec->rotate, background);
    if (spec->flip)
        img_builder_turn(builder, 0, spec->flip);
    if (spec->box.width || spec->box.height || spec->window.width)
        img_builder_resize(builder, spec, background);
}

static void add_neighborhoods(img_builder *builder, const img_spec *spec)
{
    if (spec->median > 1)
        img_builder_add(builder, img_median_pass(img_builder_settle(builder), spec->median));
    if (spec->blur > 0)
        add_blur(builder, spec->blur);
    if (spec->sharpen > 0)
        img_builder_add(builder, img_sharpen_pass(img_builder_settle(builder), spec->sharpen));
    if (spec->pixelate > 1)
        add_round_trip(builder, spec->pixelate, 0, (img_filter){ .kernel = IMG_BOX },
                       (img_filter){ .kernel = IMG_NEAREST });
    if (spec->convolve.side)
        img_builder_add(builder, img_convolve_pass(img_builder_settle(builder), &spec->convolve));
}

static void add_overlay(img_builder *builder, const img_overlay *overlay)
{
    builder->gray &= overlay->planes->layout.model == IMG_GRAY;
    const img_pass pass = img_overlay_pass(img_builder_settle(builder), overlay);
    if (img_rect_area(pass.stamp.place))
        img_builder_add(builder, pass);
}

static void add_caption(img_builder *builder, const img_caption *caption)
{
    const img_rgba color = caption->color;
    img_builder_allow(builder, (img_rgba){ color.r, color.g, color.b, 255 });
    const img_shape shape = img_builder_settle(builder);
    img_lettering lettering;
    if (builder->error.status ||
        img_lettering_measure(&lettering, caption, shape.size, &builder->error))
        return;
    const img_pass pass = img_caption_pass(shape, &lettering);
    if (img_rect_area(pass.stamp.place))
        img_builder_add(builder, pass);
}

void img_add_step(img_builder *builder, const img_spec *spec, bool flattens)
{
    /* A see-through background would otherwise be flattened on to itself, and count twice. */
    const img_rgba matte = over_white(spec->background);
    const img_rgba background = flattens && spec->background.a ? matte : spec->background;
    add_geometry(builder, spec, background);
    add_neighborhoods(builder, spec);

    img_tone tones[IMG_TONES_A_STEP];
    for (unsigned i = 0, count = img_tones_of(spec, tones); i < count; i++)
        img_builder_tone(builder, &tones[i]);
    img_builder_pad(builder, spec->pad, spec->pad_mode, background);
    if (spec->radius)
        img_builder_round(builder, spec->radius);
    if (spec->overlay.planes)
        add_overlay(builder, &spec->overlay);
    if (*spec->caption.text)
        add_caption(builder, &spec->caption);
    if (flattens)
        img_builder_flatten(builder, matte);
}
