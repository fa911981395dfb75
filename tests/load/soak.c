/* load_soak ADDRESS PID COUNT [PHOTO...]: see tests/load/server. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/load/cases.h"

enum {
    CLIENTS = 16,
    PARTS = 10, /* of the run; the first is the warm-up */
    SAMPLES_A_PART = 20,
    LEAST_TO_JUDGE = 20000, /* requests, for memory to have found its level */
};

typedef struct {
    const load *target;
    atomic_ulong taken, clients;
    unsigned long count;
} soak;

static int reconnect(const load *target, int old)
{
    if (old >= 0)
        close(old);
    const int socket = client_connect(target->address);
    require(socket >= 0);
    return socket;
}

/* Most requests are plain. Some are chunked, and some clients leave before or after the body. */
static int make_request(const load *target, int socket, test_random *random)
{
    const load_case *asked = &target->cases[test_between(random, 0, target->count - 1)];
    const uint32_t manner = test_between(random, 0, 99);
    if (manner < 10) {
        client_send_head(socket, asked->line, "Transfer-Encoding: chunked\r\n");
        client_send_chunks(socket, asked->body, 60000);
        client_end_chunks(socket);
    } else {
        client_announce(socket, asked->line, "", asked->body.size);
        client_send(socket, asked->body.data, asked->body.size / (manner == 10 ? 2 : 1));
    }
    if (manner == 10 || manner == 11)
        return reconnect(target, socket);
    load_check(asked, client_read(socket));
    return manner == 12 ? reconnect(target, socket) : socket;
}

static void *run_client(void *user)
{
    soak *self = user;
    test_random random = { ++self->clients };
    int socket = reconnect(self->target, -1);
    while (self->taken++ < self->count)
        socket = make_request(self->target, socket, &random);
    close(socket);
    return NULL;
}

typedef struct {
    double resident, device;
    double own; /* without mapped files, which the system may drop, so hiding growth */
} megabytes;

static megabytes watch_part(soak *self, unsigned part)
{
    megabytes mean = { 0 };
    for (unsigned i = part * SAMPLES_A_PART; i < (part + 1) * SAMPLES_A_PART; i++) {
        while (self->taken < self->count * i / PARTS / SAMPLES_A_PART)
            usleep(1000);
        mean.resident += load_megabytes(self->target, "VmRSS:") / SAMPLES_A_PART;
        mean.own +=
            (load_megabytes(self->target, "RssAnon:") + load_megabytes(self->target, "VmSwap:")) /
            SAMPLES_A_PART;
        mean.device +=
            load_metric(self->target, "imgcl_device_memory_bytes") / (1 << 20) / SAMPLES_A_PART;
    }
    return mean;
}

/* Returns whether memory stayed near its level after the warm-up. */
static bool watch_memory(soak *self)
{
    megabytes level = { 0 };
    bool flat = true;
    puts("requests  resident MiB  own MiB  device MiB");
    for (unsigned part = 0; part < PARTS; part++) {
        const megabytes now = watch_part(self, part);
        printf("%8lu  %12.1f  %7.1f  %10.1f\n", self->count * (part + 1) / PARTS, now.resident,
               now.own, now.device);
        fflush(stdout);
        if (part == 1)
            level = now;
        /* A lane keeps room for its largest batch so far, so a device's memory rises in steps. */
        flat &= part <= 1 || (now.resident <= 1.05 * level.resident &&
                              now.own <= 1.05 * level.own && now.device <= 1.5 * level.device + 4);
    }
    return flat;
}

int main(int argc, char **argv)
{
    require(argc >= 4);
    load *target = load_create(argv + 1, argv + 4);
    soak self = { target, .count = strtoul(argv[3], NULL, 10) };
    const double start = ce_now();
    pthread_t clients[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++)
        require(pthread_create(&clients[i], NULL, run_client, &self) == 0);
    const bool flat = watch_memory(&self);
    for (size_t i = 0; i < CLIENTS; i++)
        pthread_join(clients[i], NULL);

    load_await_rest(target);
    printf("%lu requests of %zu kinds in %.0f s, and no wrong answer; peak %.0f MiB\n", self.count,
           target->count, ce_now() - start, load_megabytes(target, "VmHWM:"));
    load_destroy(target);
    if (flat || self.count < LEAST_TO_JUDGE)
        return 0;
    puts("after the warm-up, memory grew by over 5 %, or the devices' by over a half");
    return 1;
}
