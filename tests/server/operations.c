/* The token, CORS, request ids, the access log and the metrics by route. */
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/server/fixture.h"

#define NOTHING ((img_span){ 0 })
#define PREFLIGHT "Access-Control-Request-Method: POST\r\n"

static void the_token_guards_all_of_v1_and_nothing_else(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ .token = "s3cret" });
    const client_reply bare = fixture_ask(self, RESIZE, "", self->jpeg);
    assert_header(&bare, "WWW-Authenticate: Bearer");
    assert_problem(bare, 401, "missing_token", "token");
    assert_problem(fixture_ask(self, RESIZE, "Authorization: Basic s3cret\r\n", self->jpeg), 401,
                   "missing_token", "Bearer");

    const char *const wrong[] = { "s3cre", "s3crets", "S3CRET", "s3cret x" };
    for (size_t i = 0; i < IMG_COUNT(wrong); i++) {
        char header[64];
        snprintf(header, sizeof header, "Authorization: Bearer %s\r\n", wrong[i]);
        assert_problem(fixture_ask(self, RESIZE, header, self->jpeg), 401, "wrong_token", "wrong");
    }
    const char *const guarded[] = { "/v1/devices", "/%76%31/devices", "/v1/nothing", "/v1/info" };
    for (size_t i = 0; i < IMG_COUNT(guarded); i++)
        assert_problem(fixture_get(self, guarded[i]), 401, "missing_token", "token");
    assert_true(fixture_metric(self, UPLOAD_PEAK) == 0);

    assert_text(fixture_get(self, "/healthz"), "ok");
    assert_body(fixture_ask(self, RESIZE, "authorization: bearer  s3cret\r\n", self->jpeg),
                self->resized);
}

static void listed_origins_may_call_and_read_errors(void **state)
{
    fixture *self = fixture_serve(
        state, (srv_params){ .token = "t", .cors_origin = "https://a.test, https://b.test/" });
    const client_reply asked = fixture_ask(self, "OPTIONS /v1/resize",
                                           "Origin: https://b.test\r\n" PREFLIGHT
                                           "Access-Control-Request-Headers: authorization\r\n",
                                           NOTHING);
    assert_int_equal(asked.status, 204);
    assert_header(&asked, "Access-Control-Allow-Origin: https://b.test");
    assert_header(&asked, "Access-Control-Allow-Headers: authorization");
    free(asked.body);

    const client_reply listed = fixture_ask(self, RESIZE, "Origin: https://a.test\r\n", self->jpeg);
    assert_header(&listed, "Access-Control-Allow-Origin: https://a.test");
    assert_non_null(strstr(listed.head, "Access-Control-Expose-Headers: Image-Width"));
    assert_problem(listed, 401, "missing_token", "token");

    const char *const others[] = { "https://a.test.x", "https://a.tes", "https://a.te-st",
                                   "http://a.test" };
    for (size_t i = 0; i < IMG_COUNT(others); i++) {
        char headers[128];
        snprintf(headers, sizeof headers, "Origin: %s\r\n" PREFLIGHT, others[i]);
        const client_reply other = fixture_ask(self, "OPTIONS /healthz", headers, NOTHING);
        assert_header(&other, "Vary: Origin");
        assert_null(strstr(other.head, "Access-Control"));
        assert_problem(other, 405, "method_not_allowed", "GET");
    }
}

static void a_star_lets_every_origin_call_and_the_default_none(void **state)
{
    for (int star = 0; star < 2; star++) {
        fixture *self = fixture_serve(state, (srv_params){ .cors_origin = star ? "*" : NULL });
        const client_reply reply = fixture_ask(self, RESIZE, "Origin: null\r\n", self->jpeg);
        assert_int_equal(!!strstr(reply.head, "Access-Control-Allow-Origin: *\r\n"), star);
        assert_null(strstr(reply.head, "Vary"));
        assert_body(reply, self->resized);
        srv_stop(&self->server);
    }
}

static void ids_are_repeated_if_plain_and_otherwise_made(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const client_reply plain = fixture_ask(self, "GET /x", "X-Request-ID: a-B_1\r\n", NOTHING);
    assert_header(&plain, "X-Request-Id: a-B_1");
    free(plain.body);

    char ids[2][17];
    for (size_t i = 0; i < IMG_COUNT(ids); i++) {
        const client_reply reply = fixture_ask(self, "GET /x", "X-Request-ID: a\"b\r\n", NOTHING);
        const char *header = strstr(reply.head, "X-Request-Id");
        require(header && sscanf(header, "X-Request-Id: %16[0-9a-f]", ids[i]) == 1);
        assert_int_equal(strlen(ids[i]), 16);
        free(reply.body);
    }
    assert_string_not_equal(ids[0], ids[1]);
}

/* The log of one request that is served, and one with awkward bytes and a key. */
static void read_log(void **state, srv_log_format format, char *text, size_t size)
{
    int ends[2];
    require(pipe2(ends, O_CLOEXEC) == 0);
    fixture *self =
        fixture_serve(state, (srv_params){ .access_log = ends[1], .log_format = format });
    const int socket = fixture_connect(self);
    client_request(socket, RESIZE, "X-Request-Id: first\r\n", self->jpeg);
    assert_body(client_read(socket), self->resized);
    client_send_head(socket, "GET /\"\\\x1b\xff%0a?key=hidden&monkey=1", "");
    assert_problem(client_read(socket), 404, "not_found", "route");
    srv_stop(&self->server);

    const ssize_t got = read(ends[0], text, size - 1);
    require(got > 0);
    text[got] = '\0';
    close(ends[0]);
    close(ends[1]);
}

#define AWKWARD_AS_LOGGED "/%22%5C%1B%FF%0a?key=...&monkey=1"

static void the_text_log_has_a_plain_line_for_each_request(void **state)
{
    const fixture *self = *state;
    char text[1024], first[128];
    read_log(state, SRV_LOG_TEXT, text, sizeof text);
    snprintf(first, sizeof first, "Z first 127.0.0.1 " RESIZE " 200 %zu %zu ", self->jpeg.size,
             self->resized.size);
    assert_ptr_equal(strstr(text, first), text + strlen("2000-01-01T00:00:00.000"));
    assert_non_null(strstr(strchr(text, '\n'), " GET " AWKWARD_AS_LOGGED " 404 0 "));
}

static void the_json_log_has_an_object_for_each_request(void **state)
{
    char text[1024], *rest = text;
    read_log(state, SRV_LOG_JSON, text, sizeof text);
    const char *const targets[] = { "/v1/resize?width=30", AWKWARD_AS_LOGGED };
    for (size_t i = 0; i < IMG_COUNT(targets); i++) {
        json_t *line = json_loads(strsep(&rest, "\n"), 0, NULL);
        const char *target, *other;
        int status, bytes;
        double milliseconds;
        require(json_unpack(line, "{s:s, s:s, s:s, s:s, s:s, s:i, s:i, s:i, s:F !}", "time", &other,
                            "id", &other, "client", &other, "method", &other, "target", &target,
                            "status", &status, "bytes_in", &bytes, "bytes_out", &bytes,
                            "duration_ms", &milliseconds) == 0);
        assert_string_equal(target, targets[i]);
        assert_int_equal(status, i ? 404 : 200);
        json_decref(line);
    }
    assert_string_equal(rest, "");
}

static void a_log_that_nobody_reads_delays_nothing(void **state)
{
    int ends[2];
    require(pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[1], F_SETPIPE_SZ, 4096) > 0);
    fixture *self = fixture_serve(state, (srv_params){ .access_log = ends[1] });
    for (int asked = 0; fixture_metric(self, "imgcl_log_lines_dropped_total") == 0; asked++) {
        require(asked < 10000);
        usleep(5000);
    }
    srv_stop(&self->server);
    close(ends[0]);
    close(ends[1]);
}

static void replies_are_counted_and_timed_by_route(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    assert_body(fixture_ask(self, RESIZE, "", self->jpeg), self->resized);
    assert_problem(fixture_ask(self, RESIZE, "", NOTHING), 400, "empty_input", "");
    assert_problem(fixture_get(self, "/a\"b"), 404, "not_found", "");
    fixture_await_metric(self, "imgcl_http_requests_open", 1);
    const struct {
        const char *metric;
        double value;
    } expected[] = {
        { "imgcl_http_responses_total{status=\"200\",route=\"/v1/resize\"}", 1 },
        { "imgcl_http_responses_total{status=\"400\",route=\"/v1/resize\"}", 1 },
        { "imgcl_http_responses_total{status=\"404\",route=\"none\"}", 1 },
        { "imgcl_http_request_duration_seconds_bucket{route=\"/v1/resize\",le=\"+Inf\"}", 2 },
        { "imgcl_http_request_duration_seconds_count{route=\"/v1/resize\"}", 2 },
    };
    for (size_t i = 0; i < IMG_COUNT(expected); i++)
        assert_true(fixture_metric(self, expected[i].metric) == expected[i].value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(the_token_guards_all_of_v1_and_nothing_else),
        fixture_test(listed_origins_may_call_and_read_errors),
        fixture_test(a_star_lets_every_origin_call_and_the_default_none),
        fixture_test(ids_are_repeated_if_plain_and_otherwise_made),
        fixture_test(the_text_log_has_a_plain_line_for_each_request),
        fixture_test(the_json_log_has_an_object_for_each_request),
        fixture_test(a_log_that_nobody_reads_delays_nothing),
        fixture_test(replies_are_counted_and_timed_by_route),
    };
    return cmocka_run_group_tests(tests, fixture_create, fixture_destroy);
}
