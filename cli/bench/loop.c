#include "cli/bench/loop.h"

#include <stdlib.h>
#include <sys/resource.h>

/* Pools grow, and the scheduler learns the devices' speeds. */
#define SETTLING_SECONDS 1.0

typedef struct {
    const cli_loop_params *params;
    cli_measurement *measured;
    double start;

    pthread_mutex_t lock;
    pthread_cond_t idle;
    enum { SETTLING, MEASURING, ENDING } phase;
    size_t submitted, finished, running;
    double *latencies;
    size_t capacity;
    img_error error;
} loop_state;

/* One of the requests that are kept open. */
typedef struct {
    loop_state *loop;
    size_t file;
    double start;
} loop_client;

static double in_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static void take_snapshot(const cli_loop_params *params, cli_snapshot *snapshot)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    snapshot->time = ce_now();
    snapshot->cpu_seconds = in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime);
    snapshot->peak_rss = (size_t)usage.ru_maxrss << 10;
    snapshot->pipeline = img_pipeline_get_stats(params->pipeline);
    for (unsigned i = 0; i < ce_device_count(params->engine); i++)
        snapshot->devices[i] = ce_device_get_stats(params->engine, i);
}

static void fail(const loop_client *client, const img_error *cause)
{
    loop_state *loop = client->loop;
    if (!loop->error.status)
        img_fail(&loop->error, IMG_INTERNAL, "%s: %s", loop->params->names[client->file],
                 cause->text);
    loop->phase = ENDING;
}

static void record(loop_state *loop, const img_result *result, double latency)
{
    cli_measurement *measured = loop->measured;
    if (measured->images == loop->capacity) {
        const size_t capacity = IMG_MAX(1024, 2 * loop->capacity);
        double *grown = reallocarray(loop->latencies, capacity, sizeof *grown);
        if (!grown) {
            img_fail_no_memory(&loop->error);
            loop->phase = ENDING;
            return;
        }
        loop->latencies = grown;
        loop->capacity = capacity;
    }
    loop->latencies[measured->images++] = latency;
    for (size_t i = 0; i < result->count; i++)
        measured->bytes_out += result->outputs[i].file.size;
    for (size_t i = 0; i < IMG_STAGE_COUNT; i++)
        measured->stages[i] += result->seconds[i];
}

static void advance(loop_state *loop, double now)
{
    const cli_loop_params *params = loop->params;
    cli_measurement *measured = loop->measured;
    /* Clients that start together also finish together at first, so each needs a few turns. */
    const size_t least = IMG_MAX(params->count, 2 * params->concurrency);
    if (loop->phase == SETTLING && loop->finished >= least &&
        now - loop->start >= SETTLING_SECONDS) {
        take_snapshot(params, &measured->begin);
        cli_trace_start(params->trace);
        loop->phase = MEASURING;
    } else if (loop->phase == MEASURING && measured->images % params->count == 0 &&
               measured->images >= least && now - measured->begin.time >= params->seconds) {
        take_snapshot(params, &measured->end);
        cli_trace_stop(params->trace);
        loop->phase = ENDING;
    }
}

static void on_done(void *user, img_result *result);

/* Called with the lock held, and releases it. */
static void submit_next(loop_client *client)
{
    loop_state *loop = client->loop;
    const cli_loop_params *params = loop->params;
    if (loop->phase != ENDING) {
        client->file = loop->submitted++ % params->count;
        pthread_mutex_unlock(&loop->lock);

        const img_bytes *file = &params->files[client->file];
        const img_request request = {
            { file->data, file->size }, params->recipe, on_done, .user = client
        };
        img_error error;
        client->start = ce_now();
        if (!img_submit(params->pipeline, &request, &error))
            return;
        pthread_mutex_lock(&loop->lock);
        fail(client, &error);
    }
    if (--loop->running == 0)
        pthread_cond_signal(&loop->idle);
    pthread_mutex_unlock(&loop->lock);
}

static void on_done(void *user, img_result *result)
{
    loop_client *client = user;
    loop_state *loop = client->loop;
    const double now = ce_now();
    pthread_mutex_lock(&loop->lock);
    loop->finished++;
    if (result->error.status)
        fail(client, &result->error);
    if (loop->phase == MEASURING)
        record(loop, result, now - client->start);
    advance(loop, now);
    submit_next(client);
    img_result_destroy(&result);
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

img_status cli_loop_run(const cli_loop_params *params, cli_measurement *measured, img_error *error)
{
    loop_client *clients = calloc(params->concurrency, sizeof *clients);
    if (!clients)
        return img_fail_no_memory(error);
    *measured = (cli_measurement){ 0 };
    loop_state loop = { .params = params,
                        .measured = measured,
                        .start = ce_now(),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .idle = PTHREAD_COND_INITIALIZER,
                        .running = params->concurrency };
    for (size_t i = 0; i < params->concurrency; i++) {
        clients[i].loop = &loop;
        pthread_mutex_lock(&loop.lock);
        submit_next(&clients[i]);
    }
    pthread_mutex_lock(&loop.lock);
    while (loop.running)
        pthread_cond_wait(&loop.idle, &loop.lock);
    pthread_mutex_unlock(&loop.lock);

    if (loop.error.status) {
        *error = loop.error;
    } else if (loop.latencies) {
        qsort(loop.latencies, measured->images, sizeof *loop.latencies, ascending);
        measured->median = loop.latencies[(measured->images - 1) / 2];
        measured->p99 = loop.latencies[img_div_up(measured->images * 99, 100) - 1];
    }
    free(loop.latencies);
    free(clients);
    return loop.error.status;
}
