/* A job is not registered with its cancellation, which so costs nothing until it is used: the
 * queues are searched then, and other jobs look at it when they next move. */
#include "engine/engine.h"

static void fail(ce_job *job)
{
    ce_error cancelled;
    ce_describe(&cancelled, CE_CANCELLED, "job %s was cancelled", job->params.kind);
    ce_job_fail(job, &cancelled);
}

static void cancel(ce_job *job)
{
    const bool queued = job->stage == CE_FOR_WORKERS;
    if (queued)
        ce_workers_remove(job);
    if (job->stage != CE_ENDING)
        fail(job);
    if (queued || (job->stage == CE_FOR_DEVICES && !job->pieces))
        ce_workers_add(job);
}

void ce_job_cancel(ce_job *job)
{
    if (!job || job->finished)
        return;
    ce_lock(job->engine);
    cancel(job);
    ce_unlock(job->engine);
}

bool ce_cancelled(const ce_cancellation *cancellation)
{
    return cancellation && __atomic_load_n(&cancellation->cancelled, __ATOMIC_RELAXED);
}

static bool is_due(const ce_job *job)
{
    return ce_cancelled(job->params.cancellation) && !job->error.status;
}

void ce_job_heed_cancellation(ce_job *job)
{
    if (is_due(job))
        fail(job);
}

static void search_jobs(struct ce_jobs *jobs)
{
    for (ce_job *job = TAILQ_FIRST(jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (is_due(job))
            cancel(job);
    }
}

/* Cancelling a job may drop any of the queue's pieces, so the search then starts again. */
static void search_pieces(ce_queue *queue)
{
    for (ce_piece *piece = TAILQ_FIRST(&queue->pieces); piece;) {
        const bool due = is_due(piece->job);
        if (due)
            cancel(piece->job);
        piece = due ? TAILQ_FIRST(&queue->pieces) : TAILQ_NEXT(piece, link);
    }
}

void ce_cancel(ce_engine *engine, ce_cancellation *cancellation)
{
    __atomic_store_n(&cancellation->cancelled, 1, __ATOMIC_RELAXED);
    ce_lock(engine);
    search_jobs(&engine->workers.continuations);
    search_jobs(&engine->workers.new_work);
    for (ce_queue *queue = engine->queues; queue; queue = queue->next)
        search_pieces(queue);
    ce_unlock(engine);
}
