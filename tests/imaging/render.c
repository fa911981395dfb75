/* The render kernels against their C twin, on every device, over random plans and splits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/plan.h"
#include "imaging/text/font.h"
#include "tests/imaging/reference.h"
#include "tests/support/support.h"

enum { BATCH = 6, GUARD = 0xA5, GUARD_BYTES = 256 };

/* What the random plans are like. */
typedef struct {
    unsigned batches;
    img_size source;
    uint32_t box;
    bool operations, summaries;
} kind;

/* What a plan borrows. */
typedef struct {
    img_spec specs[3];
    img_icc icc;
    img_image overlay;
    int32_t color_tables[IMG_ICC_MAX_TABLE_BYTES / 4];
} lent;

typedef struct {
    lent *lent;
    img_plan *plan;
    ce_buffer *input, *output; /* the tables then the source; the planes between guards */
    uint32_t cut;              /* the row where it is split in two items */
} trial;

typedef struct {
    ce_program *program;
    trial trials[BATCH];
} batch;

static img_probe random_probe(test_random *random, img_size size)
{
    img_probe probe = { .format = IMG_PNG, .size = size };
    probe.orientation = test_between(random, 1, 8);
    if (test_between(random, 0, 1)) {
        probe.model = test_between(random, IMG_GRAY, IMG_RGB);
        probe.alpha = test_between(random, 0, 1);
        return probe;
    }
    probe.format = IMG_JPEG;
    probe.model = test_between(random, 0, 1) ? IMG_YCBCR : test_between(random, IMG_GRAY, IMG_YCCK);
    img_jpeg_header *jpeg = &probe.jpeg;
    jpeg->model = probe.model;
    jpeg->component_count = img_model_planes(probe.model);
    jpeg->max_h = probe.model == IMG_GRAY ? 1 : test_between(random, 1, 4);
    jpeg->max_v = probe.model == IMG_GRAY ? 1 : test_between(random, 1, 2);
    for (unsigned i = 0; i < jpeg->component_count; i++) {
        img_jpeg_component *own = &jpeg->components[i];
        own->h = i % 3 ? 1 : jpeg->max_h;
        own->v = i % 3 ? 1 : jpeg->max_v;
        own->size = (img_size){ img_div_up(size.width * own->h, jpeg->max_h),
                                img_div_up(size.height * own->v, jpeg->max_v) };
    }
    return probe;
}

static img_spec random_spec(test_random *random, img_size size, uint32_t largest)
{
    img_spec spec = IMG_SPEC_DEFAULTS;
    const uint32_t last = IMG_MIN(size.width, size.height) - 1;
    if (!test_between(random, 0, 3))
        spec.crop = (img_rect){ test_between(random, 0, last), test_between(random, 0, last),
                                test_between(random, 1, size.width), size.height };
    spec.rotate = 90 * test_between(random, 0, 3);
    spec.flip = test_between(random, IMG_FLIP_NONE, IMG_FLIP_BOTH);
    spec.box = (img_size){ test_between(random, 1, largest), test_between(random, 1, largest) };
    spec.fit = test_between(random, IMG_INSIDE, IMG_FILL);
    spec.enlarge = test_between(random, 0, 1);
    spec.gravity = (img_gravity){ .x = test_between(random, 0, 2) / 2.0,
                                  .y = test_between(random, 0, 9) / 9.0 };
    spec.kernel = test_between(random, 0, 1) ? IMG_LANCZOS3 : test_between(random, 0, IMG_NEAREST);
    if (test_between(random, 0, 1))
        test_fill(random, &spec.background, sizeof spec.background);
    spec.flatten = !test_between(random, 0, 3);
    const img_format yuv = img_format_get(IMG_WEBP)->written ? IMG_WEBP : IMG_JPEG;
    spec.encoding.format =
        (img_format[]){ IMG_JPEG, IMG_JPEG, IMG_PNG, IMG_PNG, yuv }[test_between(random, 0, 4)];
    spec.encoding.subsampling = test_between(random, IMG_420, IMG_444);
    return spec;
}

static double sometimes(test_random *random, double low, double high, double otherwise)
{
    if (test_between(random, 0, 6))
        return otherwise;
    return low + (high - low) * test_between(random, 0, 1000) / 1000;
}

static void add_random_weights(test_random *random, img_spec *spec)
{
    const bool cancels = test_between(random, 0, 1);
    spec->convolve.side = (unsigned)sometimes(random, 3, 7, 0);
    spec->convolve.side -= spec->convolve.side && spec->convolve.side % 2 == 0;
    for (unsigned i = 1; i < spec->convolve.side * spec->convolve.side; i++) {
        spec->convolve.weights[i] = (float)test_between(random, 0, 9) - 3;
        spec->convolve.weights[0] -= cancels ? spec->convolve.weights[i] : 0;
    }
    spec->matrix.given = !test_between(random, 0, 6);
    for (int i = 0; i < 20; i++)
        spec->matrix.rows[i / 5][i % 5] = sometimes(random, -2, 2, i % 6 == 0);
}

static void add_random_caption(test_random *random, img_caption *caption, img_gravity gravity)
{
    caption->font = img_font_find();
    if (!caption->font || test_between(random, 0, 3))
        return;
    snprintf(caption->text, sizeof caption->text, "%.*s", test_between(random, 1, 9), "Wj. Ty\nfg");
    caption->size = test_between(random, 0, 3) * 13;
    test_fill(random, &caption->color, sizeof caption->color);
    caption->gravity = gravity;
    caption->repeat = test_between(random, 0, 1);
    caption->gap = (img_size){ test_between(random, 0, 9), 2 };
}

static void add_random_operations(test_random *random, img_spec *spec, const img_image *overlay)
{
    spec->crop.x = spec->crop.y = 0;
    spec->rotate += sometimes(random, 0, 89, 0);
    spec->linear = !test_between(random, 0, 5);
    spec->median = (unsigned)sometimes(random, 3, 5, 0) | 1;
    spec->blur = sometimes(random, 0.2, 12, 0);
    spec->sharpen = sometimes(random, 0.2, 3, 0);
    spec->pixelate = (unsigned)sometimes(random, 2, 9, 0);
    add_random_weights(random, spec);
    spec->brightness = sometimes(random, 0, 3, 1);
    spec->contrast = sometimes(random, 0, 100, 1);
    spec->hue = sometimes(random, -180, 180, 0);
    spec->gamma = sometimes(random, 0.3, 3, 1);
    spec->grayscale = !test_between(random, 0, 9);
    spec->tint = (img_rgba){ 200, 90, 30, (uint8_t)sometimes(random, 1, 255, 0) };
    spec->pad.top = spec->pad.right = (uint32_t)sometimes(random, 1, 40, 0);
    spec->pad.left = spec->pad.bottom = (uint32_t)sometimes(random, 1, 20, 0);
    spec->pad_mode = test_between(random, IMG_PAD_BACKGROUND, IMG_PAD_MIRROR);
    spec->radius = (uint32_t)sometimes(random, 1, 40, 0);
    spec->overlay.planes = test_between(random, 0, 4) ? NULL : overlay;
    add_random_caption(random, &spec->caption, spec->gravity);
    spec->overlay.gravity = spec->gravity;
    spec->overlay.opacity = test_between(random, 1, 3) / 3.0;
    spec->overlay.scale = test_between(random, 0, 4) / 3.0;
    spec->overlay.offset.x = (int32_t)sometimes(random, -30, 30, 0);
    spec->overlay.offset.y = (int32_t)sometimes(random, -30, 30, 0);
    spec->overlay.repeat = test_between(random, 0, 1);
    spec->overlay.gap = (img_size){ test_between(random, 0, 20), 3 };
}

static img_image random_overlay(test_random *random)
{
    const img_size size = { test_between(random, 1, 40), 17 };
    const bool alpha = test_between(random, 0, 1);
    return test_picture(random, img_layout_make(test_between(random, IMG_GRAY, IMG_RGB), alpha,
                                                size, (img_size){ 1, 1 }));
}

/* The kernels must follow any tables, so random ones test more than a real profile would. */
static img_icc random_profile(test_random *random, img_model model, void *tables)
{
    const unsigned planes = img_model_planes(model);
    img_icc icc = { true, COLOR_UNMANAGED, .tables = { tables, IMG_ICC_MAX_TABLE_BYTES } };
    if (test_between(random, 0, 1))
        return icc;
    test_fill(random, tables, icc.tables.size);
    icc.kind = planes == 1   ? COLOR_CURVE
               : planes == 4 ? COLOR_GRID4
                             : test_between(random, COLOR_MATRIX, COLOR_GRID3);
    color_matrix *profile = tables;
    for (int i = 0; icc.kind == COLOR_MATRIX && i < 3 * 256; i++) {
        profile->to_linear[i % 3][i / 3] = (int32_t)test_between(random, 0, 1 << COLOR_LINEAR_BITS);
        profile->matrix[i % 3][i / 3 % 3] = (int32_t)test_between(random, 0, 12000) - 4000;
    }
    return icc;
}

static uint8_t *create_buffer(ce_engine *engine, ce_buffer **out, size_t size)
{
    require(!ce_buffer_create(out, engine, &(ce_buffer_params){ .size = size }, NULL));
    return ce_buffer_data(*out, CE_OUT);
}

static void plan_trial(trial *t, test_random *random, const kind *k)
{
    img_size size = { test_between(random, 1, k->source.width), 0 };
    size.height = test_between(random, 1, k->source.height);
    const img_probe probe = random_probe(random, size);

    lent *own = t->lent = malloc(sizeof *own);
    require(own);
    own->icc = random_profile(random, probe.model, own->color_tables);
    own->overlay = random_overlay(random);
    const size_t steps = k->operations ? test_between(random, 0, IMG_COUNT(own->specs) - 1) : 0;
    for (size_t i = 0; i <= steps; i++) {
        own->specs[i] = random_spec(random, size, k->box);
        if (k->operations)
            add_random_operations(random, &own->specs[i], &own->overlay);
    }
    if (k->summaries) {
        own->specs[steps].encoding.format = IMG_PLANES;
        own->specs[steps].summary = test_between(random, IMG_EXTREMES, IMG_HISTOGRAM);
    }
    const img_recipe recipe = { own->specs + steps, 1, own->specs, steps };
    img_error error;
    require(!img_plan_create(&t->plan, &probe, &own->icc, &recipe, 1 << 24, &error));
}

static trial create_trial(ce_engine *engine, test_random *random, const kind *k)
{
    trial t = { 0 };
    plan_trial(&t, random, k);
    uint8_t *input = create_buffer(engine, &t.input, t.plan->table_bytes + t.plan->source.bytes);
    require(img_plan_write_tables(t.plan, input));
    uint8_t *source = input + t.plan->table_bytes;
    test_fill(random, source, t.plan->source.bytes);
    /* Black and white alone overshoot the most. */
    const bool extreme = !test_between(random, 0, 2);
    for (size_t i = 0; extreme && i < t.plan->source.bytes; i++)
        source[i] = source[i] < 128 ? 0 : 255;

    const size_t guarded = t.plan->outputs->layout.bytes + 2 * GUARD_BYTES;
    memset(create_buffer(engine, &t.output, guarded), GUARD, guarded);
    const uint32_t height = t.plan->outputs->size.height;
    const uint32_t grain = k->summaries ? 1 : IMG_RENDER_GRAIN;
    t.cut = test_between(random, 0, height - 1) / grain * grain;
    return t;
}

static img_render_item describe(const img_plan *plan, img_range rows, uint64_t in, uint64_t out)
{
    img_render_item item = { &plan->outputs->chain, rows, .tables = in };
    img_views_of(&plan->source, in + plan->table_bytes, item.source);
    img_views_of(&plan->outputs->layout, out + GUARD_BYTES, item.target);
    return item;
}

static void record(ce_band *band, const ce_item *jobs, size_t job_count)
{
    (void)job_count;
    const batch *b = jobs->user;
    img_render_item items[2 * BATCH];
    size_t count = 0;
    for (const trial *t = b->trials; t < b->trials + BATCH; t++) {
        const img_output_plan *output = t->plan->outputs;
        const ce_region input = { .bytes = t->plan->table_bytes + t->plan->source.bytes };
        const ce_region guarded = { .bytes = output->layout.bytes + 2 * GUARD_BYTES };
        const uint64_t in = ce_offset(band, ce_window(band, t->input, input, CE_IN));
        const uint64_t out = ce_offset(band, ce_window(band, t->output, guarded, CE_INOUT));
        if (t->cut)
            items[count++] = describe(t->plan, (img_range){ 0, t->cut }, in, out);
        items[count++] = describe(t->plan, (img_range){ t->cut, output->size.height }, in, out);
    }
    img_render_record(band, b->program, items, count);
}

static void check_and_destroy(trial *t)
{
    uint8_t *input = ce_buffer_data(t->input, CE_IN),
            *guarded = ce_buffer_data(t->output, CE_INOUT);
    const img_image source = { t->plan->source, input + t->plan->table_bytes };
    const img_image got = { t->plan->outputs->layout, guarded + GUARD_BYTES };
    const img_image wanted = reference_render(&t->plan->outputs->chain, input, &source);
    test_assert_same_image(&got, &wanted);
    free(wanted.data);

    for (unsigned i = 0; i < got.layout.plane_count; i++) {
        for (uint32_t y = 0; y < got.layout.planes[i].height; y++)
            memset(img_row(&got, i, y), GUARD, got.layout.planes[i].width);
    }
    for (size_t i = 0; i < got.layout.bytes + 2 * GUARD_BYTES; i++)
        require(guarded[i] == GUARD);
    ce_buffer_destroy(&t->input);
    ce_buffer_destroy(&t->output);
    img_plan_destroy(&t->plan);
    free(t->lent->overlay.data);
    free(t->lent);
}

static void run_batches(const test_kernels *r, kind k)
{
    for (unsigned device = 0; device < ce_device_count(r->engine); device++) {
        test_random random = { k.source.width };
        for (unsigned round = 0; round < (r->small ? 3 : k.batches); round++) {
            batch b = { .program = r->program };
            for (trial *t = b.trials; t < b.trials + BATCH; t++)
                *t = create_trial(r->engine, &random, &k);
            const ce_job_params job = { "test", .record = record, .user = &b,
                                        .devices = CE_ON(device) };
            ce_error error;
            if (ce_run(r->engine, &job, &error))
                fail_msg("%s", error.text);
            for (trial *t = b.trials; t < b.trials + BATCH; t++)
                check_and_destroy(t);
        }
    }
}

static void tiny_images(void **state)
{
    run_batches(*state, (kind){ 40, { 20, 20 }, .box = 36 });
}

static void ordinary_ratios(void **state)
{
    const test_kernels *r = *state;
    run_batches(r, r->small ? (kind){ .source = { 90, 50 }, .box = 40 }
                            : (kind){ 25, { 400, 300 }, .box = 150 });
}

/* These go round the strip kernel's ring, and beyond its taps to the two-pass kernels. */
static void extreme_reductions(void **state)
{
    const test_kernels *r = *state;
    run_batches(r, r->small ? (kind){ .source = { 600, 4 }, .box = 30 }
                            : (kind){ 20, { 9000, 24 }, .box = 30 });
}

static void chains_of_operations(void **state)
{
    const test_kernels *r = *state;
    run_batches(r, (kind){ 40, { 60, 60 }, .box = r->small ? 24 : 70, .operations = true });
}

static void summaries(void **state)
{
    const test_kernels *r = *state;
    run_batches(r, r->small ? (kind){ .source = { 24, 24 }, .box = 44, .summaries = true }
                            : (kind){ 10, { 300, 200 }, .box = 300, .summaries = true });
}

static int set_up(void **state)
{
    *state = test_kernels_create(img_render_source);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_images),        cmocka_unit_test(ordinary_ratios),
        cmocka_unit_test(extreme_reductions), cmocka_unit_test(chains_of_operations),
        cmocka_unit_test(summaries),
    };
    return cmocka_run_group_tests(tests, set_up, test_kernels_tear_down);
}
