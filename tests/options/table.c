/* What the table declares, for OpenAPI and the web page, is what the parser accepts. */
#include "imaging/options/table.h"

#include <stdio.h>
#include <string.h>

#include "tests/support/support.h"

static void expect(const img_option *option, const char *text, bool accepted)
{
    img_spec spec;
    img_error error;
    if ((img_option_apply(option, img_text_of(text), &spec, &error) == IMG_OK) != accepted)
        fail_msg("%s=%s should be %s", option->info.name, text, accepted ? "read" : "refused");
    if (!accepted)
        assert_string_equal(error.option, option->info.name);
}

static void expect_number(const img_option *option, double number, bool accepted)
{
    char text[32];
    snprintf(text, sizeof text, "%.12g", number);
    expect(option, text, accepted);
}

static void defaults_change_nothing(void **state)
{
    const img_spec defaults = IMG_SPEC_DEFAULTS;
    (void)state;
    for (size_t row = 0; row < IMG_OPTION_COUNT; row++) {
        const img_option *option = &img_option_table[row];
        if (!option->fallback)
            continue;
        img_spec spec = defaults;
        img_error error;
        assert_int_equal(img_option_apply(option, img_text_of(option->fallback), &spec, &error),
                         IMG_OK);
        /* A point has padding after its last field. */
        const size_t size =
            option->type == IMG_TYPE_POINT ? offsetof(img_gravity, smart) + 1 : option->size;
        if (memcmp((char *)&spec + option->offset, (const char *)&defaults + option->offset,
                   size) != 0)
            fail_msg("the default of %s is not %s", option->info.name, option->fallback);
        if (strncmp(option->info.values, option->fallback, strlen(option->fallback)) != 0)
            fail_msg("the values of %s do not start with its default", option->info.name);
    }
}

static void numbers_end_where_declared(void **state)
{
    (void)state;
    for (size_t row = 0; row < IMG_OPTION_COUNT; row++) {
        const img_option *option = &img_option_table[row];
        if (option->type < IMG_TYPE_WHOLE || option->type > IMG_TYPE_REAL)
            continue;
        const bool real = option->type == IMG_TYPE_REAL;
        const double step = real ? 0.001 : 1;
        expect_number(option, option->min, true);
        expect_number(option, option->max, true);
        expect_number(option, option->min - step, false);
        expect_number(option, option->max + 2 * step, false);
        expect_number(option, option->max - 0.5, real);
        expect_number(option, option->max - step, option->type != IMG_TYPE_ODD);
        if (option->usual_min < option->usual_max) {
            expect_number(option, option->usual_min, true);
            expect_number(option, option->usual_max, true);
        }
    }
}

static void types_take_their_own_values(void **state)
{
    static const struct {
        img_option_type type;
        const char *good, *bad;
    } cases[] = {
        { IMG_TYPE_BOOLEAN, "true", "2" },
        { IMG_TYPE_BYTES, "200K", "-1" },
        { IMG_TYPE_TEXT, "a, b", "" },
        { IMG_TYPE_COLOR, "ff880080", "ff88008" },
        { IMG_TYPE_RECTANGLE, "1,2,3,4", "1,2,3" },
        { IMG_TYPE_POINT, "0.25,1", "0.25,1.5" },
    };
    (void)state;
    for (size_t row = 0; row < IMG_OPTION_COUNT; row++) {
        const img_option *option = &img_option_table[row];
        for (size_t i = 0; i < IMG_COUNT(cases); i++) {
            if (cases[i].type == option->type) {
                expect(option, cases[i].good, true);
                expect(option, cases[i].bad, false);
            }
        }
        expect(option, "nonsense", option->type == IMG_TYPE_TEXT);
        const char *word;
        for (size_t i = 0; (word = img_option_word(option, i)); i++) {
            expect(option, word, true);
            if (option->type == IMG_TYPE_CHOICE)
                assert_non_null(strstr(option->info.values, word));
        }
    }
}

static void words_leave_out_other_spellings(void **state)
{
    static const char *const kernels[] = { "lanczos3", "mitchell", "cubic",
                                           "linear",   "box",      "nearest" };
    const img_option *option;
    img_error error;
    (void)state;
    require(img_option_lookup("kernel", &option, &error) == IMG_OK);
    for (size_t i = 0; i < IMG_COUNT(kernels); i++)
        assert_string_equal(img_option_word(option, i), kernels[i]);
    assert_null(img_option_word(option, IMG_COUNT(kernels)));
    assert_non_null(img_option_table->info.heading);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_change_nothing),
        cmocka_unit_test(numbers_end_where_declared),
        cmocka_unit_test(types_take_their_own_values),
        cmocka_unit_test(words_leave_out_other_spellings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
