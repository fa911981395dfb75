#include "engine/engine.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_HEAP (sizeof(size_t) > 4 ? 65536 * CE_MIB : 512 * CE_MIB)

/* A device that cannot be opened is left out, as long as another can. */
static ce_status open_devices(ce_engine *engine, const ce_candidate *candidates, ce_mask chosen,
                              ce_error *error)
{
    engine->devices = calloc((size_t)__builtin_popcountll(chosen), sizeof *engine->devices);
    if (!engine->devices)
        return CE_OUT_OF_MEMORY(error);

    ce_status status = CE_OK;
    ce_error why = { 0 };
    for (; chosen; chosen &= chosen - 1) {
        const unsigned i = ce_first_device(chosen);
        ce_context *device = &engine->devices[engine->device_count];
        status = ce_device_open(device, engine, &candidates[i], engine->device_count, &why);
        if (status) {
            ce_log(engine, CE_LOG_WARNING, "cannot use %s: %s", candidates[i].info.name, why.text);
            ce_device_close(device);
        } else {
            engine->enabled |= CE_ON(engine->device_count++);
        }
    }
    if (engine->device_count)
        return CE_OK;
    if (error)
        *error = why;
    return status;
}

static ce_status share_heap(ce_engine *engine, ce_error *error)
{
    size_t size = LARGEST_HEAP;
    for (unsigned i = 0; i < engine->device_count; i++) {
        const ce_device_info *info = &engine->devices[i].info;
        if (info->shares_memory)
            size = CE_MIN(size, info->max_allocation);
    }
    const ce_status status = ce_heap_open(&engine->heap, size, error);
    for (unsigned i = 0; i < engine->device_count; i++)
        ce_device_share_heap(&engine->devices[i]);
    return status;
}

static ce_status start(ce_engine *engine, const ce_candidate *candidates, ce_mask chosen,
                       ce_error *error)
{
    ce_status status = open_devices(engine, candidates, chosen, error);
    if (!status)
        status = share_heap(engine, error);
    if (!status)
        status = ce_pools_start(engine, error);
    if (!status)
        status = ce_workers_start(engine, error);
    for (unsigned i = 0; i < engine->device_count && !status; i++) {
        ce_context *device = &engine->devices[i];
        const ce_device_info *info = &device->info;
        ce_log(engine, CE_LOG_INFO, "device %u: %s (%s, %s), %u units, %s, %u lanes, %s", i,
               info->name, ce_device_type_name(info->type), info->platform, info->units,
               ce_size_text(info->memory).text, device->lane_count,
               info->shares_memory ? "works in host memory" : "copies to its own memory");
        status = ce_thread_start(&device->thread, "device", i, ce_lanes_run, device, error);
    }
    return status;
}

static ce_status choose_and_start(ce_engine *engine, ce_error *error)
{
    ce_survey *survey = engine->survey = calloc(1, sizeof *survey);
    if (!survey)
        return CE_OUT_OF_MEMORY(error);
    ce_status status = ce_survey_machine(engine, survey, error);
    if (!status)
        status = ce_survey_choose(engine, survey, error);
    /* The device that was asked for may be one that could not be looked at. */
    if (status == CE_NO_DEVICE && survey->skipped.status)
        return CE_FAIL(error, CE_NO_DEVICE,
                       "found no OpenCL device to use, and a driver is broken: %s",
                       survey->skipped.text);
    return status ? status : start(engine, survey->all, survey->chosen, error);
}

/* On the one candidate, or else on those that the params select. */
static ce_status create(ce_engine **out, const ce_engine_params *params, const ce_candidate *only,
                        ce_error *error)
{
    *out = NULL;
    ce_engine *engine = calloc(1, sizeof *engine);
    if (!engine || pthread_key_create(&engine->own_thread, NULL)) {
        free(engine);
        return CE_OUT_OF_MEMORY(error);
    }
    if (params)
        engine->params = *params;
    ce_mutex_init(&engine->lock);
    ce_cond_init(&engine->drained);

    const char *folder = engine->params.cache_dir;
    ce_status status;
    if (folder && *folder && !(engine->cache_dir = strdup(folder)))
        status = CE_OUT_OF_MEMORY(error);
    else
        status = only ? start(engine, only, CE_ON(0), error) : choose_and_start(engine, error);
    if (status)
        ce_engine_destroy(&engine);
    *out = engine;
    return status;
}

ce_status ce_engine_create(ce_engine **out, const ce_engine_params *params, ce_error *error)
{
    return create(out, params, NULL, error);
}

ce_status ce_engine_create_scout(ce_engine **out, const ce_engine *parent,
                                 const ce_candidate *candidate, ce_error *error)
{
    const ce_engine_params params = { .lanes = 1, .workers = 1, .cache_dir = parent->cache_dir };
    return create(out, &params, candidate, error);
}

void ce_engine_destroy(ce_engine **pointer)
{
    ce_engine *engine = *pointer;
    if (!engine)
        return;
    ce_lock(engine);
    while (engine->open_jobs)
        pthread_cond_wait(&engine->drained, &engine->lock);
    engine->stopping = true;
    ce_unlock(engine);

    /* Any thread may still be ringing another, so all of them end before anything is freed. */
    for (unsigned i = 0; i < engine->device_count; i++) {
        sem_post(&engine->devices[i].bell);
        ce_thread_join(&engine->devices[i].thread);
    }
    ce_workers_stop(engine);
    ce_pools_stop(engine);
    for (unsigned i = 0; i < engine->device_count; i++)
        ce_device_close(&engine->devices[i]);
    ce_survey_destroy(engine, &engine->survey);
    ce_heap_close(&engine->heap);
    ce_queues_free(engine);
    pthread_cond_destroy(&engine->drained);
    pthread_mutex_destroy(&engine->lock);
    pthread_key_delete(engine->own_thread);
    free(engine->cache_dir);
    free(engine->devices);
    free(engine);
    *pointer = NULL;
}

void ce_unlock(ce_engine *engine)
{
    ce_mask devices = engine->changed ? ce_dispatch_to_wake(engine) : 0;
    ce_worker *worker = ce_workers_to_wake(&engine->workers);
    engine->changed = false;
    pthread_mutex_unlock(&engine->lock);

    for (; devices; devices &= devices - 1)
        sem_post(&engine->devices[ce_first_device(devices)].bell);
    while (worker) {
        ce_worker *next = worker->next;
        sem_post(&worker->bell);
        worker = next;
    }
}

unsigned ce_device_count(const ce_engine *engine)
{
    return engine->device_count;
}

unsigned ce_worker_count(const ce_engine *engine)
{
    return engine->workers.count;
}

const ce_device_info *ce_device(const ce_engine *engine, unsigned index)
{
    return index < engine->device_count ? &engine->devices[index].info : NULL;
}

const char *ce_device_type_name(ce_device_type type)
{
    return type == CE_CPU ? "cpu" : type == CE_GPU ? "gpu" : "accelerator";
}
