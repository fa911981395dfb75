/* The pipeline's own life: its programs, its queue limit and its totals. */
#include <stdlib.h>

#include "imaging/jpeg/device/encode.h"
#include "imaging/palette/frames.h"
#include "imaging/pipeline/internal.h"
#include "imaging/text/font.h"

/* Enough for a full batch on every lane of a GPU, and as many again being packed. */
enum { DEPTH_A_CODER = 128 };

/* Pinning a GPU's memory for one more open request takes about as long as doing this many. */
enum { REQUESTS_A_DEPTH = 32 };

const char *img_route_name(img_route route)
{
    static const char *const names[IMG_ROUTE_COUNT] = { "auto", "device", "host", "library" };
    return names[route];
}

const char *img_stage_name(img_stage stage)
{
    static const char *const names[IMG_STAGE_COUNT] = { "queue", "decode", "kernels", "encode" };
    return names[stage];
}

/* A CPU does entropy coding far better in plain C, so it gets those kernels only on request. */
static ce_mask choose_coders(const ce_engine *engine, img_route route)
{
    ce_mask cpus = 0, others = 0;
    for (unsigned i = 0; i < ce_device_count(engine); i++)
        *(ce_device(engine, i)->type == CE_CPU ? &cpus : &others) |= CE_ON(i);
    if (route == IMG_ROUTE_DEVICE)
        return others ? others : cpus;
    return route == IMG_ROUTE_AUTO ? others : 0;
}

static img_status build_once(img_pipeline *pipeline, ce_program *_Atomic *place, const char *name,
                             const char *source, img_error *error)
{
    const ce_program_params params = { name, .source = source };
    ce_error cause;
    pthread_mutex_lock(&pipeline->build_lock);
    ce_program *program = *place;
    const bool failed =
        !program && ce_program_create(&program, pipeline->params.engine, &params, &cause);
    *place = program;
    pthread_mutex_unlock(&pipeline->build_lock);
    return failed ? img_fail_engine(error, &cause) : IMG_OK;
}

static img_status build_render(img_pipeline *pipeline, img_error *error)
{
    return build_once(pipeline, &pipeline->render, "render", img_render_source, error);
}

img_status img_pipeline_get_palette_program(img_pipeline *pipeline, ce_program **out,
                                            img_error *error)
{
    const img_status status =
        build_once(pipeline, &pipeline->palette, "palette", img_palette_source, error);
    *out = pipeline->palette;
    return status;
}

static void *build_basic(void *user)
{
    img_pipeline *pipeline = user;
    const ce_program_params params = { "render", img_basic_render_source, .cache_pocl = true };
    ce_error cause;
    if (ce_program_create(&pipeline->basic.program, pipeline->params.engine, &params, &cause))
        img_fail_engine(&pipeline->basic.error, &cause);
    sem_post(&pipeline->basic.finished);
    return NULL;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore))
        continue; /* a signal interrupted it */
}

img_status img_pipeline_await_kernels(img_pipeline *pipeline, const img_plan *plan,
                                      img_error *error)
{
    if (pipeline->render)
        return IMG_OK;
    await(&pipeline->basic.finished);
    sem_post(&pipeline->basic.finished);
    if (pipeline->basic.error.status) {
        *error = pipeline->basic.error;
        return error->status;
    }
    for (size_t i = 0; i < plan->count; i++) {
        if (!img_render_is_basic(&plan->outputs[i].chain))
            return build_render(pipeline, error);
    }
    return IMG_OK;
}

static img_status build_programs(img_pipeline *pipeline, img_error *error)
{
    pipeline->basic.started = pipeline->params.quick_start &&
                              !pthread_create(&pipeline->basic.thread, NULL, build_basic, pipeline);
    if (!pipeline->basic.started && build_render(pipeline, error))
        return error->status;

    ce_engine *engine = pipeline->params.engine;
    const ce_mask coders = pipeline->coders;
    const ce_program_params decode = { "JPEG decoder", img_jpeg_decode_source, .devices = coders };
    const ce_program_params encode = { "JPEG encoder", img_jpeg_encode_source, .devices = coders };
    ce_error cause;
    if (!coders || (!ce_program_create(&pipeline->jpeg_decode, engine, &decode, &cause) &&
                    !ce_program_create(&pipeline->jpeg_encode, engine, &encode, &cause)))
        return IMG_OK;
    if (cause.status != CE_DEVICE)
        return img_fail_engine(error, &cause);
    pipeline->coders = 0; /* they are lost, and the host does their work */
    return IMG_OK;
}

static img_status check_font(const char *path, img_error *error)
{
    img_font font;
    const img_status status = img_font_open(&font, path, error);
    img_font_close(&font);
    return status;
}

img_status img_pipeline_create(img_pipeline **out, const img_pipeline_params *params,
                               img_error *error)
{
    if (params->font && check_font(params->font, error))
        return error->status;
    img_pipeline *pipeline = calloc(1, sizeof *pipeline);
    img_budget *budget = malloc(sizeof *budget);
    if (!pipeline || !budget) {
        free(pipeline);
        free(budget);
        return img_fail_no_memory(error);
    }
    pipeline->params = *params;
    pipeline->budget = budget;
    if (!params->max_pixels)
        pipeline->params.max_pixels = IMG_DEFAULT_MAX_PIXELS;
    if (!params->max_frames)
        pipeline->params.max_frames = IMG_DEFAULT_MAX_FRAMES;
    if (!params->queue)
        pipeline->params.queue = IMG_DEFAULT_QUEUE;
    if (!params->font)
        pipeline->params.font = img_font_find();
    pipeline->coders = choose_coders(params->engine, params->jpeg_route);
    pipeline->profiles = img_icc_cache_create();
    img_budget_init(pipeline->budget, params->memory ? params->memory : SIZE_MAX);
    const unsigned workers = ce_worker_count(params->engine);
    const unsigned spared = params->throughput_only ? 0 : IMG_MAX(1, workers / 4);
    img_budget_init(&pipeline->slow_work, IMG_MAX(1, workers - spared));
    pthread_mutex_init(&pipeline->lock, NULL);
    pthread_mutex_init(&pipeline->build_lock, NULL);
    pthread_cond_init(&pipeline->idle, NULL);
    sem_init(&pipeline->basic.finished, 0, 0);

    const img_status status =
        pipeline->profiles ? build_programs(pipeline, error) : img_fail_no_memory(error);
    if (status)
        img_pipeline_destroy(&pipeline);
    *out = pipeline;
    return status;
}

void img_pipeline_destroy(img_pipeline **handle)
{
    img_pipeline *pipeline = *handle;
    if (!pipeline)
        return;
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->stats.open)
        pthread_cond_wait(&pipeline->idle, &pipeline->lock);
    pthread_mutex_unlock(&pipeline->lock);

    if (pipeline->basic.started)
        pthread_join(pipeline->basic.thread, NULL);
    sem_destroy(&pipeline->basic.finished);
    ce_program *render = pipeline->render, *palette = pipeline->palette;
    ce_program_destroy(&render);
    ce_program_destroy(&palette);
    ce_program_destroy(&pipeline->basic.program);
    ce_program_destroy(&pipeline->jpeg_decode);
    ce_program_destroy(&pipeline->jpeg_encode);
    pthread_mutex_destroy(&pipeline->build_lock);
    img_icc_cache_destroy(&pipeline->profiles);
    ce_memory_charge(pipeline->params.engine, -(ptrdiff_t)pipeline->charged);
    img_budget_abandon(pipeline->budget);
    img_budget_clear(&pipeline->slow_work);
    pthread_cond_destroy(&pipeline->idle);
    pthread_mutex_destroy(&pipeline->lock);
    free(pipeline);
    *handle = NULL;
}

unsigned img_pipeline_depth(const img_pipeline *pipeline, size_t total)
{
    const ce_engine *engine = pipeline->params.engine;
    const size_t workers = ce_worker_count(engine);
    size_t gpus = 0;
    for (unsigned i = 0; i < ce_device_count(engine); i++)
        gpus += pipeline->coders & CE_ON(i) && ce_device(engine, i)->type != CE_CPU;
    const size_t full = 2 * workers + gpus * DEPTH_A_CODER;
    const size_t worthwhile = gpus ? IMG_MAX(total / REQUESTS_A_DEPTH, workers) : full;
    return (unsigned)IMG_MIN(IMG_MIN(full, worthwhile), pipeline->params.queue);
}

img_budget *img_pipeline_budget(img_pipeline *pipeline)
{
    return pipeline->budget;
}

void img_pipeline_charge_engine(img_pipeline *pipeline)
{
    const size_t used = pipeline->budget->used, pooled = pipeline->pooled;
    const size_t outside = used - IMG_MIN(used, pooled);
    const size_t before = atomic_exchange(&pipeline->charged, outside);
    ce_memory_charge(pipeline->params.engine, (ptrdiff_t)(outside - before));
}

static void count_request(img_pipeline *pipeline, const img_result *result)
{
    img_pipeline_stats *stats = &pipeline->stats;
    if (result) {
        const img_status status = result->error.status;
        ++*(!status                   ? &stats->succeeded
            : status == IMG_CANCELLED ? &stats->cancelled
                                      : &stats->failed);
        for (unsigned i = 0; i < IMG_STAGE_COUNT; i++)
            stats->seconds[i] += result->seconds[i];
    }
    if (--stats->open == 0) {
        img_pipeline_charge_engine(pipeline);
        pthread_cond_broadcast(&pipeline->idle);
    }
}

void img_pipeline_close(img_pipeline *pipeline, const img_result *result)
{
    pthread_mutex_lock(&pipeline->lock);
    count_request(pipeline, result);
    pthread_mutex_unlock(&pipeline->lock);
}

void img_pipeline_retire(img_pipeline *pipeline, const img_flight *flight)
{
    pthread_mutex_lock(&pipeline->lock);
    if (!flight->warming) {
        pipeline->stats.jpeg_fallbacks += flight->device_declined;
        if (!flight->result->error.status && flight->attempt.route != IMG_ROUTE_AUTO)
            pipeline->stats.jpeg_decodes[flight->attempt.route]++;
    }
    if (!flight->leg)
        count_request(pipeline, flight->warming ? NULL : flight->result);
    pthread_mutex_unlock(&pipeline->lock);
}

static img_status submit(img_pipeline *pipeline, const img_request *request, ce_mask warming,
                         img_error *error)
{
    pthread_mutex_lock(&pipeline->lock);
    const bool full = !warming && pipeline->stats.open >= pipeline->params.queue;
    pipeline->stats.open += !full;
    pthread_mutex_unlock(&pipeline->lock);
    if (full)
        return img_fail_busy(error, pipeline->params.queue);

    const img_status status = img_recipe_needs_resolver(request->recipe)
                                  ? img_resolver_start(pipeline, request, error)
                                  : img_flight_start(pipeline, request, warming, NULL, error);
    if (status)
        img_pipeline_close(pipeline, NULL);
    return status;
}

img_status img_submit(img_pipeline *pipeline, const img_request *request, img_error *error)
{
    return submit(pipeline, request, 0, error);
}

void img_cancel(img_pipeline *pipeline, img_cancellation *cancellation)
{
    ce_cancel(pipeline->params.engine, cancellation);
    img_budget_dismiss_cancelled(pipeline->budget);
    img_budget_dismiss_cancelled(&pipeline->slow_work);
}

typedef struct {
    sem_t finished;
    img_result *result;
} waiter;

static void wake(void *user, img_result *result)
{
    waiter *waiting = user;
    waiting->result = result;
    sem_post(&waiting->finished);
}

img_status img_pipeline_run(img_pipeline *pipeline, img_span file, const img_recipe *recipe,
                            ce_mask warming, img_result **out, img_error *error)
{
    waiter waiting = { .result = NULL };
    sem_init(&waiting.finished, 0, 0);
    if (!submit(pipeline, &(img_request){ file, recipe, wake, .user = &waiting }, warming, error)) {
        await(&waiting.finished);
        *error = waiting.result->error;
    }
    sem_destroy(&waiting.finished);
    if (error->status)
        img_result_destroy(&waiting.result);
    *out = waiting.result;
    return error->status;
}

img_status img_process(img_pipeline *pipeline, img_span file, const img_recipe *recipe,
                       img_result **out, img_error *error)
{
    return img_pipeline_run(pipeline, file, recipe, 0, out, error);
}

void img_result_destroy(img_result **result)
{
    for (size_t i = 0; *result && i < (*result)->count; i++)
        free((*result)->outputs[i].file.data);
    if (*result)
        img_share_release(&(*result)->share);
    free(*result);
    *result = NULL;
}

img_pipeline_stats img_pipeline_get_stats(img_pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    img_pipeline_stats stats = pipeline->stats;
    pthread_mutex_unlock(&pipeline->lock);
    img_budget_usage(pipeline->budget, &stats.memory, &stats.memory_peak);
    return stats;
}
