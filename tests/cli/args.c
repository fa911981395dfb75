/* Flags, settings and sizes. */
#include <stdlib.h>

#include "cli/args.h"
#include "imaging/options/values.h"
#include "tests/cli/sandbox.h"

#define WORDS(...) ((char *const[]){ __VA_ARGS__, NULL })

static cli_args parse(unsigned command, char *const *words)
{
    cli_args args;
    img_error error;
    if (cli_args_parse(&args, command, words, &error))
        fail_msg("%s", error.text);
    return args;
}

static void refuse(unsigned command, char *const *words, const char *says)
{
    cli_args args;
    img_error error;
    assert_int_equal(cli_args_parse(&args, command, words, &error), IMG_BAD_OPTION);
    assert_contains(error.text, says);
    cli_args_clear(&args);
}

static void sizes_take_units(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t bytes;
    } good[] = { { "1", 1 },
                 { "500B", 500 },
                 { "64k", 65536 },
                 { "128M", 134217728 },
                 { "128mb", 134217728 },
                 { "512Mi", 536870912 },
                 { "1.5GiB", 1610612736 },
                 { "80G", 85899345920 },
                 { "268435456", 268435456 } };
    static const char *const bad[] = { "",      "0",           "-1",      "+1",  "M",   "1.5",
                                       "1e3",   "inf",         "1Q",      "1MM", "1 1", "0x10",
                                       "1..2M", "9999999999G", "0.0001K", "1iB", "1,5G" };
    uint64_t bytes;
    for (size_t i = 0; i < IMG_COUNT(good); i++) {
        assert_true(img_read_size(img_text_of(good[i].text), &bytes));
        assert_int_equal(bytes, good[i].bytes);
    }
    for (size_t i = 0; i < IMG_COUNT(bad); i++) {
        if (img_read_size(img_text_of(bad[i]), &bytes))
            fail_msg("'%s' is taken for a size", bad[i]);
    }
}

static void a_number_may_be_left_out(void **state)
{
    (void)state;
    cli_args args = parse(
        CLI_CONVERT, WORDS("--trim", "1.png", "--blur", "2.5", "--sharpen", "off", "--median"));
    img_recipe recipe;
    img_error error;
    require(img_options_to_recipe(args.options, 1, &recipe, &error) == IMG_OK);
    const img_spec *spec = recipe.outputs;
    assert_true(spec->trim == 10 && spec->blur == 2.5 && spec->sharpen == 0 && spec->median == 3);
    assert_int_equal(args.operand_count, 1);
    img_recipe_clear(&recipe);
    cli_args_clear(&args);
}

static void flags_options_and_inputs_mix(void **state)
{
    (void)state;
    cli_args args = parse(CLI_CONVERT, WORDS("a", "--width", "400", "--enlarge", "b", "-o", "-",
                                             "--rotate", "-90", "--orient=no", "--memory=1G", "-",
                                             "-v", "--", "--height", "--"));
    static const char *const operands[] = { "a", "b", "-", "--height", "--" };
    assert_int_equal(args.operand_count, IMG_COUNT(operands));
    for (size_t i = 0; i < IMG_COUNT(operands); i++)
        assert_string_equal(args.operands[i], operands[i]);
    assert_string_equal(args.values.output, "-");
    assert_int_equal(args.values.memory, 1 << 30);
    assert_true(args.values.verbose);

    img_recipe recipe;
    img_error error;
    require(img_options_to_recipe(args.options, 1, &recipe, &error) == IMG_OK);
    const img_spec *spec = recipe.outputs;
    assert_true(spec->box.width == 400 && spec->box.height == 0 && spec->rotate == 270);
    assert_true(spec->enlarge && !spec->orient);
    img_recipe_clear(&recipe);
    cli_args_clear(&args);
}

static void every_setting_reaches_its_field(void **state)
{
    (void)state;
    cli_args args =
        parse(CLI_SERVE, WORDS("--listen=l", "--cache-dir=c", "--devices=d", "--jpeg-route=HOST",
                               "--workers=1", "--memory=2", "--device-memory=3", "--max-body=4",
                               "--max-pixels=5", "--max-outputs=6", "--queue=7"));
    const cli_values *got = &args.values;
    assert_true(*got->listen == 'l' && *got->cache_dir == 'c' && *got->devices == 'd');
    assert_int_equal(got->jpeg_route, IMG_ROUTE_HOST);
    const uint64_t numbers[] = { got->workers,  got->memory,     got->device_memory,
                                 got->max_body, got->max_pixels, got->max_outputs,
                                 got->queue };
    for (size_t i = 0; i < IMG_COUNT(numbers); i++)
        assert_int_equal(numbers[i], i + 1);
    cli_args_clear(&args);
}

static void flags_beat_variables(void **state)
{
    (void)state;
    setenv("IMGCL_MAX_BODY", "2K", true);
    setenv("IMGCL_QUEUE", "5", true);
    setenv("IMGCL_WORKERS", "", true);
    cli_args args = parse(CLI_SERVE, WORDS("--queue", "9"));
    assert_true(args.values.max_body == 2048 && args.values.queue == 9 && !args.values.workers);
    cli_args_clear(&args);

    setenv("IMGCL_MAX_BODY", "lots", true);
    refuse(CLI_SERVE, WORDS("-v"), "IMGCL_MAX_BODY takes a size");
    args = parse(CLI_CONVERT, WORDS("a")); /* which has no such setting */
    cli_args_clear(&args);
    unsetenv("IMGCL_MAX_BODY");
    unsetenv("IMGCL_QUEUE");
}

static void mistakes_are_named(void **state)
{
    (void)state;
    refuse(CLI_CONVERT, WORDS("--widht=5"), "unknown flag --widht; did you mean --width?");
    refuse(CLI_CONVERT, WORDS("-quality", "5"), "did you mean --quality?");
    refuse(CLI_CONVERT, WORDS("--negate"), "did you mean --invert?");
    refuse(CLI_CONVERT, WORDS("--out", "x"), "did you mean --output?");
    refuse(CLI_SERVE, WORDS("--max_body=1"), "did you mean --max-body?");
    refuse(CLI_SERVE, WORDS("--zzzzzz"), "unknown flag --zzzzzz; see --help");
    refuse(CLI_SERVE, WORDS("--width", "5"), "--width belongs to another command");
    refuse(CLI_CONVERT, WORDS("--listen", "5"), "--listen belongs to another command");
    refuse(CLI_SERVE, WORDS("8080"), "unexpected '8080'");
    refuse(CLI_CONVERT, WORDS("--width"), "--width needs a value");
    refuse(CLI_CONVERT, WORDS("-o", "--width", "5"), "-o needs a value");
    refuse(CLI_CONVERT, WORDS("-o", ""), "-o takes OUTPUT");
    refuse(CLI_CONVERT, WORDS("--width", "-5"), "width");
    refuse(CLI_SERVE, WORDS("--workers", "0"), "from 1 to 1024, not '0'");
    refuse(CLI_SERVE, WORDS("--queue", "99999999999999999999"), "--queue takes a whole number");
    refuse(CLI_SERVE, WORDS("--jpeg-route", "gpu"), "auto, device, host");
    refuse(CLI_BENCH, WORDS("--seconds", "nan"), "--seconds takes");
    refuse(CLI_BENCH, WORDS("--json=maybe"), "true or false");
}

static void a_second_list_does_not_drop_the_first(void **state)
{
    (void)state;
    refuse(CLI_CONVERT, WORDS("--files-from=a", "--files-from=b"),
           "--files-from can be given only");
    refuse(CLI_CONVERT, WORDS("-o", "a.png", "--output", "a.gif"), "only once");
    refuse(CLI_CONVERT, WORDS("--recipe=a", "--recipe=b"), "only once");
    refuse(CLI_SERVE, WORDS("--overlays=a=a.png", "--overlays=b=b.png"), "only once");

    setenv("IMGCL_OVERLAYS", "a", true);
    cli_args args = parse(CLI_SERVE, WORDS("--overlays=b", "--queue=1", "--queue=2"));
    assert_true(*args.values.overlays == 'b' && args.values.queue == 2);
    cli_args_clear(&args);
    unsetenv("IMGCL_OVERLAYS");
}

static void a_boolean_is_not_taken_for_an_input(void **state)
{
    (void)state;
    refuse(CLI_CONVERT, WORDS("a", "--orient", "false"), "only as --orient=false");
    refuse(CLI_CONVERT, WORDS("--skip-existing", "no", "a"), "only as --skip-existing=no");
    put_text("1/a", "");
    cli_args args = parse(CLI_CONVERT, WORDS("--enlarge", "1"));
    assert_int_equal(args.operand_count, 1);
    cli_args_clear(&args);
}

static void no_flag_hides_an_option(void **state)
{
    (void)state;
    for (size_t i = 0; cli_flag_at(i); i++)
        assert_null(img_option_find(cli_flag_at(i)->name));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_take_units),
        cmocka_unit_test(flags_options_and_inputs_mix),
        cmocka_unit_test(a_number_may_be_left_out),
        cmocka_unit_test(every_setting_reaches_its_field),
        cmocka_unit_test(flags_beat_variables),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_second_list_does_not_drop_the_first),
        sandboxed(a_boolean_is_not_taken_for_an_input),
        cmocka_unit_test(no_flag_hides_an_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
