#include "engine/jobs/job.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/engine.h"
#include "engine/memory/kept.h"

ce_job_params ce_job_defaults(const ce_job_params *given)
{
    ce_job_params params = *given;
    if (!params.kind)
        params.kind = "job";
    const size_t rows = CE_MAX(params.rows, 1);
    params.grain = CE_MIN(CE_MAX(params.grain, 1), rows);
    if (!(params.cost > 0))
        params.cost = (double)rows;
    return params;
}

ce_status ce_job_check(const ce_engine *engine, const ce_job_params *params, ce_error *error)
{
    if (params->record && params->host)
        return CE_FAIL(error, CE_INVALID, "job %s has both `record` and `host`", params->kind);
    if (params->each && !params->record)
        return CE_FAIL(error, CE_INVALID, "job %s has `each` but no `record`", params->kind);
    if (!isnormal(params->cost) || params->rows > SIZE_MAX / 2)
        return CE_FAIL(error, CE_INVALID, "job %s has an impossible size: %zu rows of cost %g",
                       params->kind, params->rows, params->cost);
    if (params->record && !ce_usable(engine, params->devices))
        return CE_FAIL(error, CE_NO_DEVICE, "job %s names no device that is on", params->kind);
    for (size_t i = 0; i < params->after_count; i++) {
        if (!params->after || !params->after[i] || params->after[i]->engine != engine)
            return CE_FAIL(error, CE_INVALID, "after[%zu] of job %s is not a job of this engine", i,
                           params->kind);
    }
    return CE_OK;
}

ce_mask ce_job_devices(const ce_engine *engine, const ce_job_params *params, ce_mask ruled_out)
{
    const ce_mask allowed = (params->devices ? params->devices : ~(ce_mask)0) & ~ruled_out;
    const ce_mask homes = params->follows ? ce_kept_homes(params->follows) & allowed : 0;
    return homes & engine->enabled ? homes : allowed;
}

static void queue_whole(ce_job *job, ce_mask ruled_out)
{
    ce_piece *piece = job->pieces ? malloc(sizeof *piece) : &job->first_piece;
    if (!piece) {
        ce_job_fail_for_memory(job);
        return;
    }
    job->pieces++;
    *piece = (ce_piece){
        .job = job,
        .end = CE_MAX(job->params.rows, 1),
        .ruled_out = ruled_out,
        .batch_limit = job->params.batch ? CE_MAX_BATCH : 1,
        .turn = job->sequence,
    };
    ce_queue_add(piece, false);
}

static void make_ready(ce_job *job)
{
    ce_job_heed_cancellation(job);
    if (job->params.record && !job->error.status) {
        job->stage = CE_FOR_DEVICES;
        job->row_limit = SIZE_MAX;
        ce_mask each = job->params.each ? ce_usable(job->engine, job->params.devices) : 0;
        if (!each)
            queue_whole(job, 0);
        for (; each && !job->error.status; each &= each - 1)
            queue_whole(job, ~CE_ON(ce_first_device(each)));
    }
    if (!job->pieces)
        ce_workers_add(job);
}

void ce_job_fail_for_memory(ce_job *job)
{
    ce_error error;
    (void)CE_OUT_OF_MEMORY(&error);
    ce_job_fail(job, &error);
}

void ce_job_fail(ce_job *job, const ce_error *error)
{
    if (!error->status || job->error.status)
        return;
    job->error = *error;
    if (job->stage == CE_FOR_DEVICES)
        ce_queues_drop_job(job);
}

static ce_status admit(ce_job *job, ce_error *error)
{
    ce_engine *engine = job->engine;
    const ce_status status = ce_job_check(engine, &job->params, error);
    if (status)
        return status;
    const unsigned most = engine->params.max_jobs;
    job->admitted = most && !job->continuation;
    if (job->admitted && engine->admitted >= most)
        return CE_FAIL(error, CE_BUSY, "the engine is busy: max_jobs is %u", most);
    job->kind = ce_kind_find(engine, job->params.kind);
    if (!job->kind)
        return CE_OUT_OF_MEMORY(error);

    if (job->admitted)
        engine->admitted++;
    engine->open_jobs++;
    job->sequence = engine->submitted++;
    for (size_t i = 0; i < job->params.after_count; i++) {
        ce_job *before = job->params.after[i];
        if (before->finished) {
            ce_job_fail(job, &before->error);
            continue;
        }
        job->edges[i] = (ce_edge){ before->dependents, job };
        before->dependents = &job->edges[i];
        job->blockers++;
    }
    if (!job->blockers)
        make_ready(job);
    return CE_OK;
}

static void destroy(ce_job *job)
{
    pthread_cond_destroy(&job->wake);
    free(job->claims.at);
    free(job);
}

ce_status ce_submit(ce_job **out, ce_engine *engine, const ce_job_params *params, ce_error *error)
{
    if (out)
        *out = NULL;
    const size_t rows_size = engine->device_count * sizeof(size_t);
    ce_job *job = malloc(sizeof *job + params->after_count * sizeof *job->edges + rows_size);
    if (!job)
        return CE_OUT_OF_MEMORY(error);
    *job = (ce_job){
        .engine = engine,
        .params = ce_job_defaults(params),
        .continuation = params->after_count || pthread_getspecific(engine->own_thread),
        .progress.queued = ce_now(),
        .references = out ? 2 : 1,
    };
    job->progress.rows = memset(&job->edges[params->after_count], 0, rows_size);
    ce_cond_init(&job->wake);

    ce_lock(engine);
    const ce_status status = admit(job, error);
    if (!status && out)
        *out = job; /* before the job can run, so that its callbacks may use the handle */
    ce_unlock(engine);
    if (status)
        destroy(job);
    return status;
}

void ce_job_note_start(ce_job *job, double now)
{
    ce_progress *progress = &job->progress;
    if (!progress->start)
        progress->start = now;
    if (!progress->in_flight++)
        progress->running_since = now;
}

void ce_job_note_stop(ce_job *job, double now)
{
    ce_progress *progress = &job->progress;
    if (!--progress->in_flight)
        progress->running += now - progress->running_since;
}

ce_job_stats ce_job_get_stats(ce_job *job)
{
    const ce_progress *progress = &job->progress;
    ce_lock(job->engine);
    ce_job_stats stats = { .queued = progress->queued,
                           .start = progress->start,
                           .end = progress->end,
                           .running = progress->running,
                           .devices = progress->devices,
                           .bands = progress->bands };
    memcpy(stats.rows, progress->rows, job->engine->device_count * sizeof *stats.rows);
    const double until = stats.end ? stats.end : ce_now();
    if (progress->in_flight)
        stats.running += until - progress->running_since;
    ce_unlock(job->engine);
    stats.waiting = fmax(until - stats.queued - stats.running, 0);
    if (!stats.start)
        stats.start = stats.end; /* it had nothing to run */
    return stats;
}

void ce_job_announce(ce_job *job)
{
    atomic_store_explicit(&job->progress.end, ce_now(), memory_order_relaxed);
    if (job->admitted)
        job->engine->admitted--;
    if (job->params.done)
        job->params.done(job->params.user, &job->error);
}

void ce_job_conclude(ce_job *job)
{
    /* The list has the last submitted first. */
    ce_edge *in_order = NULL;
    while (job->dependents) {
        ce_edge *edge = job->dependents;
        job->dependents = edge->next;
        edge->next = in_order;
        in_order = edge;
    }
    for (; in_order; in_order = in_order->next) {
        ce_job_fail(in_order->dependent, &job->error);
        if (!--in_order->dependent->blockers)
            make_ready(in_order->dependent);
    }
    job->finished = true;
    pthread_cond_broadcast(&job->wake);
    if (!--job->engine->open_jobs)
        pthread_cond_broadcast(&job->engine->drained);
    ce_job_release(&job);
}

static void await(ce_job *job, int timeout_ms)
{
    const struct timespec deadline = ce_deadline(CE_MAX(timeout_ms, 0) * 1e-3);
    pthread_mutex_t *lock = &job->engine->lock;
    pthread_mutex_lock(lock);
    while (!job->finished) {
        if (timeout_ms < 0)
            pthread_cond_wait(&job->wake, lock);
        else if (pthread_cond_timedwait(&job->wake, lock, &deadline) == ETIMEDOUT)
            break;
    }
    pthread_mutex_unlock(lock);
}

ce_status ce_wait(ce_job *job, int timeout_ms, ce_error *error)
{
    if (!job->finished && timeout_ms)
        await(job, timeout_ms);
    if (!job->finished)
        return CE_FAIL(error, CE_PENDING, "job %s is still running", job->params.kind);
    if (error)
        *error = job->error;
    return job->error.status;
}

void ce_job_release(ce_job **pointer)
{
    if (*pointer && !--(*pointer)->references)
        destroy(*pointer);
    *pointer = NULL;
}

ce_status ce_run(ce_engine *engine, const ce_job_params *params, ce_error *error)
{
    ce_job *job;
    ce_status status = ce_submit(&job, engine, params, error);
    if (!status)
        status = ce_wait(job, -1, error);
    ce_job_release(&job);
    return status;
}
