/* Queries and pipelines: how they are read, what they ask of the encoder, and how they fail. */
#include <stdlib.h>
#include <string.h>

#include "server/text.h"
#include "tests/imaginary/calls.h"

#define PIPELINE "/pipeline?operations="
#define FLIP "{\"operation\":\"flip\"}"
#define FIVE_FLIPS FLIP "," FLIP "," FLIP "," FLIP "," FLIP

static void queries_are_written_as_go_writes_them(void **state)
{
    static const char *const cases[][2] = {
        { "/resize", "" },
        { "/?width=300&sign=x&height=200&type=jpeg", "height=200&type=jpeg&width=300" },
        { "/?b=2&a=z&&a=y&B", "B=&a=z&a=y&b=2" },
        { "/?text=a%20b+c%2b*%7e/%c3%a9=", "text=a+b+c%2B%2A~%2F%C3%A9%3D" },
        { "/?a=%zz&b=%4&c=%00&d=%&e=1", "e=1" },
    };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        srv_imaginary_query *query = srv_imaginary_query_read(cases[i][0]);
        char *text = srv_text_written_by(srv_imaginary_query_write, query);
        assert_string_equal(text, cases[i][1]);
        free(text);
        free(query);
    }
}

static void mistakes_are_told_in_its_words(void **state)
{
    static const char *const cases[][2] = {
        { "/resize", "Missing required param: height or width" },
        { "/resize?width=&height=0", "Missing required param: height or width" },
        { "/fit?width=1", "Missing required params: height, width" },
        { "/thumbnail", "Missing required params: width or height" },
        { "/extract?areawidth=1", "Missing required params: areawidth or areaheight" },
        { "/zoom", "Missing required param: factor" },
        { "/zoom?factor=1&top=1", "Missing required params: areawidth, areaheight" },
        { "/rotate", "Missing required param: rotate" },
        { "/convert", "Missing required param: type" },
        { "/blur", "Missing required param: sigma or minampl" },
        { "/watermark?text=", "Missing required param: text" },
        { "/watermarkimage", "Missing required param: image" },
        { "/watermarkimage?image=x", "Unable to read watermark image." },
        { "/resize?width=ten", "Error while processing parameters, error while processing "
                               "parameter \"width\" with value \"ten\"" },
        { "/flip?force=yes", "parameter \"force\" with value \"yes\"" },
        { "/flip?type=jpg", "Unsupported output image format" },
        { "/flip?type=AUTO", "Unsupported output image format" },
        { "/flip?type=svg", "Unsupported image output type" },
        { "/extract?left=19999&areawidth=2&areaheight=2", "bad extract area" },
        { "/crop?height=10", "Maximum image size exceeded" },
        { "/thumbnail?width=1e30", "Maximum image size exceeded" },
        { "/zoom?factor=1e30", "Maximum image size exceeded" },
        { "/pipeline", "Missing or invalid pipeline operations JSON" },
        { PIPELINE "[]", "Missing or invalid pipeline operations JSON" },
        { PIPELINE "[{", "Error while processing parameters, " },
        { PIPELINE "{}", "Error while processing parameters, " },
        { PIPELINE "[1]", "Error while processing parameters, " },
        { PIPELINE "[{\"name\":\"flip\"}]", "unknown field \"name\"" },
        { PIPELINE "[{\"operation\":\"flip\",\"params\":[]}]", "wrong type" },
        { PIPELINE "[" FIVE_FLIPS "," FIVE_FLIPS "," FLIP "]", "Maximum allowed pipeline" },
        { PIPELINE "[{\"operation\":\"info\",\"ignore_failure\":true}]", "operation name: info" },
        { PIPELINE "[{\"operation\":\"watermarkimage\"}]", "operation name: watermarkimage" },
        { PIPELINE "[{\"operation\":\"flip\",\"ignore_failure\":true,\"params\":{\"type\":true}}]",
          "parameter \"type\" with value \"true\"" },
        { PIPELINE "[{\"operation\":\"convert\",\"params\":{\"type\":\"auto\"}}]",
          "Invalid image type: auto" },
        { PIPELINE "[" FLIP ",{\"operation\":\"crop\"}]", "Missing required param" },
    };
    const img_probe probe = test_jpeg_probe((img_size){ 20000, 100 }, 1);
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        img_recipe recipe;
        srv_problem problem = { 0 };
        if (test_translate(cases[i][0], &probe, &recipe, &problem) || problem.status != 400 ||
            !strstr(problem.detail, cases[i][1]))
            fail_msg("%s: %u %s", cases[i][0], problem.status, problem.detail);
        img_recipe_clear(&recipe);
    }
}

static img_spec output_of(const char *target)
{
    const img_probe probe = test_jpeg_probe((img_size){ 200, 100 }, 1);
    img_recipe recipe = test_must_translate(target, &probe);
    const img_spec output = *recipe.outputs;
    img_recipe_clear(&recipe);
    return output;
}

static void the_output_has_its_defaults(void **state)
{
    (void)state;
    img_spec out = output_of("/flip?unknown=1&quality=");
    assert_true(out.encoding.format == IMG_JPEG && out.encoding.quality == 75 && out.frame == 0);
    assert_true(out.metadata == IMG_METADATA_ALL && out.profile == IMG_PROFILE_KEEP);
    assert_true(out.encoding.subsampling == IMG_420 && !out.encoding.progressive);

    out = output_of("/flip?quality=90&quality=10&interlace=T&stripmeta=1");
    assert_true(out.encoding.quality == 90 && out.encoding.subsampling == IMG_444);
    assert_true(out.encoding.progressive);
    assert_true(out.metadata == IMG_METADATA_NONE && out.profile == IMG_PROFILE_SRGB);

    out = output_of("/convert?type=PNG&palette=true&compression=9&noprofile=true");
    assert_true(out.encoding.format == IMG_PNG && out.encoding.colors == 256);
    assert_int_equal(out.encoding.effort, 9);
    assert_true(out.metadata == IMG_METADATA_ALL && out.profile == IMG_PROFILE_SRGB);

    assert_int_equal(output_of("/convert?type=avif").encoding.format, IMG_AVIF);
    assert_int_equal(output_of("/convert?type=auto").encoding.format, IMG_JPEG);
    assert_int_equal(output_of("/thumbnail?type=webp&width=16384").encoding.format, IMG_JPEG);
}

static void a_pipeline_ends_in_its_last_type_and_its_last_steps_quality(void **state)
{
    (void)state;
    const img_spec out = output_of(
        PIPELINE "[{\"operation\":\"convert\",\"params\":{\"type\":\"gif\",\"quality\":9}},"
                 "{\"Operation\":\"flip\",\"params\":{\"stripmeta\":true,\"quality\":60}},"
                 "{\"operation\":\"crop\",\"ignore_failure\":true,\"params\":{\"type\":\"png\"}}]"
                 "&type=tiff&quality=1");
    assert_int_equal(out.encoding.format, IMG_GIF);
    assert_int_equal(out.encoding.quality, 60);
    assert_int_equal(out.metadata, IMG_METADATA_NONE);
    assert_int_equal(output_of(PIPELINE "[" FIVE_FLIPS "," FIVE_FLIPS "]").encoding.quality, 75);
}

static void text_is_sized_by_its_font_and_dpi(void **state)
{
    static const struct {
        const char *target;
        unsigned tenths;
    } cases[] = {
        { "/watermark?text=a", 208 },
        { "/watermark?text=a&font=serif", 208 },
        { "/watermark?text=a&font=sans+bold+12&dpi=144", 240 },
        { "/watermark?text=a&font=sans+30px", 300 },
        { "/watermark?text=a&dpi=1e9", 10 * IMG_MAX_CAPTION_EM },
    };
    const img_probe probe = test_jpeg_probe((img_size){ 1200, 100 }, 1);
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        img_recipe recipe = test_must_translate(cases[i].target, &probe);
        const img_caption *caption = &recipe.steps[recipe.step_count - 1].caption;
        assert_int_equal((unsigned)(caption->size * 10), cases[i].tenths);
        assert_true(caption->wrap == 200 && caption->gap.width == 200 && caption->margin == 100);
        assert_true(caption->repeat && caption->color.a == 64 && caption->color.r == 0);
        img_recipe_clear(&recipe);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_are_written_as_go_writes_them),
        cmocka_unit_test(mistakes_are_told_in_its_words),
        cmocka_unit_test(the_output_has_its_defaults),
        cmocka_unit_test(a_pipeline_ends_in_its_last_type_and_its_last_steps_quality),
        cmocka_unit_test(text_is_sized_by_its_font_and_dpi),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
