/* Jobs on their way: waiting for others, queued, running, and ending. Unless it says otherwise,
 * everything here needs the engine's lock. */
#ifndef CE_JOB_H
#define CE_JOB_H

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "engine/jobs/schedule.h"
#include "engine/system.h"

typedef struct ce_context ce_context;

typedef struct ce_kind {
    struct ce_kind *next;
    const char *name;
    double bands, cost, seconds; /* of all that the devices' speeds were learned from */
    ce_speed on_workers, on_device[];
} ce_kind;

/* Rows of a device job, either queued or in flight. A job without rows has one here. */
typedef struct ce_piece {
    TAILQ_ENTRY(ce_piece) link;
    ce_job *job;
    size_t begin, end;
    ce_mask ruled_out; /* where it failed, or the others of a job for each device */
    size_t batch_limit;
    uint64_t turn; /* between queues, the lower goes first */
} ce_piece;

/* Ready pieces that are alike to the scheduler, which so looks only at the two ends. */
typedef struct ce_queue {
    struct ce_queue *next;
    ce_kind *kind;
    ce_mask devices; /* also those that are off */
    bool continuation;
    TAILQ_HEAD(ce_pieces, ce_piece) pieces;
    size_t count;
    double cost;
} ce_queue;

typedef struct ce_edge {
    struct ce_edge *next;
    ce_job *dependent;
} ce_edge;

/* Bytes that some rows of a split job write. */
typedef struct {
    const ce_buffer *buffer;
    ce_region region;
    size_t begin, end;
} ce_claim;

typedef struct {
    double queued, start;
    _Atomic double end; /* set without the lock */
    unsigned in_flight;
    double running, running_since;
    ce_mask devices;
    uint64_t bands;
    size_t *rows; /* by device */
} ce_progress;

struct ce_job {
    ce_engine *engine;
    ce_job_params params;
    ce_kind *kind;
    uint64_t sequence;
    bool continuation, admitted;
    enum { CE_BLOCKED, CE_FOR_WORKERS, CE_FOR_DEVICES, CE_ENDING } stage;
    size_t blockers;
    ce_edge *dependents;

    TAILQ_ENTRY(ce_job) link; /* in a queue of the workers */
    double predicted;         /* seconds, on a worker */

    ce_piece first_piece;
    size_t pieces;    /* queued or in flight */
    size_t row_limit; /* falls when a band does not fit */
    CE_ARRAY(ce_claim) claims;
    ce_progress progress;

    atomic_uint references;
    atomic_bool finished;
    pthread_cond_t wake;
    ce_error error;
    ce_edge edges[]; /* one in the list of each job that it comes after */
};

/* job.c */

ce_job_params ce_job_defaults(const ce_job_params *);
ce_status ce_job_check(const ce_engine *, const ce_job_params *, ce_error *);
ce_mask ce_job_devices(const ce_engine *, const ce_job_params *, ce_mask ruled_out); /* on or off */
void ce_job_note_start(ce_job *, double now); /* of a band, or on a worker */
void ce_job_note_stop(ce_job *, double now);
void ce_job_fail(ce_job *, const ce_error *); /* the first error stays; queued pieces are dropped */
void ce_job_fail_for_memory(ce_job *);
void ce_job_announce(ce_job *); /* without the lock: calls `done` */
void ce_job_conclude(ce_job *); /* then this lets dependents and waiters go on */

/* cancel.c */

void ce_job_heed_cancellation(ce_job *); /* fails the job, if that was asked for */

/* queue.c */

ce_kind *ce_kind_find(ce_engine *, const char *name); /* adds it; NULL without memory */
void ce_queues_free(ce_engine *);

double ce_piece_cost(const ce_piece *);
ce_item ce_piece_item(const ce_piece *);
void ce_piece_drop(ce_piece *);

void ce_queue_add(ce_piece *, bool first); /* failing that, fails the job and drops the piece */
void ce_queue_remove(ce_queue *, ce_piece *);
ce_piece *ce_queue_take(ce_queue *, ce_piece *, size_t rows); /* NULL without memory */
void ce_queue_send_back(ce_queue *, ce_piece *);
void ce_queues_drop_job(ce_job *);
void ce_queues_reroute(ce_engine *); /* the pieces whose devices are all off */

/* dispatch.c */

/* How busy a device is, or the workers are, and the totals of what was finished. */
typedef struct {
    unsigned in_flight;
    double updated_at, busy_seconds;
    /* Bands in flight share the device, so this clock runs slower the more there are. What passes
     * on it during a band is that band's own part of the busy time. */
    double served;
    uint64_t bands, items, rows;
    double cost;
    double timed_compute, timed_copy;
} ce_load;

/* What one lane is running. */
typedef struct {
    ce_piece *pieces[CE_MAX_BATCH];
    size_t count; /* 0: the lane is free */
    double cost, predicted, served_at_start;
} ce_flight;

typedef struct {
    ce_error error;
    bool cold;         /* it paid for a compilation or an allocation that later bands will not */
    bool spoils_input; /* it may have changed what it reads, so it cannot be run again */
    double compute_seconds, copy_seconds; /* if its commands were timed */
} ce_outcome;

typedef enum { CE_TOOK_NOTHING, CE_TOOK_BAND, CE_TOOK_LEAVE } ce_taking;

void ce_load_advance(ce_load *, double now);
ce_mask ce_dispatch_to_wake(ce_engine *);

ce_taking ce_dispatch_take(ce_context *, ce_flight *); /* locks for itself */

/* land.c */

void ce_dispatch_land(ce_context *, ce_flight *, const ce_outcome *); /* locks for itself */

/* workers.c */

typedef struct ce_worker {
    struct ce_worker *next; /* among the idle, or those to wake */
    ce_engine *engine;
    ce_thread thread;
    sem_t bell;
} ce_worker;

typedef struct {
    ce_worker *all;
    unsigned count;
    ce_worker *idle; /* a stack, as the last to rest has the warmest caches */
    size_t queued, waking;
    unsigned overtaken; /* continuations that have gone before the first of the new work */
    TAILQ_HEAD(ce_jobs, ce_job) continuations, new_work;
    double queued_seconds, running_seconds;
    ce_load load;
} ce_workers;

ce_status ce_workers_start(ce_engine *, ce_error *); /* this and the next: without the lock */
void ce_workers_stop(ce_engine *);

/* Workers also end the jobs that have nothing to run: barriers, and those that failed early. */
void ce_workers_add(ce_job *);
void ce_workers_remove(ce_job *);
ce_worker *ce_workers_to_wake(ce_workers *);
double ce_workers_backlog(const ce_workers *);

#endif
