/* srv_fetch as a dialect uses it, and srv_source_load. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/signature.h"
#include "server/source/source.h"
#include "tests/server/sourced.h"

#define AUTHORIZATION "Authorization: Bearer secret\r\n"

/* A dialect that answers /URL with that source's own bytes. */
typedef struct {
    srv_api api;
    srv_source_policy policy;
} relay;

static void relayed(srv_request *request, const srv_source *source)
{
    if (source->failure) {
        srv_request_refuse(request, source->problem);
    } else {
        request->reply = srv_source_reply(request, source, "image/jpeg");
        srv_reply_add_header(&request->reply, "ETag", source->etag);
        srv_reply_add_header(&request->reply, "Last-Modified", source->last_modified);
        srv_reply_add_number(&request->reply, "Origin-Status", source->status);
    }
    srv_request_resume(request);
}

static void handle(srv_request *request)
{
    srv_header headers[] = { { .name = "Authorization" },
                             { .name = "If-None-Match" },
                             { .name = "If-Modified-Since" } };
    for (size_t i = 0; i < IMG_COUNT(headers); i++)
        headers[i].value = srv_request_header(request, headers[i].name);
    const srv_fetch_params params = { &((const relay *)request->api)->policy, request->target + 1,
                                      headers, IMG_COUNT(headers) };
    if (srv_request_suspend(request))
        srv_fetch(request, &params, relayed);
}

static const srv_route *find(srv_request *request, const char *path)
{
    static const srv_route routes[] = { { "GET", "/relay", .handle = handle },
                                        { "POST", "/relay", .handle = handle } };
    (void)path;
    return &routes[strcmp(request->method, "POST") == 0];
}

static srv_reply explain(const srv_api *api, const srv_problem *problem)
{
    (void)api;
    return srv_reply_problem(problem);
}

static const srv_source_policy loopback = { .http = true,
                                            .addresses = SRV_ADDRESS_LOOPBACK,
                                            .max_redirects = 3 };

static sourced *serve_relay(void **state, srv_source_policy policy, size_t memory)
{
    static relay dialect; /* outlives the test, as the server does */
    policy.root = ((sourced *)*state)->root;
    dialect = (relay){ { find, .explain = explain }, policy };
    return sourced_serve(state, (srv_params){ .dialect = &dialect.api, .upload_memory = memory });
}

static client_reply ask(sourced *self, const char *url, const char *headers, img_span body)
{
    char line[256];
    snprintf(line, sizeof line, "%s /%.200s", body.size ? "POST" : "GET", url);
    return fixture_ask(self->base, line, headers, body);
}

static client_reply get(sourced *self, const char *url, const char *headers)
{
    return ask(self, url, headers, (img_span){ 0 });
}

static bool was_sent(origin *host, const char *text)
{
    return strstr(origin_last_request(host).text, text);
}

static void credentials_follow_no_redirect_to_another_origin(void **state)
{
    sourced *self = serve_relay(state, loopback, 0);
    const img_span file = self->base->padded;
    const origin_text far = origin_url(self->far, "/a.jpg"),
                      back = origin_url(self->near, "/a.jpg");
    origin_serve(self->far, (origin_page){ "/a.jpg", .body = file });
    origin_serve(self->far, (origin_page){ "/back", .location = back.text });
    origin_serve(self->near, (origin_page){ "/here", .location = "/a.jpg" });
    origin_serve(self->near, (origin_page){ "/away", .location = far.text });
    origin_serve(self->near,
                 (origin_page){ "/round", .location = origin_url(self->far, "/back").text });

    assert_body(get(self, origin_url(self->near, "/here").text, AUTHORIZATION), self->base->jpeg);
    assert_true(was_sent(self->near, AUTHORIZATION));
    assert_body(get(self, origin_url(self->near, "/round").text, AUTHORIZATION), self->base->jpeg);
    assert_false(was_sent(self->near, "Authorization"));
    assert_body(
        get(self, origin_url(self->near, "/away").text, AUTHORIZATION "If-None-Match: x\r\n"),
        file);
    assert_true(was_sent(self->far, "If-None-Match: x") && !was_sent(self->far, "Authorization"));

    char url[96];
    snprintf(url, sizeof url, "http://me:pw@%.60s", origin_url(self->near, "/away").text + 7);
    assert_body(get(self, url, ""), file);
    assert_true(was_sent(self->near, "Basic bWU6cHc=") && !was_sent(self->far, "Authorization"));
}

static void assert_unmodified(sourced *self, const char *url, const char *condition,
                              const char *validator)
{
    char line[400];
    const client_reply first = get(self, url, "");
    snprintf(line, sizeof line, "%s: %.300s\r\n", condition,
             sourced_header(&first, validator).text);
    assert_body(first, self->base->jpeg);
    const client_reply second = get(self, url, line);
    assert_header(&second, "Origin-Status: 304");
    assert_body(second, srv_span_of(""));
}

static void a_condition_that_is_met_brings_no_file(void **state)
{
    sourced *self = serve_relay(state, loopback, 0);
    origin_serve(self->near, (origin_page){ "/tagged", .etag = "\"1\"", .body = self->base->jpeg });
    assert_unmodified(self, origin_url(self->near, "/tagged").text, "If-None-Match", "ETag");
    assert_unmodified(self, "local:///a.jpg", "If-None-Match", "ETag");
    assert_unmodified(self, "local:///a.jpg", "If-Modified-Since", "Last-Modified");
    assert_body(get(self, "local:///a.jpg", "If-None-Match: \"1\"\r\n"), self->base->jpeg);
}

/* libcurl's versions pass it on or refuse it. */
static void a_transfer_encoding_is_never_undone(void **state)
{
    sourced *self = serve_relay(state, loopback, 0);
    static const char packed[] =
        "\x78\x9c\x4b\x4c\x1c\x05\xa3\x60\x14\x0c\x77\x00\x00\xf9\xd8\x7a\xf8";
    const img_span body = { (const uint8_t *)packed, sizeof packed - 1 }; /* a thousand letters */
    origin_serve(self->near, (origin_page){ "/packed", .headers = "Transfer-Encoding: deflate\r\n",
                                            .body = body, .framing = ORIGIN_UNSIZED });
    const client_reply reply = get(self, origin_url(self->near, "/packed").text, "");
    if (reply.status == 200)
        assert_body(reply, body);
    else
        assert_problem(reply, 502, "source_cut_short", "");
}

static void an_open_connection_is_no_way_round_a_stricter_policy(void **state)
{
    sourced *self = serve_relay(state, (srv_source_policy){ .http = true }, 0);
    const origin_text url = origin_url(self->near, "/a.jpg");
    assert_body(sourced_get(self, url.text, ""), self->base->resized);
    assert_problem(get(self, url.text, ""), 403, "source_address_refused", "loopback");
    assert_int_equal(origin_get_stats(self->near).requests, 1);
}

static void a_request_that_holds_a_file_never_waits_for_another(void **state)
{
    sourced *self = serve_relay(state, loopback, 5 << 20);
    const img_span large = self->base->padded;
    sourced_write(self, "large.jpg", large);
    origin_serve(self->near, (origin_page){ "/large", .body = large, .framing = ORIGIN_CHUNKED });
    assert_problem(ask(self, "local:///large.jpg", "", large), 503, "source_busy", "memory");
    assert_problem(ask(self, origin_url(self->near, "/large").text, "", large), 503, "source_busy",
                   "memory");
    assert_body(ask(self, origin_url(self->near, "/a.jpg").text, "", large), self->base->jpeg);
}

static void assert_loads(const srv_source_policy *policy, const char *url, img_span wanted)
{
    img_bytes file;
    img_error error;
    if (srv_source_load(policy, url, &file, &error))
        fail_msg("%s", error.text);
    assert_true(srv_same_bytes((img_span){ file.data, file.size }, wanted));
    free(file.data);
}

static void assert_fails(const srv_source_policy *policy, const char *url, const char *cause)
{
    img_bytes file;
    img_error error;
    assert_int_equal(srv_source_load(policy, url, &file, &error), IMG_BAD_OPTION);
    if (!strstr(error.text, cause))
        fail_msg("%s", error.text);
}

static void a_file_loads_with_no_server(void **state)
{
    sourced *self = *state;
    sourced_write(self, "large.jpg", self->base->padded);
    assert_loads(&(srv_source_policy){ .root = self->root }, "local:///large.jpg",
                 self->base->padded);
    assert_loads(&loopback, origin_url(self->near, "/a.jpg").text, self->base->jpeg);
    assert_fails(&loopback, origin_url(self->near, "/b.jpg").text, "404");
    assert_int_equal(srv_source_check(&loopback, "local:///a.jpg"), SRV_SOURCE_BAD_URL);
}

static void https_needs_a_certificate_from_a_trusted_authority(void **state)
{
    sourced *self = *state;
    const origin_text ca = sourced_path(self, "ca.pem"), other_ca = sourced_path(self, "other.pem");
    origin_stop(&self->near);
    origin_stop(&self->far);
    self->near = origin_start_tls(ca.text);
    self->far = origin_start_tls(other_ca.text);
    origin_serve(self->near, (origin_page){ "/a.jpg", .body = self->base->padded });
    const origin_text url = origin_url(self->near, "/a.jpg");
    srv_source_policy policy = loopback;
    assert_fails(&policy, url.text, "certificate");
    policy.ca_file = other_ca.text;
    assert_fails(&policy, url.text, "certificate");
    policy.ca_file = ca.text;
    assert_loads(&policy, url.text, self->base->padded);

    char alias[64]; /* the same origin, by a name that is not in its certificate */
    snprintf(alias, sizeof alias, "https://[::ffff:127.0.0.1]%.30s", strrchr(url.text, ':'));
    assert_fails(&policy, alias, "certificate");
    assert_int_equal(origin_get_stats(self->near).requests, 1);
}

/* `far` plays the proxy. */
static void only_the_policy_names_a_proxy(void **state)
{
    sourced *self = *state;
    const origin_text url = origin_url(self->near, "/a.jpg"), proxy = origin_url(self->far, "");
    origin_serve(self->far, (origin_page){ url.text, .body = srv_span_of("by proxy") });
    setenv("http_proxy", proxy.text, true);
    setenv("no_proxy", "", true);
    assert_loads(&loopback, url.text, self->base->jpeg);
    unsetenv("http_proxy");
    setenv("no_proxy", "*", true);
    assert_loads(&(srv_source_policy){ .http = true, .proxy = proxy.text }, url.text,
                 srv_span_of("by proxy"));
    unsetenv("no_proxy");
    assert_int_equal(origin_get_stats(self->near).requests, 1);
}

/* Whether the signatures are right is for a real store to say: see the test named s3. */
static void s3_gets_the_session_token_and_is_never_followed_elsewhere(void **state)
{
    sourced *self = *state;
    const origin_text endpoint = origin_url(self->near, "");
    srv_source_policy policy = { .s3 = { true, .endpoint = endpoint.text }, .max_redirects = 3 };
    origin_serve(self->near, (origin_page){ "/b/a%20b", .body = self->base->jpeg });
    origin_serve(self->near,
                 (origin_page){ "/b/moved", .location = origin_url(self->far, "/").text });
    assert_loads(&policy, "s3://b/a b", self->base->jpeg);
    assert_false(was_sent(self->near, "Authorization"));

    policy.s3 = (srv_s3){ true, false, endpoint.text, "moon-1", "me", "secret", "session" };
    assert_loads(&policy, "s3://b/a b", self->base->jpeg);
    assert_true(was_sent(self->near, "AWS4-HMAC-SHA256 Credential=me/") &&
                was_sent(self->near, "/moon-1/s3/aws4_request") &&
                was_sent(self->near, ";x-amz-security-token") &&
                was_sent(self->near, "x-amz-security-token: session\r\n"));
    assert_fails(&policy, "s3://b/moved", "s3-region");
    assert_fails(&policy, "s3://b/../c/key", "..");
    assert_int_equal(origin_get_stats(self->far).connections, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sourced_test(credentials_follow_no_redirect_to_another_origin),
        sourced_test(a_condition_that_is_met_brings_no_file),
        sourced_test(a_transfer_encoding_is_never_undone),
        sourced_test(an_open_connection_is_no_way_round_a_stricter_policy),
        sourced_test(a_request_that_holds_a_file_never_waits_for_another),
        sourced_test(a_file_loads_with_no_server),
        sourced_test(https_needs_a_certificate_from_a_trusted_authority),
        sourced_test(only_the_policy_names_a_proxy),
        sourced_test(s3_gets_the_session_token_and_is_never_followed_elsewhere),
    };
    return cmocka_run_group_tests(tests, sourced_create, sourced_destroy);
}
