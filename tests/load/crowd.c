/* load_crowd ADDRESS PID COUNT: see tests/load/server. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/load/cases.h"

enum { REQUESTS_EACH = 3, SLOW_PIECES = 20, STACK_BYTES = 256 << 10 };

typedef struct {
    const load *target;
    pthread_barrier_t connected, go;
    atomic_uint started, finished, served, dropped;
} crowd;

static void send_slowly(int socket, const load_case *asked)
{
    const size_t size = asked->body.size, piece = size / SLOW_PIECES + 1;
    client_announce(socket, asked->line, "", size);
    for (size_t at = 0; at < size; at += piece) {
        usleep(100000);
        client_send(socket, asked->body.data + at, IMG_MIN(piece, size - at));
    }
}

/* Of ten clients, one is slow, one stalls, two vanish, and six are ordinary. */
static void behave(crowd *self, int socket, unsigned number)
{
    const load *target = self->target;
    test_random random = { number + 1 };
    const load_case *first = &target->cases[0];
    switch (number % 10) {
    case 0:
        send_slowly(socket, first);
        load_check(first, client_read(socket));
        self->served++;
        return;
    case 1:
        client_announce(socket, first->line, "", first->body.size);
        assert_problem(client_read(socket), 503, "timeout", "too slowly");
        require(client_is_closed(socket));
        self->dropped++;
        return;
    case 2:
        client_announce(socket, first->line, "", first->body.size);
        client_send(socket, first->body.data, first->body.size / 2);
        setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
        return;
    case 3: load_send_heavy(target, socket); return;
    }
    for (int i = 0; i < REQUESTS_EACH; i++, self->served++) {
        const load_case *asked = &target->cases[test_between(&random, 0, target->count - 1)];
        client_request(socket, asked->line, "", asked->body);
        load_check(asked, client_read(socket));
    }
}

static void *run_client(void *user)
{
    crowd *self = user;
    const int socket = client_connect(self->target->address);
    require(socket >= 0);
    pthread_barrier_wait(&self->connected);
    pthread_barrier_wait(&self->go);
    behave(self, socket, self->started++);
    close(socket);
    self->finished++;
    return NULL;
}

/* Returns the longest that one took. */
static double check_health(crowd *self, unsigned count)
{
    const int socket = client_connect(self->target->address);
    double longest = 0;
    for (; self->finished < count; usleep(50000)) {
        const double start = ce_now();
        client_send_head(socket, "GET /healthz", "");
        assert_text(client_read(socket), "ok");
        longest = IMG_MAX(longest, ce_now() - start);
    }
    close(socket);
    return longest;
}

int main(int argc, char **argv)
{
    require(argc == 4);
    const unsigned count = strtoul(argv[3], NULL, 10);
    load *target = load_create(argv + 1, argv + 4);
    crowd self = { .target = target };
    pthread_t *clients = calloc(count, sizeof *clients);
    pthread_attr_t small;
    require(clients && !pthread_attr_init(&small) &&
            !pthread_attr_setstacksize(&small, STACK_BYTES));
    pthread_barrier_init(&self.connected, NULL, count + 1);
    pthread_barrier_init(&self.go, NULL, count + 1);
    for (unsigned i = 0; i < count; i++)
        require(pthread_create(&clients[i], &small, run_client, &self) == 0);

    pthread_barrier_wait(&self.connected);
    for (int asked = 0; load_metric(target, "imgcl_http_connections") <= count; usleep(10000))
        require(++asked < 1000);
    const double before = load_megabytes(target, "VmRSS:");
    pthread_barrier_wait(&self.go);
    const double longest = check_health(&self, count);
    for (unsigned i = 0; i < count; i++)
        pthread_join(clients[i], NULL);

    load_await_rest(target);
    printf("%u connections at once: %u right answers, %u stalled clients dropped, %.0f gone\n"
           "slowest health check %.0f ms; %.0f MiB before, peak %.0f MiB\n",
           count, self.served, self.dropped,
           load_metric(target, "imgcl_http_responses_total{status=\"499\""), longest * 1e3, before,
           load_megabytes(target, "VmHWM:"));
    free(clients);
    load_destroy(target);
    return 0;
}
