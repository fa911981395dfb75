#include "engine/memory/pinned.h"

#include <stdlib.h>
#include <unistd.h>

#include "engine/engine.h"

#define LARGE_SLAB (256 * CE_MIB)

enum { SHARE_OF_HOST_MEMORY = 8 }; /* one part in this many may be pinned for a device */

/* A slab with one block in use cannot go, so under a limit they are small, and take only half. */
enum { SLABS_IN_LIMIT = 32, SHARE_OF_LIMIT = 2 };

struct ce_slab {
    ce_slab *next;
    cl_mem memory;
    uint8_t *mapped;
    size_t size;
    ce_ranges ranges;
    unsigned idle_sweeps;
};

void ce_pinned_init(ce_pinned *pool, size_t host_memory)
{
    ce_mutex_init(&pool->lock);
    ce_mutex_init(&pool->growth);
    pool->limit =
        (size_t)sysconf(_SC_PHYS_PAGES) / SHARE_OF_HOST_MEMORY * (size_t)sysconf(_SC_PAGESIZE);
    if (host_memory)
        pool->limit = CE_MIN(pool->limit, host_memory / SHARE_OF_LIMIT);
}

static void slab_destroy(ce_context *device, ce_slab *slab)
{
    ce_ranges_finish(&slab->ranges);
    if (slab->mapped) {
        pthread_mutex_lock(&device->service_lock);
        CE_CALL_OR_WARN(device->engine, clEnqueueUnmapMemObject, device->service, slab->memory,
                        slab->mapped, 0, NULL, NULL);
        CE_CALL_OR_WARN(device->engine, clFinish, device->service);
        pthread_mutex_unlock(&device->service_lock);
    }
    ce_device_release(device, &slab->memory);
    free(slab);
}

static ce_status slab_map(ce_context *device, ce_slab *slab, ce_error *error)
{
    cl_int code;
    slab->memory = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, slab->size, NULL, &code);
    if (code)
        return ce_check(error, "clCreateBuffer", code);
    pthread_mutex_lock(&device->service_lock);
    slab->mapped =
        clEnqueueMapBuffer(device->service, slab->memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           slab->size, 0, NULL, NULL, &code);
    pthread_mutex_unlock(&device->service_lock);
    if (code)
        return ce_check(error, "clEnqueueMapBuffer", code);
    const size_t skipped = -(uintptr_t)slab->mapped % CE_ALIGN;
    if (!ce_ranges_init(&slab->ranges, slab->mapped + skipped, slab->size - skipped))
        return CE_OUT_OF_MEMORY(error);
    return CE_OK;
}

static ce_slab *slab_create(ce_context *device, size_t size)
{
    ce_slab *slab = calloc(1, sizeof *slab);
    if (!slab)
        return NULL;
    slab->size = size;
    ce_error error;
    if (slab_map(device, slab, &error) == CE_OK)
        return slab;
    ce_log(device->engine, CE_LOG_WARNING,
           "cannot pin more memory for %s, so copies are slower: %s", device->info.name,
           error.text);
    slab_destroy(device, slab);
    return NULL;
}

void ce_pinned_finish(ce_context *device)
{
    ce_pinned *pool = &device->pinned;
    while (pool->slabs) {
        ce_slab *slab = pool->slabs;
        pool->slabs = slab->next;
        slab_destroy(device, slab);
    }
    pthread_mutex_destroy(&pool->growth);
    pthread_mutex_destroy(&pool->lock);
}

static void *take_from_slabs(ce_pinned *pool, size_t size)
{
    void *part = NULL;
    pthread_mutex_lock(&pool->lock);
    for (ce_slab *slab = pool->slabs; slab && !part; slab = slab->next) {
        part = ce_ranges_take(&slab->ranges, size);
        slab->idle_sweeps = part ? 0 : slab->idle_sweeps;
    }
    pool->used += part ? size : 0;
    pthread_mutex_unlock(&pool->lock);
    return part;
}

/* 0 if there is no room for one. The pool grows slowly, since NVIDIA's driver takes over half a
 * millisecond to pin a megabyte, and does nothing else meanwhile. */
static size_t next_slab_size(ce_context *device, size_t needed)
{
    const ce_pinned *pool = &device->pinned;
    const size_t limit = device->engine->params.host_memory;
    const size_t room = CE_MIN(pool->limit - pool->size, device->info.max_allocation);
    const size_t large = limit ? CE_MIN(limit / SLABS_IN_LIMIT, LARGE_SLAB) : LARGE_SLAB;
    const size_t usual = CE_MIN(pool->size / 4 + device->growth_step, large);
    const size_t size = CE_MAX(needed, CE_MIN(usual, room));
    return needed <= room && ce_pools_make_room(device->engine, size) ? size : 0;
}

static void *take_from_new_slab(ce_context *device, size_t size)
{
    ce_pinned *pool = &device->pinned;
    const size_t slab_size = next_slab_size(device, size + CE_ALIGN);
    if (!slab_size)
        return NULL;
    ce_slab *slab = slab_create(device, slab_size);
    if (!slab) {
        pool->limit = pool->size;
        return NULL;
    }
    device->engine->pools.pinned += slab_size;
    void *part = ce_ranges_take(&slab->ranges, size);
    pthread_mutex_lock(&pool->lock);
    ce_slab **end = &pool->slabs;
    while (*end)
        end = &(*end)->next;
    *end = slab;
    pool->size += slab_size;
    pool->used += part ? size : 0;
    pthread_mutex_unlock(&pool->lock);
    return part;
}

void *ce_pinned_take(ce_context *device, size_t size)
{
    ce_pinned *pool = &device->pinned;
    void *part = take_from_slabs(pool, size);
    if (part)
        return part;
    pthread_mutex_lock(&pool->growth);
    part = take_from_slabs(pool, size); /* another thread may just have added one */
    if (!part)
        part = take_from_new_slab(device, size);
    pthread_mutex_unlock(&pool->growth);
    return part;
}

void ce_pinned_give(ce_context *device, void *part, size_t size)
{
    ce_pinned *pool = &device->pinned;
    pthread_mutex_lock(&pool->lock);
    ce_slab *slab = pool->slabs;
    while ((uintptr_t)part - (uintptr_t)slab->mapped >= slab->size)
        slab = slab->next;
    ce_ranges_give(&slab->ranges, part, size);
    pool->used -= size;
    pthread_mutex_unlock(&pool->lock);
}

size_t ce_pinned_idle(ce_context *device)
{
    ce_pinned *pool = &device->pinned;
    pthread_mutex_lock(&pool->lock);
    const size_t idle = pool->size - pool->used;
    pthread_mutex_unlock(&pool->lock);
    return idle;
}

void ce_pinned_age(ce_context *device)
{
    ce_pinned *pool = &device->pinned;
    pthread_mutex_lock(&pool->lock);
    for (ce_slab *slab = pool->slabs; slab; slab = slab->next)
        slab->idle_sweeps += !slab->ranges.taken;
    pthread_mutex_unlock(&pool->lock);
}

bool ce_pinned_trim(ce_context *device, unsigned sweeps)
{
    ce_pinned *pool = &device->pinned;
    pthread_mutex_lock(&pool->lock);
    ce_slab **place = &pool->slabs;
    while (*place && ((*place)->ranges.taken || (*place)->idle_sweeps < sweeps))
        place = &(*place)->next;
    ce_slab *slab = *place;
    const size_t size = slab ? slab->size : 0;
    if (slab)
        *place = slab->next;
    pool->size -= size;
    pthread_mutex_unlock(&pool->lock);
    if (slab)
        slab_destroy(device, slab);
    device->engine->pools.pinned -= size;
    return size;
}
