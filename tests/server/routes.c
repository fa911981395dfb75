/* Every route and its errors, through real sockets. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/codec.h"
#include "server/describe.h"
#include "server/http/multipart.h"
#include "tests/server/fixture.h"

#define FORM "Content-Type: multipart/form-data; boundary=cut\r\n"

static img_span span_of(const char *text)
{
    return (img_span){ (const uint8_t *)text, strlen(text) };
}

static void send_form(int socket, const char *line, img_span file, const char *field)
{
    static const char head[] = "--cut\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\n";
    char tail[256];
    snprintf(tail, sizeof tail, "\r\n--cut\r\nContent-Disposition: form-data; %s\r\n--cut--\r\n",
             field);
    client_announce(socket, line, FORM, strlen(head) + file.size + strlen(tail));
    client_print(socket, "%s", head);
    client_send(socket, file.data, file.size);
    client_print(socket, "%s", tail);
}

static void every_way_in_gives_the_pipelines_bytes(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const int socket = fixture_connect(self); /* kept alive throughout */

    client_request(socket, RESIZE, "Content-Type: application/x-www-form-urlencoded\r\n",
                   self->jpeg);
    const client_reply reply = client_read(socket);
    assert_header(&reply, "Content-Type: image/jpeg");
    assert_header(&reply, "Image-Width: 30");
    assert_header(&reply, "Image-Height: 20");
    assert_non_null(strstr(reply.head, "\r\nServer-Timing: queue;dur="));
    assert_body(reply, self->resized);

    client_announce(socket, "POST /v1/transform?&%77idth=+30&&format=JPG&", EXPECT,
                    self->padded.size);
    assert_int_equal(client_read_head(socket).status, 100);
    client_send(socket, self->padded.data, self->padded.size);
    assert_body(client_read(socket), self->resized);

    client_send_head(socket, "GET /healthz", "");
    assert_text(client_read(socket), "ok");

    client_send_head(socket, RESIZE, CHUNKED);
    client_send_chunks(socket, self->padded, 70001);
    client_end_chunks(socket);
    assert_body(client_read(socket), self->resized);

    send_form(socket, "POST /v1/transform?width=99", self->jpeg, "name=\"width\"\r\n\r\n30");
    assert_body(client_read(socket), self->resized);
}

static void pipelined_requests_are_answered_in_order(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const int socket = fixture_connect(self);
    for (int i = 0; i < 3; i++) {
        client_request(socket, RESIZE, "", self->jpeg);
        client_send_head(socket, "GET /healthz", "");
    }
    for (int i = 0; i < 3; i++) {
        assert_body(client_read(socket), self->resized);
        assert_text(client_read(socket), "ok");
    }
}

static void several_outputs_are_a_form(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const client_reply reply =
        fixture_ask(self, "POST /v1/resize?width=60,30,30&format=png,jpeg", "", self->jpeg);
    char type[128], name[32];
    const char *header = strstr(reply.head, "Content-Type: multipart/form-data;");
    require(header && sscanf(header, "Content-Type: %127[^\r]", type) == 1);

    srv_multipart form;
    img_error error;
    const img_span body = { (uint8_t *)reply.body, reply.size };
    require(srv_multipart_open(&form, type, body, &error) == IMG_OK);
    for (unsigned i = 0; i < 6; i++) {
        srv_part part;
        img_probe probe;
        require(!form.finished && srv_multipart_next(&form, &part, &error) == IMG_OK);
        assert_true(part.is_file);
        assert_int_equal(part.name.size, snprintf(name, sizeof name, "output-%u", i + 1));
        assert_memory_equal(part.name.data, name, part.name.size);
        require(img_probe_read(&probe, part.content, &error) == IMG_OK);
        assert_int_equal(probe.format, i % 2 ? IMG_JPEG : IMG_PNG);
        assert_int_equal(probe.size.width, i < 2 ? 60 : 30);
        img_probe_clear(&probe);
    }
    assert_true(form.finished);
    free(reply.body);
}

static void errors_are_problems_and_keep_the_connection(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ .max_outputs = 2 });
    const img_span cut = { self->jpeg.data, self->jpeg.size / 2 }, none = { 0 };
    const struct {
        const char *line;
        img_span body;
        unsigned status;
        const char *code, *in_detail;
    } cases[] = {
        { "POST /v1/resize?widht=1", self->padded, 400, "bad_option", "\"width\"" },
        { "POST /v1/resize?width=1%002", self->jpeg, 400, "bad_option", "1%002" },
        { "POST /v1/resize?width%00x=1", self->jpeg, 400, "bad_option", "width%00x" },
        { "POST /v1/resize?fit=%ff%22%0d%0aX:", self->jpeg, 400, "bad_option",
          "\xef\xbf\xbd\"\r\nX:" },
        { "POST /v1/resize?width=1,2,3", self->jpeg, 400, "bad_option", "max-outputs" },
        { "POST /v1/resize?crop=500,0,9,9", self->jpeg, 400, "bad_option", "crop" },
        { RESIZE, none, 400, "empty_input", "empty" },
        { RESIZE, span_of("just some words"), 415, "not_an_image", "" },
        { RESIZE, cut, 422, "damaged_image", "" },
        { "POST /v1/resize?width=60000&height=60000&fit=fill", self->jpeg, 422, "too_many_pixels",
          "max-pixels" },
        { "POST /v1/info", none, 400, "empty_input", "empty" },
        { "POST /v1/info", span_of("just some words"), 415, "not_an_image", "" },
        { "POST /v1/info?width=1", self->jpeg, 400, "bad_option", "no options" },
        { "POST /v1/info?with=color,size", self->jpeg, 400, "bad_option", "thumbhash" },
        { "POST /v1/info?with=color", span_of("just some words"), 415, "not_an_image", "" },
        { "POST /v2/resize", self->padded, 404, "not_found", "/v2/resize" },
        { "GET /healthz%00x", none, 404, "not_found", "/healthz%00x" },
        { "GET /%c3", none, 404, "not_found", "/\xef\xbf\xbd" },
        { "PUT /v1/info", self->jpeg, 405, "method_not_allowed", "POST" },
    };
    const int socket = fixture_connect(self);
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        client_request(socket, cases[i].line, "", cases[i].body);
        assert_problem(client_read(socket), cases[i].status, cases[i].code, cases[i].in_detail);
    }
    send_form(socket, RESIZE, self->jpeg, "name=\"quality\"\r\n\r\nbest");
    assert_problem(client_read(socket), 400, "bad_option", "quality");
    assert_true(fixture_metric(self, "imgcl_http_responses_total{status=\"404\"") == 3);
    assert_true(fixture_metric(self, "imgcl_memory_used_bytes{use=\"uploads") == 0);
}

static void a_bad_option_spares_the_upload(void **state)
{
    const int socket = fixture_connect(fixture_serve(state, (srv_params){ 0 }));
    client_announce(socket, "POST /v1/resize?fit=tight", EXPECT, 1 << 20);
    assert_problem(client_read(socket), 400, "bad_option", "fit");
}

static void methods_are_checked(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    client_reply reply = fixture_get(self, "/v1/info");
    assert_header(&reply, "Allow: POST");
    assert_problem(reply, 405, "method_not_allowed", "POST");
    reply = fixture_ask(self, "POST /metrics", "", self->jpeg);
    assert_header(&reply, "Allow: GET, HEAD");
    assert_problem(reply, 405, "method_not_allowed", "GET");

    const int socket = fixture_connect(self);
    client_send_head(socket, "HEAD /healthz", "");
    reply = client_read_head(socket);
    assert_int_equal(reply.status, 200);
    assert_header(&reply, "Content-Length: 3");
    client_send_head(socket, "GET /", "");
    reply = client_read(socket);
    assert_memory_equal(reply.head, "HTTP/", 5); /* the HEAD had no body */
    assert_text(reply, "POST /v1/transform");
}

static void info_gives_the_size_as_displayed(void **state)
{
    static const char turned[] =
        "\xff\xd8\xff\xe1\0\x22"
        "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    assert_text(fixture_ask(self, "POST /v1/info", "", self->jpeg),
                "\"width\":120,\"height\":80,\"frames\":1,\"alpha\":false,\"orientation\":1,"
                "\"profile\":null");

    const int socket = fixture_connect(self);
    client_announce(socket, "POST /v1/info", "", sizeof turned - 1 + self->jpeg.size - 2);
    client_send(socket, turned, sizeof turned - 1);
    client_send(socket, self->jpeg.data + 2, self->jpeg.size - 2);
    assert_text(client_read(socket), "\"width\":80,\"height\":120");
}

static void info_adds_the_placeholders_asked_for(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    assert_text(fixture_ask(self, "POST /v1/info?with=ThumbHash", "", self->jpeg),
                "\"thumbhash\":\"");
    assert_text(fixture_ask(self, "POST /v1/info?with=colour&with=blurhash", "", self->jpeg),
                "\",\"color\":\"#");
}

static void devices_and_metrics_count_the_work(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const double decodes = fixture_metric(self, "imgcl_jpeg_decodes_total{route=");
    const double bands = fixture_metric(self, "imgcl_device_bands_total");
    assert_body(fixture_ask(self, RESIZE, "", self->jpeg), self->resized);
    fixture_await_metric(self, "imgcl_jpeg_decodes_total{route=", decodes + 1);
    assert_true(fixture_metric(self, "imgcl_device_bands_total") > bands);

    const client_reply reply = fixture_get(self, "/v1/devices");
    assert_header(&reply, "Content-Type: application/json");
    json_t *root = json_loads(reply.body, 0, NULL), *devices = json_object_get(root, "devices");
    assert_int_equal(json_array_size(devices), ce_device_count(self->engine));
    const char *name, *type;
    int index, enabled;
    require(json_unpack(json_array_get(devices, 0), "{s:i, s:s, s:s, s:b}", "index", &index, "name",
                        &name, "type", &type, "enabled", &enabled) == 0);
    assert_int_equal(index, ce_device(self->engine, 0)->system_index);
    assert_string_equal(name, ce_device(self->engine, 0)->name);
    assert_true(enabled);
    json_decref(root);
    free(reply.body);
}

static void ready_follows_the_warm_up(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    assert_text(fixture_get(self, "/healthz"), "ok");
    assert_problem(fixture_get(self, "/readyz"), 503, "warming_up", "kernels");
    srv_set_ready(self->server);
    assert_text(fixture_get(self, "/readyz"), "ok");
}

static void listen_errors_are_clear(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ .listen = "0" });
    const char *const cases[][2] = {
        { self->address, "another program has that port" },
        { "127.0.0.1", "HOST:PORT" },
        { "127.0.0.1:", "HOST:PORT" },
        { "127.0.0.1:65536", "65535" },
        { "::1:0", "[IPV6]:PORT" },
    };
    assert_memory_equal(self->address, "127.0.0.1:", 10);
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const srv_params params = { .listen = cases[i][0],
                                    .engine = self->engine,
                                    .pipeline = self->pipeline };
        srv_server *second;
        img_error error;
        assert_int_not_equal(srv_start(&second, &params, &error), IMG_OK);
        assert_null(second);
        if (!strstr(error.text, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error.text);
    }
}

static void ipv6_works_where_there_is_any(void **state)
{
    fixture *self = *state;
    const srv_params params = { .listen = "[::1]:0",
                                .engine = self->engine,
                                .pipeline = self->pipeline };
    img_error error;
    if (srv_start(&self->server, &params, &error) == IMG_INTERNAL)
        skip();
    require(self->server);
    snprintf(self->address, sizeof self->address, "%s", srv_address(self->server));
    assert_memory_equal(self->address, "[::1]:", 6);
    assert_text(fixture_get(self, "/healthz"), "ok");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(every_way_in_gives_the_pipelines_bytes),
        fixture_test(pipelined_requests_are_answered_in_order),
        fixture_test(several_outputs_are_a_form),
        fixture_test(errors_are_problems_and_keep_the_connection),
        fixture_test(a_bad_option_spares_the_upload),
        fixture_test(methods_are_checked),
        fixture_test(info_gives_the_size_as_displayed),
        fixture_test(info_adds_the_placeholders_asked_for),
        fixture_test(devices_and_metrics_count_the_work),
        fixture_test(ready_follows_the_warm_up),
        fixture_test(listen_errors_are_clear),
        fixture_test(ipv6_works_where_there_is_any),
    };
    return cmocka_run_group_tests(tests, fixture_create, fixture_destroy);
}
