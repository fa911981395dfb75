/* POST /v1/matmul, through real sockets. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/matrix/files.h"
#include "tests/server/fixture.h"

#define MATMUL "POST /v1/matmul"

/* The memory holds one large result, and too little beside it for the fixture's image. */
enum { LARGE_RESULT = 128 + (64 << 20), MEMORY = LARGE_RESULT + 4096 };

/* `names` has a letter for each part. */
static int send_form(fixture *self, const char *names, const npy_file *files)
{
    char *body;
    size_t size;
    FILE *out = open_memstream(&body, &size);
    require(out);
    for (size_t i = 0; names[i]; i++) {
        fprintf(out, "--cut\r\nContent-Disposition: form-data; name=\"%c\"\r\n\r\n", names[i]);
        fwrite(files[i].data, 1, files[i].size, out);
        fputs("\r\n", out);
    }
    fputs("--cut--\r\n", out);
    require(fclose(out) == 0);
    const int socket = fixture_connect(self);
    client_request(socket, MATMUL, "Content-Type: multipart/form-data; boundary=cut\r\n",
                   (img_span){ (const uint8_t *)body, size });
    free(body);
    return socket;
}

#define SEND(self, names, ...) send_form(self, names, (const npy_file[]){ __VA_ARGS__ })
#define ASK(...) client_read(SEND(__VA_ARGS__))

static void the_parts_are_multiplied_in_the_order_of_their_names(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const npy_file wanted = npy_product();
    assert_body(ASK(self, "ab", npy_left(), npy_right()), NPY_SPAN(wanted));
    assert_body(ASK(self, "BA", npy_right(), npy_left()), NPY_SPAN(wanted));
}

static void each_refusal_has_its_code(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const npy_file a = npy_left(), b = npy_right();
    assert_problem(ASK(self, "ab", a, a), 422, "shape_mismatch", "(2, 3) and (2, 3)");
    assert_problem(ASK(self, "ab", a, npy_make(1, FLOATS("(3, 2)"), NULL, 5)), 422, "damaged_array",
                   "b: the file is truncated");
    assert_problem(ASK(self, "ab", npy_make(1, NPY_HEADER("<i4", "False", "(2, 3)"), NULL, 6), b),
                   415, "unsupported_format", "a: the dtype is <i4");
    assert_problem(ASK(self, "ab", npy_make(1, FLOATS("(99999, 0)"), NULL, 0),
                       npy_make(1, FLOATS("(0, 99999)"), NULL, 0)),
                   422, "over_memory_budget", "memory setting");
    assert_problem(ASK(self, "a", a), 400, "empty_input", "no part b");
    assert_problem(ASK(self, "aba", a, b, a), 400, "bad_option", "extra part");
    assert_problem(ASK(self, "ac", a, b), 400, "bad_option", "extra part");
    assert_problem(fixture_ask(self, MATMUL, "", NPY_SPAN(a)), 400, "bad_option", "multipart");
    assert_problem(fixture_ask(self, MATMUL "?width=3", "", NPY_SPAN(a)), 400, "bad_option",
                   "width");
}

static bool answers_within(int socket, int milliseconds)
{
    return poll(&(struct pollfd){ socket, .events = POLLIN }, 1, milliseconds) > 0;
}

static int send_large_product(fixture *self)
{
    return SEND(self, "ab", npy_make(1, FLOATS("(4096, 0)"), NULL, 0),
                npy_make(1, FLOATS("(0, 4096)"), NULL, 0));
}

static void read_large_result(int socket)
{
    const client_reply reply = client_read(socket);
    assert_int_equal(reply.status, 200);
    assert_int_equal(reply.size, LARGE_RESULT);
    free(reply.body);
}

/* The result is too large for a socket's buffers, so it stays in memory until it is read. */
static void products_and_images_wait_for_the_memory_that_a_product_holds(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const int holder = send_large_product(self), image = fixture_connect(self);
    assert_true(answers_within(holder, 120000));
    assert_int_equal(img_pipeline_get_stats(self->pipeline).memory, LARGE_RESULT);
    client_request(image, RESIZE, "", self->jpeg);
    assert_false(answers_within(image, 500));
    const int product = send_large_product(self);
    assert_false(answers_within(product, 500));

    read_large_result(holder);
    read_large_result(product);
    assert_body(client_read(image), self->resized);
    fixture_await_metric(self, "imgcl_memory_used_bytes{use=\"images", 0);
}

static int create(void **state)
{
    return fixture_create_with_memory(state, MEMORY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(the_parts_are_multiplied_in_the_order_of_their_names),
        fixture_test(each_refusal_has_its_code),
        fixture_test(products_and_images_wait_for_the_memory_that_a_product_holds),
    };
    return cmocka_run_group_tests(tests, create, fixture_destroy);
}
