/* Kinds, and the queues of pieces that are ready for a device. Both last as long as the engine. */
#include <stdlib.h>
#include <string.h>

#include "engine/engine.h"

ce_kind *ce_kind_find(ce_engine *engine, const char *name)
{
    for (ce_kind *kind = engine->kinds; kind; kind = kind->next) {
        if (kind->name == name || strcmp(kind->name, name) == 0)
            return kind;
    }
    ce_kind *kind = calloc(1, sizeof *kind + engine->device_count * sizeof *kind->on_device);
    if (kind) {
        kind->name = name;
        kind->next = engine->kinds;
        engine->kinds = kind;
    }
    return kind;
}

void ce_queues_free(ce_engine *engine)
{
    while (engine->queues) {
        ce_queue *queue = engine->queues;
        engine->queues = queue->next;
        free(queue);
    }
    while (engine->kinds) {
        ce_kind *kind = engine->kinds;
        engine->kinds = kind->next;
        free(kind);
    }
}

double ce_piece_cost(const ce_piece *piece)
{
    const ce_job_params *params = &piece->job->params;
    return params->cost * (double)(piece->end - piece->begin) / (double)CE_MAX(params->rows, 1);
}

ce_item ce_piece_item(const ce_piece *piece)
{
    const ce_job_params *params = &piece->job->params;
    return (ce_item){ params->user, piece->begin, params->rows ? piece->end : 0 };
}

void ce_piece_drop(ce_piece *piece)
{
    piece->job->pieces--;
    if (piece != &piece->job->first_piece)
        free(piece);
}

static ce_queue *queue_for(const ce_job *job, ce_mask devices)
{
    for (ce_queue *queue = job->engine->queues; queue; queue = queue->next) {
        if (queue->kind == job->kind && queue->devices == devices &&
            queue->continuation == job->continuation)
            return queue;
    }
    ce_queue *queue = malloc(sizeof *queue);
    if (queue) {
        *queue = (ce_queue){ job->engine->queues, job->kind, devices,
                             .continuation = job->continuation };
        TAILQ_INIT(&queue->pieces);
        job->engine->queues = queue;
    }
    return queue;
}

/* A job for each device only loses this one's part, unless it would then have run nowhere. */
static void strand(ce_piece *piece)
{
    ce_job *job = piece->job;
    if (!job->params.each || (job->pieces == 1 && !job->progress.bands)) {
        ce_error error;
        ce_describe(&error, CE_NO_DEVICE, "every device that could run job %s is off",
                    job->params.kind);
        ce_job_fail(job, &error);
    }
    ce_piece_drop(piece);
}

void ce_queue_add(ce_piece *piece, bool first)
{
    ce_job *job = piece->job;
    const ce_mask devices = ce_job_devices(job->engine, &job->params, piece->ruled_out);
    if (!(devices & job->engine->enabled)) {
        strand(piece);
        return;
    }
    ce_queue *queue = queue_for(job, devices);
    if (!queue) {
        ce_job_fail_for_memory(job);
        ce_piece_drop(piece);
        return;
    }
    if (first)
        TAILQ_INSERT_HEAD(&queue->pieces, piece, link);
    else
        TAILQ_INSERT_TAIL(&queue->pieces, piece, link);
    queue->count++;
    queue->cost += ce_piece_cost(piece);
    piece->job->engine->changed = true;
}

void ce_queue_remove(ce_queue *queue, ce_piece *piece)
{
    TAILQ_REMOVE(&queue->pieces, piece, link);
    queue->cost = --queue->count ? queue->cost - ce_piece_cost(piece) : 0;
    piece->job->engine->changed = true;
}

ce_piece *ce_queue_take(ce_queue *queue, ce_piece *piece, size_t rows)
{
    if (rows == piece->end - piece->begin) {
        ce_queue_remove(queue, piece);
        return piece;
    }
    ce_job *job = piece->job;
    ce_piece *front = malloc(sizeof *front);
    if (!front) {
        ce_job_fail_for_memory(job);
        if (!job->pieces)
            ce_workers_add(job);
        return NULL;
    }
    piece->batch_limit = 1;
    *front = *piece;
    front->end = piece->begin += rows;
    queue->cost -= ce_piece_cost(front);
    job->pieces++;
    return front;
}

void ce_queue_send_back(ce_queue *queue, ce_piece *piece)
{
    TAILQ_REMOVE(&queue->pieces, piece, link);
    TAILQ_INSERT_TAIL(&queue->pieces, piece, link);
    piece->turn = piece->job->engine->submitted++;
}

void ce_queues_drop_job(ce_job *job)
{
    for (ce_queue *queue = job->engine->queues; queue; queue = queue->next) {
        ce_piece *next = queue->kind == job->kind ? TAILQ_FIRST(&queue->pieces) : NULL;
        while (next) {
            ce_piece *piece = next;
            next = TAILQ_NEXT(piece, link);
            if (piece->job != job)
                continue;
            ce_queue_remove(queue, piece);
            ce_piece_drop(piece);
        }
    }
}

void ce_queues_reroute(ce_engine *engine)
{
    for (ce_queue *queue = engine->queues; queue; queue = queue->next) {
        while (queue->count && !(queue->devices & engine->enabled)) {
            ce_piece *piece = TAILQ_FIRST(&queue->pieces);
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): TAILQ_REMOVE moved the head */
            ce_job *job = piece->job;
            ce_queue_remove(queue, piece);
            ce_queue_add(piece, false);
            if (!job->pieces)
                ce_workers_add(job);
        }
    }
}
