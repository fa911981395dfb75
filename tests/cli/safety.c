/* `imgcl convert` loses nothing, and leaves nothing half made. */
#include "tests/cli/sandbox.h"

static void an_input_is_never_overwritten(void **state)
{
    put_image("in/a.jpg", IMG_JPEG, 64, 64);
    put_image("in/a.png", IMG_PNG, 48, 48);
    put_text("in/list", "in/a.jpg\n");
    run(*state, 0, NULL, "cp $(find /usr/share/fonts -name DejaVuSans.ttf -print -quit) in/font");
    run(*state, 0, NULL, "cp -r in before && ln in/a.jpg hard.jpg && ln -s in/a.jpg soft.jpg");
    static const char *const commands[] = {
        "imgcl convert in/a.jpg -o ./in/../in/a.jpg --width 8",
        "imgcl convert in/a.jpg -o hard.jpg --width 8",
        "imgcl convert in/a.jpg -o soft.jpg --width 8",
        "imgcl convert - -o in/a.jpg --width 8 <in/a.jpg",
        "imgcl convert in/a.jpg -o - --width 8 >>in/a.jpg",
        "imgcl convert --files-from in/list -o in/list",
        "imgcl convert in/a.jpg --font in/font --text A -o in/font",
        "imgcl convert in -o in/ --format png", /* the first result is named like the next input */
    };
    for (size_t i = 0; i < IMG_COUNT(commands); i++) {
        run(*state, 1, "is an input", commands[i]);
        run(*state, 0, NULL, "diff -r before in");
    }
}

static void the_first_input_gets_a_contested_name(void **state)
{
    /* Much the slower of the two, so it finishes last. */
    put_image("in/a.jpg", IMG_JPEG, 2400, 1200);
    put_image("in/a.png", IMG_PNG, 16, 16);
    run(*state, 1, "in/a.png: out/a.gif is already the result of in/a.jpg",
        "imgcl convert in -o out/ --format gif --width 600");
    assert_image("out/a.gif", IMG_GIF, 600, 300);
}

static void two_paths_to_one_file_are_noticed(void **state)
{
    put_image("in/x/a.png", IMG_PNG, 16, 16);
    put_image("in/y/a.png", IMG_PNG, 24, 24);
    run(*state, 1, "is another result of this batch",
        "mkdir -p out/x && ln -s x out/y && imgcl convert in -o out/");
    assert_files(*state, "out/x", "a.png ");
}

static void an_old_result_is_replaced_in_kind(void **state)
{
    put_image("a.png", IMG_PNG, 16, 16);
    put_text("private.png", "old");
    run(*state, 0, NULL,
        "chmod 600 private.png && ln -s private.png link.png && imgcl convert a.png -o link.png &&"
        "[ -L link.png ] && [ $(stat -c %a private.png) = 600 ]");
    assert_image("private.png", IMG_PNG, 16, 16);
    /* Only root can change the owner. */
    run(*state, 0, NULL,
        "chown 1:2 private.png; was=$(stat -c %u:%g private.png);"
        "imgcl convert a.png -o private.png && [ $(stat -c %u:%g private.png) = $was ]");
}

static void a_read_only_file_stays(void **state)
{
    put_image("a.png", IMG_PNG, 16, 16);
    put_text("out/a.png", "old");
    run(*state, 1, "out/a.png is read-only", "chmod a-w out/a.png && imgcl convert a.png -o out/");
    run(*state, 0, NULL,
        "imgcl convert a.png -o out/ --skip-existing && [ $(cat out/a.png) = old ]");
    assert_files(*state, "out", "a.png ");
}

static void pipes_are_written_not_replaced(void **state)
{
    put_image("a.png", IMG_PNG, 16, 16);
    run(*state, 0, NULL,
        "mkfifo pipe; timeout 120 cat pipe >got & imgcl convert a.png -o pipe && wait && [ -p pipe "
        "]");
    assert_image("got", IMG_PNG, 16, 16);
}

static void a_failed_write_keeps_the_old_file(void **state)
{
    put_image("a.png", IMG_PNG, 1200, 1200);
    put_text("out/a.png", "old");
    /* The first run fills the kernel cache, which the limit would hinder too. */
    run(*state, 1, "a.png: cannot write out/a.png: File too large",
        "imgcl convert a.png -o fits.png && ulimit -f 1500 && imgcl convert a.png -o out/");
    run(*state, 0, NULL, "[ $(cat out/a.png) = old ]");
    assert_files(*state, "out", "a.png ");

    run(*state, 1, "cannot write standard output", "imgcl convert a.png -o - | true");
    run(*state, 1, "cannot write to a.png/", "imgcl convert a.png -o a.png/");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(an_input_is_never_overwritten),
        sandboxed(the_first_input_gets_a_contested_name),
        sandboxed(two_paths_to_one_file_are_noticed),
        sandboxed(an_old_result_is_replaced_in_kind),
        sandboxed(a_read_only_file_stays),
        sandboxed(pipes_are_written_not_replaced),
        sandboxed(a_failed_write_keeps_the_old_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
