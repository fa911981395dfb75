/* Recipes, presets, overlays and the Accept header, through real sockets. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "imaging/codecs/codec.h"
#include "server/http/accept.h"
#include "tests/server/fixture.h"

#define FORM "Content-Type: multipart/form-data; boundary=cut\r\n"
#define TRANSFORM "POST /v1/transform"
#define TEXT(literal) ((img_span){ (const uint8_t *)(literal), sizeof(literal) - 1 })
#define NARROW "{\"outputs\":[{\"width\":30}]}"
#define NAMED "{\"outputs\":[{\"name\":\"é;\",\"width\":30},{\"format\":\"png\"}]}"

typedef struct {
    const char *disposition; /* NULL ends a form */
    img_span content;
} form_part;

#define FIELD(name, content) ((form_part){ "name=\"" name "\"", content })
#define UPLOAD(name, content) ((form_part){ "name=\"" name "\"; filename=\"x\"", content })
#define POST_FORM(self, line, ...) post_form(self, line, (form_part[]){ __VA_ARGS__, { 0 } })

static client_reply post_form(fixture *self, const char *line, const form_part *parts)
{
    char *body;
    size_t size;
    FILE *out = open_memstream(&body, &size);
    require(out);
    for (; parts->disposition; parts++) {
        fprintf(out, "--cut\r\nContent-Disposition: form-data; %s\r\n\r\n", parts->disposition);
        fwrite(parts->content.data, 1, parts->content.size, out);
        fputs("\r\n", out);
    }
    fputs("--cut--\r\n", out);
    require(fclose(out) == 0);
    const client_reply reply = fixture_ask(self, line, FORM, (img_span){ (uint8_t *)body, size });
    free(body);
    return reply;
}

static img_span body_of(const client_reply *reply)
{
    if (reply->status != 200)
        fail_msg("%s", reply->body);
    return (img_span){ (const uint8_t *)reply->body, reply->size };
}

static void assert_refused(client_reply reply, const char *in_detail)
{
    assert_problem(reply, 400, "bad_option", in_detail);
}

static void a_recipe_comes_in_any_way(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const form_part photo = UPLOAD("photo", self->jpeg);
    assert_body(fixture_ask(self, TRANSFORM "?recipe=" NARROW, "", self->jpeg), self->resized);
    assert_body(POST_FORM(self, TRANSFORM, photo, FIELD("recipe", TEXT(NARROW))), self->resized);
    assert_body(POST_FORM(self, TRANSFORM, UPLOAD("recipe", TEXT(NARROW)), photo), self->resized);
    assert_body(
        POST_FORM(self, TRANSFORM "?width=30", photo, FIELD("recipe", TEXT("\xff\xfe{\0}\0"))),
        self->resized);

    assert_refused(POST_FORM(self, TRANSFORM "?recipe={}", photo, FIELD("recipe", TEXT(NARROW))),
                   "one recipe");
    assert_refused(POST_FORM(self, TRANSFORM, photo, UPLOAD("recipe", TEXT("{\n]"))),
                   "recipe: bad JSON at line 2");
    assert_refused(POST_FORM(self, TRANSFORM, photo, UPLOAD("recipe", TEXT(""))), "is empty");
    const form_part unchosen = { "name=\"recipe\"; filename=\"\"", TEXT("") };
    assert_body(POST_FORM(self, RESIZE, photo, unchosen), self->resized);
    assert_refused(fixture_ask(self, TRANSFORM "?recipe", "", self->jpeg), "recipe lacks a value");
    assert_refused(fixture_ask(self, TRANSFORM "?source=a.jpg", "", self->jpeg), "for a GET");
}

static void a_preset_is_a_recipe(void **state)
{
    img_presets *presets;
    img_error error;
    require(
        !img_presets_create(&presets, TEXT("{\"presets\":{\"narrow\":" NARROW "}}"), 1, &error));
    fixture *self = fixture_serve(state, (srv_params){ .presets = presets });
    assert_body(fixture_ask(self, TRANSFORM "?preset=narrow", "", self->jpeg), self->resized);
    assert_refused(fixture_ask(self, TRANSFORM "?preset=narow", "", self->jpeg), "\"narrow\"");
    srv_stop(&self->server);
    img_presets_destroy(&presets);
}

static void names_reach_the_parts(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const client_reply reply =
        POST_FORM(self, TRANSFORM, FIELD("file", self->jpeg), FIELD("recipe", TEXT(NAMED)));
    static const char *const wanted[] = { "name=\"é;\"; filename=\"é;.jpg\"\r\n",
                                          "name=\"output-2\"; filename=\"output-2.png\"\r\n" };
    for (size_t i = 0; i < IMG_COUNT(wanted); i++)
        assert_non_null(memmem(reply.body, reply.size, wanted[i], strlen(wanted[i])));
    free(reply.body);
}

static uint32_t number_at(img_span zip, size_t offset, unsigned bytes)
{
    uint32_t value = 0;
    require(offset + bytes <= zip.size);
    while (bytes--)
        value = value << 8 | zip.data[offset + bytes];
    return value;
}

/* Reads the directory's line at `*line` as an unzipper does, and moves on to the next. */
static img_span zip_entry(img_span zip, size_t *line, const char *name)
{
    const size_t header = number_at(zip, *line + 42, 4), length = strlen(name);
    const img_span file = { zip.data + header + 30 + length, number_at(zip, *line + 24, 4) };
    assert_int_equal(number_at(zip, *line, 4), 0x02014b50);
    assert_int_equal(number_at(zip, *line + 8, 4), 1 << 11); /* UTF-8, and stored */
    assert_int_equal(number_at(zip, *line + 28, 2), length);
    assert_memory_equal(zip.data + *line + 46, name, length);
    assert_int_equal(number_at(zip, header, 4), 0x04034b50);
    assert_memory_equal(zip.data + header + 4, zip.data + *line + 6, 26);
    assert_int_equal(number_at(zip, *line + 16, 4), crc32_z(0, file.data, file.size));
    *line += 46 + length;
    return file;
}

static void a_zip_is_the_same_every_time(void **state)
{
    static const char accept[] = "Accept: application/zip\r\n";
    static const char ask[] = TRANSFORM "?recipe=" NAMED;
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const client_reply reply = fixture_ask(self, ask, accept, self->jpeg);
    const img_span zip = body_of(&reply);
    assert_header(&reply, "Content-Type: application/zip");

    const size_t end = zip.size - 22;
    size_t line = number_at(zip, end + 16, 4);
    assert_int_equal(number_at(zip, end, 4), 0x06054b50);
    assert_int_equal(number_at(zip, end + 10, 2), 2);
    assert_int_equal(number_at(zip, end + 12, 4), end - line);
    assert_memory_equal(zip_entry(zip, &line, "é;.jpg").data, "\xff\xd8", 2);
    assert_memory_equal(zip_entry(zip, &line, "output-2.png").data, "\x89PNG", 4);
    assert_int_equal(line, end);
    assert_body(fixture_ask(self, ask, accept, self->jpeg), zip);
    free(reply.body);

    const client_reply single = fixture_ask(self, RESIZE, accept, self->jpeg);
    line = number_at(body_of(&single), single.size - 6, 4);
    const img_span file = zip_entry(body_of(&single), &line, "1-30x20.jpg");
    assert_int_equal(file.size, self->resized.size);
    assert_memory_equal(file.data, self->resized.data, file.size);
    free(single.body);
}

static void only_a_named_type_is_accepted(void **state)
{
    static const char *const yes[] = { "image/webp", "image/avif,IMAGE/WebP,*/*;q=0.8",
                                       "a/b;q=0, image/webp ; q=0.001", "image/webp;x=0;",
                                       "image/webp,a/b;q=0" };
    static const char *const no[] = { NULL,
                                      "",
                                      "*/*",
                                      "image/*",
                                      "image/webp2",
                                      "x;image/webp",
                                      "image/webp;q=0",
                                      "*/*, image/webp; v=1; Q=0.000 ,a/b" };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(yes); i++)
        assert_true(srv_accepts(yes[i], "image/webp"));
    for (size_t i = 0; i < IMG_COUNT(no); i++)
        assert_false(srv_accepts(no[i], "image/webp"));
}

static void auto_follows_accept(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    client_reply reply = fixture_ask(self, RESIZE "&format=auto", "Accept: */*\r\n", self->jpeg);
    assert_header(&reply, "Vary: Accept");
    assert_body(reply, self->resized);

    reply = fixture_ask(self, RESIZE "&format=auto", "Accept: image/avif;q=0,image/webp\r\n",
                        self->jpeg);
    assert_header(&reply, img_format_get(IMG_WEBP)->written ? "Content-Type: image/webp"
                                                            : "Content-Type: image/jpeg");
    free(reply.body);

    reply = fixture_ask(self, RESIZE, "Accept: image/webp\r\n", self->jpeg);
    assert_null(strstr(reply.head, "Vary"));
    assert_body(reply, self->resized);
}

static void an_overlay_is_a_part_or_was_loaded(void **state)
{
    const fixture *files = *state;
    const img_span photo = files->jpeg, mark = files->resized;
    srv_overlay loaded[] = { { "mark.jpg", mark }, { "two.jpg", photo }, { "two.png", photo } };
    fixture *self = fixture_serve(state, (srv_params){ .overlays = { loaded, IMG_COUNT(loaded) } });
    const client_reply plain = fixture_ask(self, TRANSFORM, "", photo);
    const client_reply marked = fixture_ask(self, TRANSFORM "?overlay=mark.jpg", "", photo);
    const img_span wanted = body_of(&marked);
    assert_true(plain.size != marked.size || memcmp(plain.body, marked.body, plain.size) != 0);

    assert_body(fixture_ask(self, TRANSFORM "?overlay=mark", "", photo), wanted);
    assert_body(POST_FORM(self, TRANSFORM "?overlay=two.jpg", UPLOAD("two.jpg", mark),
                          UPLOAD("photo", photo)),
                wanted);
    assert_body(POST_FORM(self, TRANSFORM, UPLOAD("photo", photo), UPLOAD("overlay", mark)),
                wanted);
    assert_body(POST_FORM(self, TRANSFORM "?recipe={\"steps\":[{\"overlay\":\"m\"}]}",
                          UPLOAD("m", mark), UPLOAD("photo", photo)),
                wanted);

    assert_refused(fixture_ask(self, TRANSFORM "?overlay=two", "", photo),
                   "unknown overlay \"two\"");
    assert_refused(fixture_ask(self, TRANSFORM "?overlay=./mark.jpg", "", photo),
                   "unknown overlay");
    assert_refused(POST_FORM(self, TRANSFORM "?overlay=m", UPLOAD("m", mark), UPLOAD("m", mark),
                             UPLOAD("file", photo)),
                   "two parts named \"m\"");
    free(plain.body);
    free(marked.body);
    srv_stop(&self->server);
}

static void no_file_part_is_ignored(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const form_part photo = UPLOAD("file", self->jpeg);
    assert_refused(POST_FORM(self, TRANSFORM, photo, UPLOAD("watermark", self->resized)),
                   "nothing uses the file part \"watermark\"");
    assert_refused(POST_FORM(self, TRANSFORM, UPLOAD("recipie", TEXT(NARROW)), photo),
                   "\"recipie\"");
    assert_refused(POST_FORM(self, "POST /v1/info", photo, UPLOAD("second", self->jpeg)),
                   "\"second\"");
    const form_part unchosen = { "name=\"logo\"; filename=\"\"", TEXT("") };
    assert_body(POST_FORM(self, RESIZE, photo, unchosen), self->resized);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_recipe_comes_in_any_way),
        fixture_test(a_preset_is_a_recipe),
        fixture_test(names_reach_the_parts),
        fixture_test(a_zip_is_the_same_every_time),
        cmocka_unit_test(only_a_named_type_is_accepted),
        fixture_test(auto_follows_accept),
        fixture_test(an_overlay_is_a_part_or_was_loaded),
        fixture_test(no_file_part_is_ignored),
    };
    return cmocka_run_group_tests(tests, fixture_create, fixture_destroy);
}
