/* An engine and a pipeline for a group of tests, and a server on a loopback port for each. */
#ifndef TEST_SERVER_FIXTURE_H
#define TEST_SERVER_FIXTURE_H

#include <semaphore.h>

#include "server/server.h"
#include "tests/server/client.h"

enum { FIXTURE_WORKERS = 2, FIXTURE_QUEUE = 8, FIXTURE_SOCKETS = 32, MEGABYTE = 1 << 20 };

#define RESIZE "POST /v1/resize?width=30"
#define CHUNKED "Transfer-Encoding: chunked\r\n"
#define EXPECT "Expect: 100-continue\r\n"
#define UPLOAD_BYTES "imgcl_memory_used_bytes{use=\"uploads\""
#define UPLOAD_PEAK "imgcl_memory_peak_bytes{use=\"uploads\""

typedef struct {
    ce_engine *engine;
    img_pipeline *pipeline;
    img_span jpeg;    /* 120 x 80 */
    img_span padded;  /* the same file, and 3 MB after its end */
    img_span resized; /* what the pipeline itself makes of it for RESIZE */
    srv_server *server;
    char address[64];
    int sockets[FIXTURE_SOCKETS];
    size_t socket_count;
    sem_t worker_held, worker_freed;
    unsigned held;
} fixture;

int fixture_create(void **state);
int fixture_create_with_memory(void **state, size_t memory);
int fixture_destroy(void **state);
int fixture_end_test(void **state); /* frees the workers, closes the sockets, stops the server */
#define fixture_test(function) cmocka_unit_test_teardown(function, fixture_end_test)

/* Fills in the engine, the pipeline and, unless it is given, `listen`. */
fixture *fixture_serve(void **state, srv_params);
int fixture_connect(fixture *);

/* One request on a connection of its own. */
client_reply fixture_ask(fixture *, const char *line, const char *headers, img_span body);
client_reply fixture_get(fixture *, const char *path);

/* While the workers are held, requests stay in the pipeline. */
void fixture_hold_workers(fixture *);
void fixture_free_workers(fixture *);

/* Holds the workers, and returns when `count` requests for RESIZE are in the pipeline. */
void fixture_open_requests(fixture *, int *sockets, size_t count);

/* See client_sum_metric. */
double fixture_metric(fixture *, const char *prefix);
void fixture_await_metric(fixture *, const char *prefix, double value);

#endif
