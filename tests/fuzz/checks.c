#include "tests/fuzz/checks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "imaging/options.h"
#include "imaging/plan.h"

enum { MAX_PIXELS = 1 << 16, MAX_BYTES = 64 << 20, MAX_TABLE_BYTES = 1 << 20 };

static uint64_t area(img_size size)
{
    return (uint64_t)size.width * size.height;
}

/* NULL if it is refused. */
static img_plan *check_plan(const img_probe *probe, const img_recipe *recipe)
{
    img_plan *plan;
    img_error error;
    if (img_plan_create(&plan, probe, NULL, recipe, MAX_PIXELS, &error)) {
        require(error.status == IMG_BAD_OPTION || error.status == IMG_TOO_MANY_PIXELS);
        return NULL;
    }
    require(plan->count == recipe->count);
    for (size_t i = 0; i < plan->count; i++) {
        const img_output_plan *output = &plan->outputs[i];
        require(area(output->size) && area(output->size) <= MAX_PIXELS);
        require(img_format_get(output->encoding.format)->written);
    }
    if (plan->table_bytes <= MAX_TABLE_BYTES) {
        uint8_t *tables = aligned_alloc(CE_ALIGN, IMG_MAX(plan->table_bytes, CE_ALIGN));
        require(tables && img_plan_write_tables(plan, tables));
        free(tables);
    }
    return plan;
}

static bool is_fraction(double value)
{
    return value >= 0 && value <= 1;
}

static void check_spec(const img_spec *spec)
{
    require(spec->rotate >= 0 && spec->rotate < 360 && spec->dpr > 0 && spec->gamma > 0);
    require(is_fraction(spec->gravity.x) && is_fraction(spec->gravity.y));
    require(is_fraction(spec->overlay.opacity) && is_fraction(spec->blur / IMG_MAX_BLUR));
    require(is_fraction(spec->sharpen / IMG_MAX_SHARPEN));
    require(isfinite(spec->brightness + spec->contrast + spec->saturation + spec->hue));
    require(!spec->median || (spec->median % 2 && spec->median <= IMG_MAX_MEDIAN));
    const unsigned side = spec->convolve.side;
    require(!side || (side % 2 && side <= IMG_MAX_CONVOLUTION));
    require(spec->encoding.quality <= 100 && spec->encoding.colors <= 256);
    require(memchr(spec->name, 0, sizeof spec->name) && !strpbrk(spec->name, "/\\\"\r\n"));
    require(strcmp(spec->name, ".") != 0 && strcmp(spec->name, "..") != 0);
}

void test_fuzz_check_recipe(const img_recipe *recipe)
{
    require(recipe->count && recipe->count <= TEST_FUZZ_MAX_OUTPUTS);
    require(recipe->step_count <= IMG_MAX_STEPS);
    for (size_t i = 1; i < recipe->count; i++) {
        const char *name = recipe->outputs[i].name;
        for (size_t j = 0; j < i; j++)
            require(*name ? strcmp(name, recipe->outputs[j].name) != 0 : !*recipe->outputs[j].name);
    }
    bool needs_pipeline = false; /* to measure the picture or decode an overlay before planning */
    const img_spec *spec;
    for (size_t i = 0; (spec = img_recipe_spec(recipe, i)); i++) {
        check_spec(spec);
        needs_pipeline |= spec->trim != IMG_UNSET || spec->gravity.smart || spec->normalize ||
                          *spec->overlay.name;
    }
    const img_probe probe = { .format = IMG_PNG,
                              .size = { 61, 37 },
                              .model = IMG_RGB,
                              .alpha = true,
                              .frames = 1,
                              .orientation = 6 };
    img_plan *plan = needs_pipeline ? NULL : check_plan(&probe, recipe);
    img_plan_destroy(&plan);
}

static void check_refusal(const img_error *error)
{
    require(error->text[0]);
    require(error->status == IMG_EMPTY || error->status == IMG_NOT_AN_IMAGE ||
            error->status == IMG_UNSUPPORTED || error->status == IMG_DAMAGED ||
            error->status == IMG_TOO_MANY_PIXELS);
}

static img_status decode(const img_probe *probe, const img_plan *plan, uint8_t before,
                         img_image *out)
{
    *out = (img_image){ plan->source, aligned_alloc(IMG_PITCH_ALIGN, plan->source.bytes) };
    require(out->data);
    memset(out->data, before, plan->source.bytes);
    img_error error;
    const img_status status =
        probe->format != IMG_JPEG ? img_decode(probe, out, &error)
        : probe->tolerant
            ? img_jpeg_salvage(&probe->jpeg, probe->file, plan->scale, out, &error)
            : img_jpeg_decode_library(&probe->jpeg, probe->file, plan->scale, out, &error);
    if (status)
        check_refusal(&error);
    return status;
}

/* A sample that is left unwritten would show another request's pixels. */
static void check_decoding(const img_probe *probe, const img_plan *plan)
{
    img_image first, second = { 0 };
    if (!decode(probe, plan, 0x00, &first)) {
        require(!decode(probe, plan, 0xFF, &second));
        test_assert_same_image(&first, &second);
    }
    free(first.data);
    free(second.data);
}

static void check_probe(const img_probe *probe)
{
    require(area(probe->size) && probe->frames);
    require(probe->orientation >= 1 && probe->orientation <= 8);
    require(img_model_planes(probe->model) + probe->alpha <= IMG_MAX_PLANES);
    require(probe->exif_copy.data || test_lies_in(probe->exif, probe->file));
    require(probe->xmp_copy.data || test_lies_in(probe->xmp, probe->file));
    require(test_lies_in(probe->frame_data, probe->file));
}

void test_fuzz_check_file(img_span file, img_format format)
{
    img_format sniffed = IMG_FORMAT_OF_INPUT;
    img_error error;
    const img_span start = { file.data, IMG_MIN(file.size, IMG_SNIFF_BYTES) };
    const bool known = !img_sniff(start, &sniffed, &error);
    if (format != IMG_FORMAT_OF_INPUT && sniffed != format)
        return;
    img_probe probe;
    if (img_probe_read(&probe, file, &error)) {
        check_refusal(&error);
        return;
    }
    require(known && probe.format == sniffed);
    check_probe(&probe);

    /* The file's length chooses the options. */
    img_spec spec = IMG_SPEC_DEFAULTS;
    spec.tolerant = file.size % 2;
    spec.box.width = file.size / 2 % 24;
    spec.frame = probe.frame_data.size ? (int)(file.size % IMG_MIN(probe.frames, 8)) : 0;
    const img_recipe recipe = { .outputs = &spec, .count = 1 };
    require(!img_probe_choose(&probe, &recipe, &error));
    img_plan *plan = check_plan(&probe, &recipe);
    if (plan && probe.decoder_bytes <= MAX_BYTES && probe.largest_frame <= MAX_PIXELS)
        check_decoding(&probe, plan);
    img_plan_destroy(&plan);
    img_probe_clear(&probe);
}
