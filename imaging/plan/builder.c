#include "imaging/plan/builder.h"

#include <stdlib.h>

#include "imaging/ops/ops.h"

img_builder img_builder_start(img_shape source, unsigned orientation, const img_icc *profile,
                              uint64_t max_pixels)
{
    return (img_builder){
        .max_pixels = max_pixels,
        .made = source,
        .moves = true,
        .geometry = img_geometry_start(source.size, orientation),
        .compose.profile = profile,
        .gray = source.model == IMG_GRAY,
        .alpha = source.alpha,
    };
}

void img_builder_add(img_builder *builder, img_pass pass)
{
    img_chain *chain = &builder->chain;
    const img_size size = pass.out.size;
    if (builder->error.status ||
        img_check_pixels(size.width, size.height, builder->max_pixels, &builder->error))
        return;
    img_pass *passes = realloc(chain->passes, (chain->count + 1) * sizeof *passes);
    if (!passes) {
        img_fail_no_memory(&builder->error);
        return;
    }
    chain->passes = passes;
    passes[chain->count++] = pass;
    builder->made = pass.out;
}

/* Moving */

/* As if the plane had a sample for every pixel. The plan corrects that for a JPEG's. */
static img_filter filter_along(const img_axis *axis, uint32_t pixels_a_sample, img_kernel kernel)
{
    const uint32_t count = img_div_up(axis->pixels, pixels_a_sample);
    /* With an odd side, chroma overhangs at the end that the output shows last. */
    const uint32_t overhang = axis->reversed ? count * pixels_a_sample - axis->pixels : 0;
    return (img_filter){
        .start = axis->start - overhang * axis->step,
        .step = axis->step * pixels_a_sample,
        .count = count,
        .valid = { axis->first, axis->first + axis->count },
        .kernel = kernel,
    };
}

/* Gives the padding that the resize leaves. */
static img_margins do_move(img_builder *builder, const img_spec *spec)
{
    img_geometry *geometry = &builder->geometry;
    builder->moves = false;
    if (builder->error.status ||
        img_geometry_fit(geometry, spec, builder->max_pixels, &builder->error))
        return (img_margins){ 0 };

    const img_axis *axes = geometry->axes;
    img_resize resize = img_resize_make(img_shape_planes(builder->made), builder->made.alpha,
                                        filter_along(&axes[IMG_X], 1, spec->kernel),
                                        filter_along(&axes[IMG_Y], 1, spec->kernel));
    resize.linear = spec->linear;
    resize.transposed = geometry->transposed;
    resize.reversed[IMG_X] = axes[IMG_X].reversed;
    resize.reversed[IMG_Y] = axes[IMG_Y].reversed;
    if (!builder->chain.count)
        builder->first_move = *geometry;

    const img_rect at = geometry->picture;
    img_builder_add(builder,
                    img_resize_pass(builder->made, (img_size){ at.width, at.height }, resize));
    return (img_margins){ at.y, geometry->canvas.width - at.x - at.width,
                          geometry->canvas.height - at.y - at.height, at.x };
}

static void end_move(img_builder *builder)
{
    if (builder->moves)
        do_move(builder, &IMG_SPEC_DEFAULTS);
}

/* Composing */

static bool pads(img_margins pad)
{
    return pad.top || pad.right || pad.bottom || pad.left;
}

/* The parts of an img_compose, in its order. */
typedef enum { PROFILE, TONES, PADDING, CORNERS, FLATTENING } compose_part;

static compose_part last_part(const img_compose *compose)
{
    return compose->flatten      ? FLATTENING
           : compose->radius     ? CORNERS
           : pads(compose->pad)  ? PADDING
           : compose->tone_count ? TONES
                                 : PROFILE;
}

static bool same_planes(img_shape a, img_shape b)
{
    return a.model == b.model && a.alpha == b.alpha && a.limited_range == b.limited_range &&
           a.chroma_step.width == b.chroma_step.width &&
           a.chroma_step.height == b.chroma_step.height;
}

static void do_compose(img_builder *builder, img_shape out)
{
    const img_shape in = builder->made;
    const img_compose *compose = &builder->compose;
    out.size = (img_size){ in.size.width + compose->pad.left + compose->pad.right,
                           in.size.height + compose->pad.top + compose->pad.bottom };
    if (compose->profile || last_part(compose) != PROFILE || !same_planes(in, out))
        img_builder_add(builder, img_compose_pass(in, out, compose));
    builder->compose = (img_compose){ 0 };
}

img_shape img_builder_settle(img_builder *builder)
{
    end_move(builder);
    do_compose(builder, (img_shape){ .model = builder->gray ? IMG_GRAY : IMG_RGB,
                                     .alpha = builder->alpha,
                                     .chroma_step = { 1, 1 } });
    return builder->made;
}

/* Starts a new pass if the waiting one has gone past this part. */
static img_compose *compose_from(img_builder *builder, compose_part part)
{
    end_move(builder);
    const compose_part last = last_part(&builder->compose);
    if (last > part ||
        (last == part && (part != TONES || builder->compose.tone_count == IMG_MAX_TONES)))
        img_builder_settle(builder);
    return &builder->compose;
}

/* Colour is converted after a move, on the smaller picture, but everything else keeps its order. */
static img_geometry *begin_move(img_builder *builder)
{
    if (last_part(&builder->compose) != PROFILE)
        img_builder_settle(builder);
    if (!builder->moves)
        builder->geometry = img_geometry_start(builder->made.size, 1);
    builder->moves = true;
    return &builder->geometry;
}

void img_builder_crop(img_builder *builder, img_rect rect)
{
    img_geometry *geometry = begin_move(builder);
    if (!builder->error.status)
        img_geometry_crop(geometry, rect, &builder->error);
}

void img_builder_turn(img_builder *builder, unsigned quarters, img_flip flip)
{
    img_geometry_turn(begin_move(builder), quarters, flip);
}

void img_builder_resize(img_builder *builder, const img_spec *spec, img_rgba background)
{
    /* Light can only be had from sRGB. */
    if (spec->linear && (builder->made.model > IMG_RGB || builder->compose.profile))
        img_builder_settle(builder);
    begin_move(builder);
    img_builder_pad(builder, do_move(builder, spec), spec->pad_mode, background);
}

void img_builder_tone(img_builder *builder, const img_tone *tone)
{
    img_compose *compose = compose_from(builder, TONES);
    compose->tones[compose->tone_count++] = *tone;
    if (tone->effect != IMG_KEEPS_GRAY)
        builder->gray = tone->effect == IMG_MAKES_GRAY;
    builder->alpha |= img_tone_makes_alpha(tone);
}

void img_builder_allow(img_builder *builder, img_rgba color)
{
    /* Flattening leaves the alpha that it used in the pass, where it must not come out. */
    if (color.a < 255 && builder->compose.flatten)
        img_builder_settle(builder);
    builder->gray &= color.r == color.g && color.g == color.b;
    builder->alpha |= color.a < 255;
}

void img_builder_pad(img_builder *builder, img_margins pad, img_pad_mode mode, img_rgba background)
{
    if (!pads(pad))
        return;
    img_compose *compose = compose_from(builder, PADDING);
    /* Copies of pixels take the profile and the tones as those do, so these can go on waiting. */
    if (mode != IMG_PAD_BACKGROUND) {
        img_builder_add(builder, img_extend_pass(builder->made, pad, mode == IMG_PAD_MIRROR));
        return;
    }
    compose->pad = pad;
    compose->background = background;
    img_builder_allow(builder, background);
}

void img_builder_round(img_builder *builder, uint32_t radius)
{
    compose_from(builder, CORNERS)->radius = radius;
    builder->alpha = true;
}

void img_builder_flatten(img_builder *builder, img_rgba matte)
{
    if (!builder->alpha)
        return;
    img_compose *compose = compose_from(builder, FLATTENING);
    compose->flatten = true;
    compose->matte = matte;
    img_builder_allow(builder, matte);
    builder->alpha = false;
}

/* From YCbCr to YCbCr, chroma is never made larger than the encoder wants it. */
static void resize_chroma_directly(img_builder *builder, img_size step)
{
    img_pass *pass = builder->chain.passes;
    const img_geometry *geometry = &builder->first_move;
    const uint32_t steps[2] = { step.width, step.height };
    for (unsigned axis = 0; axis < 2; axis++) {
        pass->resize.filters[1][axis] = pass->resize.filters[2][axis] =
            filter_along(&geometry->axes[axis], steps[axis ^ geometry->transposed],
                         pass->resize.filters[0][axis].kernel);
    }
    builder->made.chroma_step = pass->out.chroma_step = step;
}

void img_builder_finish(img_builder *builder, img_shape shape)
{
    end_move(builder);
    const bool only_resized = builder->chain.count == 1 && !builder->error.status;
    if (only_resized && builder->made.model == IMG_YCBCR && shape.model == IMG_YCBCR &&
        !builder->made.alpha && !pads(builder->compose.pad))
        resize_chroma_directly(builder, shape.chroma_step);
    do_compose(builder, shape);
}
