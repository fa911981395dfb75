/* Readers take the inputs in order and submit them. Results come back in any order, and wait in a
 * ring. Writers take them from it in the inputs' order, and claim their names as they do, so that
 * of two inputs that want one name the first always gets it. Files are read and written in
 * parallel. */
#include "cli/convert/batch.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "cli/convert/deliver.h"
#include "cli/convert/resume.h"
#include "cli/message.h"

enum {
    RING = 4096, /* how far the batch can run ahead of one slow image */
    MIN_THREADS = 4,
    MAX_THREADS = 16, /* of readers, and of writers */
};

typedef struct batch_state batch_state;

typedef struct {
    batch_state *batch;
    cli_item item;
    uint8_t *file;
    size_t held;     /* its part of the batch's */
    img_share share; /* of the pipeline's memory, so that a slow disk holds up new work */
    bool finished;
} batch_task;

struct batch_state {
    cli_batch_params params;
    size_t depth;
    batch_task *ring;

    pthread_mutex_t lock;
    pthread_cond_t room, ready, ended; /* for readers, writers and the caller */
    size_t count, next, oldest;        /* inputs from `oldest` up to `next` are in the ring */
    size_t unfinished;                 /* the first of them that is */
    size_t open;                       /* being read, or in the pipeline */
    size_t held;                       /* bytes of files in memory */
    uint64_t place;                    /* of the next input in the list */
    bool stopped;                      /* nothing more is written */
    img_cancellation cancellation;
    img_error error;
    cli_progress progress;
};

static void set_held(batch_task *task, size_t bytes)
{
    task->batch->held += bytes - task->held;
    task->held = bytes;
}

/* Takes the files out of a result, and returns their size. */
static size_t take_result(batch_task *task, img_result *result)
{
    cli_item *item = &task->item;
    item->error = result->error;
    if (result->error.status == IMG_OVER_BUDGET)
        img_fail(&item->error, IMG_OVER_BUDGET, "%s once %.1f MiB are kept for files",
                 result->error.text, (double)task->batch->params.file_budget / (1 << 20));
    size_t bytes = 0;
    for (size_t i = 0; i < result->count; i++) {
        item->outputs[i] = result->outputs[i];
        result->outputs[i].file.data = NULL;
        bytes += item->outputs[i].file.size;
    }
    task->share = result->share;
    result->share = (img_share){ 0 };
    img_result_destroy(&result);
    return bytes;
}

/* A result behind an unfinished input is stuck, since that one may need its memory. */
static void note_finished(batch_task *task)
{
    batch_state *batch = task->batch;
    task->finished = true;
    while (batch->unfinished < batch->next && batch->ring[batch->unfinished % RING].finished)
        img_share_unstick(&batch->ring[batch->unfinished++ % RING].share);
}

/* `result` is NULL if the task never reached the pipeline. */
static void finish(void *user, img_result *result)
{
    batch_task *task = user;
    batch_state *batch = task->batch;
    free(task->file);
    const size_t bytes = result ? take_result(task, result) : 0;

    pthread_mutex_lock(&batch->lock);
    set_held(task, bytes);
    note_finished(task);
    batch->open--;
    pthread_cond_broadcast(&batch->room);
    pthread_cond_signal(&batch->ready);
    pthread_mutex_unlock(&batch->lock);
}

/* The oldest task never waits for memory that only its own end can free. */
static void reserve(batch_task *task, size_t bytes)
{
    batch_state *batch = task->batch;
    pthread_mutex_lock(&batch->lock);
    while (batch->held + bytes > batch->params.file_budget &&
           task != &batch->ring[batch->oldest % RING])
        pthread_cond_wait(&batch->room, &batch->lock);
    set_held(task, bytes);
    pthread_mutex_unlock(&batch->lock);
}

static img_status open_input(cli_item *item, size_t limit, cli_source *out)
{
    const cli_input *input = &item->input;
    if (input->special)
        return img_fail(&item->error, IMG_NOT_AN_IMAGE, "not a regular file");
    if (input->fault) {
        const bool broken_link = input->found && (input->fault == ENOENT || input->fault == ELOOP);
        return img_fail(&item->error, broken_link ? IMG_NOT_AN_IMAGE : IMG_INTERNAL, "%s",
                        strerror(input->fault));
    }
    return cli_source_open(out, input->path, limit, &item->error);
}

/* Whether the input has been read, and must be converted. */
static bool load(batch_task *task)
{
    const cli_batch_params *params = &task->batch->params;
    cli_item *item = &task->item;
    cli_source source = { 0 };
    if (open_input(item, params->max_file, &source))
        return false;
    item->bytes = source.size;
    if (params->skip_existing &&
        cli_resume_by_start(params->target, item, (img_span){ source.head, source.head_size })) {
        cli_source_close(&source);
        return false;
    }
    reserve(task, source.size);
    img_bytes file;
    if (cli_source_finish(&source, &file, &item->error))
        return false;
    task->file = file.data;
    item->bytes = file.size;
    return !params->skip_existing ||
           !cli_resume_by_headers(params->target, item, (img_span){ file.data, file.size });
}

static void start(batch_task *task)
{
    batch_state *batch = task->batch;
    const img_recipe *recipe = batch->params.target->recipe;
    cli_item *item = &task->item;
    if (!(item->outputs = calloc(recipe->count, sizeof *item->outputs))) {
        img_fail_no_memory(&item->error);
    } else if (load(task)) {
        const img_request request = {
            { task->file, item->bytes }, recipe, finish, task, &batch->cancellation
        };
        img_error refusal; /* the task is not ours once it is submitted */
        if (!img_submit(batch->params.pipeline, &request, &refusal))
            return;
        item->error = refusal;
    } else if (item->error.status == IMG_INTERNAL) {
        item->code = "read_failed";
    }
    finish(task, NULL);
}

/* Called with the lock held. */
static void take_no_more(batch_state *batch)
{
    batch->count = batch->next;
    pthread_cond_broadcast(&batch->room);
    pthread_cond_broadcast(&batch->ready);
}

static void stop(void *user)
{
    batch_state *batch = user;
    pthread_mutex_lock(&batch->lock);
    batch->stopped = true;
    take_no_more(batch);
    pthread_mutex_unlock(&batch->lock);
    img_cancel(batch->params.pipeline, &batch->cancellation);
}

static void *read_inputs(void *user)
{
    batch_state *batch = user;
    pthread_mutex_lock(&batch->lock);
    while (batch->next < batch->count) {
        if (batch->open >= batch->depth || batch->next - batch->oldest >= RING) {
            pthread_cond_wait(&batch->room, &batch->lock);
            continue;
        }
        batch_task *taken = &batch->ring[batch->next % RING];
        *taken = (batch_task){ .batch = batch };
        if (cli_inputs_read(batch->params.inputs, &batch->place, &taken->item.input,
                            &batch->error)) {
            free(taken->item.input.path);
            take_no_more(batch);
            break;
        }
        batch->next++;
        batch->open++;
        pthread_mutex_unlock(&batch->lock);
        start(taken);
        pthread_mutex_lock(&batch->lock);
    }
    pthread_mutex_unlock(&batch->lock);
    return NULL;
}

/* Called with the lock held, which it lets go of while it writes. After a stop even what was
 * finished is dropped, or it might take the name of an earlier input that was cancelled. */
static void retire(batch_task *task)
{
    batch_state *batch = task->batch;
    cli_item *item = &task->item;
    const bool wanted = !batch->stopped;
    if (wanted)
        cli_claim_names(&batch->params, item);
    pthread_mutex_unlock(&batch->lock);

    cli_progress own = { 0 };
    if (wanted)
        cli_deliver(&batch->params, item, &own);
    for (size_t i = 0; item->outputs && i < batch->params.target->recipe->count; i++)
        free(item->outputs[i].file.data);
    free(item->outputs);
    free(item->input.path);
    img_share_release(&task->share);

    pthread_mutex_lock(&batch->lock);
    cli_progress_add(&batch->progress, &own);
    set_held(task, 0);
    pthread_cond_broadcast(&batch->room);
}

static void *write_results(void *user)
{
    batch_state *batch = user;
    pthread_mutex_lock(&batch->lock);
    while (batch->oldest < batch->count) {
        if (batch->oldest == batch->unfinished) {
            pthread_cond_wait(&batch->ready, &batch->lock);
            continue;
        }
        batch_task taken = batch->ring[batch->oldest++ % RING];
        pthread_cond_signal(&batch->ready); /* the next may have been waiting behind it */
        retire(&taken);
    }
    pthread_cond_broadcast(&batch->ready);
    pthread_cond_signal(&batch->ended);
    pthread_mutex_unlock(&batch->lock);
    return NULL;
}

static void show_progress(batch_state *batch)
{
    pthread_mutex_lock(&batch->lock);
    while (batch->oldest < batch->count) {
        /* Drawn without the lock, so that a slow terminal does not hold up the batch. */
        const cli_progress progress = batch->progress;
        pthread_mutex_unlock(&batch->lock);
        cli_progress_draw(&progress);
        pthread_mutex_lock(&batch->lock);

        const double next = ce_now() + 0.1;
        const struct timespec until = { (time_t)next, (long)((next - (double)(time_t)next) * 1e9) };
        if (batch->oldest < batch->count)
            pthread_cond_clockwait(&batch->ended, &batch->lock, CLOCK_MONOTONIC, &until);
    }
    pthread_mutex_unlock(&batch->lock);
}

img_status cli_batch_run(const cli_batch_params *params, cli_progress *progress, img_error *error)
{
    const size_t count = params->inputs->count, cpus = ce_cpu_count();
    const size_t each = IMG_MIN(count, IMG_MIN(IMG_MAX(cpus, MIN_THREADS), MAX_THREADS));
    batch_state batch = { .params = *params,
                          /* Those being read come on top of what the pipeline needs. */
                          .depth = img_pipeline_depth(params->pipeline, count) + each / 2,
                          .ring = calloc(IMG_MIN(count + 1, RING), sizeof(batch_task)),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .room = PTHREAD_COND_INITIALIZER,
                          .ready = PTHREAD_COND_INITIALIZER,
                          .ended = PTHREAD_COND_INITIALIZER,
                          .count = count,
                          .progress = *progress };
    if (!batch.ring)
        return img_fail_no_memory(error);

    cli_process_on_stop(params->process, stop, &batch);

    /* Writers and readers by turns. Any pair can do the whole batch. */
    pthread_t threads[2 * MAX_THREADS];
    size_t started = 0;
    while (started < 2 * each &&
           pthread_create(&threads[started], NULL, started % 2 ? read_inputs : write_results,
                          &batch) == 0)
        started++;
    if (count && started < 2) {
        img_fail(&batch.error, IMG_NO_MEMORY, "cannot start a thread");
        stop(&batch);
    }
    if (count > 1 && cli_is_interactive())
        show_progress(&batch);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    cli_process_on_stop(params->process, NULL, NULL);
    free(batch.ring);
    *progress = batch.progress;
    *error = batch.error;
    return error->status;
}
