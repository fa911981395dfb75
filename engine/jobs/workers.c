/* The host threads. */
#include <math.h>
#include <stdlib.h>

#include "engine/engine.h"

/* A long chain of continuations must not keep new work out until it ends. */
enum { MOST_OVERTAKEN = 16 };

static bool has_work(const ce_job *job)
{
    return job->params.host && !job->error.status;
}

static struct ce_jobs *queue_of(ce_job *job)
{
    ce_workers *workers = &job->engine->workers;
    return job->continuation || !has_work(job) ? &workers->continuations : &workers->new_work;
}

void ce_workers_add(ce_job *job)
{
    ce_workers *workers = &job->engine->workers;
    job->stage = CE_FOR_WORKERS;
    job->predicted = has_work(job) ? ce_speed_predict(&job->kind->on_workers, job->params.cost) : 0;
    struct ce_jobs *queue = queue_of(job);
    TAILQ_INSERT_TAIL(queue, job, link);
    workers->queued++;
    workers->queued_seconds += job->predicted;
}

void ce_workers_remove(ce_job *job)
{
    ce_workers *workers = &job->engine->workers;
    struct ce_jobs *queue = queue_of(job);
    TAILQ_REMOVE(queue, job, link);
    workers->queued_seconds = --workers->queued ? workers->queued_seconds - job->predicted : 0;
}

ce_worker *ce_workers_to_wake(ce_workers *workers)
{
    ce_worker *woken = NULL;
    for (; workers->idle && workers->waking < workers->queued; workers->waking++) {
        ce_worker *worker = workers->idle;
        workers->idle = worker->next;
        worker->next = woken;
        woken = worker;
    }
    return woken;
}

/* Running jobs are half done, on average. */
double ce_workers_backlog(const ce_workers *workers)
{
    if (workers->load.in_flight + workers->queued < workers->count)
        return 0;
    return fmax(workers->queued_seconds + workers->running_seconds / 2, 0) / workers->count;
}

static ce_job *take(ce_workers *workers)
{
    ce_job *job = TAILQ_FIRST(&workers->continuations), *fresh = TAILQ_FIRST(&workers->new_work);
    if (!job || (fresh && workers->overtaken == MOST_OVERTAKEN))
        job = fresh;
    if (!job)
        return NULL;
    workers->overtaken = fresh && job != fresh ? workers->overtaken + 1 : 0;
    ce_workers_remove(job);
    job->stage = CE_ENDING;
    ce_load_advance(&workers->load, ce_now());
    if (has_work(job))
        ce_job_note_start(job, workers->load.updated_at);
    workers->load.in_flight++;
    workers->running_seconds += job->predicted;
    return job;
}

/* Without the lock. Returns the seconds it took. */
static double run(const ce_worker *worker, ce_job *job)
{
    const ce_engine *engine = worker->engine;
    ce_interval interval = { job->params.kind, CE_WORKERS, (unsigned)(worker - engine->workers.all),
                             .start = ce_now() };
    const ce_status status = job->params.host(job->params.user);
    interval.end = ce_now();
    if (status)
        ce_describe(&job->error, status, "host job %s failed", job->params.kind);
    if (engine->params.trace)
        engine->params.trace(engine->params.trace_user, &interval);
    return interval.end - interval.start;
}

static void account(ce_engine *engine, const ce_job *job, double seconds)
{
    ce_workers *workers = &engine->workers;
    ce_load *load = &workers->load;
    ce_load_advance(load, ce_now());
    engine->work_clock += seconds / load->in_flight;
    workers->running_seconds = --load->in_flight ? workers->running_seconds - job->predicted : 0;
    if (!has_work(job))
        return;
    ce_speed_learn(&job->kind->on_workers, job->params.cost, seconds, engine->work_clock);
    load->bands++;
    load->items++;
    load->rows += job->params.rows;
}

static void rest(ce_worker *worker)
{
    ce_workers *workers = &worker->engine->workers;
    worker->next = workers->idle;
    workers->idle = worker;
    ce_unlock(worker->engine);
    while (sem_wait(&worker->bell) != 0)
        continue; /* a signal came */
    ce_lock(worker->engine);
    workers->waking--;
}

static void *work(void *user)
{
    ce_worker *worker = user;
    ce_engine *engine = worker->engine;
    pthread_setspecific(engine->own_thread, worker);
    ce_lock(engine);
    while (!engine->stopping) {
        ce_job *job = take(&engine->workers);
        if (!job) {
            rest(worker);
            continue;
        }
        ce_unlock(engine);
        const double seconds = has_work(job) ? run(worker, job) : 0;
        ce_job_announce(job);
        ce_lock(engine);
        account(engine, job, seconds);
        ce_job_conclude(job);
    }
    ce_unlock(engine);
    return NULL;
}

ce_status ce_workers_start(ce_engine *engine, ce_error *error)
{
    ce_workers *workers = &engine->workers;
    const unsigned count = engine->params.workers ? engine->params.workers : ce_cpu_count();
    TAILQ_INIT(&workers->continuations);
    TAILQ_INIT(&workers->new_work);
    workers->all = calloc(count, sizeof *workers->all);
    if (!workers->all)
        return CE_OUT_OF_MEMORY(error);
    ce_status status = CE_OK;
    for (; workers->count < count && !status; workers->count++) {
        ce_worker *worker = &workers->all[workers->count];
        worker->engine = engine;
        sem_init(&worker->bell, 0, 0);
        status = ce_thread_start(&worker->thread, "worker", workers->count, work, worker, error);
    }
    return status;
}

void ce_workers_stop(ce_engine *engine)
{
    ce_workers *workers = &engine->workers;
    for (unsigned i = 0; i < workers->count; i++)
        sem_post(&workers->all[i].bell);
    for (unsigned i = 0; i < workers->count; i++)
        ce_thread_join(&workers->all[i].thread);
    for (unsigned i = 0; i < workers->count; i++)
        sem_destroy(&workers->all[i].bell);
    free(workers->all);
}
