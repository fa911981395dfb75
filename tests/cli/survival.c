/* A batch meets a full disk, an unreadable file and signals, and leaves nothing half made. */
#include <signal.h>

#include "tests/cli/sandbox.h"

/* The disk is a small one that only this test's processes see. */
#define ON_SMALL_DISK(command)                                                                   \
    "mkdir -p disk && unshare --map-root-user --mount bash -c 'mount -t tmpfs -o size=64k none " \
    "disk && " command "'"

static void need_small_disk(sandbox *box)
{
    start(box, ON_SMALL_DISK("true"));
    if (finish(box) != 0)
        skip();
}

static void a_full_disk_fails_only_what_does_not_fit(void **state)
{
    sandbox *box = *state;
    need_small_disk(box);
    put_image("in/a.png", IMG_PNG, 400, 400);
    put_image("in/b.png", IMG_PNG, 400, 400);
    put_image("c.png", IMG_PNG, 16, 16);
    run(box, 0, "in/b.png: cannot write disk/b.png: No space left on device",
        ON_SMALL_DISK("echo old >disk/a.png && ! \"$IMGCL\" convert in -o disk/ --report r &&"
                      "\"$IMGCL\" convert c.png -o disk/ && cp -r disk out"));
    assert_files(box, "out", "a.png c.png ");
    assert_image("out/c.png", IMG_PNG, 16, 16);
    run(box, 0, NULL, "[ $(cat out/a.png) = old ] && [ $(grep -c write_failed r) = 2 ]");
}

static void a_report_on_a_full_disk_ends_with_a_whole_line(void **state)
{
    sandbox *box = *state;
    need_small_disk(box);
    put_image("a.png", IMG_PNG, 8, 8);
    run(box, 0, NULL, "mkdir in && tee in/{100..199}.png <a.png >/dev/null");
    run(box, 0, "cannot write the report to disk/r: No space left on device",
        ON_SMALL_DISK("head -c 60K /dev/zero >disk/other &&"
                      "! \"$IMGCL\" convert in -o out/ --report disk/r && cp disk/r r"));
    run(box, 0, NULL, "[ -s r ] && ! grep -qv '}]}$' r && [ $(ls out | wc -l) = 100 ]");
}

static void what_cannot_be_read_fails_alone(void **state)
{
    sandbox *box = *state;
    put_image("in/a.png", IMG_PNG, 16, 16);
    put_image("in/b/c.png", IMG_PNG, 16, 16);
    put_image("in/d.png", IMG_PNG, 16, 16);
    /* Root must first give up the right to read everything. */
    run(box, 1, "in/a.png: Permission denied",
        "chmod 0 in/a.png in/b; trap 'chmod 700 in/b' EXIT; rights=-dac_override,-dac_read_search;"
        "((UID)) || set -- setpriv --bounding-set=$rights --inh-caps=$rights;"
        "\"$@\" \"$IMGCL\" convert in -o out/ --report r");
    assert_contains(box->err, "in/b: Permission denied");
    assert_files(box, "out", "d.png ");
    run(box, 0, NULL, "[ $(grep -c read_failed r) = 2 ]");
}

/* The batch cannot end, since its last input is a pipe that nobody writes to. */
static void interrupt(sandbox *box, int signal)
{
    put_image("a.jpg", IMG_JPEG, 64, 48);
    run(box, 0, NULL, "mkdir in && tee in/{100..499}.jpg <a.jpg >/dev/null && mkfifo never");
    start(box, "exec \"$IMGCL\" convert in never -o out/ --report r");
    wait_until("grep -qs in/110.jpg r");
    require(kill(box->child, signal) == 0);
    assert_int_equal(finish(box), -signal);

    run(box, 0, NULL,
        "find out -type f -exec cksum {} + | sed 's/ out.[0-9]*.jpg$//' | uniq | wc -l");
    assert_string_equal(box->out, "1\n");
    assert_image("out/110.jpg", IMG_JPEG, 64, 48);
    run(box, 0, NULL, "grep '}]}$' r | cut -d'\"' -f18 | xargs ls");
}

static void a_signal_leaves_whole_files_that_the_report_lists(void **state)
{
    static const int signals[] = { SIGINT, SIGTERM };
    for (size_t i = 0; i < IMG_COUNT(signals); i++) {
        interrupt(*state, signals[i]);
        run(*state, 0, NULL, "[ $(ls out | wc -l) = $(wc -l <r) ] && rm -r in out never r");
    }
}

static void a_killed_batch_is_resumed(void **state)
{
    interrupt(*state, SIGKILL);
    run(*state, 0, "done already",
        "imgcl convert in -o out/ --skip-existing --report r && diff <(ls in) <(ls -A out) &&"
        "[ $(wc -l <r) = 400 ]");
}

static void ctrl_c_drops_the_work_in_hand_and_says_what_is_left(void **state)
{
    sandbox *box = *state;
    put_image("a.png", IMG_PNG, 200, 200);
    run(box, 0, NULL, "yes a.png | head -n 5000 >list; true");
    start(box, "exec \"$IMGCL\" convert --files-from list -o out/ --report r");
    wait_until("[ -s r ]");
    require(kill(box->child, SIGINT) == 0);
    assert_int_equal(finish(box), -SIGINT);
    assert_contains(box->err, "; stopped with ");
    run(box, 1, NULL, "grep cancelled r");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(a_full_disk_fails_only_what_does_not_fit),
        sandboxed(a_report_on_a_full_disk_ends_with_a_whole_line),
        sandboxed(what_cannot_be_read_fails_alone),
        sandboxed(a_signal_leaves_whole_files_that_the_report_lists),
        sandboxed(a_killed_batch_is_resumed),
        sandboxed(ctrl_c_drops_the_work_in_hand_and_says_what_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
