/* Wherever a device dies, the others finish its requests with the same bytes. */
#include <stdlib.h>

#include "imaging/pipeline/internal.h"
#include "tests/animation/clips.h"
#include "tests/engine/shim.h"
#include "tests/imaging/rig.h"
#include "tests/jpeg/fixtures.h"

static const char *const COMMANDS[] = { "WriteBuffer", "NDRangeKernel", "ReadBuffer" };

static const test_rig *two_devices(void **state)
{
    const test_rig *rig = *state;
    if (ce_device_count(rig->engine) < 2)
        skip();
    return rig;
}

static unsigned dead_device(const test_rig *rig)
{
    unsigned index = 0;
    require(shim.dead);
    while (ce_device(rig->engine, index)->id != shim.dead)
        index++;
    return index;
}

static void revive(const test_rig *rig)
{
    ce_device_enable(rig->engine, dead_device(rig), true);
    shim.fatal = NULL;
    shim.dead = NULL;
}

static uint64_t failures(const test_rig *rig)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < ce_device_count(rig->engine); i++)
        count += ce_device_get_stats(rig->engine, i).failures;
    return count;
}

/* At each kind of command, once `lives` of them have succeeded. */
static void lose_during(const test_rig *rig, img_bytes file, const char *query, size_t count,
                        int lives)
{
    test_request requests[24];
    require(count <= IMG_COUNT(requests));
    img_result *wanted = test_rig_run(rig, file, query);
    for (size_t command = 0; command < IMG_COUNT(COMMANDS); command++) {
        const uint64_t before = failures(rig);
        shim.lives = lives;
        shim.fatal = COMMANDS[command];
        for (size_t i = 0; i < count; i++)
            test_request_start(&requests[i], rig, file, query);
        for (size_t i = 0; i < count; i++) {
            img_result *got = test_request_finish(&requests[i]);
            assert_string_equal(got->error.text, "");
            test_assert_same_outputs(got, wanted);
            img_result_destroy(&got);
        }
        assert_true(failures(rig) > before);
        revive(rig);
    }
    img_result_destroy(&wanted);
}

static img_bytes make_jpeg(void)
{
    const test_jpeg_spec spec = { { 320, 240 }, IMG_YCBCR,     .h = { 2 },
                                  .v = { 2 },   .quality = 90, .content = TEST_PICTURE };
    return test_jpeg_make(&(test_random){ 1 }, &spec);
}

/* Also when it is dead by the time that the palette program is built. */
static void an_animation_outlives_a_device(void **state)
{
    const test_rig *rig = two_devices(state);
    test_clip shown;
    const img_bytes gif =
        test_make_gif(&(test_random){ 1 }, (img_size){ 40, 30 }, 40, true, &shown);
    test_rig late = { .engine = rig->engine };
    img_error error;
    require(!img_pipeline_create(&late.pipeline, &(img_pipeline_params){ .engine = rig->engine },
                                 &error));
    shim.dead = ce_device(rig->engine, 1)->id;
    img_result *built_late = test_rig_run(&late, gif, "width=30");
    revive(rig);
    img_pipeline_destroy(&late.pipeline);

    img_result *wanted = test_rig_run(rig, gif, "width=30");
    test_assert_same_outputs(built_late, wanted);
    for (int lives = 0; lives <= 12; lives += 4)
        lose_during(rig, gif, "width=30", 1, lives);
    img_result_destroy(&built_late);
    img_result_destroy(&wanted);
    free(shown.pixels);
    free(gif.data);
}

static void stills_outlive_a_device(void **state)
{
    const test_rig *rig = two_devices(state);
    const img_bytes jpeg = make_jpeg();
    img_result *png = test_rig_run(rig, jpeg, "format=png");
    lose_during(rig, jpeg, "width=100", 1, 0);
    lose_during(rig, jpeg, "width=100,50&format=jpeg,png", 24, 5);
    lose_during(rig, jpeg, "trim=1&width=100", 1, 1);
    lose_during(rig, png->outputs->file, "width=100", 24, 2);
    assert_true(img_pipeline_get_stats(rig->pipeline).jpeg_fallbacks > 0);
    assert_int_equal(img_pipeline_get_stats(rig->pipeline).failed, 0);
    img_result_destroy(&png);
    free(jpeg.data);
}

static void a_dead_device_is_switched_off(void **state)
{
    const test_rig *rig = two_devices(state);
    const img_bytes jpeg = make_jpeg();
    const unsigned coder = __builtin_ctzll(rig->pipeline->coders); /* the one that gets the work */
    shim.dead = ce_device(rig->engine, coder)->id;
    for (int i = 0; i < 8; i++) {
        img_result *result = test_rig_run(rig, jpeg, "width=100");
        assert_false(result->devices & CE_ON(coder));
        img_result_destroy(&result);
    }
    assert_false(ce_device_get_stats(rig->engine, coder).enabled);
    free(jpeg.data);

    /* Nor does it keep a server from starting. */
    ce_device_enable(rig->engine, coder, true);
    img_pipeline *pipeline;
    img_error error;
    require(
        !img_pipeline_create(&pipeline, &(img_pipeline_params){ .engine = rig->engine }, &error));
    assert_int_equal(img_pipeline_warm_up(pipeline, &error), IMG_OK);
    assert_false(ce_device_get_stats(rig->engine, coder).enabled);
    img_pipeline_destroy(&pipeline);
    revive(rig);
}

/* One device has its own memory and the JPEG programs, as a GPU beside a CPU does. */
static int set_up(void **state)
{
    test_rig *rig = *state = malloc(sizeof *rig);
    require(rig);
    *rig = test_rig_create((ce_engine_params){ .always_copy = true },
                           (img_pipeline_params){ .jpeg_route = IMG_ROUTE_DEVICE });
    if (rig->pipeline->coders & CE_ON(0))
        rig->pipeline->coders = CE_ON(0);
    return 0;
}

int main(void)
{
    setenv("POCL_DEVICES", "pthread basic", 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_animation_outlives_a_device),
        cmocka_unit_test(stills_outlive_a_device),
        cmocka_unit_test(a_dead_device_is_switched_off),
    };
    return cmocka_run_group_tests(tests, set_up, test_rig_tear_down);
}
