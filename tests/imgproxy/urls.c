/* The grammar: signatures, options, presets and sources. */
#include <stdio.h>
#include <stdlib.h>

#include "server/imgproxy/source_url.h"
#include "tests/imgproxy/shared.h"

#define CAT "local:///photos/cat.jpg"
#define CAT_64 "bG9jYWw6Ly8vcGhvdG9zL2NhdC5qcGc"
#define SIGNED_PATH "/rs:fill:300:200/q:75/plain/" CAT "@webp"
#define SIGNATURE "IiGXlD2D5W-H2VQJ1FbUv_Yj4mC1m_dPVYyN3ZvHUlM"
#define KEY "696d67636c2d6b6579"
#define SALT "696d67636c2d73616c74"

/* A path gives a source, or else a refusal's status. */
typedef struct {
    const char *path, *source;
    unsigned status;
} example;

#define GIVES(path, source) \
    {                       \
        path, source, 200   \
    }
#define REFUSED(path, status) \
    {                         \
        path, NULL, status    \
    }
#define CHECK(settings, ...) check(settings, (const example[]){ __VA_ARGS__, { NULL, NULL, 0 } })

/* Takes the settings. */
static void check(srv_imgproxy_settings settings, const example *examples)
{
    for (const example *each = examples; each->path; each++) {
        srv_imgproxy_call call = { .order = settings.defaults };
        srv_problem problem = { .status = 200 };
        const bool good =
            srv_imgproxy_call_read(&call, &settings, img_text_of(each->path), &problem);
        if (problem.status != each->status || good != (each->status == 200))
            fail_msg("%s gives %u: %s", each->path, problem.status, problem.detail);
        if (good)
            assert_string_equal(call.source, each->source);
        free(call.source);
    }
    srv_imgproxy_settings_clear(&settings);
}

static void sources_are_plain_or_base64(void **state)
{
    (void)state;
    CHECK(TEST_SETTINGS("A=1"), GIVES("_/plain/" CAT, CAT), GIVES("_/w:1/plain/" CAT "@", CAT),
          GIVES("_/plain/http://a/b%3Fc=%40+%2525@png", "http://a/b?c=@+%25"),
          GIVES("_/" CAT_64, CAT), GIVES("_/w:1/" CAT_64 "=.png", CAT),
          GIVES("_/bG9jYWw6L/y8vcGhvdG9z/L2NhdC5qcGc.jpg", CAT),
          GIVES("_/w%3A1/plain/local:/photos/cat.jpg", CAT),
          GIVES("_/plain/https:/a/b", "https://a/b"), REFUSED("", 404), REFUSED("_", 404),
          REFUSED("/plain/" CAT, 404), REFUSED("w:1/plain/" CAT, 403), REFUSED("_/w:1", 404),
          REFUSED("_/plain/", 404), REFUSED("_/plain/a@b@png", 404), REFUSED("_/plain/a%", 404),
          REFUSED("_/plain/a%4", 404), REFUSED("_/plain/a%zz", 404), REFUSED("_/plain/a%00b", 404),
          REFUSED("_/plain/a@PNG", 404), REFUSED("_/" CAT_64 ".a.png", 404), REFUSED("_/a+b*", 404),
          REFUSED("_/fit/300/200/no/0/" CAT_64, 404), REFUSED("_/enc/" CAT_64, 404),
          GIVES("_/raw:1/plain/a@pdf", "a"));
    CHECK(TEST_SETTINGS("IMGPROXY_BASE64_URL_INCLUDES_FILENAME=true"),
          GIVES("_/" CAT_64 "/a.b.txt", CAT), GIVES("_/" CAT_64 ".png", CAT));
}

static void any_key_may_have_signed(void **state)
{
    (void)state;
    CHECK(TEST_SETTINGS("IMGPROXY_KEY=00ff, " KEY, "IMGPROXY_SALT=11," SALT,
                        "IMGPROXY_TRUSTED_SIGNATURES=friend,other"),
          GIVES(SIGNATURE SIGNED_PATH, CAT),
          GIVES("j9ff1r-TilfZtEEhqq0aQ4zCrJAr5CAeJo8GXT6-ZQA/rs:fill:300:200/q:75/" CAT_64 ".webp",
                CAT),
          GIVES(SIGNATURE "/rs%3Afill:300:200/q:75/plain/local:/photos/cat.jpg@webp", CAT),
          GIVES("other" SIGNED_PATH, CAT), REFUSED("othe" SIGNED_PATH, 403),
          REFUSED(SIGNATURE "=" SIGNED_PATH, 403), REFUSED("IiGXlD2D5W8" SIGNED_PATH, 403),
          REFUSED(SIGNATURE "/rs:fill:300:200/q:75/plain/" CAT "@png", 403),
          REFUSED("insecure/nonsense:1/plain/" CAT, 403));
    CHECK(TEST_SETTINGS("IMGPROXY_KEY=" KEY, "IMGPROXY_SALT=" SALT, "IMGPROXY_SIGNATURE_SIZE=8"),
          GIVES("IiGXlD2D5W8" SIGNED_PATH, CAT), REFUSED(SIGNATURE SIGNED_PATH, 403));
    CHECK(TEST_SETTINGS("IMGPROXY_KEY=00ff," KEY, "IMGPROXY_SALT=" SALT ",11"),
          REFUSED(SIGNATURE SIGNED_PATH, 403));
}

static void bad_options_are_named(void **state)
{
    static const char *const options[] = {
        "w:",         "w:-1",       "w:1.5",
        "w:1px",      "w:1:2",      "w:1-2",
        "dpr:0",      "dpr:nan",    "dpr:inf",
        "z:1:",       "q:101",      "rt:cover",
        "g:",         "g:re",       "g:sm:1",
        "g:fp:0.5",   "g:fp:2:0",   "g:no:1:2:3",
        "ex:1:sm",    "c:",         "c:1:1:",
        "rot:45",     "bg:red",     "bg:1:2",
        "bg:1:2:256", "bg:ffff",    "wm:2",
        "wm:1:sm",    "wm:1:fp",    "f:JPG",
        "fq:jpg",     "skp:pdf",    "pd:1:1:1:1:1",
        "t:1:xyz",    "pr:absent",  "wmt:YQ",
        "fn:*:1",     "pngo:1:1:1", "rs:fit:1:1:1:1:no:1:1:1",
    };
    srv_imgproxy_settings settings = TEST_SETTINGS("A=1");
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(options); i++) {
        char path[64];
        snprintf(path, sizeof path, "_/%s/plain/a", options[i]);
        srv_imgproxy_call call = { .order = settings.defaults };
        srv_problem problem;
        if (srv_imgproxy_call_read(&call, &settings, img_text_of(path), &problem))
            fail_msg("%s is accepted", options[i]);
        assert_int_equal(problem.status, 404);
        assert_non_null(strstr(problem.detail, strchr(options[i], ':') + 1));
    }
    srv_imgproxy_settings_clear(&settings);
}

static void later_values_win_and_empty_ones_change_nothing(void **state)
{
    srv_imgproxy_settings settings = TEST_SETTINGS("A=1");
    const srv_imgproxy_order order = test_order(
        &settings, "rs:fill:10:20:t/s::+30/g:no:1:2/g:so::5/fl:1/fl::1/ar:yes/rot:-450/bg:123/bg:/"
                   "t:9/t:/fn:YS5i:1/cb:a:b:c/fq:png:5:webp:0/ph:1/eth:1/min_width:7");
    (void)state;
    assert_true(order.resizing == SRV_IMGPROXY_FILL && order.enlarge);
    assert_true(order.box[0] == 10 && order.box[1] == 30 && order.least[0] == 7);
    assert_true(order.gravity.sides[1] == 1 && order.gravity.offsets[0] == 1 &&
                order.gravity.offsets[1] == 5);
    assert_true(order.flip[0] && order.flip[1] && !order.auto_rotate && order.quarters == 3);
    assert_true(!order.background.a && order.trim == IMG_UNSET);
    assert_true(order.format_quality[IMG_PNG] == 5 && order.format_quality[IMG_WEBP] == 79);
    assert_string_equal(order.filename, "a.b");
    srv_imgproxy_settings_clear(&settings);
}

static void presets_expand_in_place(void **state)
{
    srv_imgproxy_settings settings = TEST_SETTINGS(
        "IMGPROXY_PRESETS=default=q:50/bl:1, a = w:1/pr:b ,b=w:2/h:3/pr:a,c=w:4,c=w:5/maf:9");
    (void)state;
    assert_true(test_order(&settings, "").quality == 50);
    assert_true(test_order(&settings, "q:60").quality == 60);
    assert_true(test_order(&settings, "pr:a").box[0] == 2);
    assert_true(test_order(&settings, "pr:b").box[0] == 1);
    assert_true(test_order(&settings, "w:9/pr:a:c").box[0] == 5);
    assert_true(test_order(&settings, "pr:a/h:9").box[1] == 9);
    srv_imgproxy_settings_clear(&settings);
    CHECK(TEST_SETTINGS("IMGPROXY_PRESETS=a=w:1;b=h:1", "IMGPROXY_PRESETS_SEPARATOR=;",
                        "IMGPROXY_ONLY_PRESETS=1"),
          GIVES("_/a:b/plain/" CAT, CAT), GIVES("_/a/" CAT_64, CAT),
          REFUSED("_/w:1/plain/" CAT, 404), REFUSED("_/plain/" CAT, 404));
}

static void settings_restrict_options(void **state)
{
    (void)state;
    CHECK(
        TEST_SETTINGS("IMGPROXY_ALLOWED_PROCESSING_OPTIONS=w, pr", "IMGPROXY_PRESETS=a=h:1/msr:9"),
        GIVES("_/w:1/pr:a/plain/a", "a"), REFUSED("_/width:1/plain/a", 404));
    CHECK(TEST_SETTINGS("A=1"), REFUSED("_/msr:1/plain/a", 403), REFUSED("_/msfs:1/plain/a", 403),
          REFUSED("_/maf:1/plain/a", 403), REFUSED("_/mafr:1/plain/a", 403),
          REFUSED("_/mrd:1/plain/a", 403));
    CHECK(TEST_SETTINGS("IMGPROXY_ARGUMENTS_SEPARATOR=,"), GIVES("_/rs,fit,1,2/plain/" CAT, CAT),
          REFUSED("_/rs,fit:1/plain/a", 404));
}

static void sources_are_rewritten(void **state)
{
    static const char *const cases[][4] = {
        { "a.jpg", NULL, "http://b/", "http://b/a.jpg" },
        { "http://b/a.jpg", NULL, "http://b/", "http://b/a.jpg" },
        { "x://a.jpg", "y://=no;x://=s3://b/", NULL, "s3://b/a.jpg" },
        { "x://items/a.jpg", "x://*/=s3://b/${1}/i/", NULL, "s3://b/items/i/a.jpg" },
        { "x://a-b-c.d/e", "x://*-*.=${2},${1},${3}$", "/", "/c,a-b,$d/e" },
        { "x://a/b.c/d", "*://*/*.c/=${3}${2}${1}", NULL, "baxd" },
        { "x://a/b", "x://*b=no;x://a/b/=no;://=no;x://*c/=no", NULL, "x://a/b" },
        { "one", "o=t;tne=two?a=b", NULL, "two?a=b" },
    };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        char *url = srv_imgproxy_source_url(cases[i][0], cases[i][1], cases[i][2]);
        assert_string_equal(url, cases[i][3]);
        free(url);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sources_are_plain_or_base64),
        cmocka_unit_test(any_key_may_have_signed),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(later_values_win_and_empty_ones_change_nothing),
        cmocka_unit_test(presets_expand_in_place),
        cmocka_unit_test(settings_restrict_options),
        cmocka_unit_test(sources_are_rewritten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
