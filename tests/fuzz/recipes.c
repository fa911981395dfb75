/* JSON, as a recipe or as presets, is refused with a reason or can be followed. */
#include "imaging/options.h"
#include "tests/fuzz/checks.h"

#define RECIPE                                                                                   \
    "{\"version\": 1, \"steps\": [{\"crop\": [0, 0, 30, 20]}, {\"saturation\": 1.2, \"frame\": " \
    "0},"                                                                                        \
    "{\"convolve\": [[1, 2, 1], [2, 4, 2], [1, 2, 1]], \"rotate\": \"30\", \"tint\": null}],"    \
    "\"outputs\": [{\"name\": \"hero\", \"width\": [16, 8], \"format\": [\"png\", \"jpg\"]},"    \
    "{\"name\": \"icon\", \"width\": 4, \"height\": 4, \"fit\": \"cover\", \"enlarge\": true}]}"

void test_fuzz_seed(void)
{
    static const char wide[] = "\xFF\xFE{\0\"\0s\0t\0e\0p\0s\0\"\0:\0[\0]\0}\0";
    test_fuzz_add((img_span){ (const uint8_t *)wide, sizeof wide - 1 });
    test_fuzz_add_text(RECIPE);
    test_fuzz_add_text("\xEF\xBB\xBF{\"outputs\": [{\"width\": 9}, {\"height\": 9, \"blur\": 2}]}");
    test_fuzz_add_text("{\"version\": 1, \"presets\": {\"a\": " RECIPE "}}");
    test_fuzz_add_text(
        "{\"presets\": {\"a\": {\"width\": 5}, \"b\": {\"outputs\": [{\"pad\": 1}]}}}");
}

/* Destroys the options. `status` is that of giving them their recipe. */
static void check(img_options *options, img_status status, img_error *error)
{
    img_recipe recipe;
    if (status || img_options_to_recipe(options, TEST_FUZZ_MAX_OUTPUTS, &recipe, error)) {
        require(error->status == IMG_BAD_OPTION && error->text[0]);
    } else {
        test_fuzz_check_recipe(&recipe);
        img_recipe_clear(&recipe);
    }
    img_options_destroy(&options);
}

void test_fuzz_one(img_span json)
{
    img_error error;
    img_options *options = img_options_create();
    require(options);
    check(options, img_options_set_recipe(options, json, TEST_FUZZ_MAX_OUTPUTS, &error), &error);

    img_presets *presets;
    if (img_presets_create(&presets, json, TEST_FUZZ_MAX_OUTPUTS, &error)) {
        require(error.status == IMG_BAD_OPTION && error.text[0]);
        return;
    }
    options = img_options_create();
    require(options && !img_options_set(options, "height", "7", &error));
    check(options, img_options_set_preset(options, presets, "a", &error), &error);
    img_presets_destroy(&presets);
}
