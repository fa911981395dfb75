/* A container's arguments and variables, as far as the settings. Nothing listens or fetches. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/args.h"
#include "cli/dialect.h"
#include "server/imaginary/internal.h"
#include "tests/support/support.h"

#define API "--api", "imaginary"
#define WORDS(...) ((char *[]){ __VA_ARGS__, NULL })

typedef struct {
    cli_args args;
    cli_dialect dialect;
    img_error error;
} start;

static img_status try_start(start *out, char *const *words)
{
    *out = (start){ .dialect.api = NULL };
    const img_status status = cli_args_parse(&out->args, CLI_SERVE, words, &out->error);
    return status ? status : cli_dialect_open(&out->dialect, &out->args.values, &out->error);
}

static const srv_imaginary *must_start(start *out, char *const *words)
{
    if (try_start(out, words))
        fail_msg("%s", out->error.text);
    require(out->dialect.api);
    return (const srv_imaginary *)out->dialect.api;
}

static void finish(start *own)
{
    cli_dialect_close(&own->dialect);
    cli_args_clear(&own->args);
}

static void assert_listens(const char *wanted, char *const *words)
{
    start own;
    must_start(&own, words);
    assert_string_equal(own.args.values.listen, wanted);
    finish(&own);
}

static void the_port_comes_from_the_strongest_setting(void **state)
{
    (void)state;
    assert_listens(":8088", WORDS(API));
    assert_listens("127.0.0.1:9000", WORDS("-p", "1", "--p=9000", "-a", "127.0.0.1", API));
    assert_listens("[::1]:8088", WORDS(API, "-a=::1"));
    setenv("PORT", "none", true);
    assert_listens(":81", WORDS(API, "-p", "81"));
    setenv("PORT", "9000", true);
    assert_listens(":9000", WORDS(API, "-p", "81"));
    assert_listens("localhost:1", WORDS(API, "--listen", "localhost:1"));
    unsetenv("PORT");
}

static void flags_become_settings(void **state)
{
    start own;
    (void)state;
    setenv("URL_SIGNATURE_KEY", "0123456789abcdef0123456789abcdef", true);
    const srv_imaginary *api = must_start(
        &own, WORDS(API, "-return-size", "-max-allowed-resolution", "500.5", "-key", "--k", "-cors",
                    "-enable-url-signature", "-url-signature-key=short",
                    "-enable-placeholder=false", "-http-cache-ttl", "0", "-http-write-timeout=90",
                    "-cpus", "3", "-max-allowed-size", "1000"));
    unsetenv("URL_SIGNATURE_KEY");
    const cli_values *values = &own.args.values;
    assert_string_equal(api->settings.key, "--k");
    assert_string_equal(values->token, "--k");
    assert_string_equal(values->cors_origin, "*");
    assert_true(api->signer && !api->settings.placeholder && api->api.guards_itself);
    assert_true(api->settings.cache_headers && !api->settings.cache_ttl);
    assert_true(values->max_pixels == 500500000 && values->timeout == 90 && values->workers == 3);
    assert_true(api->urls.max_size == 1000 && api->urls.addresses == SRV_ADDRESS_PRIVATE);
    finish(&own);

    api = must_start(
        &own, WORDS(API, "-key", "", "-http-cache-ttl", "-1", "--source-addresses=loopback"));
    assert_true(!api->api.guards_itself && !api->settings.cache_headers);
    assert_int_equal(api->urls.addresses, SRV_ADDRESS_PRIVATE | SRV_ADDRESS_LOOPBACK);
    finish(&own);
}

static void origins_match_by_host_and_path(void **state)
{
    static const struct {
        const char *url;
        bool allowed;
    } cases[] = {
        { "http://a.test/x.jpg", true },       { "https://a.test:8443/x.jpg", false },
        { "https://a.test.b.test/x", false },  { "https://b.test/in/x", true },
        { "https://b.test/inner/x", false },   { "https://b.test/in/../x", false },
        { "https://c.test/pre/x", true },      { "https://x.y.c.test/prefix", true },
        { "https://notc.test/prefix", false }, { "https://a.test@d.test/x", false },
    };
    start own;
    (void)state;
    const srv_imaginary *api =
        must_start(&own, WORDS(API, "-allowed-origins",
                               "https://a.test,,https://b.test/in,https://*.c.test/pre*"));
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        if ((srv_source_check(&api->urls, cases[i].url) == SRV_SOURCE_OK) != cases[i].allowed)
            fail_msg("%s", cases[i].url);
    }
    finish(&own);
}

typedef struct {
    char text[512];
} warnings;

static warnings warnings_of(char *const *words)
{
    FILE *log = tmpfile();
    const int saved = dup(STDERR_FILENO);
    start own;
    require(log && saved >= 0 && dup2(fileno(log), STDERR_FILENO) >= 0);
    const img_status status = try_start(&own, words);
    dup2(saved, STDERR_FILENO);
    close(saved);
    warnings said = { "" };
    require(!status && pread(fileno(log), said.text, sizeof said.text - 1, 0) >= 0);
    fclose(log);
    finish(&own);
    return said;
}

static void ignored_flags_are_named(void **state)
{
    const warnings said = warnings_of(WORDS(API, "-concurrency", "50", "-return-size", "-gzip"));
    (void)state;
    assert_true(strstr(said.text, "-concurrency is ignored") &&
                strstr(said.text, "-gzip is ignored"));
    assert_null(strstr(said.text, "return-size"));
}

static void a_way_round_a_guard_is_named(void **state)
{
    const struct {
        char **words;
        const char *said; /* NULL: nothing */
    } cases[] = {
        { WORDS(API, "-enable-url-signature"), "-enable-url-signature does not guard" },
        { WORDS(API, "-enable-url-signature", "-key=k"), "-enable-url-signature does not guard" },
        { WORDS(API, "-disable-endpoints=blur"), "-disable-endpoints does not guard" },
        { WORDS(API, "-enable-url-signature", "--token=t"), NULL },
        { WORDS(API, "-key=k"), NULL },
        { WORDS("--api=imgproxy"), "uploads from anyone" },
        { WORDS("--api=imgproxy", "--token=t"), NULL },
        { WORDS("--no-web"), "URL_SIGNATURE_KEY guards nothing without IMGCL_API=imaginary" },
    };
    (void)state;
    setenv("URL_SIGNATURE_KEY", "0123456789abcdef0123456789abcdef", true);
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const warnings said = warnings_of(cases[i].words);
        if (cases[i].said ? !strstr(said.text, cases[i].said) : *said.text != '\0')
            fail_msg("case %zu: \"%s\"", i, said.text);
    }
    unsetenv("URL_SIGNATURE_KEY");
}

static void mistakes_stop_the_start(void **state)
{
    const struct {
        char **words;
        const char *said;
    } cases[] = {
        { WORDS("-p", "9000"), "needs --api imaginary" },
        { WORDS(API, "-p"), "-p needs a value" },
        { WORDS(API, "-p", "70000"), "-p takes a whole number" },
        { WORDS(API, "-cors=maybe"), "-cors takes true or false" },
        { WORDS(API, "-enable-url-sauce"), "unknown flag" },
        { WORDS(API, "-enable-url-signature"), "at least 32" },
        { WORDS(API, "-mount", "/"), "root" },
        { WORDS(API, "-mount", __FILE__), "not a folder" },
        { WORDS(API, "-placeholder", __FILE__), "-placeholder" },
        { WORDS(API, "-enable-placeholder", "-placeholder-status=99"), "from 200" },
        { WORDS(API, "-path-prefix", "/v1"), "/v1" },
    };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        start own;
        if (!try_start(&own, cases[i].words) || !strstr(own.error.text, cases[i].said))
            fail_msg("wanted \"%s\", got \"%s\"", cases[i].said, own.error.text);
        finish(&own);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_port_comes_from_the_strongest_setting),
        cmocka_unit_test(flags_become_settings),
        cmocka_unit_test(origins_match_by_host_and_path),
        cmocka_unit_test(ignored_flags_are_named),
        cmocka_unit_test(a_way_round_a_guard_is_named),
        cmocka_unit_test(mistakes_stop_the_start),
    };
    unsetenv("PORT");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
