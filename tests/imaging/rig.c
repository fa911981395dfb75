#include "tests/imaging/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/imaging/spec.h"

test_rig test_rig_create(ce_engine_params engine, img_pipeline_params pipeline)
{
    test_rig rig = { .engine = test_engine(engine) };
    pipeline.engine = rig.engine;
    img_error error;
    if (img_pipeline_create(&rig.pipeline, &pipeline, &error))
        fail_msg("%s", error.text);
    return rig;
}

void test_rig_destroy(test_rig *rig)
{
    const img_pipeline_stats stats = img_pipeline_get_stats(rig->pipeline);
    assert_int_equal(stats.open, 0);
    assert_int_equal(stats.memory, 0);
    img_pipeline_destroy(&rig->pipeline);
    ce_engine_destroy(&rig->engine);
}

img_status test_rig_try(const test_rig *rig, img_bytes file, const char *query, img_result **out,
                        img_error *error)
{
    img_recipe recipe = test_recipe(query);
    const img_status status =
        img_process(rig->pipeline, (img_span){ file.data, file.size }, &recipe, out, error);
    img_recipe_clear(&recipe);
    return status;
}

img_result *test_rig_run(const test_rig *rig, img_bytes file, const char *query)
{
    img_result *result;
    img_error error;
    if (test_rig_try(rig, file, query, &result, &error))
        fail_msg("%s: %s", query, error.text);
    return result;
}

static void collect(void *user, img_result *result)
{
    test_request *request = user;
    request->result = result;
    sem_post(&request->finished);
}

void test_request_start(test_request *own, const test_rig *rig, img_bytes file, const char *query)
{
    *own = (test_request){ .recipe = test_recipe(query) };
    sem_init(&own->finished, 0, 0);
    const img_request request = {
        { file.data, file.size }, &own->recipe, collect, own, &own->cancellation
    };
    img_error error;
    require(!img_submit(rig->pipeline, &request, &error));
}

img_result *test_request_finish(test_request *request)
{
    require(!sem_wait(&request->finished));
    sem_destroy(&request->finished);
    img_recipe_clear(&request->recipe);
    return request->result;
}

img_image test_rig_picture(const test_rig *rig, img_bytes file, const char *query)
{
    char as_png[256];
    snprintf(as_png, sizeof as_png, "format=png&%s", query);
    img_result *result = test_rig_run(rig, file, as_png);
    const img_bytes png = result->outputs->file;

    img_probe probe;
    img_error error;
    require(!img_probe_read(&probe, (img_span){ png.data, png.size }, &error));
    img_image image = { img_layout_make(probe.model, probe.alpha, probe.size, (img_size){ 1, 1 }),
                        NULL };
    image.data = malloc(image.layout.bytes);
    require(image.data && !img_decode(&probe, &image, &error));
    img_probe_clear(&probe);
    img_result_destroy(&result);
    return image;
}

img_bytes test_paint_file(img_format format, img_layout layout, img_span icc, test_painter *paint)
{
    const img_image image = { layout, calloc(1, layout.bytes) };
    require(image.data);
    for (unsigned i = 0; i < layout.plane_count; i++) {
        for (uint32_t y = 0; y < layout.planes[i].height; y++) {
            for (uint32_t x = 0; x < layout.planes[i].width; x++)
                img_row(&image, i, y)[x] = (uint8_t)paint(i, x, y);
        }
    }
    const bool halved = layout.plane_count > 1 && layout.planes[1].width < layout.planes[0].width;
    const img_encoding encoding = { format, .quality = 100,
                                    .subsampling = halved ? IMG_420 : IMG_444 };
    img_bytes file;
    img_error error;
    require(!img_encode(&image, &encoding, icc, &file, &error));
    free(image.data);
    return file;
}

void test_assert_same_outputs(const img_result *got, const img_result *wanted)
{
    require(got->count == wanted->count);
    for (size_t i = 0; i < wanted->count; i++) {
        const img_bytes a = got->outputs[i].file, b = wanted->outputs[i].file;
        require(a.size == b.size);
        require(memcmp(a.data, b.data, b.size) == 0);
    }
}

void test_assert_pixel(const img_image *image, uint32_t x, uint32_t y, img_rgba wanted,
                       int tolerance)
{
    const int values[] = { wanted.r, wanted.g, wanted.b, wanted.a };
    for (unsigned i = 0; i < image->layout.plane_count; i++) {
        const int got = img_row(image, i, y)[x];
        if (abs(got - values[i]) > tolerance)
            fail_msg("plane %u at %u,%u is %d, not %d", i, x, y, got, values[i]);
    }
}

void test_assert_all(img_image image, img_rgba wanted, int tolerance)
{
    for (uint32_t y = 0; y < image.layout.planes->height; y++) {
        for (uint32_t x = 0; x < image.layout.planes->width; x++)
            test_assert_pixel(&image, x, y, wanted, tolerance);
    }
    free(image.data);
}

int test_rig_set_up(void **state)
{
    test_rig *rig = *state = malloc(sizeof *rig);
    require(rig);
    *rig = test_rig_create((ce_engine_params){ 0 }, (img_pipeline_params){ 0 });
    return 0;
}

int test_rig_tear_down(void **state)
{
    test_rig_destroy(*state);
    free(*state);
    return 0;
}
