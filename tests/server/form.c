/* Multipart bodies, as real clients write them and as they get broken. */
#include "server/http/form.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/http/multipart.h"
#include "tests/support/support.h"

#define FORM "multipart/form-data; boundary=B"
#define PART(parameters, content) \
    "--B\r\nContent-Disposition: form-data; " parameters "\r\n\r\n" content "\r\n"
#define END "--B--\r\n"

typedef struct {
    img_status status;
    img_error error;
    char fields[256], file[256];
} outcome;

static img_status note_field(void *user, const char *name, const char *value, img_error *error)
{
    outcome *got = user;
    const size_t used = strlen(got->fields);
    (void)error;
    snprintf(got->fields + used, sizeof got->fields - used, "%s=%s;", name, value);
    return IMG_OK;
}

/* From a block of the exact size, so that a sanitizer sees any stray read. */
static outcome read_body(const char *content_type, const char *text, size_t size)
{
    uint8_t *body = malloc(IMG_MAX(size, 1));
    require(body);
    memcpy(body, text, size);
    outcome got = { 0 };
    img_span file;
    got.status =
        srv_read_body(content_type, (img_span){ body, size }, &file, note_field, &got, &got.error);
    if (got.status == IMG_OK) {
        require(file.size && file.data >= body && file.data + file.size <= body + size);
        memcpy(got.file, file.data, IMG_MIN(file.size, sizeof got.file - 1));
    }
    free(body);
    return got;
}

static const struct {
    const char *content_type, *body, *file, *fields;
} good[] = {
    { NULL, "raw", "raw", "" },
    { "application/x-www-form-urlencoded", "--B", "--B", "" },
    { "multipart/form-data", "raw", "raw", "" },
    { FORM, PART("name=\"a\"", "1") PART("name=\"file\"", "x") PART("name=\"b\"", "") END, "x",
      "a=1;b=;" },
    { FORM, PART("name=\"photo\"; filename=\"a.jpg\"", "x") END, "x", "" },
    { FORM, PART("name=\"logo\"; filename=\"l\"", "y") PART("name=\"image\"", "x") END, "x", "" },
    { FORM, PART("name=\"a\"; filename=\"\"", "") PART("name=b; filename=b", "x") END, "x", "" },
    { FORM, PART("name=photo;filename*=utf-8''a.jpg", "x") END, "x", "" },
    { FORM, PART("name=photo\r\ncontent-type:IMAGE/png", "x") END, "x", "" },
    { FORM, PART("filename=\"a;name=b\"; NAME = \"file\"", "x") PART("filename=c", "y") END, "x",
      "" },
    { FORM, PART("filename=\"a\\\"b\\\"; name=\"file\"", "x") PART("filename=c", "y") END, "x",
      "" },
    { "Multipart/Form-Data;BOUNDARY=\"B\"; charset=utf-8", PART("name=file", "x") END, "x", "" },
    { "multipart/form-data; charset=utf-8; boundary=B ", PART("name=file", "x") END, "x", "" },
    { FORM, "preamble\r\n" PART("name=file", "x") END "epilogue", "x", "" },
    { FORM, PART("name=file", "x") "--B--", "x", "" },
    { FORM, "--B \t\r\nContent-Disposition: form-data; name=file\r\n\r\nx\r\n" END, "x", "" },
    { FORM, PART("name=file", "\r\n--Bx\r\n--B--x --B\r\n\r\n") END,
      "\r\n--Bx\r\n--B--x --B\r\n\r\n", "" },
    { FORM, PART("name=file", "x") "--B\r\nContent-Disposition: form-data; name=a\r\n\r\n" END, "x",
      "a=;" },
};

static void forms_are_read(void **state)
{
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(good); i++) {
        const outcome got = read_body(good[i].content_type, good[i].body, strlen(good[i].body));
        if (got.status != IMG_OK)
            fail_msg("case %zu: %s", i, got.error.text);
        assert_string_equal(got.file, good[i].file);
        assert_string_equal(got.fields, good[i].fields);
    }
}

static void assert_refused(outcome got, const char *cause)
{
    if ((got.status != IMG_BAD_OPTION && got.status != IMG_EMPTY) || !strstr(got.error.text, cause))
        fail_msg("wanted \"%s\", got \"%s\"", cause, got.error.text);
}

static void bad_forms_are_explained(void **state)
{
    static const char *const cases[][3] = {
        { FORM, "", "the body is empty" },
        { "multipart/form-data", PART("name=file", "x") END, "no boundary" },
        { "multipart/form-data; boundary=", PART("name=file", "x") END, "no boundary" },
        { "multipart/form-data; boundary=C", PART("name=file", "x") END, "has no line" },
        { FORM, "--B\nContent-Disposition: form-data; name=file\n\nx\n--B--\n", "CR LF" },
        { FORM, PART("name=file", "x"), "ends before its last boundary" },
        { FORM, END, "no image" },
        { FORM, PART("name=width", "1") PART("name=file; filename=\"\"", "") END, "no image" },
        { FORM, PART("filename=a", "x") PART("filename=b", "y") END, "2 files" },
        { FORM, PART("name=file", "x") PART("name=image", "y") END, "2 files" },
    };
    static const char with_nul[] = PART("name=width", "1\0x") PART("name=file", "x") END;
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++)
        assert_refused(read_body(cases[i][0], cases[i][1], strlen(cases[i][1])), cases[i][2]);
    assert_refused(read_body(FORM, with_nul, sizeof with_nul - 1), "\"width\" is not short text");
}

static void forms_are_bounded(void **state)
{
    char *text = malloc(2 * (size_t)SRV_MAX_PART_HEADERS), *end = text;
    (void)state;
    require(text);
    for (int i = 0; i <= SRV_MAX_PARTS; i++)
        end = stpcpy(end, PART("name=a", ""));
    assert_refused(read_body(FORM, text, stpcpy(end, END) - text), "over 256 parts");

    sprintf(text, PART("name=file%*s", "x") END, SRV_MAX_PART_HEADERS, "");
    assert_refused(read_body(FORM, text, strlen(text)), "headers of part 1");

    sprintf(text, FORM "%0*d", SRV_MAX_BOUNDARY, 0);
    assert_refused(read_body(text, "x", 1), "boundary is over");
    free(text);
}

/* Changes, cuts and splices, mostly with the characters that the parser looks for. */
static size_t mutate(test_random *random, char *text, size_t size)
{
    static const char syntax[] = "\r\n-B\";=: \t\\";
    for (unsigned edits = test_between(random, 0, 3); edits && size; edits--) {
        const size_t at = test_between(random, 0, size - 1), other = test_between(random, at, size);
        switch (test_between(random, 0, 3)) {
        case 0: text[at] = (char)test_next(random); break;
        case 1: text[at] = syntax[test_between(random, 0, sizeof syntax - 2)]; break;
        case 2: size = other; break;
        default: memmove(text + at, text + other, size - other); size -= other - at;
        }
    }
    text[size] = '\0';
    return size;
}

static void mutated_forms_are_read_or_refused(void **state)
{
    enum { ROUNDS = 50000 };
    test_random random = { 7 };
    unsigned accepted = 0;
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        const size_t pick = test_between(&random, 1, IMG_COUNT(good) - 1);
        char type[128], body[512];
        const size_t type_size = snprintf(type, sizeof type, "%s", good[pick].content_type);
        const size_t size = snprintf(body, sizeof body, "%s", good[pick].body);
        if (round % 4 == 0)
            mutate(&random, type, type_size);
        const outcome got = read_body(type, body, mutate(&random, body, size));
        if (got.status != IMG_OK)
            assert_refused(got, " ");
        accepted += got.status == IMG_OK;
    }
    assert_in_range(accepted, ROUNDS / 10, ROUNDS * 9 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forms_are_read),
        cmocka_unit_test(bad_forms_are_explained),
        cmocka_unit_test(forms_are_bounded),
        cmocka_unit_test(mutated_forms_are_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
