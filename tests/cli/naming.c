/* Which files are inputs, and what their results are called. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/convert/inputs.h"
#include "cli/convert/target.h"
#include "imaging/options.h"
#include "tests/cli/sandbox.h"

typedef struct {
    const char *output, *widths, *formats, *input;
    const char *wanted; /* the names of a JPEG's results, or part of the error */
} example;

static img_recipe make_recipe(const example *each)
{
    img_options *options = img_options_create();
    img_recipe recipe;
    img_error error;
    require(!each->widths || !img_options_set(options, "width", each->widths, &error));
    require(!each->formats || !img_options_set(options, "format", each->formats, &error));
    require(!img_options_to_recipe(options, 64, &recipe, &error));
    img_options_destroy(&options);
    return recipe;
}

static void results_are_named(void **state)
{
    (void)state;
    static const example examples[] = {
        { "x.png", NULL, NULL, "a.jpg", "x.png" },
        { "x.tmp", NULL, "png", "a.jpg", "x.tmp" },
        { "old.zip/", NULL, NULL, "a.jpg", "old.zip/a.jpg" },
        { "-", NULL, "gif", "a.jpg", "-" },
        { "out/", NULL, NULL, "2026/a b.JPEG", "out/2026/a b.JPEG" },
        { "out/", NULL, NULL, "misnamed.png", "out/misnamed.jpg" },
        { "out/", NULL, "jpeg", "a.JPEG", "out/a.jpg" },
        { "out/", NULL, "jpeg", "DSC1.HIF", "out/DSC1.jpg" },
        { "out/", NULL, NULL, "3d.mpo", "out/3d.jpg" },
        { "out/", NULL, NULL, "scan.001", "out/scan.001.jpg" },
        { "out/", NULL, NULL, "-", "out/stdin.jpg" },
        { "out/", NULL, NULL, "{dir}/{name}.jpg", "out/{dir}/{name}.jpg" },
        { "out/{name}/x.jpg", NULL, NULL, "...jpg", "out/...jpg/x.jpg" },
        { "exists", NULL, NULL, "a.jpg", "exists/a.jpg" },
        { "{names}", NULL, NULL, "a.jpg", "{names}/a.jpg" },
        { "{names}/new/", NULL, NULL, "a.jpg", "{names}/new/a.jpg" },
        { "{2026-12-25}/", NULL, NULL, "a.jpg", "{2026-12-25}/a.jpg" },
        { "out/", "400", "png,gif", "a.jpg", "out/a.png out/a.gif" },
        { "out/", "400,800", NULL, "a.jpg", "out/a-400.jpg out/a-800.jpg" },
        { "out/{output}/", "400", NULL, "d/a.jpg", "out/400/d/a.jpg" },
        { "{dir}/{name}.png", NULL, NULL, "a.jpg", "a.png" },
        { "o/{dir}/{name}_{width}x{height}.{ext}", "400", "png", "d/e/a.jpg", "o/d/e/a_30x20.png" },
    };
    put_text("exists/file", "");
    put_text("{names}/file", "");
    for (const example *each = examples; each < examples + IMG_COUNT(examples); each++) {
        img_recipe recipe = make_recipe(each);
        cli_target target;
        img_error error;
        if (cli_target_parse(&target, each->output, &recipe, &error))
            fail_msg("%s", error.text);
        char names[2 * PATH_MAX] = "", *end = names;
        for (size_t i = 0; i < recipe.count; i++) {
            const img_format asked = recipe.outputs[i].encoding.format;
            const img_output output = { .format = asked ? asked : IMG_JPEG, .size = { 30, 20 } };
            end = stpcpy(end, i ? " " : "");
            require(cli_target_name(&target, each->input, i, &output, end));
            end += strlen(end);
        }
        assert_string_equal(names, each->wanted);
        img_recipe_clear(&recipe);
    }
}

static void unworkable_outputs_are_usage_errors(void **state)
{
    (void)state;
    static const example examples[] = {
        { "x.png", NULL, "jpeg", NULL, "format jpeg contradicts the name x.png" },
        { "{name}.png", NULL, "png,gif", NULL, "format gif contradicts" },
        { "x.bmp", NULL, NULL, NULL, "does not write .bmp" },
        { "x.pdf", NULL, NULL, NULL, "does not write .pdf" },
        { "{name}.ICO", NULL, "png", NULL, "does not write .ICO" },
        { "x.jpg", "1,2", NULL, NULL, "2 outputs cannot go to x.jpg" },
        { "-", NULL, "png,gif", NULL, "2 outputs cannot go to -" },
        { "{name}.jpg", "1,2", NULL, NULL, "several sizes need" },
        { "{name}", NULL, "png,gif", NULL, "several formats need {ext}" },
        { "{name}-{widht}.jpg", NULL, NULL, NULL, "did you mean {width}?" },
        { "{name}-{w}.jpg", NULL, NULL, NULL, "unknown field {w}" },
        { "{name}.{format}", NULL, NULL, NULL, "unknown field {format}" },
        { "{quality}/", NULL, NULL, NULL, "unknown field {quality}" },
    };
    for (const example *each = examples; each < examples + IMG_COUNT(examples); each++) {
        img_recipe recipe = make_recipe(each);
        cli_target target;
        img_error error;
        assert_int_equal(cli_target_parse(&target, each->output, &recipe, &error), IMG_BAD_OPTION);
        assert_contains(error.text, each->wanted);
        img_recipe_clear(&recipe);
    }
}

static void a_name_too_long_is_not_cut(void **state)
{
    (void)state;
    img_recipe recipe = make_recipe(&(example){ 0 });
    cli_target target;
    img_error error;
    char input[PATH_MAX / 2 + 1] = "", name[PATH_MAX];
    memset(input, 'a', PATH_MAX / 2);
    require(!cli_target_parse(&target, "{name}{name}", &recipe, &error));
    assert_false(cli_target_name(&target, input, 0, &(img_output){ .format = IMG_PNG }, name));
    assert_true(cli_target_name(&target, input + 1, 0, &(img_output){ .format = IMG_PNG }, name));
    img_recipe_clear(&recipe);
}

static void assert_inputs(cli_inputs *inputs, const char *wanted)
{
    char got[256] = "", *end = got;
    uint64_t place = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        cli_input input;
        img_error error;
        require(!cli_inputs_read(inputs, &place, &input, &error));
        end += sprintf(end, "%s|", input.relative);
        free(input.path);
    }
    assert_string_equal(got, wanted);
    cli_inputs_clear(inputs);
}

static void folders_are_searched_in_order(void **state)
{
    run(*state, 0, NULL,
        "mkdir -p in/{b,out} elsewhere && touch in/{z,B,a,b/c,out/old} elsewhere/e &&"
        "ln -s .. in/b/up && ln -s ../elsewhere in/link && ln -s ../in elsewhere/back");
    cli_inputs inputs = { .avoid = "in/out" };
    img_error error;
    require(!cli_inputs_add(&inputs, "in/", &error) && !cli_inputs_add(&inputs, "in/b/c", &error));
    assert_inputs(&inputs, "B|a|b/c|link/e|z|c|");
}

static void lists_are_read_as_systems_write_them(void **state)
{
    run(*state, 0, NULL,
        "printf '\\xef\\xbb\\xbfa b\\r\\n\\r\\nd/c\\nlast' >lines; printf 'x\\ny\\0z\\0' >nuls");
    cli_inputs inputs = { 0 };
    img_error error;
    require(!cli_inputs_add_list(&inputs, "lines", &error));
    require(!cli_inputs_add_list(&inputs, "nuls", &error));
    assert_int_equal(cli_inputs_add_list(&inputs, "missing", &error), IMG_BAD_OPTION);
    assert_int_equal(cli_inputs_add_list(&inputs, ".", &error), IMG_BAD_OPTION);
    assert_inputs(&inputs, "a b|c|last|x\ny|z|");
}

static void a_list_in_utf16_is_refused(void **state)
{
    run(*state, 0, NULL,
        "printf '\\xef\\xbb\\xbfa.b' >marked; printf 'a.b\\r\\nc\\r\\n' >bare;"
        "for f in marked bare; do for e in LE BE; do iconv -f UTF-8 -t UTF-16$e $f >$f$e; done; "
        "done");
    static const char *const lists[] = { "markedLE", "markedBE", "bareLE", "bareBE" };
    for (size_t i = 0; i < IMG_COUNT(lists); i++) {
        cli_inputs inputs = { 0 };
        img_error error;
        assert_int_equal(cli_inputs_add_list(&inputs, lists[i], &error), IMG_BAD_OPTION);
        assert_contains(error.text, "save it as UTF-8");
        assert_inputs(&inputs, "");
    }
}

static void a_long_list_is_read_in_pieces(void **state)
{
    run(*state, 0, NULL,
        "seq -f 'n%g' 9000 >lines; tr '\\n' '\\0' <lines >nuls; printf %9000s >endless");
    cli_inputs inputs = { 0 };
    img_error error;
    require(!cli_inputs_add_list(&inputs, "lines", &error));
    require(!cli_inputs_add_list(&inputs, "nuls", &error));
    assert_int_equal(cli_inputs_add_list(&inputs, "endless", &error), IMG_BAD_OPTION);
    assert_int_equal(inputs.count, 18000);
    uint64_t place = 0;
    for (size_t i = 0; i < inputs.count; i++) {
        cli_input input;
        require(!cli_inputs_read(&inputs, &place, &input, &error));
        assert_int_equal(strtol(input.path + 1, NULL, 10), i % 9000 + 1);
        free(input.path);
    }
    cli_inputs_clear(&inputs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(results_are_named),
        sandboxed(unworkable_outputs_are_usage_errors),
        sandboxed(a_name_too_long_is_not_cut),
        sandboxed(folders_are_searched_in_order),
        sandboxed(lists_are_read_as_systems_write_them),
        sandboxed(a_list_in_utf16_is_refused),
        sandboxed(a_long_list_is_read_in_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
