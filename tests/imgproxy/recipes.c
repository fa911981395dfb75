/* What an order becomes: its format, its encoding, and the same plan as the native options'. */
#include <stdlib.h>

#include "imaging/options.h"
#include "imaging/plan.h"
#include "server/imgproxy/recipe.h"
#include "tests/codecs/files.h"
#include "tests/imaging/spec.h"
#include "tests/imgproxy/shared.h"

/* The setting and the options, for an input and a client. */
typedef struct {
    char *setting;
    const char *options;
    img_format format;
    enum { OPAQUE, ALPHA, MOVING, INDEXED } kind;
    bool takes_webp, takes_avif;
} situation;

static img_status translate(situation given, img_spec *output)
{
    srv_imgproxy_settings settings = TEST_SETTINGS(given.setting);
    const srv_imgproxy_order order = test_order(&settings, given.options);
    const srv_imgproxy_job job = { &settings,
                                   &order,
                                   given.takes_webp,
                                   given.takes_avif,
                                   { given.format,
                                     { 200, 100 },
                                     given.kind == ALPHA,
                                     given.kind == INDEXED,
                                     given.kind == MOVING ? 9 : 1,
                                     { 0, 0, 200, 100 } } };
    img_recipe recipe;
    img_error error;
    const img_status status = srv_imgproxy_recipe(&job, &recipe, &error);
    if (!status)
        *output = *recipe.outputs;
    img_recipe_clear(&recipe);
    srv_imgproxy_settings_clear(&settings);
    return status;
}

static img_spec output_for(situation given)
{
    img_spec output;
    require(!translate(given, &output));
    return output;
}

#define OUTPUT(...) output_for((situation){ .setting = __VA_ARGS__ })
#define ENCODING(...) OUTPUT(__VA_ARGS__).encoding
#define FRAMES "IMGPROXY_MAX_ANIMATION_FRAMES=5"

static void formats_are_the_preferred_ones(void **state)
{
    (void)state;
    assert_int_equal(ENCODING("", "", IMG_GIF).format, IMG_GIF);
    assert_int_equal(ENCODING("", "pd:1", IMG_JPEG).format, IMG_JPEG);
    assert_int_equal(ENCODING("", "", IMG_WEBP, OPAQUE, true, true).format, IMG_JPEG);
    assert_int_equal(ENCODING("", "", IMG_WEBP, ALPHA).format, IMG_PNG);
    assert_int_equal(ENCODING("", "bg:fff", IMG_WEBP, ALPHA).format, IMG_JPEG);
    assert_int_equal(ENCODING("", "pd:::1", IMG_HEIC).format, IMG_PNG);
    assert_int_equal(ENCODING("", "", IMG_WEBP, MOVING).format, IMG_JPEG);
    assert_int_equal(ENCODING(FRAMES, "", IMG_WEBP, MOVING).format, IMG_GIF);
    assert_int_equal(ENCODING("IMGPROXY_PREFERRED_FORMATS=jxl,png", "", IMG_JPEG).format, IMG_PNG);

    assert_int_equal(OUTPUT(FRAMES, "", IMG_GIF, MOVING).frames, 5);
    assert_int_equal(OUTPUT(FRAMES, "f:png/pg:3", IMG_GIF, MOVING).frame, 3);
    assert_int_equal(OUTPUT(FRAMES, "da:1/pg:30", IMG_GIF, MOVING).frame, 8);
    assert_int_equal(OUTPUT("", "", IMG_GIF, MOVING).frame, 0);
}

static void the_first_page_never_stands_in_for_another(void **state)
{
    img_spec unused;
    (void)state;
    assert_int_equal(translate((situation){ "", "pg:1", .format = IMG_TIFF }, &unused),
                     IMG_UNSUPPORTED);
    assert_int_equal(translate((situation){ "", "pg:2", .format = IMG_HEIC }, &unused),
                     IMG_UNSUPPORTED);
    assert_int_equal(OUTPUT("", "pg:0", IMG_TIFF).frame, 0);
    assert_int_equal(OUTPUT("", "pg:1", IMG_JPEG).frame, 0);
}

static void formats_follow_accept_when_told_to(void **state)
{
    char *automatic = "IMGPROXY_AUTO_WEBP=1", *enforced = "IMGPROXY_ENFORCE_AVIF=1";
    (void)state;
    if (!srv_imgproxy_is_written(IMG_WEBP) || !srv_imgproxy_is_written(IMG_AVIF))
        skip();
    assert_int_equal(ENCODING(automatic, "", IMG_PNG, OPAQUE, true, true).format, IMG_WEBP);
    assert_int_equal(ENCODING(automatic, "", IMG_PNG, OPAQUE, false, true).format, IMG_PNG);
    assert_int_equal(ENCODING(automatic, "f:jpg", IMG_PNG, OPAQUE, true).format, IMG_JPEG);
    assert_int_equal(ENCODING(enforced, "f:jpg", IMG_PNG, OPAQUE, true, true).format, IMG_AVIF);
    assert_int_equal(ENCODING("", "f:avif/h:15", IMG_PNG).format, IMG_JPEG);
    assert_int_equal(ENCODING("", "f:avif/h:15", IMG_PNG, ALPHA).format, IMG_PNG);

    assert_int_equal(ENCODING("", "f:webp", IMG_PNG).quality, 79);
    assert_true(ENCODING("", "f:webp/webpo:lossless:1:photo", IMG_PNG).lossless);
    assert_int_equal(ENCODING("", "f:avif/avifo:off", IMG_PNG).subsampling, IMG_444);
    assert_int_equal(OUTPUT("", "f:webp/w:20000/el:1", IMG_PNG).box.height, 8192);
}

static void encoders_get_their_settings(void **state)
{
    char *by_format = "IMGPROXY_FORMAT_QUALITY=png=9, jpeg=70";
    (void)state;
    assert_int_equal(ENCODING("", "q:0", IMG_JPEG).quality, 80);
    assert_int_equal(ENCODING("IMGPROXY_QUALITY=60", "", IMG_JPEG).quality, 60);
    assert_int_equal(ENCODING(by_format, "", IMG_JPEG).quality, 70);
    assert_int_equal(ENCODING(by_format, "fq:jpg:50", IMG_JPEG).quality, 50);
    assert_int_equal(ENCODING(by_format, "q:40/fq:jpg:50", IMG_JPEG).quality, 40);
    assert_int_equal(ENCODING("", "q:89", IMG_JPEG).subsampling, IMG_420);
    assert_int_equal(ENCODING("", "q:90", IMG_JPEG).subsampling, IMG_444);
    assert_int_equal(ENCODING("", "jpgo::1::::", IMG_JPEG).subsampling, IMG_444);
    assert_true(ENCODING("IMGPROXY_JPEG_PROGRESSIVE=true", "", IMG_JPEG).progressive);
    assert_false(ENCODING("IMGPROXY_JPEG_PROGRESSIVE=true", "", IMG_PNG).progressive);
    assert_int_equal(ENCODING("", "", IMG_PNG, INDEXED).colors, 256);
    assert_int_equal(ENCODING("", "pngo::1:16", IMG_PNG).colors, 16);
    assert_int_equal(ENCODING("", "mb:5", IMG_PNG).max_bytes, 0);
    assert_int_equal(OUTPUT("", "pd:8", IMG_JPEG).background.g, 255);
    assert_int_equal(OUTPUT("", "scp:0", IMG_PNG).profile, IMG_PROFILE_KEEP);
}

static img_plan *plan_of(const img_probe *probe, const img_recipe *recipe)
{
    img_plan *plan;
    img_error error;
    require(!img_plan_create(&plan, probe, NULL, recipe, UINT32_MAX, &error));
    return plan;
}

/* Equal tables are equal filters. */
static void assert_same_fast_plan(const img_plan *got, const img_plan *wanted)
{
    assert_int_equal(got->outputs->chain.count, 1);
    assert_true(got->scale.sides[0] < 8);
    assert_memory_equal(&got->scale, &wanted->scale, sizeof got->scale);
    require(got->table_bytes == wanted->table_bytes);
    uint8_t *tables = calloc(2, got->table_bytes), *others = tables + got->table_bytes;
    require(tables && img_plan_write_tables(got, tables) && img_plan_write_tables(wanted, others));
    assert_memory_equal(tables, others, got->table_bytes);
    free(tables);
}

static void a_jpeg_takes_the_native_fast_path(void **state)
{
    static const char *const pairs[][2] = {
        { "w:200", "width=200" },
        { "rs:fill:100:100/g:we", "width=100&height=100&fit=cover&gravity=west" },
        { "rs:fill:100:100/g:so/rot:90", "width=100&height=100&fit=cover&gravity=south&rotate=90" },
        { "c:400:300:nowe:16:8/h:60/fl:1", "crop=384,8,400,300&flip=horizontal&height=60" },
    };
    test_random random = { 3 };
    const img_image image = test_picture(
        &random, img_layout_make(IMG_YCBCR, false, (img_size){ 800, 600 }, (img_size){ 2, 2 }));
    const img_bytes file =
        test_encode(&image, (img_encoding){ .format = IMG_JPEG }, (img_span){ 0 });
    img_probe probe = test_probe(test_span(file));
    srv_imgproxy_settings settings = TEST_SETTINGS("A=1");
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(pairs); i++) {
        const srv_imgproxy_order order = test_order(&settings, pairs[i][0]);
        const srv_imgproxy_job job = { &settings, &order,
                                       .input = srv_imgproxy_input_of(&probe, true) };
        img_recipe recipe, native = test_recipe(pairs[i][1]);
        img_error error;
        require(!srv_imgproxy_recipe(&job, &recipe, &error));
        img_plan *got = plan_of(&probe, &recipe), *wanted = plan_of(&probe, &native);
        assert_same_fast_plan(got, wanted);
        img_plan_destroy(&got);
        img_plan_destroy(&wanted);
        img_recipe_clear(&recipe);
        img_recipe_clear(&native);
    }
    srv_imgproxy_settings_clear(&settings);
    img_probe_clear(&probe);
    free(file.data);
    free(image.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_are_the_preferred_ones),
        cmocka_unit_test(the_first_page_never_stands_in_for_another),
        cmocka_unit_test(formats_follow_accept_when_told_to),
        cmocka_unit_test(encoders_get_their_settings),
        cmocka_unit_test(a_jpeg_takes_the_native_fast_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
