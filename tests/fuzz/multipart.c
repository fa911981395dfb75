/* After a line with the Content-Type, a body's parts lie in it, in order, and do not overlap. */
#include <stdlib.h>
#include <string.h>

#include "server/http/form.h"
#include "tests/fuzz/target.h"

void test_fuzz_seed(void)
{
    test_fuzz_add_text(
        "multipart/form-data; boundary=b\n"
        "--b\r\nContent-Disposition: form-data; name=width\r\n\r\n40\r\n"
        "--b\r\nContent-Disposition: form-data; name=\"recipe\"\r\n\r\n{}\r\n"
        "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a\\\";.png\"\r\n"
        "Content-Type: image/png\r\n\r\npicture\r\n--bb\r\n--b--\r\n");
    test_fuzz_add_text(
        "Multipart/Form-Data; charset=utf-8; boundary=\"a b\"\n"
        "preamble\r\n--a b \t\r\n\r\nno headers\r\n"
        "--a b\r\ncontent-disposition: form-data; name=x; filename*=\"\"\r\n\r\n\r\n--a b--");
    test_fuzz_add_text("image/jpeg\npicture");
}

static void check_parts(const char *type, img_span body)
{
    srv_multipart reader;
    srv_part part;
    img_error error = { 0 };
    img_span rest = body;
    if (!srv_multipart_open(&reader, type, body, &error)) {
        while (!reader.finished && !srv_multipart_next(&reader, &part, &error)) {
            require(test_lies_in(part.name, rest) && test_lies_in(part.content, rest));
            require(reader.count <= SRV_MAX_PARTS && reader.rest.size < rest.size);
            require(part.content.data + part.content.size < reader.rest.data);
            rest = reader.rest;
        }
    }
    require(reader.finished || (error.status == IMG_BAD_OPTION && error.text[0]));
}

static img_status check_field(void *user, const char *name, const char *value, img_error *error)
{
    (void)error;
    require(strlen(name) + (value ? strlen(value) : 0) < ((const img_span *)user)->size);
    return IMG_OK;
}

void test_fuzz_one(img_span body)
{
    char *type = test_fuzz_line(&body);
    if (srv_is_multipart(type, body))
        check_parts(type, body);
    srv_form form;
    img_span recipe, image;
    img_error error;
    if (srv_form_read(&form, type, body, "recipe", check_field, &body, &error) ||
        srv_form_take(&form, "recipe", &recipe, &error) || srv_form_image(&form, &image, &error))
        require((error.status == IMG_BAD_OPTION || error.status == IMG_EMPTY) && error.text[0]);
    else
        require(test_lies_in(recipe, body) && test_lies_in(image, body));
    free(type);
}
