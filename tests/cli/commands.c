/* The commands other than `convert`, run as a user would. */
#include <jansson.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/args.h"
#include "tests/cli/sandbox.h"

static double number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    require(json_is_number(value));
    return json_number_value(value);
}

static void help_lists_what_there_is(void **state)
{
    sandbox *box = *state;
    run(box, 0, NULL, "imgcl --version");
    assert_string_equal(box->out, "imgcl " IMGCL_VERSION "\n");
    run(box, 0, NULL, "imgcl --help");
    assert_contains(box->out, "imgcl bench");
    run(box, 0, NULL, "imgcl help serve");
    assert_contains(box->out, "--max-body SIZE");
    assert_null(strstr(box->out, "--width"));
    run(box, 0, NULL, "imgcl convert --help");
    for (size_t i = 0; img_option_at(i); i++)
        assert_contains(box->out, img_option_at(i)->name);

    run(box, 2, "did you mean convert?", "imgcl covnert");
    run(box, 2, "did you mean --version?", "imgcl version");
    run(box, 2, "--help", "imgcl");
    run(box, 1, "cannot write to standard output", "imgcl --help >&-");
}

static void info_gives_a_line_for_each_image(void **state)
{
    sandbox *box = *state;
    put_image("a\"\xff.jpg", IMG_JPEG, 90, 60);
    put_image("b.png", IMG_PNG, 7, 5);
    put_text("c.txt", "words");
    run(box, 1, "c.txt: ", "imgcl info a*.jpg c.txt - <b.png");
    json_t *first = json_loads(box->out, JSON_DISABLE_EOF_CHECK, NULL);
    json_t *second = json_loads(box->out + strcspn(box->out, "\n"), 0, NULL);
    assert_true(number(first, "width") == 90 && number(second, "height") == 5);
    assert_string_equal(json_string_value(json_object_get(first, "file")), "a\"\uFFFD.jpg");
    json_decref(first);
    json_decref(second);
}

static void devices_are_ranked_and_probed(void **state)
{
    sandbox *box = *state;
    run(box, 0, NULL, "imgcl devices --devices cpu,most-units --json --rank --probe-limits");
    json_t *list = json_loads(box->out, 0, NULL);
    int rank, queues, buffers;
    double rate;
    require(json_unpack(list, "{s:[{s:i, s:f, s:i, s:i}]}", "devices", "rank", &rank,
                        "interactions_per_second", &rate, "probed_queues", &queues,
                        "probed_buffers", &buffers) == 0);
    assert_true(rank == 1 && rate > 0 && queues == 1024 && buffers == 4096);
    json_decref(list);
    run(box, 0, NULL, "imgcl devices --devices cpu --probe-limits");
    assert_contains(box->out, "1024     4096");
}

static void devices_are_listed_both_ways(void **state)
{
    sandbox *box = *state;
    run(box, 0, NULL, "imgcl devices --json");
    json_t *list = json_loads(box->out, 0, NULL);
    const json_t *device = json_array_get(json_object_get(list, "devices"), 0);
    const char *name = json_string_value(json_object_get(device, "name"));
    require(name);
    run(box, 0, "the default cache-dir is unusable",
        "touch file; mkdir tmp; unset POCL_CACHE_DIR IMGCL_CACHE_DIR;"
        "TMPDIR=$PWD/tmp XDG_CACHE_HOME=$PWD/file imgcl devices && rmdir tmp");
    assert_contains(box->out, name);
    json_decref(list);
}

static void pocl_keeps_to_the_cpus_allowed(void **state)
{
    sandbox *box = *state;
    char command[160];
    snprintf(command, sizeof command,
             "unset POCL_MAX_PTHREAD_COUNT POCL_CPU_MAX_CU_COUNT;"
             "taskset -c %d \"$IMGCL\" devices --devices portable --json",
             sched_getcpu());
    run(box, 0, NULL, command);
    assert_contains(box->out, "\"units\":1,");
}

static void bench_counts_whole_rotations(void **state)
{
    sandbox *box = *state;
    put_image("a.jpg", IMG_JPEG, 640, 480);
    put_image("b.png", IMG_PNG, 64, 64);
    run(box, 0, NULL, "imgcl convert a.jpg b.png -o out/ --width 50 && cat out/* | wc -c");
    const long bytes = strtol(box->out, NULL, 10) / 2;

    run(box, 0, NULL,
        "imgcl bench a.jpg b.png --width 50 --seconds .2 --concurrency 1 --json --kernels");
    json_t *report = json_loads(box->out, 0, NULL);
    const double images = number(report, "images"), seconds = number(report, "seconds");
    const json_t *routes = json_object_get(report, "jpeg_routes");
    assert_int_equal(number(report, "output_bytes"), bytes);
    assert_int_equal(number(routes, "device") + number(routes, "host"), images / 2);
    assert_true(seconds >= 0.2);
    assert_float_equal(number(report, "images_per_second") * seconds / images, 1, 1e-3);
    assert_true(number(report, "latency_median_ms") <= number(report, "latency_p99_ms"));
    assert_true(number(json_array_get(json_object_get(report, "kernels"), 0), "ms_per_image") > 0);
    json_decref(report);

    run(box, 1, "cut.jpg: ", "head -c 900 a.jpg >cut.jpg; imgcl bench a.jpg cut.jpg --seconds 60");
    assert_string_equal(box->out, "");
}

static void serve_finishes_its_requests_on_sigterm(void **state)
{
    put_image("a.jpg", IMG_JPEG, 2400, 1600);
    /* A second connection's answer shows that the server has turned to the first. */
    run(*state, 0, NULL,
        "set -e; \"$IMGCL\" serve --listen 127.0.0.1:0 --max-body 4M 2>log & server=$!;"
        "trap 'kill -9 $server 2>/dev/null || true; cat log >&2' EXIT;"
        "until grep -qs ready log; do kill -0 $server; ((SECONDS < 240)); sleep 0.05; done;"
        "port=$(sed -n 's/.*listening on .*://p' log); at=/dev/tcp/127.0.0.1/$port;"
        "ask() { exec 4<>$at; printf \"$1\\r\\n\\r\\n\" >&4; cat <&4; };"
        "ask 'GET /readyz HTTP/1.0' | grep -a ' 200 ';"
        "ask 'POST /v1/resize HTTP/1.0\\r\\nContent-Length: 5000000' | grep -a ' 413 ';"
        "status=0; imgcl serve --listen 127.0.0.1:$port 2>busy || status=$?;"
        "[ $status = 1 ]; grep $port busy;"
        "exec 3<>$at; printf 'POST /v1/resize?format=png HTTP/1.0\\r\\n' >&3;"
        "printf 'Content-Length: %d\\r\\n\\r\\n' $(wc -c <a.jpg) >&3; cat a.jpg >&3;"
        "ask 'GET /healthz HTTP/1.0'; kill $server;"
        "LC_ALL=C sed '1,/^\\r$/d' <&3 >got.png; wait $server");
    assert_image("got.png", IMG_PNG, 2400, 1600);
    run(*state, 2, "listen", "imgcl serve --listen 127.0.0.1:99999");
}

/* The bad port ends those that pass. */
static void serve_refuses_guards_that_nobody_could_pass(void **state)
{
#define SERVE "imgcl serve --listen 127.0.0.1:99999 "
    run(*state, 2, "token has a line break", SERVE "--token $'secret\\n'");
    run(*state, 2, "not 'example.com'", SERVE "--cors-origin example.com");
    run(*state, 2, "not 'https://*.a.test'",
        SERVE "--cors-origin 'https://a.test,https://*.a.test'");
    run(*state, 2, "not 'https://a.test/app'", SERVE "--cors-origin https://a.test/app");
    run(*state, 2, "listen", SERVE "--token 'a b' --cors-origin 'http://a.test:81/, app://b,null'");
    run(*state, 2, "listen", SERVE "--cors-origin '*'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(help_lists_what_there_is),
        sandboxed(info_gives_a_line_for_each_image),
        sandboxed(devices_are_listed_both_ways),
        sandboxed(devices_are_ranked_and_probed),
        sandboxed(pocl_keeps_to_the_cpus_allowed),
        sandboxed(bench_counts_whole_rotations),
        sandboxed(serve_finishes_its_requests_on_sigterm),
        sandboxed(serve_refuses_guards_that_nobody_could_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
