/* GET /v1/transform?source=, against a folder and origins of the test's own. */
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "server/signature.h"
#include "server/source/beneath.h"
#include "tests/server/sourced.h"

#define KEY "0123456789abcdef"

static client_reply get_from(sourced *self, const origin *host, const char *path)
{
    return sourced_get(self, origin_url(host, path).text, "");
}

static client_reply get_page(sourced *self, origin_page page)
{
    page.path = "/page";
    origin_serve(self->near, page);
    return get_from(self, self->near, page.path);
}

static void sources_are_off_until_they_are_set(void **state)
{
    sourced *self = *state;
    fixture_serve(&(void *){ self->base }, (srv_params){ 0 });
    assert_problem(sourced_get(self, "a.jpg", ""), 400, "bad_source", "source-root");
    assert_problem(get_from(self, self->near, "/a.jpg"), 400, "bad_source", "source-allow");
    assert_problem(sourced_get(self, "nonsense://a", ""), 400, "bad_source", "not a URL");
    assert_problem(sourced_get(self, "", ""), 400, "bad_option", "source=");
    assert_problem(sourced_get(self, "a&source=b", ""), 400, "bad_option", "twice");
    assert_problem(sourced_get(self, "a&widht=1", ""), 400, "bad_option", "width");
    assert_int_equal(origin_get_stats(self->near).connections, 0);
}

static void assert_walk(const sourced *self, const char *name, bool opens)
{
    const int fd = srv_walk_beneath(self->root, name);
    assert_int_equal(fd >= 0, opens);
    if (fd >= 0)
        close(fd);
}

static void local_files_are_those_beneath_the_root(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ .sources.policy.allowed = "https://" });
    const fixture *base = self->base;
    require(mkdir(sourced_path(self, "sub").text, 0700) == 0 &&
            mkdir(sourced_path(self, "../root2").text, 0700) == 0 &&
            mkfifo(sourced_path(self, "fifo").text, 0600) == 0);
    sourced_write(self, "sub/50% \xc3\xa9..#?.jpg", base->jpeg);
    sourced_write(self, "../root2/b.jpg", base->jpeg);
    const origin_text inside = sourced_path(self, "a.jpg"),
                      outside = sourced_path(self, "../root2");
    const struct {
        const char *link, *target, *source;
        bool opens;
    } links[] = {
        { "sub/up", "../a.jpg", "sub/up", true },  { "whole", inside.text, "whole", true },
        { "out", "../root2/b.jpg", "out", false }, { "door", outside.text, "door/b.jpg", false },
        { "loop", "loop", "loop", false },
    };
    for (size_t i = 0; i < IMG_COUNT(links); i++) {
        require(symlink(links[i].target, sourced_path(self, links[i].link).text) == 0);
        const client_reply reply = sourced_get(self, links[i].source, "");
        if (links[i].opens)
            assert_body(reply, base->resized);
        else
            assert_problem(reply, 404, "source_not_found", links[i].source);
        assert_walk(self, links[i].source, links[i].opens);
    }
    assert_walk(self, "../root2/b.jpg", false);
    assert_walk(self, "fifo", true);

    static const char *const found[] = { "a.jpg", "/a.jpg", "local:///a.jpg", "./a.jpg&v=2",
                                         "sub/50%25+%C3%A9..%23%3F.jpg" };
    for (size_t i = 0; i < IMG_COUNT(found); i++)
        assert_body(sourced_get(self, found[i], ""), base->resized);
    static const char *const climbing[] = { "../root2/b.jpg", "%2e%2e%2froot2/b.jpg", "sub/.." };
    for (size_t i = 0; i < IMG_COUNT(climbing); i++)
        assert_problem(sourced_get(self, climbing[i], ""), 403, "source_not_allowed", "..");
    const char *const missing[] = {
        "b.jpg", "%252e%252e/root2/b.jpg", "a.jpg%00", "fifo", "sub", "/", inside.text
    };
    for (size_t i = 0; i < IMG_COUNT(missing); i++)
        assert_problem(sourced_get(self, missing[i], ""), 404, "source_not_found", "source-root");
}

static void every_framing_gives_the_image_over_one_connection(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ 0 });
    const fixture *base = self->base;
    origin_serve(self->near, (origin_page){ "/a%20b%C3%A9?x=1&y", .body = base->jpeg });
    assert_body(get_from(self, self->near, "/a+b%C3%A9%3Fx=1%26y"), base->resized);
    assert_non_null(strstr(origin_last_request(self->near).text, "User-Agent: imgcl/"));
    assert_body(get_page(self, (origin_page){ .location = "a.jpg", .body = base->jpeg }),
                base->resized);
    for (unsigned framing = ORIGIN_SIZED; framing <= ORIGIN_UNSIZED; framing++)
        assert_body(get_page(self, (origin_page){ .body = base->padded, .framing = framing }),
                    base->resized);
    assert_int_equal(origin_get_stats(self->near).connections, 1);
    assert_int_equal(fixture_metric(self->base, "imgcl_sources_total{result=\"ok\""), 5);
}

static void each_fault_of_an_origin_has_its_own_answer(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ .sources.policy.max_size = MEGABYTE });
    const img_span jpeg = self->base->jpeg, large = self->base->padded, text = srv_span_of("<p>\n");
    char file[sizeof self->root + 16], ftp[64];
    snprintf(file, sizeof file, "file://%s/a.jpg", self->root);
    snprintf(ftp, sizeof ftp, "ftp%.50s", origin_url(self->far, "/").text + strlen("http"));
    const struct {
        origin_page page;
        unsigned status;
        const char *code, *detail;
    } cases[] = {
        { { .status = 404, .body = jpeg }, 404, "source_not_found", "404" },
        { { .status = 403, .body = large }, 502, "source_status", "403" },
        { { .status = 500, .body = jpeg, .cut_short = true }, 502, "source_status", "500" },
        { { .status = 304 }, 502, "source_status", "304" },
        { { .status = 206, .body = jpeg }, 502, "source_status", "206" },
        { { .body = jpeg, .cut_short = true }, 502, "source_cut_short", "broke off" },
        { { .body = jpeg, .framing = ORIGIN_CHUNKED, .cut_short = true },
          502,
          "source_cut_short",
          "" },
        { { .body = jpeg, .framing = ORIGIN_UNSIZED, .cut_short = true },
          422,
          "damaged_image",
          "" },
        { { .body = text, .framing = ORIGIN_NOT_HTTP }, 502, "source_unreachable", "127.0.0.1" },
        { { .framing = ORIGIN_NOT_HTTP }, 502, "source_unreachable", "127.0.0.1" },
        { { .body = text }, 415, "not_an_image", "" },
        { { 0 }, 415, "not_an_image", "empty" },
        { { .body = large }, 422, "source_too_large", "source-max-size" },
        { { .body = large, .framing = ORIGIN_CHUNKED }, 422, "source_too_large", "1048576" },
        { { .headers = "Content-Encoding: gzip\r\n", .body = jpeg },
          502,
          "source_unreachable",
          "gzip" },
        { { .location = "/page" }, 502, "source_redirects", "source-max-redirects, which is 3" },
        { { .status = 302 }, 502, "source_unreachable", "redirects" },
        { { .location = "local:///a.jpg" }, 502, "source_unreachable", "" },
        { { .location = file }, 502, "source_unreachable", "redirects" },
        { { .location = ftp }, 502, "source_unreachable", "redirects" },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        assert_problem(get_page(self, cases[i].page), cases[i].status, cases[i].code,
                       cases[i].detail);
        assert_int_equal(fixture_metric(self->base, UPLOAD_BYTES), 0);
    }
    assert_int_equal(origin_get_stats(self->far).connections, 0);
    sourced_write(self, "large.jpg", large);
    assert_problem(sourced_get(self, "large.jpg", ""), 422, "source_too_large", "source-max-size");
    assert_body(get_from(self, self->near, "/a.jpg"), self->base->resized);
}

/* The port is the test's own, and is bound without listening. */
static void an_origin_that_is_down_is_unreachable(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ 0 });
    struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    const int deaf = socket(AF_INET, SOCK_STREAM, 0);
    require(deaf >= 0 && bind(deaf, (struct sockaddr *)&address, size) == 0 &&
            getsockname(deaf, (struct sockaddr *)&address, &size) == 0);
    char url[64];
    snprintf(url, sizeof url, "http://me:secret@127.0.0.1:%u/", ntohs(address.sin_port));
    const client_reply reply = sourced_get(self, url, "");
    assert_null(strstr(reply.body, "secret"));
    assert_problem(reply, 502, "source_unreachable", "connect");
    close(deaf);
}

static void a_slow_origin_times_out_and_holds_up_nobody(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ .sources.policy.timeout = 0.3 });
    const fixture *base = self->base;
    origin_serve(self->near, (origin_page){ "/head", .pace = ORIGIN_HOLDS_HEAD });
    origin_serve(self->near,
                 (origin_page){ "/half", .body = base->jpeg, .pace = ORIGIN_HOLDS_HALF });
    const int slow[] = { sourced_send(self, origin_url(self->near, "/head").text, ""),
                         sourced_send(self, origin_url(self->near, "/half").text, "") };
    assert_body(sourced_get(self, "a.jpg", ""), base->resized);
    for (size_t i = 0; i < IMG_COUNT(slow); i++)
        assert_problem(client_read(slow[i]), 504, "source_timeout", "source-timeout");
    origin_await_held(self->near, 0);
}

static void a_client_that_leaves_takes_its_fetch_along(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ .sources.policy.timeout = 600 });
    fixture *base = self->base;
    origin_serve(self->near,
                 (origin_page){ "/half", .body = base->jpeg, .pace = ORIGIN_HOLDS_HALF });
    for (unsigned i = 0; i <= FIXTURE_WORKERS; i++) {
        char path[32];
        snprintf(path, sizeof path, "/half&v=%u", i);
        sourced_send(self, origin_url(self->near, path).text, "");
    }
    origin_await_held(self->near, FIXTURE_WORKERS + 1);
    assert_body(get_from(self, self->near, "/a.jpg"), base->resized);
    while (base->socket_count)
        close(base->sockets[--base->socket_count]);
    origin_await_held(self->near, 0);
    fixture_await_metric(base, UPLOAD_BYTES, 0);
}

/* The wait is longer than source-timeout, and is not held against the origin. */
static void fetches_wait_for_memory_and_stay_within_it(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ .upload_memory = 5 << 20,
                                                       .sources.policy.timeout = 1.5,
                                                       .cache.no_coalescing = true });
    fixture *base = self->base;
    sourced_write(self, "large.jpg", base->padded);
    const int upload = fixture_connect(base);
    client_announce(upload, RESIZE, "", base->padded.size);
    fixture_await_metric(base, UPLOAD_BYTES, base->padded.size);

    /* In each framing a large file, and a small one that arrives whole while it waits its turn. */
    enum { STAYING = 7 };
    int sockets[STAYING] = { sourced_send(self, "large.jpg", "") };
    for (unsigned i = 1; i < IMG_COUNT(sockets); i++) {
        const char path[] = { '/', (char)('0' + i), '\0' };
        fixture_await_metric(base, "imgcl_uploads_waiting", i);
        origin_serve(self->near, (origin_page){ path, .body = i % 2 ? base->jpeg : base->padded,
                                                .framing = i % 3 });
        sockets[i] = sourced_send(self, origin_url(self->near, path).text, "");
    }
    sourced_send(self, "large.jpg", "");
    sourced_send(self, origin_url(self->near, "/2").text, "");
    fixture_await_metric(base, "imgcl_uploads_waiting", STAYING + 2);
    close(base->sockets[--base->socket_count]);
    close(base->sockets[--base->socket_count]);
    fixture_await_metric(base, "imgcl_uploads_waiting", STAYING);
    for (size_t part = 0, sent = 0; part < 4; part++) {
        const size_t end = base->padded.size * (part + 1) / 4;
        poll(NULL, 0, 400);
        client_send(upload, base->padded.data + sent, end - sent);
        sent = end;
    }
    assert_body(client_read(upload), base->resized);
    for (size_t i = 0; i < IMG_COUNT(sockets); i++)
        assert_body(client_read(sockets[i]), base->resized);
    assert_true(fixture_metric(base, UPLOAD_PEAK) <= 5 << 20);
}

static void the_allow_list_holds_after_a_redirect(void **state)
{
    sourced *self = *state;
    static origin_text allowed;
    allowed = origin_url(self->near, "/");
    sourced_serve(state, (srv_params){ .sources.policy.allowed = allowed.text });
    const origin_text elsewhere = origin_url(self->far, "/a.jpg");
    assert_problem(sourced_get(self, elsewhere.text, ""), 403, "source_not_allowed",
                   "source-allow");
    assert_problem(get_page(self, (origin_page){ .location = elsewhere.text }), 403,
                   "source_not_allowed", elsewhere.text + strlen("http://"));
    assert_int_equal(origin_get_stats(self->far).connections, 0);
}

/* Each host is a spelling of the test's own origin. */
static void a_refused_address_gets_no_connection(void **state)
{
    sourced *self =
        sourced_serve(state, (srv_params){ .sources.policy.addresses = SRV_ADDRESS_PRIVATE });
    static const char *const hosts[] = { "127.0.0.1", "2130706433", "0x7f.1",
                                         "[::ffff:127.0.0.1]" };
    const origin_text plain = origin_url(self->near, "/a.jpg");
    for (size_t i = 0; i < IMG_COUNT(hosts); i++) {
        char url[96];
        snprintf(url, sizeof url, "http://%s%s", hosts[i], strrchr(plain.text, ':'));
        assert_problem(sourced_get(self, url, ""), 403, "source_address_refused", "loopback");
    }
    assert_int_equal(origin_get_stats(self->near).connections, 0);
}

static origin_text with_signature(const char *source)
{
    srv_signer *signer = srv_signer_create(srv_span_of(KEY));
    const img_span pieces[] = { srv_span_of("/v1/resize?width=30&source="), srv_span_of(source) };
    srv_digest digest;
    require(srv_sign(signer, pieces, 2, &digest));
    srv_signer_destroy(&signer);
    origin_text out;
    const int length = snprintf(out.text, sizeof out.text, "%s&signature=", source);
    srv_base64url_encode((img_span){ digest.bytes, sizeof digest.bytes }, out.text + length);
    return out;
}

static void a_signature_or_the_token_opens_a_url_until_it_expires(void **state)
{
    sourced *self = sourced_serve(
        state, (srv_params){ .sources.signing_keys = KEY, .token = "t", .cache.size = MEGABYTE });
    fixture *base = self->base;
    assert_body(sourced_get(self, with_signature("a.jpg").text, ""), base->resized);
    assert_body(sourced_get(self, "a.jpg", "Authorization: Bearer t\r\n"), base->resized);
    /* That reply is in the cache now. */
    assert_problem(sourced_get(self, "a.jpg", ""), 403, "missing_signature", "signing-keys");
    assert_problem(sourced_get(self, "a.jpg&signature=x", "Authorization: Bearer u\r\n"), 403,
                   "wrong_signature", "");
    assert_problem(fixture_ask(base, RESIZE, "", base->jpeg), 401, "missing_token", "");
    assert_problem(sourced_get(self, with_signature("a.jpg&expires=784111777").text, ""), 403,
                   "url_expired", "Sun, 06 Nov 1994 08:49:37 GMT");

    char source[64];
    snprintf(source, sizeof source, "a.jpg&expires=%lld", (long long)time(NULL) + 500);
    const client_reply reply = sourced_get(self, with_signature(source).text, "");
    const origin_text lifetime = sourced_header(&reply, "Cache-Control");
    assert_in_range(strtoul(lifetime.text + strlen("max-age="), NULL, 10), 400, 500);
    assert_body(reply, base->resized);
}

static void without_keys_the_token_guards_sources(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ .token = "t" });
    assert_problem(sourced_get(self, with_signature("a.jpg").text, ""), 401, "missing_token", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sourced_test(sources_are_off_until_they_are_set),
        sourced_test(local_files_are_those_beneath_the_root),
        sourced_test(every_framing_gives_the_image_over_one_connection),
        sourced_test(each_fault_of_an_origin_has_its_own_answer),
        sourced_test(an_origin_that_is_down_is_unreachable),
        sourced_test(a_slow_origin_times_out_and_holds_up_nobody),
        sourced_test(a_client_that_leaves_takes_its_fetch_along),
        sourced_test(fetches_wait_for_memory_and_stay_within_it),
        sourced_test(the_allow_list_holds_after_a_redirect),
        sourced_test(a_refused_address_gets_no_connection),
        sourced_test(a_signature_or_the_token_opens_a_url_until_it_expires),
        sourced_test(without_keys_the_token_guards_sources),
    };
    return cmocka_run_group_tests(tests, sourced_create, sourced_destroy);
}
