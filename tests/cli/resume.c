/* --skip-existing makes only what is missing, and decodes nothing for what is there. */
#include <stdio.h>

#include "tests/cli/sandbox.h"

/* The headers stay whole, so only decoding would notice. */
#define SPOIL(files) "truncate -s -200 " files " && "

static void every_kind_of_name_is_found_without_decoding(void **state)
{
    static const char *const outputs[] = {
        "out/",
        "'out/{name}.bin' --format auto --lossless --width 8 --trim 0",
        "'out/{name}-{width}x{height}.{ext}' --width 20,500,600 --rotate 90 --normalize",
        "'out/{name}.{ext}' --format auto --colors 4",
    };
    for (size_t i = 0; i < IMG_COUNT(outputs); i++) {
        put_image("in/a.JPEG", IMG_JPEG, 96, 64);
        put_image("in/b", IMG_PNG, 48, 40);
        char command[512];
        snprintf(command, sizeof command,
                 "rm -rf out && imgcl convert in -o %s && " SPOIL(
                     "in/*") "imgcl convert in --skip-existing -o %s",
                 outputs[i], outputs[i]);
        run(*state, 0, "to 0 files (0.0 KiB)", command);
        assert_contains(((sandbox *)*state)->err, "2 done already");
    }
}

static void only_missing_outputs_are_written(void **state)
{
    put_image("in/a.png", IMG_PNG, 64, 32);
    put_text("out/a-8.png", "kept");
    put_text("out/a-16.png", ""); /* as a power cut leaves it */
    run(*state, 0, "to 2 files",
        "imgcl convert in -v -o 'out/{name}-{width}.{ext}' --width 8,16,32 --skip-existing &&"
        "[ $(cat out/a-8.png) = kept ]");
    assert_image("out/a-16.png", IMG_PNG, 16, 8);
    assert_image("out/a-32.png", IMG_PNG, 32, 16);
}

static void a_size_that_only_trimming_tells_is_still_left_alone(void **state)
{
    put_image("a.png", IMG_PNG, 32, 32);
    put_text("out/48.png", "of the size before trimming");
    run(*state, 0, "1 done already",
        "imgcl convert a.png -o padded.png --pad 8 --background black &&"
        "set -- convert padded.png -o 'out/{width}.png' --trim 0 --skip-existing &&"
        "imgcl \"$@\" && [ -s out/32.png ] && echo kept >out/32.png &&"
        "imgcl \"$@\" && [ $(cat out/32.png) = kept ]");
}

static void conflicts_are_reported_again(void **state)
{
    put_image("in/a.jpg", IMG_JPEG, 16, 16);
    put_image("in/a.png", IMG_PNG, 16, 16);
    put_text("out/a.gif", "old");
    run(*state, 1, "in/a.png: out/a.gif is already the result of in/a.jpg",
        "imgcl convert in -o out/ --format gif --skip-existing");
    run(*state, 1, "in/a.png is an input", "imgcl convert in/a.png -o in/ --skip-existing");
    run(*state, 1, "is another result of this batch",
        "mv in/a.png in/b.png && ln -s a.gif out/b.gif &&"
        "imgcl convert in -o out/ --format gif --skip-existing");
}

static void shards_of_a_list_resume_and_report_apart(void **state)
{
    sandbox *box = *state;
    put_image("a.png", IMG_PNG, 16, 16);
    run(box, 0, NULL,
        "mkdir in out && tee in/{10..29}.png <a.png >/dev/null && echo old | tee out/{10..16}.png "
        "&&"
        "for i in 0 1; do find in -type f -print0 |"
        "  imgcl convert --files-from - -o out/ --shard $i/2 --skip-existing --report r$i || exit; "
        "done");
    run(box, 0, NULL,
        "[ -s r0 ] && [ -s r1 ] && cut -d'\"' -f6 r? | sort | diff - <(ls in/*) &&"
        "cat r? | grep -c '\"exists\"' && grep -lx old out/* | wc -l && ls out | wc -l");
    assert_string_equal(box->out, "7\n7\n20\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(every_kind_of_name_is_found_without_decoding),
        sandboxed(only_missing_outputs_are_written),
        sandboxed(a_size_that_only_trimming_tells_is_still_left_alone),
        sandboxed(conflicts_are_reported_again),
        sandboxed(shards_of_a_list_resume_and_report_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
