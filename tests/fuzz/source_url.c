/* A URL and an allow-list, a line each. libcurl finds the host that the list was asked about. */
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/source/s3.h"
#include "server/text.h"
#include "tests/fuzz/target.h"

void test_fuzz_seed(void)
{
    test_fuzz_add_text("https://me:pw@x.a.test:8443/p/%2e./q?r=/#s\nhttps://*.a.test,*://b/*/c");
    test_fuzz_add_text("HTTP://[::1]:80?a b\\\xc3\xa9\nhttp://[::1]/?a*");
    test_fuzz_add_text("s3://bucket/a key/..?version\ns3://bucket/a*/");
    test_fuzz_add_text("local:///a/../b\nlocal:///a/, local://");
}

static void check_against_libcurl(const srv_url *url, const char *written)
{
    CURLU *parsed = curl_url();
    char *host = NULL;
    require(parsed);
    if (!curl_url_set(parsed, CURLUPART_URL, written, 0) &&
        !curl_url_get(parsed, CURLUPART_HOST, &host, 0)) {
        const size_t length = strlen(host);
        /* It respells addresses, which are checked when they are connected to. */
        const bool is_address = *host == '[' || !host[strspn(host, "0123456789.")];
        require(is_address || (strncasecmp(host, url->host, length) == 0 &&
                               (!url->host[length] || url->host[length] == ':')));
    }
    curl_free(host);
    curl_url_cleanup(parsed);
}

static void check_http(srv_url *url)
{
    char *written = srv_text_written_by(srv_url_write, url);
    require(written && !strpbrk(written, " \t\r\n\\#"));
    srv_url again;
    if (strlen(written) <= SRV_MAX_URL) {
        require(srv_url_read(&again, written) && strcmp(again.host, url->host) == 0);
        require(srv_url_may_confide(url, &again) && srv_url_climbs(url) == srv_url_climbs(&again));
    }
    check_against_libcurl(url, written);
    free(written);
}

static void check_s3(const srv_url *url)
{
    static const char endpoint[] = "http://store.test/";
    char *location = srv_s3_locate(&(srv_s3){ .endpoint = endpoint }, url);
    require(location && strncmp(location, endpoint, strlen(endpoint)) == 0);
    require(!strpbrk(location, " \r\n\\?#@"));
    require(srv_url_climbs(url) || !strstr(location, "/../"));
    free(location);
}

void test_fuzz_one(img_span input)
{
    char *text = test_fuzz_line(&input), *list = test_fuzz_line(&input);
    srv_url url;
    if (srv_url_read(&url, text)) {
        require(srv_url_is_allowed(&url, NULL) && !srv_url_is_allowed(&url, ""));
        /* Whatever the list, it must spell the scheme or have a star. */
        if (srv_url_is_allowed(&url, list))
            require(strchr(list, '*') || strcasestr(list, url.scheme == SRV_S3      ? "s3"
                                                          : url.scheme == SRV_LOCAL ? "local"
                                                                                    : "http"));
        if (url.scheme == SRV_S3)
            check_s3(&url);
        else if (url.scheme != SRV_LOCAL)
            check_http(&url);
    }
    free(text);
    free(list);
}
