/* The engine's insides. `memory/` holds buffers, `device/` talks to OpenCL, and `jobs/` decides
 * what runs where. */
#ifndef CE_ENGINE_H
#define CE_ENGINE_H

#include "engine/device/device.h"
#include "engine/jobs/job.h"
#include "engine/memory/heap.h"
#include "engine/memory/pools.h"

struct ce_engine {
    ce_engine_params params;
    char *cache_dir;   /* a copy, or NULL */
    ce_survey *survey; /* owns any sub-devices */
    ce_context *devices;
    unsigned device_count;
    ce_heap heap;
    ce_pools pools;
    ce_workers workers;
    pthread_key_t own_thread; /* set on the engine's threads */
    atomic_uint admitted;     /* the jobs that count towards max_jobs */

    /* Guards what follows, every job, the workers' queues and each device's load. It is never held
     * across an OpenCL call or a callback. */
    pthread_mutex_t lock;
    pthread_cond_t drained;
    size_t open_jobs;
    uint64_t submitted;
    ce_mask enabled;
    ce_kind *kinds;
    ce_queue *queues;
    double work_clock; /* seconds of work finished: speeds grow stale by this, not by idleness */
    bool changed;      /* a device that found nothing to take may now find something */
    bool stopping;
};

/* A quiet engine on one device, to measure it. */
ce_status ce_engine_create_scout(ce_engine **out, const ce_engine *parent, const ce_candidate *,
                                 ce_error *);

static inline void ce_lock(ce_engine *engine)
{
    pthread_mutex_lock(&engine->lock);
}

/* Also wakes exactly those threads that now have something to do. */
void ce_unlock(ce_engine *);

/* The enabled devices of a caller's mask, in which 0 means all. */
static inline ce_mask ce_usable(const ce_engine *engine, ce_mask devices)
{
    return devices ? devices & engine->enabled : engine->enabled;
}

static inline unsigned ce_first_device(ce_mask devices)
{
    return (unsigned)__builtin_ctzll(devices);
}

#endif
