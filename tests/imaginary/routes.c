/* The dialect over HTTP, with its sources on loopback. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imaging/codecs/codec.h"
#include "server/imaginary/imaginary.h"
#include "server/signature.h"
#include "tests/server/fixture.h"
#include "tests/server/origin.h"

#define KEY "0123456789abcdef0123456789abcdef"
#define NO_BODY ((img_span){ 0 })
#define LOOPBACK .sources = { .addresses = SRV_ADDRESS_LOOPBACK, .max_redirects = 2 }

/* As Nextcloud's client encodes them. */
#define AUTOROTATE "%7B%22operation%22%3A%22autorotate%22%7D%2C"
#define NEXTCLOUD(first, operation)                                                            \
    "POST /pipeline?operations=%5B" first "%7B%22operation%22%3A%22" operation                 \
    "%22%2C%22params%22%3A%7B%22width%22%3A60%2C%22height%22%3A60%2C%22stripmeta%22%3A%22true" \
    "%22%2C%22type%22%3A%22jpeg%22%2C%22norotation%22%3A%22true%22%2C%22quality%22%3A%2280%22" \
    "%7D%7D%5D&key="

typedef struct {
    fixture *fixture;
    srv_api *api;
    origin *origin;
    const char *token;
} scene;

static int set_up(void **state)
{
    scene *s = *state = calloc(1, sizeof *s);
    require(s);
    void *own;
    fixture_create(&own);
    s->fixture = own;
    s->origin = origin_start();
    origin_serve(s->origin, (origin_page){ "/photos/a.jpg", .body = s->fixture->jpeg });
    origin_serve(s->origin, (origin_page){ "/photos-not/a.jpg", .body = s->fixture->jpeg });
    origin_serve(s->origin, (origin_page){ "/photos/out", .location = "/photos-not/a.jpg" });
    origin_serve(s->origin, (origin_page){ "/photos/text", .body = srv_span_of("no image") });
    origin_serve(s->origin,
                 (origin_page){ "/photos/half", .body = s->fixture->jpeg, .cut_short = true });
    return 0;
}

static void stop(scene *s)
{
    fixture_end_test(&(void *){ s->fixture });
    srv_imaginary_destroy(s->api);
    s->api = NULL;
}

static int tear_down(void **state)
{
    scene *s = *state;
    stop(s);
    origin_stop(&s->origin);
    fixture_destroy(&(void *){ s->fixture });
    free(s);
    return 0;
}

static scene *serve(void **state, srv_imaginary_settings settings)
{
    scene *s = *state;
    img_error error;
    stop(s);
    if (srv_imaginary_create(&s->api, &settings, &error))
        fail_msg("%s", error.text);
    fixture_serve(&(void *){ s->fixture }, (srv_params){ .dialect = s->api, .token = s->token });
    s->token = NULL;
    return s;
}

static client_reply send_image(const scene *s, const char *line, const char *headers)
{
    return fixture_ask(s->fixture, line, headers, *line == 'P' ? s->fixture->jpeg : NO_BODY);
}

/* `line` has a "%s" for the URL of the origin's `path`. */
static client_reply send_with_url(const scene *s, const char *line, const char *path,
                                  const char *headers)
{
    char whole[512];
    const char *mark = strstr(line, "%s");
    require(mark);
    snprintf(whole, sizeof whole, "%.*s%.200s%s", (int)(mark - line), line,
             origin_url(s->origin, path).text, mark + 2);
    return send_image(s, whole, headers);
}

static void assert_picture(client_reply reply, unsigned status, img_format format, img_size size)
{
    img_probe probe;
    img_error error;
    if (img_probe_read(&probe, (img_span){ (uint8_t *)reply.body, reply.size }, &error))
        fail_msg("%u %s", reply.status, reply.body);
    assert_int_equal(reply.status, status);
    assert_int_equal(probe.format, format);
    assert_int_equal(probe.size.width, size.width);
    assert_int_equal(probe.size.height, size.height);
    char lines[128];
    snprintf(lines, sizeof lines, "Content-Type: %s", img_format_get(format)->media_type);
    assert_header(&reply, lines);
    snprintf(lines, sizeof lines, "Image-Width: %u\r\nImage-Height: %u", size.width, size.height);
    assert_header(&reply, lines);
    img_probe_clear(&probe);
    free(reply.body);
}

static void assert_small(client_reply reply)
{
    assert_picture(reply, 200, IMG_JPEG, (img_size){ 30, 20 });
}

/* A message that ends in a space is only the start. */
static void assert_error(client_reply reply, unsigned status, const char *message)
{
    json_t *json = json_loadb(reply.body, reply.size, 0, NULL);
    const char *got;
    int own;
    const size_t length = strlen(message) + (message[strlen(message) - 1] != ' ');
    if (!json || json_unpack(json, "{s:s, s:i !}", "message", &got, "status", &own) != 0 ||
        reply.status != status || own != (int)status || strncmp(got, message, length) != 0)
        fail_msg("wanted %u %s, got %u %s", status, message, reply.status, reply.body);
    assert_header(&reply, "Content-Type: application/json");
    json_decref(json);
    free(reply.body);
}

static void bodies_are_raw_or_a_form(void **state)
{
    const scene *s = serve(state, (srv_imaginary_settings){ 0 });
    const fixture *f = s->fixture;
    const client_reply reply = send_image(s, "POST /resize?width=30&quality=80", "");
    assert_header(&reply, "Server: imaginary 1.2.4 (imgcl " IMGCL_VERSION ")");
    assert_body(reply, f->resized);
    assert_body(send_image(s, RESIZE, ""), f->resized);

    char *form;
    size_t size;
    FILE *out = open_memstream(&form, &size);
    fputs("--b\r\nContent-Disposition: form-data; name=\"width\"\r\n\r\n9\r\n"
          "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a\"\r\n\r\n",
          out);
    fwrite(f->jpeg.data, 1, f->jpeg.size, out);
    fputs("\r\n--b--\r\n", out);
    fclose(out);
    assert_small(fixture_ask(s->fixture, "POST /resize?width=30",
                             "Content-Type: multipart/form-data; boundary=b\r\n",
                             (img_span){ (uint8_t *)form, size }));
    free(form);

    const client_reply chosen = send_image(s, "POST /resize?width=30&type=auto",
                                           "Accept: image/avif, image/png;q=0.1, image/webp\r\n");
    assert_header(&chosen, "Vary: Accept");
    assert_picture(chosen, 200, IMG_PNG, (img_size){ 30, 20 });
}

static void pages_answer(void **state)
{
    const scene *s = serve(state, (srv_imaginary_settings){ 0 });
    assert_text(
        send_image(s, "POST /info", ""),
        "{\"width\":120,\"height\":80,\"type\":\"jpeg\",\"space\":\"srgb\",\"hasAlpha\":false,"
        "\"hasProfile\":false,\"channels\":3,\"orientation\":0}");
    assert_text(send_image(s, "GET /", ""), "{\"imaginary\":\"1.2.4\",\"bimg\":");
    assert_text(send_image(s, "GET /health", ""), "\"cpus\":2,");
    assert_text(send_image(s, "GET /form?key=%22%3E", ""), "action=\"flip?key=%22%3E\"");
}

static void errors_have_its_shape(void **state)
{
    const scene *s = serve(state, (srv_imaginary_settings){ .disabled_endpoints = "Crop, form," });
    fixture *f = s->fixture;
    assert_error(send_image(s, "POST /nothing", ""), 404, "Not found");
    assert_error(send_image(s, "GET /resize?width=1", ""), 405, "GET method not allowed. ");
    assert_error(send_image(s, "PUT /resize?width=1", ""), 405, "HTTP method not allowed. ");
    assert_error(send_image(s, "POST /crop?width=1", ""), 501, "Not implemented endpoint");
    assert_error(send_image(s, "GET /form", ""), 501, "Not implemented endpoint");
    assert_error(send_image(s, "POST /resize?width=%ff", ""), 400,
                 "Error while processing parameters, ");
    assert_error(send_image(s, "POST /resize", ""), 400,
                 "Error while processing the image: Missing required param: height or width");
    assert_error(fixture_ask(f, "POST /flip", "", NO_BODY), 400, "Empty or unreadable image");
    assert_error(fixture_ask(f, "POST /flip", "", srv_span_of("words")), 406,
                 "Unsupported media type");
    assert_error(fixture_ask(f, "POST /flip", "", (img_span){ f->jpeg.data, f->jpeg.size / 2 }),
                 400, "Error while processing the image: ");

    s = serve(state, (srv_imaginary_settings){ .max_megapixels = 0.009 });
    assert_error(send_image(s, "POST /info", ""), 422, "Image resolution is too big");
}

static void preview(const char *path, img_span file, void *user)
{
    const scene *s = user;
    img_probe probe;
    img_error error;
    if (img_probe_read(&probe, file, &error))
        return;
    const bool turned = probe.orientation > 4;
    const bool wide = (probe.size.width > probe.size.height) != turned;
    const client_reply reply = fixture_ask(
        s->fixture, probe.format == IMG_HEIC ? NEXTCLOUD("", "fit") : NEXTCLOUD(AUTOROTATE, "fit"),
        "", file);
    if (IMG_MIN(probe.size.width, probe.size.height) >= 60)
        assert_header(&reply, wide ? "Image-Width: 60" : "Image-Height: 60");
    if (reply.status != 200)
        fail_msg("%s: %s", path, reply.body);
    img_probe_clear(&probe);
    free(reply.body);
}

static void nextcloud_gets_its_previews(void **state)
{
    const scene *s = serve(state, (srv_imaginary_settings){ .max_megapixels = 222.2 });
    assert_picture(send_image(s, NEXTCLOUD(AUTOROTATE, "fit"), ""), 200, IMG_JPEG,
                   (img_size){ 60, 40 });
    assert_picture(send_image(s, NEXTCLOUD(AUTOROTATE, "smartcrop"), ""), 200, IMG_JPEG,
                   (img_size){ 60, 60 });
    assert_error(fixture_ask(s->fixture, NEXTCLOUD("", "fit"), "", srv_span_of("%PDF-1.7")), 406,
                 "Unsupported media type: this build does not read PDF: ");
    assert_error(fixture_ask(s->fixture, NEXTCLOUD("", "fit"), "", srv_span_of("<svg/>")), 406,
                 "Unsupported media type: this build does not read SVG: ");
}

static void nextcloud_gets_them_of_real_files(void **state)
{
    scene *s = serve(state, (srv_imaginary_settings){ 0 });
    test_each_image("heic/*.hei*", preview, s);
    test_each_image("tiff/h*.tif*", preview, s);
}

static void keys_and_signatures_guard_it(void **state)
{
    const scene *s = serve(state, (srv_imaginary_settings){ .key = "a b", .path_prefix = "/api/" });
    assert_error(send_image(s, "GET /api/health", ""), 401, "Invalid or missing API key");
    assert_error(send_image(s, "POST /api/resize?width=30&key=a+b", "API-Key: a\r\n"), 401,
                 "Invalid or missing API key");
    assert_small(send_image(s, "POST /api/resize?width=30&key=a+b", ""));
    assert_small(send_image(s, "POST /api/resize?width=30&key=", "API-Key: a b\r\n"));
    assert_text(send_image(s, "GET /api?key=a%20b", ""), "imaginary");
    assert_error(send_image(s, "POST /resize?width=30&key=a+b", ""), 404, "Not found");

#define SIGN "sign=Rx-m6QytrwPFIQ0aCBOzu0GdCgpgtfvWWidIr2zjkNY"
    s = serve(state, (srv_imaginary_settings){ .signature_key = KEY });
    assert_picture(send_image(s, "POST /resize?width=300&" SIGN "&type=jpeg&height=20%30", ""), 200,
                   IMG_JPEG, (img_size){ 120, 80 });
    assert_error(send_image(s, "POST /resize?width=301&type=jpeg&height=200&" SIGN, ""), 403,
                 "URL signature mismatch");
    assert_error(send_image(s, "POST /crop?width=300&type=jpeg&height=200&" SIGN, ""), 403,
                 "URL signature mismatch");
    assert_error(send_image(s, "PUT /flip", ""), 403, "URL signature mismatch");
    assert_error(send_image(s, "POST /flip?sign=*", ""), 400, "Invalid URL signature");
    assert_text(send_image(s, "GET /health", ""), "uptime");
}

static void files_come_from_the_mount(void **state)
{
    char root[] = "/tmp/imgcl-mount-XXXXXX", path[64], line[128];
    require(mkdtemp(root));
    const scene *s = serve(
        state, (srv_imaginary_settings){ .mount = root, .cache_headers = true, .cache_ttl = 60 });
    snprintf(path, sizeof path, "%s/a b.jpg", root);
    FILE *file = fopen(path, "we");
    require(file && fwrite(s->fixture->jpeg.data, s->fixture->jpeg.size, 1, file) && !fclose(file));

    const client_reply reply = send_image(s, "GET /resize?width=30&file=a+b.jpg", "");
    assert_header(&reply, "Cache-Control: public, s-maxage=60, max-age=60, no-transform");
    assert_non_null(strstr(reply.head, "\r\nExpires: "));
    assert_small(reply);
    const client_reply posted = send_image(s, "POST /resize?width=30", "");
    assert_null(strstr(posted.head, "Cache-Control"));
    assert_small(posted);

    snprintf(line, sizeof line, "GET /flip?file=../%s/a+b.jpg", strrchr(root, '/') + 1);
    assert_error(send_image(s, line, ""), 400, "Invalid file path");
    assert_error(send_image(s, "GET /flip?file=b.jpg", ""), 400, "Invalid file path");
    assert_error(send_with_url(s, "GET /flip?url=%s", "/photos/a.jpg", ""), 400,
                 "Cannot process the image due to missing or invalid params");
    assert_error(send_image(s, "POST /watermarkimage?image=local:///a+b.jpg", ""), 400,
                 "Error while processing the image: Unable to retrieve watermark image. ");
    require(!unlink(path) && !rmdir(root));
}

static void urls_obey_the_origins(void **state)
{
    const origin_text allowed = origin_url(((scene *)*state)->origin, "/photos");
    const scene *s = serve(
        state,
        (srv_imaginary_settings){ .url_source = true, .allowed_origins = allowed.text, LOOPBACK });
    static const char line[] = "GET /resize?width=30&url=%s";
    assert_small(send_with_url(s, line, "/photos/a.jpg", "Authorization: mine\r\n"));
    assert_null(strstr(origin_last_request(s->origin).text, "mine"));
    assert_error(send_with_url(s, line, "/photos-not/a.jpg", ""), 400,
                 "not allowed remote URL origin: ");
    assert_error(send_with_url(s, line, "/photos/out", ""), 400, "not allowed remote URL origin: ");
    assert_error(send_with_url(s, line, "/photos/none", ""), 404,
                 "error fetching remote http image: (status=404) ");
    assert_error(send_with_url(s, line, "/photos/half", ""), 400,
                 "error fetching remote http image: ");
    assert_error(send_with_url(s, line, "/photos/text", ""), 406, "Unsupported media type");
    assert_error(send_image(s, "GET /flip?url=local:///a.jpg", ""), 400, "Invalid image URL");

    static const char marked[] = "POST /watermarkimage?width=30&image=%s";
    static const char unable[] = "Error while processing the image: Unable to ";
    assert_small(send_with_url(s, marked, "/photos/a.jpg", ""));
    assert_error(send_with_url(s, marked, "/photos-not/a.jpg", ""), 400, unable);
    assert_error(send_with_url(s, marked, "/photos/text", ""), 400, unable);
    assert_body(send_with_url(s,
                              "POST /pipeline?operations=[{\"operation\":\"resize\",\"params\":"
                              "{\"width\":30,\"quality\":80}},{\"operation\":\"watermarkImage\","
                              "\"ignore_failure\":true,\"params\":{\"image\":\"%s\"}}]",
                              "/photos/none", ""),
                s->fixture->resized);

    s = serve(state, (srv_imaginary_settings){ .url_source = true });
    const unsigned before = origin_get_stats(s->origin).connections;
    assert_error(send_with_url(s, line, "/photos/a.jpg", ""), 400,
                 "error fetching remote http image: ");
    assert_error(send_with_url(s, marked, "/photos/a.jpg", ""), 400, unable);
    assert_int_equal(origin_get_stats(s->origin).connections, before);
}

static void assert_forwards(const scene *s, const char *sent, const char *seen, const char *unseen)
{
    assert_small(send_with_url(s, "GET /resize?width=30&url=%s", "/photos/a.jpg", sent));
    const origin_text got = origin_last_request(s->origin);
    if (!strstr(got.text, seen) || strstr(got.text, unseen))
        fail_msg("the origin got %s", got.text);
}

static void chosen_headers_reach_the_origin(void **state)
{
    srv_imaginary_settings settings = { .url_source = true,
                                        .forward_headers = "X-One, X-Two",
                                        .forwards_authorization = true,
                                        LOOPBACK };
    const scene *s = serve(state, settings);
    assert_forwards(s, "x-two: 2\r\nX-Three: 3\r\n", "X-Two: 2", "X-Three");
    assert_forwards(s, "Authorization: first\r\n", "Authorization: first", "X-One");
    assert_forwards(s, "Authorization: first\r\nX-Forward-Authorization: second\r\n",
                    "\nAuthorization: second", "first");
    ((scene *)*state)->token = "secret";
    assert_forwards(serve(state, settings), "Authorization: Bearer secret\r\n", "Host", "secret");
    settings.authorization = "fixed";
    assert_forwards(serve(state, settings), "Authorization: first\r\n", "Authorization: fixed",
                    "first");
}

static void refusals_can_be_pictures(void **state)
{
    const scene *s = serve(state, (srv_imaginary_settings){ .placeholder = true, .key = "k" });
    client_reply reply = send_image(s, "POST /resize?width=30&height=10&type=png", "");
    assert_header(&reply, "Error: {\"message\":\"Invalid or missing API key\",\"status\":401}");
    assert_picture(reply, 401, IMG_PNG, (img_size){ 30, 10 });
    assert_small(send_image(s, "POST /resize?width=30&key=k", ""));
    assert_error(send_image(s, "POST /resize?width=5000", ""), 401, "Invalid or missing API key");

    const img_span jpeg = s->fixture->jpeg;
    s = serve(state, (srv_imaginary_settings){ .placeholder = true,
                                               .placeholder_file = jpeg,
                                               .placeholder_status = 200 });
    reply = fixture_ask(s->fixture, "POST /resize?width=30", "", srv_span_of("words"));
    assert_header(&reply, "Error: {\"message\":\"Unsupported media type\",\"status\":406}");
    assert_small(reply);

    s = serve(state, (srv_imaginary_settings){ .placeholder = true,
                                               .placeholder_file = { jpeg.data, jpeg.size / 2 } });
    assert_error(send_image(s, "GET /nothing", ""), 404, "Not found");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bodies_are_raw_or_a_form),
        cmocka_unit_test(pages_answer),
        cmocka_unit_test(errors_have_its_shape),
        cmocka_unit_test(nextcloud_gets_its_previews),
        cmocka_unit_test(nextcloud_gets_them_of_real_files),
        cmocka_unit_test(keys_and_signatures_guard_it),
        cmocka_unit_test(files_come_from_the_mount),
        cmocka_unit_test(urls_obey_the_origins),
        cmocka_unit_test(chosen_headers_reach_the_origin),
        cmocka_unit_test(refusals_can_be_pictures),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
