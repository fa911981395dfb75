/* Requests share the memory, the workers and the devices, and give them up when cancelled. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imaging/codecs/formats.h"
#include "imaging/jpeg/encode.h"
#include "imaging/pipeline/internal.h"
#include "tests/animation/clips.h"
#include "tests/imaging/rig.h"
#include "tests/jpeg/fixtures.h"

enum { MEMORY = 160 << 20 };

/* The engine's thread stops at the first command or job of that name, until the test lets it go. */
typedef struct {
    test_rig rig;
    img_bytes small, large;
    _Atomic(const char *) trap;
    atomic_uint hits;
    sem_t caught, freed;
} fixture;

static void watch(void *user, const ce_interval *interval)
{
    fixture *self = user;
    const char *trap = self->trap;
    if (!trap || strcmp(interval->name, trap) != 0 || self->hits++)
        return;
    sem_post(&self->caught);
    sem_wait(&self->freed);
}

static void start_trapped(fixture *self, test_request *request, img_bytes file, const char *query,
                          const char *trap)
{
    self->hits = 0;
    self->trap = trap;
    test_request_start(request, &self->rig, file, query);
    require(!sem_wait(&self->caught));
}

static img_bytes make_jpeg(uint32_t side)
{
    const test_jpeg_spec spec = { { side, side }, IMG_YCBCR,     .h = { 2 },
                                  .v = { 2 },     .quality = 90, .content = TEST_PICTURE };
    return test_jpeg_make(&(test_random){ 1 }, &spec);
}

static void expect(test_request *request, img_status wanted)
{
    img_result *result = test_request_finish(request);
    assert_int_equal(result->error.status, wanted);
    assert_int_equal(!result->count, wanted != IMG_OK);
    img_result_destroy(&result);
}

static void run_small(const fixture *self)
{
    img_result *result = test_rig_run(&self->rig, self->small, "width=20");
    assert_int_equal(result->devices, CE_ON(0));
    img_result_destroy(&result);
}

static void await_waiter(img_budget *budget)
{
    for (bool waits = false; !waits; usleep(1000)) {
        pthread_mutex_lock(&budget->lock);
        waits = budget->first;
        pthread_mutex_unlock(&budget->lock);
    }
}

static void ignore(void *user)
{
    (void)user;
}

/* The request waits in that line, lets a small one through, and leaves when it is cancelled. */
static void check_line(fixture *self, img_budget *line, size_t taken, img_bytes file,
                       const char *query)
{
    img_budget_claim(line, &(img_claim){ taken, .granted = ignore });
    test_request gone, patient;
    test_request_start(&gone, &self->rig, file, query);
    await_waiter(line);
    run_small(self);
    img_cancel(self->rig.pipeline, &gone.cancellation);
    expect(&gone, IMG_CANCELLED);
    img_cancel(self->rig.pipeline, &gone.cancellation);

    test_request_start(&patient, &self->rig, file, query);
    await_waiter(line);
    img_budget_release(line, taken);
    expect(&patient, IMG_OK);
}

static void the_line_for_memory_is_passed_and_left(void **state)
{
    fixture *self = *state;
    check_line(self, self->rig.pipeline->budget, MEMORY - (2 << 20), self->large, "");
}

static int paint_ramp(unsigned plane, uint32_t x, uint32_t y)
{
    return (int)(plane + x + y);
}

static void a_request_in_line_holds_no_large_profile(void **state)
{
    fixture *self = *state;
    enum { PROFILE = 1 << 19 };
    uint8_t *profile = calloc(1, PROFILE);
    require(profile);
    profile[1] = PROFILE >> 16;
    const img_layout layout =
        img_layout_make(IMG_RGB, false, (img_size){ 9, 9 }, (img_size){ 1, 1 });
    const img_bytes file =
        test_paint_file(IMG_PNG, layout, (img_span){ profile, PROFILE }, paint_ramp);
    img_budget *budget = self->rig.pipeline->budget;
    img_budget_claim(budget, &(img_claim){ MEMORY, .granted = ignore });
    test_request request;
    test_request_start(&request, &self->rig, file, "");
    await_waiter(budget);
    assert_true(budget->first->bytes > PROFILE);
    assert_null(((const img_flight *)budget->first->user)->probe.icc.data);
    img_budget_release(budget, MEMORY);
    expect(&request, IMG_OK);
    free(file.data);
    free(profile);
}

static void slow_encodes_and_huge_pictures_leave_a_worker_free(void **state)
{
    fixture *self = *state;
    img_budget *line = &self->rig.pipeline->slow_work;
    assert_true(line->limit < ce_worker_count(self->rig.engine));
    check_line(self, line, line->limit, self->small, "format=png&effort=9");

    img_result *huge =
        test_rig_run(&self->rig, self->small, "width=4096&enlarge&grayscale&format=png&effort=0");
    check_line(self, line, line->limit, huge->outputs->file, "width=50");
    img_result_destroy(&huge);
}

static void heavy_work_lets_others_in_and_stops_between_bands(void **state)
{
    fixture *self = *state;
    const uint64_t before = ce_device_get_stats(self->rig.engine, 0).rows;
    test_request heavy;
    start_trapped(self, &heavy, self->large, "median=31", "median");
    sem_post(&self->freed);
    run_small(self);
    img_cancel(self->rig.pipeline, &heavy.cancellation);
    expect(&heavy, IMG_CANCELLED);
    assert_true(ce_device_get_stats(self->rig.engine, 0).rows - before < 2000);
}

static void nothing_more_runs_once_cancelled(void **state)
{
    fixture *self = *state;
    test_clip shown;
    const img_bytes gif =
        test_make_gif(&(test_random){ 1 }, (img_size){ 24, 24 }, 60, true, &shown);
    const struct {
        img_bytes file;
        const char *query, *trap;
    } cases[] = {
        { self->small, "width=30", "plan" },
        { self->small, "trim=10&normalize", "plan" }, /* which each leg has */
        { gif, "width=20", "decode frames" },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const uint64_t bands = ce_device_get_stats(self->rig.engine, 0).bands;
        const uint64_t cancelled = img_pipeline_get_stats(self->rig.pipeline).cancelled;
        test_request request;
        start_trapped(self, &request, cases[i].file, cases[i].query, cases[i].trap);
        img_cancel(self->rig.pipeline, &request.cancellation);
        sem_post(&self->freed);
        expect(&request, IMG_CANCELLED);
        assert_int_equal(self->hits, 1);
        assert_int_equal(ce_device_get_stats(self->rig.engine, 0).bands, bands);
        assert_int_equal(img_pipeline_get_stats(self->rig.pipeline).cancelled, cancelled + 1);
    }
    free(shown.pixels);
    free(gif.data);
}

static void codecs_stop_when_cancelled(void **state)
{
    const fixture *self = *state;
    const img_cancellation cancelled = { 1 };
    img_probe probe;
    img_error error;
    require(!img_probe_read(&probe, (img_span){ self->small.data, self->small.size }, &error));
    const img_jpeg_scale whole = { { 8, 8, 8 } };
    img_image image = { img_jpeg_layout(&probe.jpeg, whole), NULL };
    require((image.data = calloc(1, image.layout.bytes)));
    probe.jpeg.cancellation = &cancelled;
    assert_int_equal(img_jpeg_decode_library(&probe.jpeg, probe.file, whole, &image, &error),
                     IMG_CANCELLED);

    const img_encoding encoding = { .quality = 80,
                                    .subsampling = IMG_420,
                                    .cancellation = &cancelled };
    img_bytes file;
    assert_int_equal(img_jpeg_encode(&image, &encoding, (img_span){ 0 }, &file, &error),
                     IMG_CANCELLED);
#if IMG_WITH_WEBP
    assert_int_equal(img_webp_encode(&image, &encoding, (img_span){ 0 }, &file, &error),
                     IMG_CANCELLED);
#endif
    img_probe_clear(&probe);
    free(image.data);
}

static void results_count_until_they_are_destroyed(void **state)
{
    fixture *self = *state;
    img_pipeline *pipeline = self->rig.pipeline;
    img_result *result = test_rig_run(&self->rig, self->large, "trim=1&format=png&effort=0");
    const size_t kept = result->outputs->file.size, rest = MEMORY - kept;
    assert_int_equal(img_pipeline_get_stats(pipeline).memory, kept);
    assert_true(ce_memory_get_stats(self->rig.engine).charged >= kept);

    img_budget_claim(pipeline->budget, &(img_claim){ rest, .granted = ignore });
    test_request next;
    test_request_start(&next, &self->rig, self->small, "width=20");
    await_waiter(pipeline->budget);
    img_result_destroy(&result);
    expect(&next, IMG_OK);
    img_budget_release(pipeline->budget, rest);
    assert_true(img_pipeline_get_stats(pipeline).memory_peak <= MEMORY);
}

static void hoarded_results_block_nothing_and_outlive_the_pipeline(void **state)
{
    const fixture *self = *state;
    test_rig rig = { .engine = self->rig.engine };
    const img_pipeline_params params = { rig.engine, .memory = 4 << 20 };
    img_error error;
    require(!img_pipeline_create(&rig.pipeline, &params, &error));
    enum { MOST = 400 };
    img_result *results[MOST];
    size_t count = 0;
    while (img_pipeline_get_stats(rig.pipeline).memory <= params.memory) {
        require(count < MOST);
        results[count++] = test_rig_run(&rig, self->small, "width=300&enlarge&quality=100");
    }
    img_pipeline_destroy(&rig.pipeline);
    while (count--) {
        test_assert_same_outputs(results[count], results[0]);
        img_result_destroy(&results[count]);
    }
}

/* PoCL loads a library for each piece of machine code that it makes. */
static unsigned loaded_kernels(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    require(maps);
    unsigned count = 0;
    for (char line[PATH_MAX]; fgets(line, sizeof line, maps);)
        count += strstr(line, "goffs") != NULL;
    fclose(maps);
    return count;
}

static void nothing_is_compiled_after_the_warm_up(void **state)
{
    static const char *const queries[] = {
        "width=30&linear",
        "median=3&sharpen=1&rotate=10",
        "trim=1&normalize&blur=2",
        "width=20&height=40&fit=cover&gravity=smart",
        "width=1&height=65536&fit=fill&enlarge&format=png&median=3",
    };
    const fixture *self = *state;
    img_error error;
    require(!img_pipeline_warm_up(self->rig.pipeline, &error));
    const unsigned loaded = loaded_kernels();
    if (!loaded)
        skip();
    test_clip shown;
    const img_bytes gif = test_make_gif(&(test_random){ 1 }, (img_size){ 24, 24 }, 3, true, &shown);
    for (size_t i = 0; i <= IMG_COUNT(queries); i++) {
        img_result *result = i ? test_rig_run(&self->rig, self->small, queries[i - 1])
                               : test_rig_run(&self->rig, gif, "width=20");
        img_result_destroy(&result);
        assert_int_equal(loaded_kernels(), loaded);
    }
    free(shown.pixels);
    free(gif.data);
}

static int set_up(void **state)
{
    fixture *self = *state = calloc(1, sizeof *self);
    require(self);
    sem_init(&self->caught, 0, 0);
    sem_init(&self->freed, 0, 0);
    self->small = make_jpeg(64);
    self->large = make_jpeg(2000);
    /* One core, so that heavy work has many bands on any machine. */
    const ce_engine_params engine = { "cpu/1", .workers = 2, .host_memory = MEMORY, .trace = watch,
                                      .trace_user = self };
    self->rig =
        test_rig_create(engine, (img_pipeline_params){ .memory = MEMORY, .results_drain = true });
    return 0;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    test_rig_destroy(&self->rig);
    free(self->small.data);
    free(self->large.data);
    free(self);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_compiled_after_the_warm_up),
        cmocka_unit_test(the_line_for_memory_is_passed_and_left),
        cmocka_unit_test(a_request_in_line_holds_no_large_profile),
        cmocka_unit_test(slow_encodes_and_huge_pictures_leave_a_worker_free),
        cmocka_unit_test(heavy_work_lets_others_in_and_stops_between_bands),
        cmocka_unit_test(nothing_more_runs_once_cancelled),
        cmocka_unit_test(codecs_stop_when_cancelled),
        cmocka_unit_test(results_count_until_they_are_destroyed),
        cmocka_unit_test(hoarded_results_block_nothing_and_outlive_the_pipeline),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
