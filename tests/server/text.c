/* Any bytes stay text in JSON, in metrics and in the log. */
#include "server/text.h"

#include <stdlib.h>
#include <string.h>

#include "server/describe.h"
#include "server/report/redact.h"
#include "tests/support/support.h"

#define BAD "\xef\xbf\xbd"

static void bad_bytes_are_replaced(void **state)
{
    static const char *const cases[][2] = {
        { "été € \xf0\x9f\x99\x82", "été € \xf0\x9f\x99\x82" },
        { "\xe9t\xe9", BAD "t" BAD },            /* Latin-1 */
        { "x\xe2\x82", "x" BAD BAD },            /* cut short */
        { "\xc0\xaf", BAD BAD },                 /* overlong */
        { "\xed\xa0\x80", BAD BAD BAD },         /* a surrogate */
        { "\xf4\x90\x80\x80", BAD BAD BAD BAD }, /* past U+10FFFF */
    };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        json_t *string = srv_json_text(cases[i][0]);
        assert_string_equal(json_string_value(string), cases[i][1]);
        json_decref(string);
    }
}

static void any_bytes_make_a_json_string(void **state)
{
    test_random random = { 1 };
    (void)state;
    for (int round = 0; round < 20000; round++) {
        char bytes[9] = "";
        test_fill(&random, bytes, sizeof bytes - 1);
        json_t *string = srv_json_text(bytes);
        assert_non_null(string);
        json_decref(string);
    }
}

static void write_odd_label(FILE *out, void *unused)
{
    (void)unused;
    srv_write_label(out, "a\"b\\c\né\xff");
}

static void labels_are_escaped(void **state)
{
    char *text = srv_text_written_by(write_odd_label, NULL);
    (void)state;
    assert_string_equal(text, "a\\\"b\\\\c\\né" BAD);
    free(text);
}

static void decimals_are_plain(void **state)
{
    (void)state;
    assert_string_equal(srv_decimal_of(0).text, "0");
    assert_string_equal(srv_decimal_of(12.0456).text, "12.046");
    assert_string_equal(srv_decimal_of(0.9999).text, "0.999");
    assert_string_equal(srv_decimal_of(1e17).text, "100000000000000000");
}

static void the_log_hides_passwords_in_every_spelling(void **state)
{
    static const char *const cases[][2] = {
        { "/?source=https://me:p@ss@a.test/b@2x.png", "/?source=https://...@a.test/b@2x.png" },
        { "/?url=http%3a%2F%2Fme%3Ap%252F%40a.test%2Fb%402x&key=k",
          "/?url=http%3a%2F%2F...%40a.test%2Fb%402x&key=..." },
        { "/?source=http://me:p%2F%23%26?@a.test", "/?source=http://...@a.test" },
        { "/?a=[\"http:\\/\\/token@a.test\\/\"]", "/?a=[%22http:%5C/%5C/...@a.test%5C/%22]" },
        { "/_/w:1/plain/http:/me:p&q@a.test/b@png", "/_/w:1/plain/http:/...@a.test/b@png" },
        { "/_/aHR0cDovL21l/OnB3QGEudGVzdC9i.png?v=1", "/_/...?v=1" }, /* http://me:pw@a.test/b */
        { "/_/aHR0cDovL2EudGVzdC9iQDJ4.png", NULL },                  /* http://a.test/b@2x */
        { "/?source=http://a.test&text=me:a@b", NULL },
        { "/?source=local:///a/b@2x.png&x=://%4", NULL },
    };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const char *wanted = cases[i][1] ? cases[i][1] : cases[i][0];
        char logged[80];
        srv_redact(logged, sizeof logged, cases[i][0]);
        assert_string_equal(logged, wanted);
        for (size_t capacity = sizeof "..."; capacity < strlen(wanted); capacity++) {
            srv_redact(logged, capacity, cases[i][0]);
            assert_true(strlen(logged) < capacity);
            assert_memory_equal(logged, wanted, strlen(logged));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_bytes_are_replaced),
        cmocka_unit_test(any_bytes_make_a_json_string),
        cmocka_unit_test(labels_are_escaped),
        cmocka_unit_test(decimals_are_plain),
        cmocka_unit_test(the_log_hides_passwords_in_every_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
