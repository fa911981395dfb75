/* Large bodies, bursts and shutting down. */
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/server/fixture.h"

static void max_body_is_exact(void **state)
{
    const img_span jpeg = ((fixture *)*state)->jpeg, over = { jpeg.data, jpeg.size + 1 };
    fixture *self = fixture_serve(state, (srv_params){ .max_body = jpeg.size });
    assert_body(fixture_ask(self, RESIZE, "", jpeg), self->resized);
    assert_problem(fixture_ask(self, RESIZE, "", over), 413, "body_too_large", "max-body");

    const int socket = fixture_connect(self);
    const img_span bodies[] = { over, self->padded, jpeg };
    for (size_t i = 0; i < IMG_COUNT(bodies); i++) {
        client_send_head(socket, RESIZE, CHUNKED);
        client_send_chunks(socket, bodies[i], 1000);
        client_end_chunks(socket);
    }
    assert_problem(client_read(socket), 413, "body_too_large", "max-body");
    assert_problem(client_read(socket), 413, "body_too_large", "max-body");
    assert_body(client_read(socket), self->resized);
}

static void a_large_body_is_refused_before_it_is_sent(void **state)
{
    const int socket = fixture_connect(fixture_serve(state, (srv_params){ 0 }));
    client_announce(socket, RESIZE, "", 9000000000);
    assert_problem(client_read(socket), 413, "body_too_large", "max-body");
    assert_true(client_is_closed(socket));
}

static void a_client_that_sends_it_anyway_gets_the_reply(void **state)
{
    enum { COPIES = 10 }; /* more than a socket buffers */
    fixture *self = fixture_serve(state, (srv_params){ .max_body = MEGABYTE });
    const int socket = fixture_connect(self);
    client_announce(socket, RESIZE, "", COPIES * self->padded.size);
    for (int i = 0; i < COPIES; i++)
        client_send(socket, self->padded.data, self->padded.size);
    assert_problem(client_read(socket), 413, "body_too_large", "max-body");
}

static void other_transfer_encodings_are_refused(void **state)
{
    const int socket = fixture_connect(fixture_serve(state, (srv_params){ 0 }));
    client_send_head(socket, RESIZE, "Transfer-Encoding: gzip, chunked\r\n");
    const client_reply reply = client_read(socket);
    assert_in_set(reply.status, ((uintmax_t[]){ 400, 501 }), 2); /* libmicrohttpd 1.0 gives 400 */
    free(reply.body);
    assert_true(client_is_closed(socket));
}

static void a_full_queue_turns_work_away_but_not_health_checks(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    int sockets[FIXTURE_QUEUE];
    fixture_open_requests(self, sockets, FIXTURE_QUEUE);
    assert_problem(fixture_ask(self, RESIZE, "", self->jpeg), 503, "queue_full", "queue");
    assert_text(fixture_get(self, "/healthz"), "ok");

    fixture_free_workers(self);
    for (size_t i = 0; i < FIXTURE_QUEUE; i++)
        assert_body(client_read(sockets[i]), self->resized);
}

static void long_recipes_wait_within_a_part_of_memory(void **state)
{
    static const char nine[] = "POST /v1/resize?width=11,12,13,14,15,16,17,18,19";
    fixture *self = fixture_serve(state, (srv_params){ .memory = (size_t)2 * MEGABYTE });
    for (int round = 0; round < 2; round++) {
        int sockets[3];
        fixture_hold_workers(self);
        for (size_t i = 0; i < 2; i++)
            client_request(sockets[i] = fixture_connect(self), nine, "", self->jpeg);
        fixture_await_metric(self, "imgcl_images_open", 2);
        assert_problem(fixture_ask(self, nine, "", self->jpeg), 503, "queue_full", "raise memory");
        client_request(sockets[2] = fixture_connect(self), RESIZE, "", self->jpeg);
        fixture_await_metric(self, "imgcl_images_open", 3);

        fixture_free_workers(self);
        for (size_t i = 0; i < 2; i++)
            assert_text(client_read(sockets[i]), "output-1");
        assert_body(client_read(sockets[2]), self->resized);
        fixture_await_metric(self, "imgcl_http_requests_open", 1);
    }
}

static void uploads_wait_for_memory(void **state)
{
    const size_t room = 2 * ((fixture *)*state)->jpeg.size;
    fixture *self = fixture_serve(state, (srv_params){ .upload_memory = room });
    int sockets[6];
    fixture_open_requests(self, sockets, 2);
    for (size_t i = 2; i < IMG_COUNT(sockets); i++)
        client_request(sockets[i] = fixture_connect(self), RESIZE, "", self->jpeg);
    const int polite = fixture_connect(self);
    client_announce(polite, RESIZE, EXPECT, self->jpeg.size);
    fixture_await_metric(self, "imgcl_uploads_waiting", 5);
    assert_int_equal(poll(&(struct pollfd){ .fd = polite, .events = POLLIN }, 1, 0), 0);

    fixture_free_workers(self);
    assert_int_equal(client_read_head(polite).status, 100);
    client_send(polite, self->jpeg.data, self->jpeg.size);
    assert_body(client_read(polite), self->resized);
    for (size_t i = 0; i < IMG_COUNT(sockets); i++)
        assert_body(client_read(sockets[i]), self->resized);
    assert_true(fixture_metric(self, UPLOAD_PEAK) == room);
}

/* Together they hold all but what the oldest may yet need, and then each needs more. */
static void chunked_uploads_never_wait_for_each_other_for_ever(void **state)
{
    enum { ROOM = 4 * MEGABYTE, FIRST = MEGABYTE / 4, WHOLE = 3 * MEGABYTE };
    fixture *self = fixture_serve(state, (srv_params){ .upload_memory = ROOM });
    int sockets[5];
    for (size_t i = 0; i < IMG_COUNT(sockets); i++) {
        client_send_head(sockets[i] = fixture_connect(self), RESIZE, CHUNKED);
        client_send_chunks(sockets[i], (img_span){ self->padded.data, FIRST }, 50000);
        fixture_await_metric(self, UPLOAD_BYTES, (double)(i + 1) * FIRST);
    }
    for (size_t i = 1; i < IMG_COUNT(sockets); i++) {
        client_send_chunks(sockets[i], (img_span){ self->padded.data, 100 }, 60);
        client_end_chunks(sockets[i]);
    }
    fixture_await_metric(self, "imgcl_uploads_waiting", 4);
    assert_body(fixture_ask(self, RESIZE, "", self->jpeg), self->resized); /* it may pass them */

    client_send_chunks(sockets[0], (img_span){ self->padded.data, WHOLE - FIRST }, 50000);
    client_end_chunks(sockets[0]);
    for (size_t i = 0; i < IMG_COUNT(sockets); i++)
        assert_body(client_read(sockets[i]), self->resized);
    assert_true(fixture_metric(self, UPLOAD_PEAK) == ROOM);
}

static void a_body_that_could_never_fit_is_refused_at_once(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ .upload_memory = MEGABYTE });
    int socket = fixture_connect(self);
    client_announce(socket, RESIZE, "", MEGABYTE);
    assert_problem(client_read(socket), 413, "body_too_large", "memory setting");

    client_send_head(socket = fixture_connect(self), RESIZE, CHUNKED);
    client_send_chunks(socket, self->padded, 50000);
    client_end_chunks(socket);
    assert_problem(client_read(socket), 413, "body_too_large", "memory setting");
}

static void uploads_get_at_most_half_of_the_budget(void **state)
{
    (void)state;
    assert_int_equal(srv_upload_memory(64 << 20, 0), 32 << 20);
    assert_int_equal(srv_upload_memory(64 << 20, MEGABYTE), 16 << 20);
    assert_int_equal(srv_upload_memory(512 << 20, 120 << 20), 160 << 20);
    assert_int_equal(srv_upload_memory((size_t)64 << 30, 0), 1 << 30);
    assert_int_equal(srv_upload_memory(64 << 20, SIZE_MAX), 32 << 20);
}

static void *stop(void *server)
{
    srv_stop(server);
    return NULL;
}

/* Asks on a connection that is open already, since new ones are refused. */
static void await_draining(int socket)
{
    for (;; poll(NULL, 0, 5)) {
        client_send_head(socket, "GET /readyz", "");
        const client_reply reply = client_read(socket);
        if (reply.status != 200) {
            assert_problem(reply, 503, "draining", "shutting down");
            return;
        }
        free(reply.body);
    }
}

static void draining_finishes_what_has_begun(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    srv_set_ready(self->server);
    int working[3];
    const int uploading = fixture_connect(self), late = fixture_connect(self);
    const int idle = fixture_connect(self), watching = fixture_connect(self);
    fixture_open_requests(self, working, IMG_COUNT(working));
    client_announce(uploading, RESIZE, EXPECT, self->jpeg.size);
    assert_int_equal(client_read_head(uploading).status, 100);

    pthread_t stopper;
    require(pthread_create(&stopper, NULL, stop, &self->server) == 0);
    await_draining(watching);
    client_request(late, RESIZE, "", self->jpeg);
    assert_problem(client_read(late), 503, "draining", "shutting down");

    client_send(uploading, self->jpeg.data, self->jpeg.size);
    fixture_free_workers(self);
    const client_reply reply = client_read(uploading);
    assert_header(&reply, "Connection: close");
    assert_body(reply, self->resized);
    for (size_t i = 0; i < IMG_COUNT(working); i++)
        assert_body(client_read(working[i]), self->resized);
    pthread_join(stopper, NULL);
    assert_true(client_is_closed(idle));
}

static void draining_gives_up_on_a_slow_client(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ .idle_seconds = 1 });
    const int socket = fixture_connect(self);
    client_announce(socket, RESIZE, EXPECT, SRV_DEFAULT_MAX_BODY);
    assert_int_equal(client_read_head(socket).status, 100);

    pthread_t stopper;
    require(pthread_create(&stopper, NULL, stop, &self->server) == 0);
    for (int sent = 0; send(socket, self->padded.data, 4096, MSG_NOSIGNAL) > 0; sent++) {
        require(sent < 600); /* it keeps pace, and would take half an hour */
        poll(NULL, 0, 50);
    }
    pthread_join(stopper, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(max_body_is_exact),
        fixture_test(a_large_body_is_refused_before_it_is_sent),
        fixture_test(a_client_that_sends_it_anyway_gets_the_reply),
        fixture_test(other_transfer_encodings_are_refused),
        fixture_test(a_full_queue_turns_work_away_but_not_health_checks),
        fixture_test(long_recipes_wait_within_a_part_of_memory),
        fixture_test(uploads_wait_for_memory),
        fixture_test(chunked_uploads_never_wait_for_each_other_for_ever),
        fixture_test(a_body_that_could_never_fit_is_refused_at_once),
        fixture_test(uploads_get_at_most_half_of_the_budget),
        fixture_test(draining_finishes_what_has_begun),
        fixture_test(draining_gives_up_on_a_slow_client),
    };
    return cmocka_run_group_tests(tests, fixture_create, fixture_destroy);
}
