#include "cli/sources.h"

#include <stdlib.h>

#include "tests/cli/sandbox.h"

static void the_settings_become_a_policy(void **state)
{
    (void)state;
    srv_sources got;
    img_error error;
    require(!cli_sources_read(&(cli_values){ 0 }, &got, &error));
    assert_true(!got.policy.root && !got.policy.http && !got.policy.s3.on && !got.has_max_age);
    assert_true(got.policy.max_redirects == 5 && !got.policy.addresses);

    const cli_values values = { .source_addresses = "Private, link-local",
                                .source_max_redirects = "0",
                                .max_age = "0" };
    require(!cli_sources_read(&values, &got, &error));
    assert_int_equal(got.policy.addresses, SRV_ADDRESS_PRIVATE | SRV_ADDRESS_LINK_LOCAL);
    assert_true(!got.policy.max_redirects && got.has_max_age && !got.max_age);

    if (cli_sources_read(&(cli_values){ .source_allow = "*" }, &got, &error) == IMG_UNSUPPORTED)
        skip();
    assert_true(got.policy.http && !got.policy.s3.on);
}

static void a_bad_setting_stops_the_start(void **state)
{
    static const char *const cases[][2] = {
        { "source-root", "imgcl serve --source-root absent" },
        { "source-ca-file", "imgcl serve --source-ca-file absent" },
        { "example.test", "imgcl serve --source-allow https://a.test/,example.test" },
        { "source-addresses", "imgcl serve --source-addresses all" },
        { "source-max-redirects", "IMGCL_SOURCE_MAX_REDIRECTS=-1 imgcl serve" },
        { "signing-keys", "imgcl serve --signing-keys short" },
        { "s3-endpoint", "imgcl serve --source-allow s3:// --s3-endpoint store.test" },
        { "neither",
          "AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY= imgcl serve --source-allow s3://" },
        { "three quarters", "imgcl serve --memory 100M --result-cache 80M" },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++)
        run(*state, 2, cases[i][0], cases[i][1]);
}

static void a_misspelt_variable_is_named_without_its_value(void **state)
{
    sandbox *box = *state;
    run(box, 2, "IMGCL_SIGNING_KEY has no effect; did you mean IMGCL_SIGNING_KEYS?",
        "IMGCL_SIGNING_KEY=hush IMGCL_token=hush IMGCL_MAX_AGE=5 IMGCL_TEST_IMAGES=x "
        "imgcl serve --source-root absent");
    assert_contains(box->err, "IMGCL_token has no effect; did you mean IMGCL_TOKEN?");
    assert_true(!strstr(box->err, "hush") && !strstr(box->err, "MAX_AGE") &&
                !strstr(box->err, "TEST_IMAGES"));
}

/* The large picture needs less than the memory, but more than the cache leaves. */
static void the_cache_comes_out_of_the_memory(void **state)
{
    put_image("small.png", IMG_PNG, 60, 40);
    put_image("large.png", IMG_PNG, 2400, 1600);
    run(*state, 0, NULL,
        "set -e; ask() { exec 4<>/dev/tcp/127.0.0.1/$(sed -n 's/.*listening on .*://p' log);"
        "  printf 'GET /v1/resize?width=30&source=%s HTTP/1.0\\r\\n\\r\\n' $1 >&4; cat <&4; };"
        "serve() { rm -f log; \"$IMGCL\" serve --listen 127.0.0.1:0 --source-root . --memory 100M"
        "  --max-body 20M \"$@\" 2>log & server=$!;"
        "  until grep -qs listening log; do kill -0 $server; ((SECONDS < 240)); sleep 0.05; done; "
        "};"
        "trap 'kill -9 $server 2>/dev/null || true; cat log >&2' EXIT;"
        "serve; ask large.png | grep -a ' 200 '; kill $server; wait $server;"
        "serve --result-cache 75M --max-age 77;"
        "ask large.png | grep -a over_memory_budget;"
        "ask small.png | grep -a max-age=77; ask small.png | grep -a 'imgcl; hit';"
        "kill $server; wait $server");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_settings_become_a_policy),
        sandboxed(a_bad_setting_stops_the_start),
        sandboxed(a_misspelt_variable_is_named_without_its_value),
        sandboxed(the_cache_comes_out_of_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
