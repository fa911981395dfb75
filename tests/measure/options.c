/* Trim, smart gravity, normalize and overlays, through the pipeline. */
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "tests/imaging/rig.h"
#include "tests/imaging/spec.h"

static img_bytes paint(img_format format, img_model model, bool alpha, img_size size,
                       test_painter *painter)
{
    const img_layout layout = img_layout_make(model, alpha, size, (img_size){ 1, 1 });
    return test_paint_file(format, layout, (img_span){ 0 }, painter);
}

static img_span span_of(img_bytes file)
{
    return (img_span){ file.data, file.size };
}

static void assert_alike(const test_rig *rig, img_bytes file, const char *query, const char *plain)
{
    img_result *got = test_rig_run(rig, file, query), *wanted = test_rig_run(rig, file, plain);
    test_assert_same_outputs(got, wanted);
    img_result_destroy(&got);
    img_result_destroy(&wanted);
}

static uint64_t decodes(const test_rig *rig)
{
    const img_pipeline_stats stats = img_pipeline_get_stats(rig->pipeline);
    return stats.jpeg_decodes[IMG_ROUTE_DEVICE] + stats.jpeg_decodes[IMG_ROUTE_HOST] +
           stats.jpeg_decodes[IMG_ROUTE_LIBRARY];
}

static uint64_t decodes_for(const test_rig *rig, img_bytes file, const char *query)
{
    const uint64_t before = decodes(rig);
    img_result *result = test_rig_run(rig, file, query);
    img_result_destroy(&result);
    return decodes(rig) - before;
}

/* Trim */

static const img_size PAGE = { 203, 170 };
#define CONTENT "crop=37,45,100,70"

static bool is_content(uint32_t x, uint32_t y)
{
    return x >= 37 && x < 137 && y >= 45 && y < 115;
}

/* The border has grain of up to 6, and only the second plane tells the content from it. */
static int framed(unsigned plane, uint32_t x, uint32_t y)
{
    return plane == 1 && is_content(x, y) ? 20 + (int)(x + y) % 64 : 140 + (int)(x * 3 + y * 5) % 7;
}

static int on_hidden_colors(unsigned plane, uint32_t x, uint32_t y)
{
    return is_content(x, y) ? 255 * (plane == 3) : plane == 3 ? 0 : (int)(x * y + plane) % 256;
}

static int last_pixel(unsigned plane, uint32_t x, uint32_t y)
{
    (void)plane;
    return x == PAGE.width - 1 && y == PAGE.height - 1 ? 111 : 100;
}

static void trim_cuts_the_border(void **state)
{
    const img_bytes png = paint(IMG_PNG, IMG_RGB, false, PAGE, framed);
    const img_bytes jpeg = paint(IMG_JPEG, IMG_YCBCR, false, PAGE, framed);
    const img_bytes clear = paint(IMG_PNG, IMG_RGB, true, PAGE, on_hidden_colors);
    assert_alike(*state, png, "trim=6", CONTENT);
    assert_alike(*state, png, "trim=5", "");
    assert_alike(*state, jpeg, "trim=25&width=30,40", CONTENT "&width=30,40");
    assert_alike(*state, clear, "trim=0", CONTENT);
    free(png.data);
    free(jpeg.data);
    free(clear.data);
}

static void trim_keeps_a_pixel_or_a_uniform_picture(void **state)
{
    const img_bytes file = paint(IMG_PNG, IMG_GRAY, false, PAGE, last_pixel);
    assert_alike(*state, file, "trim=10", "crop=202,169,1,1");
    assert_alike(*state, file, "trim=11", "");
    free(file.data);
}

static void trim_takes_a_color_and_may_keep_the_centre(void **state)
{
    const img_bytes gray = paint(IMG_PNG, IMG_GRAY, false, PAGE, last_pixel);
    const img_bytes clear = paint(IMG_PNG, IMG_RGB, true, PAGE, on_hidden_colors);
    assert_alike(*state, gray, "trim=5&trim-color=606468", "crop=202,169,1,1");
    assert_alike(*state, gray, "trim=5&trim-color=6464ff", "");
    assert_alike(*state, gray, "trim=5&trim-color=64646480", "");
    assert_alike(*state, clear, "trim=0&trim-color=ff00ff00", CONTENT);
    assert_alike(*state, clear, "trim=0&trim-color=black", "");
    assert_alike(*state, clear, "trim&trim-symmetry=horizontal", "crop=37,45,129,70");
    assert_alike(*state, clear, "trim&trim-symmetry=vertical", "crop=37,45,100,80");
    assert_alike(*state, gray, "trim=5&trim-symmetry=both", "");
    free(gray.data);
    free(clear.data);
}

static void crop_is_of_the_trimmed_picture(void **state)
{
    const img_bytes file = paint(IMG_PNG, IMG_RGB, false, PAGE, framed);
    assert_alike(*state, file, "trim&crop=10,5,500,20&rotate=90", "crop=47,50,90,20&rotate=90");
    img_result *result;
    img_error error;
    assert_int_equal(test_rig_try(*state, file, "trim&crop=100,0,5,5", &result, &error),
                     IMG_BAD_OPTION);
    assert_non_null(strstr(error.text, "100x70"));
    free(file.data);
}

/* Two white frames of 8 x 8, each with a black box. */
static void an_animation_is_measured_in_one_frame(void **state)
{
    uint8_t gif[] =
        "\x47\x49\x46\x38\x39\x61\x08\x00\x08\x00\x81\x00\x00\xff\xff\xff\x00\x00\x00\x00\x00\x00"
        "\x00\x00\x00\x21\xf9\x04\x00\x0a\x00\x00\x00\x2c\x00\x00\x00\x00\x08\x00\x08\x00\x00\x08"
        "\x15\x00\x01\x08\x1c\x48\xb0\xa0\xc0\x00\x08\x0b\x22\x0c\x60\xb0\xa1\xc3\x87\x06\x03\x02"
        "\x00\x21\xf9\x04\x00\x0a\x00\x00\x00\x2c\x01\x00\x01\x00\x05\x00\x05\x00\x81\xff\xff\xff"
        "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x08\x10\x00\x01\x08\x0c\x10\x40\x20\x00\x82\x06\x11"
        "\x0e\x2c\xb8\x30\x20\x00\x3b";
    const img_bytes file = { gif, sizeof gif - 1 };
    assert_alike(*state, file, "trim", "crop=1,2,3,2");
    assert_alike(*state, file, "trim&frame=1", "crop=4,1,2,5&frame=1");
}

static void trim_is_the_same_in_tiles(void **state)
{
    (void)state;
    test_rig rig =
        test_rig_create((ce_engine_params){ .memory_limit = 4 << 20 }, (img_pipeline_params){ 0 });
    const img_bytes file = paint(IMG_PNG, IMG_RGB, false, (img_size){ 1200, 900 }, framed);
    assert_alike(&rig, file, "trim", CONTENT);
    free(file.data);
    test_rig_destroy(&rig);
}

/* Smart gravity */

static const img_size BANNER = { 600, 100 };

/* A chequered subject, from x = 440 to 500. */
static int subject(unsigned plane, uint32_t x, uint32_t y)
{
    return plane == 0 && x >= 440 && x < 500 && y >= 20 && y < 80 ? (x / 5 + y / 5) % 2 * 255 : 128;
}

static int hidden_subject(unsigned plane, uint32_t x, uint32_t y)
{
    return plane == 1 ? 0 : subject(plane, x, y);
}

static void smart_gravity_centres_the_subject(void **state)
{
    static const char *const queries[] = {
        "gravity=smart&fit=cover&width=100&height=100",
        "gravity=smart&fit=cover&width=100&height=100&rotate=90",
        "gravity=smart&fit=cover&width=100&height=100&flip=horizontal&crop=100,0,500,100",
    };
    const img_bytes file = paint(IMG_PNG, IMG_GRAY, false, BANNER, subject);
    for (size_t i = 0; i < IMG_COUNT(queries); i++) {
        const img_image got = test_rig_picture(*state, file, queries[i]);
        unsigned near_the_centre = 0;
        for (uint32_t y = 15; y < 85; y++) {
            for (uint32_t x = 15; x < 85; x++)
                near_the_centre += img_row(&got, 0, y)[x] != 128;
        }
        assert_int_equal(near_the_centre, 60 * 60);
        free(got.data);
    }
    free(file.data);
}

static void smart_gravity_is_the_centre_with_nothing_to_see(void **state)
{
    const img_bytes file = paint(IMG_PNG, IMG_GRAY, true, BANNER, hidden_subject);
    assert_alike(*state, file, "gravity=smart&fit=cover&width=100&height=100",
                 "fit=cover&width=100&height=100");
    free(file.data);
}

/* Normalize */

/* Levels 100 to 151, with specks of black and white in under 1 % of it. Then a hidden half. */
static int dull(unsigned plane, uint32_t x, uint32_t y)
{
    if (plane == 1)
        return y < 70 ? 255 : 0;
    return y >= 70 || (y == 3 && x < 40) ? (int)(x % 2) * 255 : 100 + (int)x / 2;
}

static void normalize_stretches_the_percentiles(void **state)
{
    static const char *const queries[] = {
        "normalize",
        "normalize&invert",
        "normalize&fit=contain&width=104&height=300&gravity=north&background=black",
    };
    for (size_t i = 0; i < IMG_COUNT(queries); i++) {
        const img_size size = { 104, i == 2 ? 70 : 140 };
        const img_bytes file = paint(IMG_PNG, IMG_GRAY, true, size, dull);
        const img_image got = test_rig_picture(*state, file, queries[i]);
        for (uint32_t x = 0; x < size.width; x++)
            assert_int_equal(img_row(&got, 0, 10)[x], 5 * (i == 1 ? 51 - x / 2 : x / 2));
        free(got.data);
        free(file.data);
    }
}

static int nearly_flat(unsigned plane, uint32_t x, uint32_t y)
{
    return 90 + (int)(plane + x + y) % 3;
}

static void normalize_leaves_a_flat_picture(void **state)
{
    const img_bytes file = paint(IMG_PNG, IMG_GRAY, false, PAGE, nearly_flat);
    assert_alike(*state, file, "normalize", "");
    free(file.data);
}

/* Rounds */

static void outputs_share_their_measurements(void **state)
{
    const img_bytes file = paint(IMG_JPEG, IMG_YCBCR, false, BANNER, subject);
    assert_int_equal(decodes_for(*state, file, "trim&width=10,20,30,40,50,60"), 2);
    assert_int_equal(decodes_for(*state, file, "normalize&width=10,20&format=png,jpeg"), 2);
    assert_int_equal(decodes_for(*state, file, "gravity=smart&fit=cover&width=60&height=10"), 1);
    assert_int_equal(decodes_for(*state, file, "gravity=smart&fit=contain&width=9&height=9"), 1);
    assert_int_equal(decodes_for(*state, file, "gravity=smart&fit=cover&width=60,9&height=10"), 2);
    assert_int_equal(
        decodes_for(*state, file, "trim&gravity=smart&fit=cover&width=9&height=30&normalize"), 4);
    free(file.data);
}

static void steps_are_measured_in_their_order(void **state)
{
    const test_rig *rig = *state;
    const img_bytes file = paint(IMG_PNG, IMG_RGB, false, PAGE, framed);
    img_spec specs[] = { IMG_SPEC_DEFAULTS, IMG_SPEC_DEFAULTS, IMG_SPEC_DEFAULTS };
    specs[0].pad = (img_margins){ 9, 9, 9, 9 };
    specs[0].background = (img_rgba){ 0, 0, 0, 255 };
    specs[1].trim = specs[2].trim = 10;

    img_result *got, *wanted = test_rig_run(rig, file, CONTENT);
    img_error error;
    require(!img_process(rig->pipeline, span_of(file), &(img_recipe){ specs + 2, 1, specs, 2 },
                         &got, &error));
    test_assert_same_outputs(got, wanted);
    assert_int_equal(specs[1].trim, 10);
    img_result_destroy(&got);
    img_result_destroy(&wanted);
    free(file.data);
}

enum { CROWD = 12 };

static void count_result(void *user, img_result *result)
{
    img_result_destroy(&result);
    sem_post(user);
}

/* The memory holds few of them at a time, and the queue has no place to spare. */
static void each_is_one_request(void **state)
{
    (void)state;
    test_rig rig = test_rig_create((ce_engine_params){ 0 },
                                   (img_pipeline_params){ .memory = 2 << 20, .queue = CROWD });
    const img_bytes file = paint(IMG_PNG, IMG_RGB, false, PAGE, framed);
    img_recipe recipe = test_recipe("trim&normalize&overlay=mark");
    recipe.outputs->overlay.file = span_of(file);
    sem_t finished;
    sem_init(&finished, 0, 0);
    img_error error;
    for (int i = 0; i < CROWD; i++)
        require(!img_submit(
            rig.pipeline, &(img_request){ span_of(file), &recipe, count_result, .user = &finished },
            &error));
    for (int i = 0; i < CROWD; i++)
        sem_wait(&finished);

    const img_pipeline_stats before = img_pipeline_get_stats(rig.pipeline);
    assert_int_equal(before.succeeded, CROWD);
    assert_int_equal(before.failed, 0);
    img_result *result = test_rig_run(&rig, file, "trim");
    const img_pipeline_stats after = img_pipeline_get_stats(rig.pipeline);
    for (unsigned i = 0; i < IMG_STAGE_COUNT; i++)
        assert_float_equal(after.seconds[i] - before.seconds[i], result->seconds[i], 1e-6);

    img_result_destroy(&result);
    sem_destroy(&finished);
    img_recipe_clear(&recipe);
    free(file.data);
    test_rig_destroy(&rig);
}

/* Overlays */

static img_status try_overlay(const test_rig *rig, img_span overlay, img_result **out,
                              img_error *error)
{
    const img_bytes file = paint(IMG_PNG, IMG_GRAY, false, PAGE, last_pixel);
    img_recipe recipe = test_recipe("overlay=mark&overlay-gravity=northwest&width=203,150,100");
    for (size_t i = 0; i < recipe.count; i++) {
        recipe.outputs[i].overlay.file = overlay;
        recipe.outputs[i].encoding.format = IMG_PLANES;
    }
    const img_status status = img_process(rig->pipeline, span_of(file), &recipe, out, error);
    img_recipe_clear(&recipe);
    free(file.data);
    return status;
}

static int red(unsigned plane, uint32_t x, uint32_t y)
{
    (void)x;
    (void)y;
    return (int[]){ 76, 85, 255 }[plane];
}

static void an_overlay_is_decoded_once(void **state)
{
    const img_bytes mark = paint(IMG_JPEG, IMG_YCBCR, false, (img_size){ 20, 10 }, red);
    const uint64_t before = decodes(*state);
    img_result *result;
    img_error error;
    require(!try_overlay(*state, span_of(mark), &result, &error));
    assert_int_equal(decodes(*state) - before, 1);
    for (size_t i = 0; i < result->count; i++) {
        const img_image got = { result->outputs[i].layout, result->outputs[i].file.data };
        assert_in_range(img_row(&got, 0, 9)[19], 253, 255);
        assert_in_range(img_row(&got, 1, 9)[19], 0, 2);
        assert_int_equal(img_row(&got, 1, 10)[19], 100);
        assert_int_equal(img_row(&got, 1, 9)[20], 100);
    }
    img_result_destroy(&result);
    free(mark.data);
}

static void a_bad_overlay_is_named(void **state)
{
    const img_bytes mark = paint(IMG_PNG, IMG_RGB, false, PAGE, framed);
    const struct {
        img_span file;
        img_status status;
    } cases[] = {
        { { NULL, 0 }, IMG_BAD_OPTION },
        { { mark.data, 0 }, IMG_EMPTY },
        { { mark.data + 9, mark.size - 9 }, IMG_NOT_AN_IMAGE },
        { { mark.data, mark.size / 2 }, IMG_DAMAGED },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        img_result *result;
        img_error error;
        assert_int_equal(try_overlay(*state, cases[i].file, &result, &error), cases[i].status);
        assert_non_null(strstr(error.text, "the overlay \"mark\""));
    }
    free(mark.data);
}

static int set_up(void **state)
{
    test_rig *rig = *state = malloc(sizeof *rig);
    require(rig);
    *rig = test_rig_create((ce_engine_params){ 0 }, (img_pipeline_params){ 0 });
    return 0;
}

static int tear_down(void **state)
{
    test_rig_destroy(*state);
    free(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trim_cuts_the_border),
        cmocka_unit_test(trim_keeps_a_pixel_or_a_uniform_picture),
        cmocka_unit_test(trim_takes_a_color_and_may_keep_the_centre),
        cmocka_unit_test(crop_is_of_the_trimmed_picture),
        cmocka_unit_test(an_animation_is_measured_in_one_frame),
        cmocka_unit_test(trim_is_the_same_in_tiles),
        cmocka_unit_test(smart_gravity_centres_the_subject),
        cmocka_unit_test(smart_gravity_is_the_centre_with_nothing_to_see),
        cmocka_unit_test(normalize_stretches_the_percentiles),
        cmocka_unit_test(normalize_leaves_a_flat_picture),
        cmocka_unit_test(outputs_share_their_measurements),
        cmocka_unit_test(steps_are_measured_in_their_order),
        cmocka_unit_test(each_is_one_request),
        cmocka_unit_test(an_overlay_is_decoded_once),
        cmocka_unit_test(a_bad_overlay_is_named),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
