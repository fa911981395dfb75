#include "imaging/plan.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "imaging/ops/ops.h"
#include "imaging/plan/steps.h"

enum { FULL_SIDE = 8 };

/* The least reduction that a scaled decode must leave to the filter. With 1.4 the final JPEG loses
 * about 0.03 dB against a full decode; a block's mean alone aliases more, and needs 2. */
static const double MARGIN = 1.4, MARGIN_OF_MEANS = 2;

typedef struct {
    const img_probe *probe;
    const img_icc *icc; /* NULL unless it is usable */
    const img_recipe *recipe;
    uint64_t max_pixels;
} inputs;

static img_shape encoder_shape(const img_encoding *encoding, bool gray, bool alpha)
{
    if (encoding->format == IMG_PLANES)
        return (img_shape){ .model = gray ? IMG_GRAY : IMG_RGB,
                            .alpha = alpha,
                            .chroma_step = { 1, 1 } };
    const img_encoder_input wanted = img_encoder_wants(encoding, gray);
    return (img_shape){ .model = wanted.model,
                        .alpha = alpha,
                        .chroma_step = wanted.chroma_step,
                        .limited_range = wanted.limited_range };
}

static img_builder build_steps(const inputs *in, const img_spec *spec, bool keeps_profile,
                               bool flattens)
{
    const img_probe *probe = in->probe;
    const bool converts = in->icc && in->icc->kind != COLOR_UNMANAGED && !keeps_profile;
    const img_shape source = { probe->size, probe->model, probe->alpha, .chroma_step = { 1, 1 } };
    img_builder builder = img_builder_start(source, spec->orient ? probe->orientation : 1,
                                            converts ? in->icc : NULL, in->max_pixels);
    for (size_t i = 0; i < in->recipe->step_count; i++)
        img_add_step(&builder, &in->recipe->steps[i], in->recipe->steps[i].flatten);
    img_add_step(&builder, spec, flattens);
    return builder;
}

/* Which format `auto` means depends on whether the result has alpha, so that takes a trial. */
static img_status resolve_encoding(img_encoding *encoding, const inputs *in, const img_spec *spec,
                                   img_error *error)
{
    bool alpha = in->probe->alpha;
    if (spec->encoding.format == IMG_FORMAT_AUTO) {
        const img_builder trial = build_steps(in, spec, false, spec->flatten);
        alpha = trial.alpha;
        free(trial.chain.passes);
    }
    *encoding = spec->encoding;
    return img_encoding_resolve(encoding, in->probe, alpha, error);
}

static img_status take_chain(img_output_plan *output, const img_builder *builder, img_error *error)
{
    const img_shape shape = builder->made;
    output->chain = builder->chain;
    output->size = shape.size;
    output->layout = img_shape_layout(shape);
    if (builder->error.status)
        *error = builder->error;
    return builder->error.status;
}

/* `format` is NULL for bare planes. */
static img_status build_output(img_output_plan *output, const inputs *in, const img_spec *spec,
                               const img_format_info *format, img_error *error)
{
    const bool flattens = spec->flatten || (format && !format->holds_alpha);
    img_builder builder = build_steps(in, spec, output->keeps_profile, flattens);
    /* A kept profile for colour needs three planes to describe. */
    const bool gray = builder.gray && (!output->keeps_profile || in->probe->model == IMG_GRAY);
    img_builder_finish(&builder, encoder_shape(&output->encoding, gray, builder.alpha));
    free(output->chain.passes);
    return take_chain(output, &builder, error);
}

/* A summary is no picture, so max-pixels does not apply to it. */
static img_status add_summary(img_output_plan *output, img_summary summary, img_error *error)
{
    img_builder builder = { output->chain, .max_pixels = UINT64_MAX };
    img_builder_add(&builder, img_summary_pass(img_chain_result(&output->chain), summary));
    return take_chain(output, &builder, error);
}

static img_status plan_output(img_output_plan *output, const inputs *in, const img_spec *spec,
                              img_error *error)
{
    if (resolve_encoding(&output->encoding, in, spec, error))
        return error->status;
    const img_format_info *format = img_format_get(output->encoding.format);
    output->animated = img_probe_is_animation(in->probe) && format && format->holds_animation;

    /* A profile stays only where it can be stored, and still describes the planes. */
    output->keeps_profile = in->icc && !in->icc->rgb_on_gray && spec->profile == IMG_PROFILE_KEEP &&
                            (!format || format->holds_profile);
    img_status status = build_output(output, in, spec, format, error);
    if (!status && output->keeps_profile &&
        img_model_planes(output->layout.model) != img_model_planes(in->probe->model)) {
        output->keeps_profile = false;
        status = build_output(output, in, spec, format, error);
    }
    if (!status && format && IMG_MAX(output->size.width, output->size.height) > format->max_side)
        return img_fail(error, IMG_TOO_MANY_PIXELS,
                        "the output would be %ux%u, but %s holds at most %u pixels a side",
                        output->size.width, output->size.height, format->name, format->max_side);
    return status || !spec->summary ? status : add_summary(output, spec->summary, error);
}

/* A component's samples for each pixel, before any scaling. */
static double density(const img_jpeg_header *jpeg, unsigned component, unsigned axis)
{
    const img_jpeg_component *own = &jpeg->components[component];
    return axis == IMG_X ? (double)own->h / jpeg->max_h : (double)own->v / jpeg->max_v;
}

/* A block's coefficients average its samples as they are, which linear light must not. */
static unsigned smallest_side(const img_resize *resize, const img_filter *filter,
                              double samples_a_pixel)
{
    const double reduction = filter->step * samples_a_pixel;
    if (filter->kernel == IMG_NEAREST || resize->linear)
        return FULL_SIDE;
    if (reduction >= FULL_SIDE * MARGIN_OF_MEANS)
        return 1;
    return (unsigned)fmin(fmax(ceil(FULL_SIDE * MARGIN / reduction), 2), FULL_SIDE);
}

/* A scaled sample that straddles a crop's edge would show what was cut off, so it is left out. One
 * that straddles the plane's own end is made of real samples only. */
static img_range scale_range(img_range range, uint32_t samples, unsigned side)
{
    const img_range touched = { range.begin * side / FULL_SIDE,
                                img_div_up(range.end * side, FULL_SIDE) };
    const img_range inside = { img_div_up(range.begin * side, FULL_SIDE),
                               range.end == samples ? touched.end : range.end * side / FULL_SIDE };
    return inside.begin < inside.end ? inside : touched;
}

static void scale_filter(img_filter *filter, const img_jpeg_header *jpeg, unsigned component,
                         unsigned axis, unsigned side)
{
    const img_size size = jpeg->components[component].size;
    const double samples_a_pixel = density(jpeg, component, axis);
    filter->start *= samples_a_pixel * side / FULL_SIDE;
    filter->step *= samples_a_pixel * side / FULL_SIDE;
    /* The slack keeps thirds, which doubles do not hold exactly, from gaining a sample. */
    const img_range own = { (uint32_t)(filter->valid.begin * samples_a_pixel + 1e-6),
                            (uint32_t)ceil(filter->valid.end * samples_a_pixel - 1e-6) };
    filter->valid = scale_range(own, axis == IMG_X ? size.width : size.height, side);
    /* Chroma is enlarged as libjpeg does it. */
    if (samples_a_pixel < 1 && filter->step < 1)
        filter->kernel = IMG_LINEAR;
}

/* Each component is decoded as small as its most demanding output allows. */
static void plan_scaled_decode(img_plan *plan, const img_jpeg_header *jpeg)
{
    const img_output_plan *end = plan->outputs + plan->count;
    for (unsigned c = 0; c < jpeg->component_count; c++) {
        unsigned side = 1;
        for (const img_output_plan *output = plan->outputs; output < end; output++) {
            const img_resize *resize = &output->chain.passes->resize;
            for (unsigned axis = 0; axis < 2; axis++) {
                const unsigned needed =
                    smallest_side(resize, &resize->filters[c][axis], density(jpeg, c, axis));
                side = IMG_MAX(side, needed);
            }
        }
        for (const img_output_plan *output = plan->outputs; output < end; output++) {
            for (unsigned axis = 0; axis < 2; axis++)
                scale_filter(&output->chain.passes->resize.filters[c][axis], jpeg, c, axis, side);
        }
        plan->scale.sides[c] = (uint8_t)side;
    }
    plan->source = img_jpeg_layout(jpeg, plan->scale);
}

static void place_tables(img_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        const img_chain *chain = &plan->outputs[i].chain;
        for (img_pass *pass = chain->passes; pass < chain->passes + chain->count; pass++) {
            pass->tables = plan->table_bytes;
            if (pass->op->place_tables)
                plan->table_bytes += img_round_up(pass->op->place_tables(pass), CE_ALIGN);
        }
    }
}

bool img_plan_write_tables(const img_plan *plan, uint8_t *tables)
{
    for (size_t i = 0; i < plan->count; i++) {
        const img_chain *chain = &plan->outputs[i].chain;
        for (const img_pass *pass = chain->passes; pass < chain->passes + chain->count; pass++) {
            if (pass->op->write_tables && !pass->op->write_tables(pass, tables + pass->tables))
                return false;
        }
    }
    return true;
}

img_status img_plan_create(img_plan **out, const img_probe *probe, const img_icc *icc,
                           const img_recipe *recipe, uint64_t max_pixels, img_error *error)
{
    if ((uint64_t)probe->size.width * probe->size.height > max_pixels)
        return img_fail(error, IMG_TOO_MANY_PIXELS,
                        "the image is %ux%u, more than max-pixels allows (%" PRIu64 ")",
                        probe->size.width, probe->size.height, max_pixels);
    if (!recipe->count)
        return img_fail(error, IMG_BAD_OPTION, "the recipe has no outputs");

    img_plan *plan = calloc(1, sizeof *plan + recipe->count * sizeof *plan->outputs);
    if (!plan)
        return img_fail_no_memory(error);
    plan->count = recipe->count;
    const inputs in = { probe, icc && icc->usable ? icc : NULL, recipe, max_pixels };
    for (size_t i = 0; i < plan->count; i++) {
        if (plan_output(&plan->outputs[i], &in, &recipe->outputs[i], error)) {
            img_plan_destroy(&plan);
            return error->status;
        }
        plan->animated |= plan->outputs[i].animated;
    }

    if (probe->format == IMG_JPEG)
        plan_scaled_decode(plan, &probe->jpeg);
    else
        plan->source = img_layout_make(probe->model, probe->alpha, probe->size, (img_size){ 1, 1 });
    place_tables(plan);
    *out = plan;
    return IMG_OK;
}

void img_plan_destroy(img_plan **plan)
{
    for (size_t i = 0; *plan && i < (*plan)->count; i++)
        free((*plan)->outputs[i].chain.passes);
    free(*plan);
    *plan = NULL;
}
