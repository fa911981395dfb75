/* Options as people type them, and the recipes they make. */
#include <stdlib.h>
#include <string.h>

#include "imaging/options.h"
#include "tests/support/support.h"

enum { MAX_OUTPUTS = 8 };

/* `query` is "name=value&name", with nothing escaped. */
static img_status parse(const char *query, img_recipe *recipe, img_error *error)
{
    img_options *options = img_options_create();
    char *copy = strdup(query), *rest = *query ? copy : NULL;
    require(options && copy);
    img_status status = IMG_OK;
    while (rest && status == IMG_OK) {
        char *value = strsep(&rest, "&");
        const char *name = strsep(&value, "=");
        status = img_options_set(options, name, value, error);
    }
    *recipe = (img_recipe){ 0 };
    if (status == IMG_OK)
        status = img_options_to_recipe(options, MAX_OUTPUTS, recipe, error);
    img_options_destroy(&options);
    free(copy);
    return status;
}

static img_recipe must_parse(const char *query, size_t count)
{
    img_recipe recipe;
    img_error error;
    if (parse(query, &recipe, &error) != IMG_OK)
        fail_msg("%s: %s", query, error.text);
    require(recipe.count == count && recipe.outputs);
    return recipe;
}

typedef double matrix_rows[4][5];

#define GIVES(query, member, type, ...)                                               \
    {                                                                                 \
        query, offsetof(img_spec, member), &(const type){ __VA_ARGS__ }, sizeof(type) \
    }

typedef struct {
    const char *query;
    size_t offset;
    const void *value;
    size_t size;
} reading;

static void check_readings(const reading *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        img_recipe recipe = must_parse(cases[i].query, 1);
        if (memcmp((char *)recipe.outputs + cases[i].offset, cases[i].value, cases[i].size) != 0)
            fail_msg("\"%s\" was misread", cases[i].query);
        img_recipe_clear(&recipe);
    }
}

static void geometry_is_read(void **state)
{
    const reading cases[] = {
        GIVES("enlarge", enlarge, bool, true),
        GIVES("enlarge=", enlarge, bool, true),
        GIVES("flatten=YES", flatten, bool, true),
        GIVES("crop=1, 2, 30, 40", crop, img_rect, 1, 2, 30, 40),
        GIVES("crop=-10,-5,30,40", crop, img_rect, 0, 0, 20, 35),
        GIVES("rotate= 90", rotate, double, 90),
        GIVES("rotate=+180", rotate, double, 180),
        GIVES("rotate=-90", rotate, double, 270),
        GIVES("rotate=-450", rotate, double, 270),
        GIVES("rotate=360.0", rotate, double, 0),
        GIVES("flip=Vertical", flip, img_flip, IMG_FLIP_VERTICAL),
        GIVES("flip=both&flip=horizontal", flip, img_flip, IMG_FLIP_HORIZONTAL),
        GIVES("WIDTH=010", box, img_size, 10, 0),
        GIVES("width=1,2&width=1000000&height=1", box, img_size, 1000000, 1),
        GIVES("width=auto&height=7", box, img_size, 0, 7),
        GIVES("fit=COVER", fit, img_fit, IMG_COVER),
        GIVES("fit=outside", fit, img_fit, IMG_OUTSIDE),
        GIVES("gravity=west&gravity=centre", gravity.x, double, 0.5),
        GIVES("gravity=west&gravity=centre", gravity.y, double, 0.5),
        GIVES("gravity=north", gravity.x, double, 0.5),
        GIVES("gravity=north", gravity.y, double, 0),
        GIVES("gravity=North-East", gravity.x, double, 1),
        GIVES("gravity=North-East", gravity.y, double, 0),
        GIVES("gravity=southwest", gravity.x, double, 0),
        GIVES("gravity=southwest", gravity.y, double, 1),
        GIVES("gravity=right bottom", gravity.x, double, 1),
        GIVES("gravity=right bottom", gravity.y, double, 1),
        GIVES("gravity=.25,1", gravity.x, double, 0.25),
        GIVES("gravity=.25,1", gravity.y, double, 1),
        GIVES("dpr=2.625", dpr, double, 2.625),
        GIVES("kernel=Mitchell", kernel, img_kernel, IMG_MITCHELL),
        GIVES("kernel=bilinear", kernel, img_kernel, IMG_LINEAR),
        GIVES("background=#f80", background, img_rgba, 255, 136, 0, 255),
        GIVES("background=F804", background, img_rgba, 255, 136, 0, 68),
        GIVES("background=#0A1b2C", background, img_rgba, 10, 27, 44, 255),
        GIVES("background=ffffff80", background, img_rgba, 255, 255, 255, 128),
        GIVES("background=RebeccaPurple", background, img_rgba, 102, 51, 153, 255),
        GIVES("background=light grey", background, img_rgba, 211, 211, 211, 255),
        GIVES("background=red&background=transparent", background, img_rgba, 0, 0, 0, 0),
        GIVES("trim", trim, int, 10),
        GIVES("trim=true", trim, int, 10),
        GIVES("trim=0", trim, int, 0),
        GIVES("trim=1", trim, int, 1),
        GIVES("trim=5&trim=false", trim, int, IMG_UNSET),
        GIVES("rotate=-12.5", rotate, double, 347.5),
        GIVES("rotate=0.1", rotate, double, 0.1),
        GIVES("rotate=-1e-30", rotate, double, 0),
        GIVES("gravity=smart", gravity.smart, bool, true),
        GIVES("gravity=smart&gravity=0,0", gravity.smart, bool, false),
        GIVES("linear", linear, bool, true),
    };
    (void)state;
    check_readings(cases, IMG_COUNT(cases));
}

static void operations_are_read(void **state)
{
    const reading cases[] = {
        GIVES("median", median, unsigned, 3),
        GIVES("median=1", median, unsigned, 0),
        GIVES("median=31", median, unsigned, 31),
        GIVES("blur", blur, double, 1),
        GIVES("blur=2.5", blur, double, 2.5),
        GIVES("blur=2&blur=off", blur, double, 0),
        GIVES("sharpen", sharpen, double, 1),
        GIVES("pixelate=8", pixelate, unsigned, 8),
        GIVES("convolve=0,-1,0, -1,5.5,-1, 0,-2,0", convolve, img_convolution, 3,
              { 0, -1, 0, -1, 5.5F, -1, 0, -2, 0 }),
        GIVES("matrix=1,2,3,4,5,6,7,8,9", matrix.given, bool, true),
        GIVES("matrix=1,2,3,4,5,6,7,8,9", matrix.rows, matrix_rows, { 1, 2, 3 }, { 4, 5, 6 },
              { 7, 8, 9 }, { 0, 0, 0, 1 }),
        GIVES("matrix=1,2,3,.25,4,5,6,.5,7,8,9,-1", matrix.rows, matrix_rows, { 1, 2, 3, 0, .25 },
              { 4, 5, 6, 0, .5 }, { 7, 8, 9, 0, -1 }, { 0, 0, 0, 1 }),
        GIVES("matrix=1 2 3 4 5\n6 7 8 9 10, 11 12 13 14 15  16 17 18 19 20", matrix.rows,
              matrix_rows, { 1, 2, 3, 4, 5 }, { 6, 7, 8, 9, 10 }, { 11, 12, 13, 14, 15 },
              { 16, 17, 18, 19, 20 }),
        GIVES("brightness=1.5", brightness, double, 1.5),
        GIVES("contrast=0.5", contrast, double, 0.5),
        GIVES("saturation=0", saturation, double, 0),
        GIVES("hue=-90", hue, double, 270),
        GIVES("gamma=2.2", gamma, double, 2.2),
        GIVES("greyscale", grayscale, bool, true),
        GIVES("invert", invert, bool, true),
        GIVES("normalise", normalize, bool, true),
        GIVES("tint=ff000080", tint, img_rgba, 255, 0, 0, 128),
        GIVES("pad=1", pad, img_margins, 1, 1, 1, 1),
        GIVES("pad=1 2", pad, img_margins, 1, 2, 1, 2),
        GIVES("pad=1,2,3", pad, img_margins, 1, 2, 3, 2),
        GIVES("pad=1,2,3,4", pad, img_margins, 1, 2, 3, 4),
        GIVES("radius=12", radius, uint32_t, 12),
        { "overlay=My Logo, v2.png", offsetof(img_spec, overlay.name), "My Logo, v2.png", 16 },
        GIVES("overlay_gravity=east", overlay.gravity.x, double, 1),
        GIVES("overlayOpacity=.5", overlay.opacity, double, 0.5),
        GIVES("overlay-scale=.25", overlay.scale, double, 0.25),
    };
    (void)state;
    check_readings(cases, IMG_COUNT(cases));
}

static void file_options_are_read(void **state)
{
    const reading cases[] = {
        GIVES("", orient, bool, true),
        GIVES("", encoding.quality, unsigned, 0),
        GIVES("", encoding.format, img_format, IMG_FORMAT_OF_INPUT),
        GIVES("orient=False", orient, bool, false),
        GIVES("orient=0", orient, bool, false),
        GIVES("orient=no", orient, bool, false),
        GIVES("progressive=on", encoding.progressive, bool, true),
        GIVES("format=JPG", encoding.format, img_format, IMG_JPEG),
        GIVES("format=gif", encoding.format, img_format, IMG_GIF),
        GIVES("quality=100", encoding.quality, unsigned, 100),
        GIVES("subsampling=4:2:2", encoding.subsampling, img_subsampling, IMG_422),
        GIVES("subsampling=444", encoding.subsampling, img_subsampling, IMG_444),
        GIVES("colors=2", encoding.colors, unsigned, 2),
        GIVES("frame=0", frame, int, 0),
        GIVES("frame=3&frame=All", frame, int, IMG_UNSET),
        GIVES("tolerant", tolerant, bool, true),
        GIVES("format=WebP", encoding.format, img_format, IMG_WEBP),
        GIVES("format=avif", encoding.format, img_format, IMG_AVIF),
        GIVES("format=auto", encoding.format, img_format, IMG_FORMAT_AUTO),
        GIVES("lossless", encoding.lossless, bool, true),
        GIVES("", encoding.effort, int, IMG_UNSET),
        GIVES("effort=0", encoding.effort, int, 0),
        GIVES("max-bytes=5000", encoding.max_bytes, size_t, 5000),
        GIVES("max-bytes=200 kB", encoding.max_bytes, size_t, 204800),
        GIVES("max-bytes=1.5M", encoding.max_bytes, size_t, 1572864),
        GIVES("metadata=copyright", metadata, img_metadata_choice, IMG_METADATA_COPYRIGHT),
        GIVES("profile=keep", profile, img_profile, IMG_PROFILE_KEEP),
    };
    (void)state;
    check_readings(cases, IMG_COUNT(cases));
}

static void errors_name_the_cause(void **state)
{
    static const char *const cases[][2] = {
        { "widht=1", "the nearest is \"width\"" },
        { "h=1", "the nearest is \"height\"" },
        { "type=webp", "the nearest is \"format\"" },
        { "Position=top", "the nearest is \"gravity\"" },
        { "Colrs=8", "the nearest is \"colors\"" },
        { "width", "width lacks a value" },
        { "width=1,", "width lacks a value" },
        { "width=0", "width cannot be \"0\"; it takes auto, whole pixels from 1 to 1000000" },
        { "width=-5", "width cannot be \"-5\"" },
        { "width=1,x,3", "width cannot be \"x\"" },
        { "width=1.5", "width cannot" },
        { "width=1 0", "width cannot" },
        { "width=0x10", "width cannot" },
        { "height=1000001", "height cannot" },
        { "height=4294967297", "height cannot" },
        { "dpr=0", "dpr cannot" },
        { "dpr=1,5", "dpr cannot" },
        { "dpr=nan", "dpr cannot" },
        { "dpr=1e999", "dpr cannot" },
        { "dpr=1.2.3", "dpr cannot" },
        { "crop=1,2,3", "X,Y,W,H" },
        { "crop=1,2,3,4,5", "X,Y,W,H" },
        { "crop=0,0,0,5", "X,Y,W,H" },
        { "crop=-5,0,5,5", "on the picture" },
        { "rotate=left", "any angle" },
        { "frame=-1", "frame cannot" },
        { "trim=256", "0 to 255" },
        { "median=4", "odd" },
        { "median=33", "3 to 31" },
        { "blur=1001", "up to 1000" },
        { "sharpen=-1", "sharpen cannot" },
        { "convolve=1", "9, 25, 49" },
        { "convolve=1,1,1,1,1,1,1,1,1,1", "9, 25, 49" },
        { "convolve=1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1", "9, 25, 49" },
        { "matrix=1,2,3,4,5,6,7,8", "9, 12 or 20" },
        { "matrix=1,2,3,4,,5,6,7,8,9", "9, 12 or 20" },
        { "gamma=0", "gamma cannot" },
        { "pad=1,2,3,4,5", "1 to 4" },
        { "pad=1,2.5", "whole" },
        { "pad=-1", "pad cannot" },
        { "overlay", "overlay lacks a value" },
        { "overlay-opacity=50", "0 to 1" },
        { "effort=10", "0 to 9" },
        { "max-bytes=1.5", "200K" },
        { "max-bytes=5X", "200K" },
        { "flip", "horizontal" },
        { "fit=cove", "inside, cover" },
        { "fit=covers", "inside, cover" },
        { "enlarge=-1", "enlarge cannot" },
        { "gravity=0.5", "gravity cannot" },
        { "gravity=0,1.1", "gravity cannot" },
        { "overlay-gravity=smart", "overlay-gravity cannot" },
        { "background=#12345", "background cannot" },
        { "background=#ggg", "background cannot" },
        { "format=jpeg,heic", "format cannot be \"heic\"" },
        { "format=a-name-longer-than-any-format", "jpeg, png, gif" },
        { "quality=0", "1 to 100" },
        { "quality=101", "1 to 100" },
        { "subsampling=411", "420, 422 or 444" },
        { "colors=257", "2 to 256" },
        { "width=1,2&height=1,2,3", "width has 2 values and height has 3" },
        { "width=1,2,3&format=png,gif,jpg", "9 outputs, and max-outputs is 8" },
    };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        img_recipe recipe;
        img_error error = { 0 };
        if (parse(cases[i][0], &recipe, &error) != IMG_BAD_OPTION ||
            !strstr(error.text, cases[i][1]))
            fail_msg("\"%s\" gave \"%s\"", cases[i][0], error.text);
        img_recipe_clear(&recipe);
    }
}

static void every_size_comes_in_every_format(void **state)
{
    static const struct {
        const char *query;
        img_size sizes[4];
    } cases[] = {
        { "width=1,2,3,4", { { 1, 0 }, { 2, 0 }, { 3, 0 }, { 4, 0 } } },
        { "width=9&height=1,2,3,4", { { 9, 1 }, { 9, 2 }, { 9, 3 }, { 9, 4 } } },
        { "height=5,6,auto,8&width=1, auto, 3, 4", { { 1, 5 }, { 0, 6 }, { 3, 0 }, { 4, 8 } } },
    };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        char query[100];
        stpcpy(stpcpy(query, "format=gif,jpeg&quality=7&"), cases[i].query);
        img_recipe recipe = must_parse(query, MAX_OUTPUTS);
        for (size_t n = 0; n < recipe.count; n++) {
            const img_spec *spec = &recipe.outputs[n];
            assert_memory_equal(&spec->box, &cases[i].sizes[n / 2], sizeof spec->box);
            assert_int_equal(spec->encoding.format, n % 2 ? IMG_JPEG : IMG_GIF);
            assert_int_equal(spec->encoding.quality, 7);
        }
        img_recipe_clear(&recipe);
    }
}

static void a_refused_value_changes_nothing(void **state)
{
    img_options *options = img_options_create();
    img_recipe recipe;
    img_error error;
    (void)state;
    assert_int_equal(img_options_set(options, "width", "5", &error), IMG_OK);
    assert_int_equal(img_options_set(options, "width", "6,x", &error), IMG_BAD_OPTION);
    assert_int_equal(img_options_set(options, "quality", "0", &error), IMG_BAD_OPTION);
    assert_int_equal(img_options_set(options, "dpr", "999", &error), IMG_BAD_OPTION);
    require(img_options_to_recipe(options, 1, &recipe, &error) == IMG_OK);
    assert_int_equal(recipe.outputs->box.width, 5);
    assert_int_equal(recipe.outputs->encoding.quality, 0);
    assert_true(recipe.outputs->dpr == 1);
    img_recipe_clear(&recipe);
    img_options_destroy(&options);
}

static void the_table_says_what_stands_alone(void **state)
{
    const img_option_info *option;
    size_t count = 0;
    (void)state;
    while ((option = img_option_at(count++))) {
        img_recipe recipe;
        img_error error;
        assert_ptr_equal(img_option_find(option->name), option);
        assert_int_equal(parse(option->name, &recipe, &error) == IMG_OK,
                         option->boolean || option->bare);
        img_recipe_clear(&recipe);
    }
    assert_true(count > 1);
    assert_null(img_option_find("widt"));
}

static void distance_counts_edits(void **state)
{
    (void)state;
    assert_int_equal(img_name_distance("Width", "width"), 0);
    assert_int_equal(img_name_distance("widht", "width"), 1);
    assert_int_equal(img_name_distance("kitten", "sitting"), 3);
    assert_int_equal(img_name_distance("", "fit"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(geometry_is_read),
        cmocka_unit_test(operations_are_read),
        cmocka_unit_test(file_options_are_read),
        cmocka_unit_test(errors_name_the_cause),
        cmocka_unit_test(every_size_comes_in_every_format),
        cmocka_unit_test(a_refused_value_changes_nothing),
        cmocka_unit_test(the_table_says_what_stands_alone),
        cmocka_unit_test(distance_counts_edits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
