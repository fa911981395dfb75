#include "tests/server/fixture.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imaging/codecs/codec.h"

static void make_files(fixture *self)
{
    test_random random = { 3 };
    const img_image picture = test_picture(
        &random, img_layout_make(IMG_YCBCR, false, (img_size){ 120, 80 }, (img_size){ 2, 2 }));
    const img_encoding encoding = { .format = IMG_JPEG, .quality = 90 };
    img_bytes file;
    img_error error;
    require(img_encode(&picture, &encoding, (img_span){ 0 }, &file, &error) == IMG_OK);
    free(picture.data);

    const size_t padding = 3 << 20;
    uint8_t *padded = realloc(file.data, file.size + padding);
    require(padded);
    test_fill(&random, padded + file.size, padding);
    self->jpeg = (img_span){ padded, file.size };
    self->padded = (img_span){ padded, file.size + padding };

    img_spec spec = IMG_SPEC_DEFAULTS;
    spec.box.width = 30;
    img_result *result;
    if (img_process(self->pipeline, self->jpeg, &(img_recipe){ &spec, .count = 1 }, &result,
                    &error))
        fail_msg("%s", error.text);
    self->resized = (img_span){ result->outputs->file.data, result->outputs->file.size };
    result->outputs->file.data = NULL;
    img_result_destroy(&result);
}

int fixture_create_with_memory(void **state, size_t memory)
{
    fixture *self = *state = calloc(1, sizeof *self);
    require(self);
    sem_init(&self->worker_held, 0, 0);
    sem_init(&self->worker_freed, 0, 0);

    self->engine = test_engine((ce_engine_params){ .workers = FIXTURE_WORKERS });
    const img_pipeline_params params = { .engine = self->engine,
                                         .memory = memory,
                                         .queue = FIXTURE_QUEUE };
    img_error error;
    if (img_pipeline_create(&self->pipeline, &params, &error))
        fail_msg("%s", error.text);
    make_files(self);
    return 0;
}

int fixture_create(void **state)
{
    return fixture_create_with_memory(state, 0);
}

int fixture_destroy(void **state)
{
    fixture *self = *state;
    img_pipeline_destroy(&self->pipeline);
    ce_engine_destroy(&self->engine);
    sem_destroy(&self->worker_held);
    sem_destroy(&self->worker_freed);
    free((void *)self->padded.data);
    free((void *)self->resized.data);
    free(self);
    return 0;
}

int fixture_end_test(void **state)
{
    fixture *self = *state;
    fixture_free_workers(self);
    while (self->socket_count)
        close(self->sockets[--self->socket_count]);
    srv_stop(&self->server);
    return 0;
}

fixture *fixture_serve(void **state, srv_params params)
{
    fixture *self = *state;
    params.engine = self->engine;
    params.pipeline = self->pipeline;
    params.listen = params.listen ? params.listen : "127.0.0.1:0";
    img_error error;
    if (srv_start(&self->server, &params, &error))
        fail_msg("%s", error.text);
    snprintf(self->address, sizeof self->address, "%s", srv_address(self->server));
    return self;
}

int fixture_connect(fixture *self)
{
    const int socket = client_connect(self->address);
    require(socket >= 0 && self->socket_count < FIXTURE_SOCKETS);
    return self->sockets[self->socket_count++] = socket;
}

client_reply fixture_ask(fixture *self, const char *line, const char *headers, img_span body)
{
    const int socket = fixture_connect(self);
    client_request(socket, line, headers, body);
    const client_reply reply = client_read(socket);
    close(self->sockets[--self->socket_count]);
    return reply;
}

client_reply fixture_get(fixture *self, const char *path)
{
    char line[128];
    snprintf(line, sizeof line, "GET %s", path);
    return fixture_ask(self, line, "", (img_span){ 0 });
}

static ce_status hold(void *user)
{
    fixture *self = user;
    sem_post(&self->worker_held);
    sem_wait(&self->worker_freed);
    sem_post(&self->worker_held);
    return CE_OK;
}

void fixture_hold_workers(fixture *self)
{
    const ce_job_params job = { .kind = "hold", .cost = 1, .host = hold, .user = self };
    for (; self->held < FIXTURE_WORKERS; self->held++) {
        assert_int_equal(ce_submit(NULL, self->engine, &job, NULL), CE_OK);
        sem_wait(&self->worker_held);
    }
}

void fixture_free_workers(fixture *self)
{
    for (; self->held; self->held--) {
        sem_post(&self->worker_freed);
        sem_wait(&self->worker_held);
    }
}

void fixture_open_requests(fixture *self, int *sockets, size_t count)
{
    fixture_hold_workers(self);
    for (size_t i = 0; i < count; i++)
        client_request(sockets[i] = fixture_connect(self), RESIZE, "", self->jpeg);
    fixture_await_metric(self, "imgcl_images_open", count);
}

double fixture_metric(fixture *self, const char *prefix)
{
    return client_sum_metric(fixture_get(self, "/metrics"), prefix);
}

void fixture_await_metric(fixture *self, const char *prefix, double value)
{
    const double deadline = ce_now() + 60;
    for (double now; (now = fixture_metric(self, prefix)) != value; poll(NULL, 0, 5)) {
        if (ce_now() > deadline)
            fail_msg("%s stays at %g, not %g", prefix, now, value);
    }
}
