/* Clients that are slow, stall or leave, and requests that run out of time. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/request.h"
#include "tests/server/fixture.h"

#define LEFT "imgcl_http_responses_total{status=\"499\""
#define CANCELLED "imgcl_images_total{result=\"cancelled\""

static const double BRIEF = 0.3; /* seconds */

static void hang_up(fixture *self)
{
    while (self->socket_count)
        close(self->sockets[--self->socket_count]);
}

static void assert_nothing_is_left(fixture *self)
{
    fixture_await_metric(self, "imgcl_http_requests_open", 1); /* the one that asks */
    assert_true(fixture_metric(self, "imgcl_memory_used_bytes") == 0);
}

/* MSG_MORE holds the bytes back, so that they arrive with the close. */
static void clients_that_hang_up_in_mid_request_are_noticed(void **state)
{
    static const char *const starts[] = { "GET /hea", "GET /healthz HTTP/1.1\r\nHo",
                                          RESIZE
                                          " HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n1" };
    fixture *self = fixture_serve(state, (srv_params){ .timeout = 3600, .idle_seconds = 3600 });
    for (size_t i = 0; i < IMG_COUNT(starts); i++) {
        const int socket = client_connect(self->address);
        require(send(socket, starts[i], strlen(starts[i]), MSG_MORE) > 0);
        require(shutdown(socket, SHUT_WR) == 0);
        assert_true(client_is_closed(socket));
        close(socket);
    }
    assert_nothing_is_left(self);
}

static void clients_that_hang_up_are_noticed_while_they_wait(void **state)
{
    const size_t size = ((fixture *)*state)->jpeg.size;
    fixture *self = fixture_serve(state, (srv_params){ .upload_memory = 2 * size });
    const double cancelled = fixture_metric(self, CANCELLED);
    int working[2];
    fixture_open_requests(self, working, IMG_COUNT(working));
    for (int i = 0; i < 2; i++) {
        const int socket = fixture_connect(self);
        client_print(socket, RESIZE " HTTP/1.%d\r\nHost: x\r\nContent-Length: %zu\r\n\r\n", i,
                     size);
        client_send(socket, self->jpeg.data, 100);
    }
    fixture_await_metric(self, "imgcl_uploads_waiting", 2);

    hang_up(self);
    fixture_await_metric(self, "imgcl_http_connections", 1);
    fixture_await_metric(self, LEFT, 4);
    fixture_free_workers(self);
    assert_nothing_is_left(self);
    assert_true(fixture_metric(self, CANCELLED) == cancelled + 2);
    assert_body(fixture_ask(self, RESIZE, "", self->jpeg), self->resized);
}

/* Corked, so that the last bytes and the close arrive as one event. */
static void a_hang_up_in_mid_body_is_noticed_at_once(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ .timeout = 3600 });
    for (size_t i = 0; i < 4; i++) {
        const int socket = fixture_connect(self), on = 1;
        setsockopt(socket, IPPROTO_TCP, TCP_CORK, &on, sizeof on);
        client_send_head(socket, RESIZE, i % 2 ? CHUNKED : "Content-Length: 1000\r\n");
        if (i >= 2)
            client_send_chunks(socket, (img_span){ self->jpeg.data, 100 }, 100);
        shutdown(socket, SHUT_WR);
        assert_true(client_is_closed(socket));
    }
}

static void a_client_that_has_only_finished_sending_is_served(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    int socket;
    fixture_open_requests(self, &socket, 1);
    shutdown(socket, SHUT_WR);
    assert_int_equal(client_read_head(socket).status, 100);
    fixture_free_workers(self);
    assert_body(client_read(socket), self->resized);
}

static void the_deadline_holds_while_every_worker_is_busy(void **state)
{
    const size_t size = ((fixture *)*state)->jpeg.size;
    fixture *self =
        fixture_serve(state, (srv_params){ .timeout = BRIEF, .upload_memory = 2 * size });
    fixture_hold_workers(self);
    int sockets[3]; /* two have memory, and one waits for it */
    for (size_t i = 0; i < IMG_COUNT(sockets); i++)
        client_request(sockets[i] = fixture_connect(self), RESIZE, "", self->jpeg);
    for (size_t i = 0; i < IMG_COUNT(sockets); i++)
        assert_problem(client_read(sockets[i]), 503, "timeout", "timeout");
    fixture_free_workers(self);
    assert_nothing_is_left(self);
}

static void a_connection_outlives_a_request_that_ran_out_of_time(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ .timeout = 1 });
    const int socket = fixture_connect(self);
    fixture_hold_workers(self);
    client_request(socket, RESIZE, "", self->jpeg);
    assert_problem(client_read(socket), 503, "timeout", "which is 1 s");
    client_send_head(socket, "GET /healthz", "");
    assert_text(client_read(socket), "ok");
}

/* Returns when the server has something to say. */
static void trickle(int socket)
{
    struct pollfd answer = { .fd = socket, .events = POLLIN };
    for (int sent = 0; !poll(&answer, 1, 20); sent++) {
        require(sent < 3000);
        send(socket, "x", 1, MSG_NOSIGNAL);
    }
}

static void silent_and_trickling_clients_are_told_and_dropped(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ .timeout = BRIEF, .idle_seconds = BRIEF });
    const int idle = fixture_connect(self), silent = fixture_connect(self);
    client_announce(silent, RESIZE, "", MEGABYTE);
    const char *const beginnings[] = { RESIZE
                                       " HTTP/1.1\r\nHost: x\r\nContent-Length: 9999\r\n\r\n",
                                       RESIZE " HTTP/1.1\r\nEndless: " };
    for (size_t i = 0; i < IMG_COUNT(beginnings); i++) {
        const int socket = fixture_connect(self);
        client_print(socket, "%s", beginnings[i]);
        trickle(socket);
        assert_problem(client_read(socket), 503, "timeout", "too slowly");
        assert_true(client_is_closed(socket));
    }
    const int wordy = fixture_connect(self); /* it never ends its first line */
    trickle(wordy);
    assert_true(client_is_closed(wordy));
    assert_problem(client_read(silent), 503, "timeout", "too slowly");
    assert_true(client_is_closed(silent));
    assert_true(client_is_closed(idle));
    assert_nothing_is_left(self);
}

static void a_stalled_upload_gives_way_when_others_wait(void **state)
{
    const size_t size = ((fixture *)*state)->jpeg.size;
    fixture *self =
        fixture_serve(state, (srv_params){ .timeout = 3600, .upload_memory = size * 3 / 2 });
    const int stalled = fixture_connect(self);
    client_announce(stalled, RESIZE, "", size);
    fixture_await_metric(self, UPLOAD_BYTES, (double)size);
    assert_body(fixture_ask(self, RESIZE, "", self->jpeg), self->resized);
    assert_problem(client_read(stalled), 503, "timeout", "too slowly");
}

static void requests_that_wait_for_memory_count_against_the_queue(void **state)
{
    const size_t size = ((fixture *)*state)->jpeg.size;
    fixture *self = fixture_serve(state, (srv_params){ .queue = 2, .upload_memory = size * 3 / 2 });
    int sockets[2];
    fixture_open_requests(self, sockets, 1);
    client_request(sockets[1] = fixture_connect(self), RESIZE, "", self->jpeg);
    fixture_await_metric(self, "imgcl_http_requests_queued", 2);
    assert_problem(fixture_ask(self, RESIZE, "", self->jpeg), 503, "queue_full", "raise queue");
    fixture_free_workers(self);
    for (size_t i = 0; i < IMG_COUNT(sockets); i++)
        assert_body(client_read(sockets[i]), self->resized);
}

static void a_query_that_overflows_the_connections_memory_leaves_nothing_open(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ .timeout = 10 });
    char query[20000];
    for (size_t i = 0; i < sizeof query; i++)
        query[i] = "a&"[i % 2];
    const int socket = fixture_connect(self);
    client_print(socket, "GET /healthz?");
    client_send(socket, query, sizeof query);
    client_print(socket, " HTTP/1.1\r\nHost: x\r\n\r\n");
    poll(&(struct pollfd){ socket, .events = POLLIN }, 1, 300); /* only some versions refuse it */
    hang_up(self);
    assert_nothing_is_left(self);
}

static void nothing_may_follow_a_request_that_is_framed_twice(void **state)
{
    fixture *self = fixture_serve(state, (srv_params){ 0 });
    const int socket = fixture_connect(self);
    client_print(socket, RESIZE " HTTP/1.1\r\nHost: x\r\nContent-Length: 3\r\n" CHUNKED
                                "\r\n0\r\n\r\nGET /healthz HTTP/1.1\r\nHost: x\r\n\r\n");
    const client_reply reply = client_read(socket);
    free(reply.body);
    assert_int_equal(reply.status, 400);
    assert_true(client_is_closed(socket));
}

typedef struct {
    srv_api api;
    sem_t entered, released;
} turnstile;

/* Holds up the HTTP thread itself. */
static const srv_route *wait_at_turnstile(srv_request *request, const char *path)
{
    turnstile *stile = (turnstile *)request->api;
    sem_post(&stile->entered);
    sem_wait(&stile->released);
    request->reply = srv_reply_text(200, "text/plain", strdup(path));
    return NULL;
}

static void assert_healthy_soon(int socket)
{
    assert_int_equal(poll(&(struct pollfd){ socket, .events = POLLIN }, 1, 30000), 1);
    assert_text(client_read(socket), "ok");
}

/* libmicrohttpd collects 128 events at a time. */
static void a_burst_that_exactly_fills_a_batch_of_events_is_answered(void **state)
{
    static turnstile stile = { .api.find = wait_at_turnstile };
    sem_init(&stile.entered, 0, 0);
    sem_init(&stile.released, 0, 0);
    fixture *self = fixture_serve(state, (srv_params){ .dialect = &stile.api });
    int burst[128 * FIXTURE_WORKERS];
    for (size_t i = 0; i < IMG_COUNT(burst); i++) {
        client_send_head(burst[i] = client_connect(self->address), "GET /healthz", "");
        assert_healthy_soon(burst[i]);
    }
    for (size_t i = 0; i < FIXTURE_WORKERS; i++) {
        client_send_head(fixture_connect(self), "GET /wait", "");
        sem_wait(&stile.entered);
    }
    for (size_t i = 0; i < IMG_COUNT(burst); i++)
        client_send_head(burst[i], "GET /healthz", "");
    for (size_t i = 0; i < FIXTURE_WORKERS; i++)
        sem_post(&stile.released);
    for (size_t i = 0; i < IMG_COUNT(burst); i++) {
        assert_healthy_soon(burst[i]);
        close(burst[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(clients_that_hang_up_in_mid_request_are_noticed),
        fixture_test(clients_that_hang_up_are_noticed_while_they_wait),
        fixture_test(a_hang_up_in_mid_body_is_noticed_at_once),
        fixture_test(a_client_that_has_only_finished_sending_is_served),
        fixture_test(the_deadline_holds_while_every_worker_is_busy),
        fixture_test(a_connection_outlives_a_request_that_ran_out_of_time),
        fixture_test(silent_and_trickling_clients_are_told_and_dropped),
        fixture_test(a_stalled_upload_gives_way_when_others_wait),
        fixture_test(requests_that_wait_for_memory_count_against_the_queue),
        fixture_test(a_query_that_overflows_the_connections_memory_leaves_nothing_open),
        fixture_test(nothing_may_follow_a_request_that_is_framed_twice),
        fixture_test(a_burst_that_exactly_fills_a_batch_of_events_is_answered),
    };
    return cmocka_run_group_tests(tests, fixture_create, fixture_destroy);
}
