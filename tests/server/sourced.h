/* The server fixture, with an origin and a folder for each test. */
#ifndef TEST_SOURCED_H
#define TEST_SOURCED_H

#include "tests/server/fixture.h"
#include "tests/server/origin.h"

typedef struct {
    fixture *base;
    origin *near, *far; /* `near` has the fixture's JPEG at /a.jpg */
    char folder[64];
    char root[80]; /* in that folder, with the JPEG as a.jpg */
} sourced;

int sourced_create(void **state);
int sourced_destroy(void **state);
int sourced_begin_test(void **state);
int sourced_end_test(void **state); /* checks that no file's memory is still held */
#define sourced_test(function) \
    cmocka_unit_test_setup_teardown(function, sourced_begin_test, sourced_end_test)

/* Turns on local files, HTTP and 3 redirects. Unless some class is allowed, loopback is. */
sourced *sourced_serve(void **state, srv_params);

origin_text sourced_path(const sourced *, const char *name); /* from the root */
void sourced_write(const sourced *, const char *name, img_span);

/* GET /v1/resize?width=30&source=SOURCE, on a new connection. */
int sourced_send(sourced *, const char *source, const char *headers);
client_reply sourced_get(sourced *, const char *source, const char *headers);

/* Of that header, which the reply must have. */
origin_text sourced_header(const client_reply *, const char *name);

#endif
