/* What decides where a fetch may go, as pure functions. Nothing here opens a socket. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "server/source/address.h"
#include "server/source/head.h"
#include "server/source/s3.h"
#include "server/text.h"
#include "tests/support/support.h"

static void assert_class(const char *text, srv_address_class wanted)
{
    struct sockaddr_in four = { .sin_family = AF_INET };
    struct sockaddr_in6 six = { .sin6_family = AF_INET6 };
    const bool is_four = inet_pton(AF_INET, text, &four.sin_addr) == 1;
    require(is_four || inet_pton(AF_INET6, text, &six.sin6_addr) == 1);
    const srv_address_class got =
        srv_classify_address(is_four ? (struct sockaddr *)&four : (struct sockaddr *)&six);
    if (got != wanted || srv_classify_text(text) != wanted)
        fail_msg("%s is %s", text, srv_address_class_name(got));
}

/* An IPv4 address keeps its class when it is mapped, behind NAT64 or in 6to4. */
static void assert_classes(const char *list, srv_address_class wanted)
{
    for (img_text rest = img_text_of(list); rest.size;) {
        const img_text item = img_list_take(&rest);
        char text[48], wrapped[64];
        uint8_t b[4];
        snprintf(text, sizeof text, "%.*s", (int)item.size, item.data);
        assert_class(text, wanted);
        if (inet_pton(AF_INET, text, b) != 1)
            continue;
        snprintf(wrapped, sizeof wrapped, "::ffff:%s", text);
        assert_class(wrapped, wanted);
        snprintf(wrapped, sizeof wrapped, "64:ff9b::%s", text);
        assert_class(wrapped, wanted);
        snprintf(wrapped, sizeof wrapped, "2002:%02x%02x:%02x%02x::1", b[0], b[1], b[2], b[3]);
        assert_class(wrapped, wanted);
    }
}

static void addresses_are_classed_up_to_the_edges_of_their_blocks(void **state)
{
    (void)state;
    assert_classes("127.0.0.1, 127.255.255.255, 0.0.0.0, ::1, ::", SRV_ADDRESS_LOOPBACK);
    assert_classes("169.254.0.0, 169.254.169.254, 169.254.255.255, 100.100.100.200, 168.63.129.16,"
                   "fe80::1, febf::1, fd00:ec2::254, fd20:ce::254",
                   SRV_ADDRESS_LINK_LOCAL);
    assert_classes(
        "10.0.0.0, 10.255.255.255, 172.16.0.0, 172.31.255.255, 192.168.0.1, 100.64.0.0,"
        "100.127.255.255, 198.19.0.1, 203.0.113.9, fc00::, fdff::1, fec0::1, 2001:db8::1",
        SRV_ADDRESS_PRIVATE);
    assert_classes("0.0.0.1, 0.255.255.255, 192.0.0.192, 224.0.0.1, 239.1.1.1, 240.0.0.1,"
                   "255.255.255.255, ff02::1, ::2, ::127.0.0.1, ::ffff:0:10.0.0.1, 2001::1,"
                   "64:ff9b:1::1, 100::1, 4000::",
                   SRV_ADDRESS_RESERVED);
    assert_classes("1.0.0.0, 9.255.255.255, 11.0.0.0, 100.63.255.255, 100.128.0.0, 126.255.255.255,"
                   "128.0.0.0, 169.253.255.255, 169.255.0.0, 172.15.255.255, 172.32.0.0,"
                   "192.169.0.0, 198.20.0.0, 223.255.255.255, 2001:4860::1, 2a00::1",
                   SRV_ADDRESS_PUBLIC);
    assert_int_equal(srv_classify_text("a name"), SRV_ADDRESS_RESERVED);
    assert_int_equal(srv_classify_address(&(struct sockaddr){ .sa_family = AF_UNIX }),
                     SRV_ADDRESS_RESERVED);
}

static srv_url url_of(const char *text)
{
    srv_url url;
    if (!srv_url_read(&url, text))
        fail_msg("%s is not read", text);
    return url;
}

static void assert_and_free(char *got, const char *wanted)
{
    assert_string_equal(got, wanted);
    free(got);
}

static void a_url_is_written_with_one_clear_host(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        { "HTTP://A.Test", "http://a.test/" },
        { "https://a.test:443/x?y=%2F#z", "https://a.test/x?y=%2F" },
        { "http://a.test:443?q", "http://a.test:443/?q" },
        { "http://a.test:/a b/\xc3\xa9\r\n\\", "http://a.test/a%20b/%C3%A9%0D%0A%5C" },
        { "http://me:p%40@a.test\\@b.test/", "http://me:p%40%40a.test%5C@b.test/" },
        { "http://a.test#@b.test/", "http://a.test/" },
        { "http://[::1]:81/x", "http://[::1]:81/x" },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        srv_url url = url_of(cases[i][0]);
        assert_and_free(srv_text_written_by(srv_url_write, &url), cases[i][1]);
    }
    static const char *const bad[] = {
        "",
        "a.test/x",
        "file:///x",
        "ftp://a.test/",
        "://a",
        "http:/a",
        "http://",
        "http:///x",
        "http://a b/",
        "http://a%2etest/",
        "http://a\\b",
        "http://a:8x/",
        "http://a:65536/",
        "http://a:080/",
        "http://[::1/",
        "http://[]/",
        "http://[::1%25lo]/",
        "s3://bucket",
        "s3://bucket/",
        "s3://a@b/key",
        "s3://../key",
        "s3://a:1/key",
        "http://b.test\xef\xbc\x8f.a.test/",
    };
    for (size_t i = 0; i < IMG_COUNT(bad); i++) {
        if (srv_url_read(&(srv_url){ 0 }, bad[i]))
            fail_msg("%s is read", bad[i]);
    }
}

static const struct {
    const char *list, *allowed[5], *refused[7];
} lists[] = {
    { "", { NULL }, { "https://a.test/", "local:///a" } },
    { "*", { "https://a.test/", "local:///a", "s3://b/k" }, { NULL } },
    { "https://, s3://", { "https://a.test:1/x", "s3://b/k" }, { "http://a.test/", "local:///a" } },
    { "https://a.test",
      { "https://A.test", "https://a.test:8443/x", "https://me@a.test/../x" },
      { "https://a.test.b.test/", "https://a.test@b.test/", "https://a.testy/",
        "http://a.test/" } },
    { "https://a.test/", { "https://a.test?x", "https://a.test:443/" }, { "https://a.test:1/" } },
    { "http://a.test:80/,http://b.test:81",
      { "http://a.test/x", "http://b.test:81/x" },
      { "http://b.test/", "http://b.test:811/" } },
    { "https://*.a.test/",
      { "https://x.a.test/", "https://x.y.a.test/z" },
      { "https://a.test/", "https://b.test/.a.test/", "https://b.test?.a.test/",
        "https://b.test#.a.test/", "https://x.a.test:1@b.test/" } },
    { "*://a.test/open/",
      { "http://a.test/open/x", "https://a.test/open/x..y?../..", "http://a.test/open/" },
      { "http://a.test/open", "http://a.test/Open/x", "http://a.test/open/../x",
        "http://a.test/open/%2e%2E/x", "http://a.test/open/..%2fx", "http://a.test/open/..\\x",
        "http://a.test/open/..;/x" } },
    { "http://a.test/*/open/",
      { "http://a.test/x/open/y" },
      { "http://a.test/x/y/open/", "http://a.test/shut?/open/" } },
    { "http://a.test/get?key=open/",
      { "http://a.test/get?key=open/x" },
      { "http://a.test/get?key=shut/x" } },
    { "http://[::1]", { "http://[::1]:81/" }, { "http://[::11]/" } },
    { "https://me:secret@a.test/", { "https://me:secret@a.test/x" }, { "https://me/" } },
    { "s3://photos,s3://docs/pub",
      { "s3://photos/k", "s3://docs/public/k" },
      { "s3://photos-2/k", "s3://docs/k", "https://photos/k" } },
    { "local://", { "local:///a" }, { "http://a.test/" } },
    { "local:///pub/,local://also/", { "local:///pub/a", "local:///also/a" }, { "local:///a" } },
    { "*://pub/", { "http://pub/a" }, { "local:///pub/a" } },
};

static void the_allow_list_covers_what_it_names_and_no_lookalike(void **state)
{
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(lists); i++) {
        for (size_t j = 0; j < IMG_COUNT(lists->allowed) + IMG_COUNT(lists->refused); j++) {
            const bool wanted = j < IMG_COUNT(lists->allowed);
            const char *text =
                wanted ? lists[i].allowed[j] : lists[i].refused[j - IMG_COUNT(lists->allowed)];
            const srv_url url = url_of(text ? text : "local:///");
            if (text && srv_url_is_allowed(&url, lists[i].list) != wanted)
                fail_msg("\"%s\" is wrong about %s", lists[i].list, text);
        }
    }
}

static void secrets_stay_with_their_origin(void **state)
{
    (void)state;
    static const struct {
        const char *from, *to;
        bool confides;
    } cases[] = {
        { "https://a.test/x", "https://A.test:443/y", true },
        { "http://a.test/", "https://a.test/", true },
        { "https://a.test/", "http://a.test/", false },
        { "http://a.test:81/", "https://a.test:81/", false },
        { "https://a.test/", "https://a.test:444/", false },
        { "https://a.test/", "https://b.a.test/", false },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const srv_url from = url_of(cases[i].from), to = url_of(cases[i].to);
        assert_int_equal(srv_url_may_confide(&from, &to), cases[i].confides);
    }
}

static void an_object_is_located_with_its_key_escaped(void **state)
{
    (void)state;
    static const struct {
        srv_s3 s3;
        const char *object, *url;
    } cases[] = {
        { { 0 },
          "s3://b/a b+\xc3\xa9%/c?d",
          "https://b.s3.us-east-1.amazonaws.com/a%20b%2B%C3%A9%25/c%3Fd" },
        { { .region = "cn-north-1" },
          "s3://b.c/k",
          "https://s3.cn-north-1.amazonaws.com.cn/b.c/k" },
        { { .endpoint = "http://s.test:9/" }, "s3://b//k", "http://s.test:9/b//k" },
        { { .endpoint = "http://s.test", .versions = true },
          "s3://b/k?v/1&x",
          "http://s.test/b/k?versionId=v%2F1%26x" },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const srv_url object = url_of(cases[i].object);
        assert_and_free(srv_s3_locate(&cases[i].s3, &object), cases[i].url);
    }
}

static void only_the_last_reply_s_plain_headers_are_kept(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "HTTP/1.1 103 Early Hints\r\n", "Expires: 0\r\n",
        "HTTP/1.1 200 OK\r\n",          "etag:\t\"a\" \r\n",
        "Cache-Control: public\r\n",    "Cache-Control:max-age=5\n",
        "Content-Type: a\rb: c\r\n",    "Content-Encoding: UTF-8\r\n",
    };
    srv_source source = { 0 };
    for (size_t i = 0; i < IMG_COUNT(lines); i++)
        srv_source_note_header(&source, (img_text){ lines[i], strlen(lines[i]) });
    assert_string_equal(source.expires, "");
    assert_string_equal(source.etag, "\"a\"");
    assert_string_equal(source.cache_control, "public, max-age=5");
    assert_string_equal(source.content_type, "");
    assert_false(srv_source_is_compressed(&source));

    char line[400];
    snprintf(line, sizeof line, "Cache-Control: %0300d, private", 0);
    srv_source_note_header(&source, img_text_of(line));
    assert_string_equal(source.cache_control, "no-store");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_classed_up_to_the_edges_of_their_blocks),
        cmocka_unit_test(a_url_is_written_with_one_clear_host),
        cmocka_unit_test(the_allow_list_covers_what_it_names_and_no_lookalike),
        cmocka_unit_test(secrets_stay_with_their_origin),
        cmocka_unit_test(an_object_is_located_with_its_key_escaped),
        cmocka_unit_test(only_the_last_reply_s_plain_headers_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
