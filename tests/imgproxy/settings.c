/* The IMGPROXY_ variables, and the statuses that failures get. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/imgproxy/refusal.h"
#include "tests/imgproxy/shared.h"

static void defaults_are_imgproxys(void **state)
{
    srv_imgproxy_settings settings = TEST_SETTINGS("IMGPROXY_KEY=", "IMGPROXY_USE_GCS=");
    (void)state;
    assert_string_equal(settings.hosting.bind, ":8080");
    assert_true(settings.sources.http && !settings.sources.root && !settings.sources.s3.on);
    assert_int_equal(settings.sources.addresses, SRV_ADDRESS_PRIVATE);
    assert_int_equal(settings.sources.max_redirects, 10);
    assert_int_equal(settings.key_count + settings.ignored_count, 0);
    srv_imgproxy_settings_clear(&settings);
}

static void those_without_effect_are_listed(void **state)
{
    srv_imgproxy_settings settings =
        TEST_SETTINGS("IMGPROXY_AUTO_JXL=1", "PORT=81", "IMGPROXY_USE_S3=true", "HOME=/",
                      "IMGPROXY_S3_REGION=mars-1", "IMGPROXY_TTLS=5", "IMGPROXY_TTL=5",
                      "IMGPROXY_ALLOW_PRIVATE_SOURCE_ADDRESSES=false");
    (void)state;
    assert_int_equal(settings.ignored_count, 2);
    assert_string_equal(settings.ignored[0], "IMGPROXY_AUTO_JXL=1");
    assert_string_equal(settings.ignored[1], "IMGPROXY_TTLS=5");
    assert_string_equal(settings.hosting.bind, ":81");
    assert_string_equal(settings.sources.s3.region, "mars-1");
    assert_true(settings.sources.s3.on && settings.ttl == 5 && !settings.sources.addresses);
    srv_imgproxy_settings_clear(&settings);
}

static void a_bad_one_is_named(void **state)
{
    static char *const cases[][3] = {
        { "IMGPROXY_KEY=00" },
        { "IMGPROXY_KEY=00,11", "IMGPROXY_SALT=00" },
        { "IMGPROXY_KEY=hunter2", "IMGPROXY_SALT=00" },
        { "IMGPROXY_SALT=00,", "IMGPROXY_KEY=00,11" },
        { "IMGPROXY_SIGNATURE_SIZE=33" },
        { "IMGPROXY_ONLY_PRESETS=yes" },
        { "IMGPROXY_QUALITY=0" },
        { "IMGPROXY_FORMAT_QUALITY=jpeg=80,webp" },
        { "IMGPROXY_MAX_SRC_RESOLUTION=0" },
        { "IMGPROXY_PREFERRED_FORMATS=jxl,ico" },
        { "IMGPROXY_PREFERRED_FORMATS=png,pdf" },
        { "IMGPROXY_PRESETS=a" },
        { "IMGPROXY_PRESETS=a=w:x" },
        { "IMGPROXY_PRESETS=a=w:1/oops" },
        { "IMGPROXY_PRESETS=a=pr:b" },
        { "IMGPROXY_PRESETS_PATH=/no/such/file" },
        { "IMGPROXY_LOCAL_FILESYSTEM_ROOT=/dev/null" },
        { "IMGPROXY_WATERMARK_DATA=!" },
        { "IMGPROXY_WATERMARK_DATA=aGVsbG8=" },
        { "IMGPROXY_FALLBACK_IMAGE_PATH=/no/such/file" },
        { "IMGPROXY_FALLBACK_IMAGE_HTTP_CODE=101" },
        { "IMGPROXY_ARGUMENTS_SEPARATOR=::" },
        { "IMGPROXY_URL_REPLACEMENTS=a=b;c" },
        { "IMGPROXY_ETAG_BUSTER=a\"b" },
        { "IMGPROXY_PATH_PREFIX=/v1" },
        { "IMGPROXY_ENV_LOCAL_FILE_PATH=/etc/keys" },
    };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        srv_imgproxy_settings settings;
        img_error error;
        if (srv_imgproxy_settings_read(&settings, cases[i], &error) != IMG_BAD_OPTION)
            fail_msg("%s is accepted", cases[i][0]);
        assert_memory_equal(error.text, cases[i][0], strcspn(cases[i][0], "="));
        assert_null(strstr(error.text, "hunter2"));
        srv_imgproxy_settings_clear(&settings);
    }
}

static void presets_come_from_a_file(void **state)
{
    static const char text[] = "# sizes\r\nsmall=w:10\r\n\n  large = w:20/pr:sharp\nsharp=sh:2";
    char variable[] = "IMGPROXY_PRESETS_PATH=/tmp/imgcl-presets-XXXXXX";
    char *path = strchr(variable, '/');
    const int file = mkstemp(path);
    (void)state;
    require(file >= 0 && write(file, text, strlen(text)) > 0 && close(file) == 0);
    srv_imgproxy_settings settings = TEST_SETTINGS(variable);
    unlink(path);
    assert_true(test_order(&settings, "pr:small").box[0] == 10);
    assert_true(test_order(&settings, "pr:large").sharpen == 2);
    srv_imgproxy_settings_clear(&settings);
}

static void assert_refusal(srv_problem problem, unsigned status, const char *text)
{
    srv_reply reply = srv_imgproxy_refusal(&problem, false);
    assert_int_equal(reply.status, status);
    require(reply.body->size == strlen(text));
    assert_memory_equal(reply.body->pieces->iov_base, text, strlen(text));
    srv_reply_clear(&reply);
}

/* Those that client.js cannot bring about. */
static void failures_have_imgproxys_statuses(void **state)
{
    (void)state;
    assert_refusal(srv_problem_of(&(img_error){ .status = IMG_BUSY }), 429, "Too many requests");
    assert_refusal(srv_problem_of(&(img_error){ .status = IMG_INTERNAL }), 500, "Internal error");
    assert_refusal(srv_problem_of(&(img_error){ .status = IMG_OVER_BUDGET }), 422,
                   "Invalid source image");
    assert_refusal(srv_imgproxy_source_problem(SRV_SOURCE_BUSY, 0, &(srv_problem){ 0 }), 429,
                   "Too many requests");
    assert_refusal(srv_problem_draining(), 503, "Service Unavailable");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_imgproxys),
        cmocka_unit_test(those_without_effect_are_listed),
        cmocka_unit_test(a_bad_one_is_named),
        cmocka_unit_test(presets_come_from_a_file),
        cmocka_unit_test(failures_have_imgproxys_statuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
