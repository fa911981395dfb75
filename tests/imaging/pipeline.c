/* The bytes do not depend on the route, the devices, the split or the load; and the limits hold. */
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/pipeline/internal.h"
#include "tests/imaging/rig.h"
#include "tests/imaging/spec.h"
#include "tests/jpeg/fixtures.h"

static const img_pipeline_params ON_HOST = { .jpeg_route = IMG_ROUTE_HOST },
                                 ON_DEVICE = { .jpeg_route = IMG_ROUTE_DEVICE };
static const ce_engine_params ALL_DEVICES = { 0 };

static img_bytes make_jpeg(img_size size, test_jpeg_content content)
{
    test_jpeg_spec spec = { size, IMG_YCBCR, .h = { 2 }, .v = { 2 }, .quality = 90 };
    spec.content = content;
    return test_jpeg_make(&(test_random){ 1 }, &spec);
}

static void assert_rigs_agree(const test_rig *a, const test_rig *b, img_bytes file,
                              const char *query)
{
    img_result *first = test_rig_run(a, file, query), *second = test_rig_run(b, file, query);
    test_assert_same_outputs(first, second);
    img_result_destroy(&first);
    img_result_destroy(&second);
}

static void routes_agree(void **state)
{
    (void)state;
    static const char *const queries[] = {
        "",
        "width=90,33&format=jpeg,png,gif&rotate=90",
        "width=61&height=47&fit=contain&background=navy&subsampling=422",
        "width=120&progressive&flip=both",
    };
    test_rig host = test_rig_create(ALL_DEVICES, ON_HOST);
    test_rig device = test_rig_create((ce_engine_params){ .always_copy = true }, ON_DEVICE);
    img_error error;
    assert_int_equal(img_pipeline_warm_up(device.pipeline, &error), IMG_OK);

    enum { FILES = 24 };
    test_random random = { 2 };
    for (size_t i = 0; i < FILES; i++) {
        test_jpeg_spec spec = test_jpeg_random_spec(&random, 400);
        spec.content = TEST_PICTURE;
        const img_bytes file = test_jpeg_make(&random, &spec);
        assert_rigs_agree(&host, &device, file, queries[i % IMG_COUNT(queries)]);
        if (i % 4 == 1) {
            img_result *png = test_rig_run(&host, file, "format=png");
            assert_rigs_agree(&host, &device, png->outputs->file, "width=50&format=jpeg");
            img_result_destroy(&png);
        }
        free(file.data);
    }
    assert_int_equal(img_pipeline_get_stats(device.pipeline).jpeg_decodes[IMG_ROUTE_DEVICE], FILES);
    assert_int_equal(img_pipeline_get_stats(host.pipeline).jpeg_decodes[IMG_ROUTE_DEVICE], 0);

    /* Noise outgrows the space guessed for its scan. */
    const img_bytes noise = make_jpeg((img_size){ 320, 240 }, TEST_NOISE);
    assert_rigs_agree(&host, &device, noise, "quality=75");
    free(noise.data);
    test_rig_destroy(&host);
    test_rig_destroy(&device);
}

/* The second query needs more than the basic kernels, and the third comes after those are built. */
static void a_quick_start_changes_nothing(void **state)
{
    (void)state;
    static const char *const queries[] = { "width=50&format=png", "width=50&sharpen=1",
                                           "width=33" };
    test_rig usual = test_rig_create(ALL_DEVICES, ON_HOST);
    test_rig quick = test_rig_create(ALL_DEVICES, (img_pipeline_params){ .quick_start = true });
    test_random random = { 4 };
    const test_jpeg_spec spec = test_jpeg_random_spec(&random, 200);
    const img_bytes file = test_jpeg_make(&random, &spec);
    for (size_t i = 0; i < IMG_COUNT(queries); i++)
        assert_rigs_agree(&quick, &usual, file, queries[i]);
    free(file.data);
    test_rig_destroy(&usual);
    test_rig_destroy(&quick);
}

static void irregular_files_end_at_libjpeg(void **state)
{
    (void)state;
    test_rig host = test_rig_create(ALL_DEVICES, ON_HOST);
    test_rig device = test_rig_create(ALL_DEVICES, ON_DEVICE);
    test_random random = { 3 };
    unsigned refused = 0;
    for (int round = 0; round < 150; round++) {
        const test_jpeg_spec spec = test_jpeg_random_spec(&random, 120);
        img_bytes file = test_jpeg_make(&random, &spec);
        test_jpeg_mutate(&random, &file);

        img_result *wanted, *got;
        img_error error;
        const img_status status = test_rig_try(&host, file, "width=40", &wanted, &error);
        assert_int_equal(test_rig_try(&device, file, "width=40", &got, &error), status);
        if (!status)
            test_assert_same_outputs(got, wanted);
        refused += status == IMG_DAMAGED;
        img_result_destroy(&wanted);
        img_result_destroy(&got);
        free(file.data);
    }
    assert_in_range(refused, 20, 140);
    assert_true(img_pipeline_get_stats(device.pipeline).jpeg_fallbacks > 0);
    test_rig_destroy(&host);
    test_rig_destroy(&device);
}

static void tiles_give_the_bytes_of_the_whole(void **state)
{
    (void)state;
    enum { LIMIT = 4 << 20 };
    test_rig roomy = test_rig_create((ce_engine_params){ .devices = "0" }, ON_HOST);
    test_rig tight = test_rig_create(
        (ce_engine_params){ .memory_limit = LIMIT, .always_copy = true }, ON_DEVICE);
    const img_bytes file = make_jpeg((img_size){ 2501, 1777 }, TEST_PICTURE);
    assert_rigs_agree(&roomy, &tight, file, "width=1999");
    assert_rigs_agree(&roomy, &tight, file, "height=1801&rotate=270");
    assert_rigs_agree(&roomy, &tight, file, "width=1500&height=2001&fit=contain&flip=vertical");

    img_result *result;
    img_error error;
    assert_int_equal(test_rig_try(&tight, file, "rotate=40", &result, &error), IMG_OVER_BUDGET);
    assert_non_null(strstr(error.text, "device-memory"));

    uint64_t bands = 0;
    for (unsigned i = 0; i < ce_device_count(tight.engine); i++) {
        const ce_device_stats stats = ce_device_get_stats(tight.engine, i);
        assert_true(stats.memory_peak <= LIMIT);
        bands += stats.bands;
    }
    assert_true(bands >= 6);
    free(file.data);
    test_rig_destroy(&roomy);
    test_rig_destroy(&tight);
}

static uint64_t rows_rendered(const test_rig *rig)
{
    uint64_t rows = 0;
    for (unsigned i = 0; i < ce_device_count(rig->engine); i++)
        rows += ce_device_get_stats(rig->engine, i).rows;
    return rows;
}

static void what_comes_before_a_turn_is_made_once(void **state)
{
    (void)state;
    test_rig whole = test_rig_create((ce_engine_params){ .devices = "0" }, ON_DEVICE);
    const img_size size = { 1101, 1099 };
    const img_bytes file = make_jpeg(size, TEST_PICTURE);
    for (int copies = 0; copies < 2; copies++) {
        test_rig banded = test_rig_create((ce_engine_params){ .always_copy = copies }, ON_HOST);
        img_result *result = test_rig_run(&banded, file, "rotate=44");
        assert_int_equal(rows_rendered(&banded), size.height + result->outputs->size.height);
        img_result_destroy(&result);
        assert_rigs_agree(&whole, &banded, file, "rotate=44&format=tiff");
        assert_rigs_agree(&whole, &banded, file, "rotate=134&width=90,33&blur=2");
        test_rig_destroy(&banded);
    }
    free(file.data);
    test_rig_destroy(&whole);
}

/* The devices in `lost` are switched off once the first result is in. */
static void run_burst(const test_rig *rig, img_bytes file, const char *query, ce_mask lost)
{
    enum { BURST = 48 };
    img_result *alone = test_rig_run(rig, file, query);
    test_request requests[BURST];
    for (int i = 0; i < BURST; i++)
        test_request_start(&requests[i], rig, file, query);
    for (int i = 0; i < BURST; i++) {
        img_result *result = test_request_finish(&requests[i]);
        for (; lost; lost &= lost - 1)
            ce_device_enable(rig->engine, (unsigned)__builtin_ctzll(lost), false);
        test_assert_same_outputs(result, alone);
        img_result_destroy(&result);
    }
    img_result_destroy(&alone);
}

static void a_burst_gives_the_same_bytes_within_the_budget(void **state)
{
    (void)state;
    const img_bytes file = make_jpeg((img_size){ 640, 480 }, TEST_PICTURE);
    for (img_route route = IMG_ROUTE_AUTO; route <= IMG_ROUTE_HOST; route++) {
        const img_pipeline_params params = { .jpeg_route = route, .memory = 8 << 20 };
        test_rig rig = test_rig_create(ALL_DEVICES, params);
        run_burst(&rig, file, "width=300,100", 0);
        assert_in_range(img_pipeline_get_stats(rig.pipeline).memory_peak, 1, params.memory);

        img_result *result;
        img_error error;
        assert_int_equal(test_rig_try(&rig, file, "width=9000&enlarge", &result, &error),
                         IMG_OVER_BUDGET);
        assert_non_null(strstr(error.text, "memory"));
        test_rig_destroy(&rig);
    }
    free(file.data);
}

static uint64_t decodes(const test_rig *rig, img_route route)
{
    return img_pipeline_get_stats(rig->pipeline).jpeg_decodes[route];
}

static void images_outlive_the_device_that_has_the_jpeg_programs(void **state)
{
    (void)state;
    test_rig rig = test_rig_create((ce_engine_params){ .always_copy = true }, ON_DEVICE);
    if (ce_device_count(rig.engine) < 2) {
        test_rig_destroy(&rig);
        skip();
    }
    /* One coder, as with a GPU beside a CPU. */
    const unsigned coder = (unsigned)__builtin_ctzll(rig.pipeline->coders);
    rig.pipeline->coders = CE_ON(coder);
    const char *query = "width=300,100&format=jpeg,png";
    const img_bytes file = make_jpeg((img_size){ 640, 480 }, TEST_PICTURE);
    img_result *wanted = test_rig_run(&rig, file, query);
    assert_int_equal(decodes(&rig, IMG_ROUTE_DEVICE), 1);

    run_burst(&rig, file, query, CE_ON(coder));
    img_error error;
    assert_int_equal(img_pipeline_warm_up(rig.pipeline, &error), IMG_OK);

    for (int on = 0; on <= 1; on++) {
        ce_device_enable(rig.engine, coder, on);
        const img_route route = on ? IMG_ROUTE_DEVICE : IMG_ROUTE_HOST;
        const uint64_t before = decodes(&rig, route);
        const uint64_t bands = ce_device_get_stats(rig.engine, coder).bands;
        img_result *got = test_rig_run(&rig, file, query);
        test_assert_same_outputs(got, wanted);
        assert_int_equal(decodes(&rig, route), before + 1);
        assert_int_equal(ce_device_get_stats(rig.engine, coder).bands > bands, on);
        img_result_destroy(&got);
    }
    img_result_destroy(&wanted);
    free(file.data);
    test_rig_destroy(&rig);
}

static ce_status hold_the_worker(void *gate)
{
    sem_wait(gate);
    return CE_OK;
}

static void limits_are_named(void **state)
{
    (void)state;
    test_rig rig = test_rig_create((ce_engine_params){ .workers = 1 },
                                   (img_pipeline_params){ .queue = 1, .max_pixels = 64 * 64 - 1 });
    const img_bytes file = make_jpeg((img_size){ 64, 64 }, TEST_FLAT);
    sem_t gate;
    sem_init(&gate, 0, 0);
    const ce_job_params hold = { "hold", .host = hold_the_worker, .user = &gate };
    require(!ce_submit(NULL, rig.engine, &hold, NULL));

    test_request first;
    test_request_start(&first, &rig, file, "width=8");
    img_result *result;
    img_error error;
    assert_int_equal(test_rig_try(&rig, file, "width=8", &result, &error), IMG_BUSY);
    assert_non_null(strstr(error.text, "queue"));

    sem_post(&gate);
    result = test_request_finish(&first);
    assert_int_equal(result->error.status, IMG_TOO_MANY_PIXELS);
    assert_non_null(strstr(result->error.text, "max-pixels"));
    img_result_destroy(&result);
    free(file.data);
    test_rig_destroy(&rig);
}

int main(void)
{
    /* Two unequal devices, where PoCL is all there is. */
    setenv("POCL_DEVICES", "pthread basic", 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routes_agree),
        cmocka_unit_test(a_quick_start_changes_nothing),
        cmocka_unit_test(irregular_files_end_at_libjpeg),
        cmocka_unit_test(tiles_give_the_bytes_of_the_whole),
        cmocka_unit_test(what_comes_before_a_turn_is_made_once),
        cmocka_unit_test(a_burst_gives_the_same_bytes_within_the_budget),
        cmocka_unit_test(images_outlive_the_device_that_has_the_jpeg_programs),
        cmocka_unit_test(limits_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
