#include "engine/memory/pools.h"

#include <malloc.h>

#include "engine/engine.h"

#define SWEEP_SECONDS 1.0

static size_t excess(const ce_engine *engine, size_t more)
{
    const size_t limit = engine->params.host_memory;
    if (!limit)
        return 0;
    const size_t all = engine->heap.resident + engine->pools.pinned + engine->pools.charged + more;
    return all - CE_MIN(all, limit);
}

/* The heap goes first, since its pages are far cheaper to get again. */
bool ce_pools_make_room(ce_engine *engine, size_t more)
{
    const size_t wanted = excess(engine, more);
    if (!wanted)
        return true;
    ce_heap_trim(&engine->heap, wanted);
    for (unsigned i = 0; i < engine->device_count; i++) {
        while (excess(engine, more) && ce_pinned_trim(&engine->devices[i], 0))
            continue;
    }
    return !excess(engine, more);
}

void ce_memory_charge(ce_engine *engine, ptrdiff_t change)
{
    engine->pools.charged += (size_t)change;
    if (change > 0)
        ce_pools_make_room(engine, 0);
}

void ce_pools_sweep(ce_engine *engine)
{
    ce_heap_sweep(&engine->heap);
    for (unsigned i = 0; i < engine->device_count; i++) {
        ce_pinned_age(&engine->devices[i]);
        while (ce_pinned_trim(&engine->devices[i], CE_LONG_IDLE + 1))
            continue;
    }
}

ce_memory_stats ce_memory_get_stats(ce_engine *engine)
{
    ce_memory_stats stats = { .pooled = engine->heap.resident,
                              .pooled_idle = ce_heap_idle(&engine->heap),
                              .pinned = engine->pools.pinned,
                              .charged = engine->pools.charged };
    for (unsigned i = 0; i < engine->device_count; i++)
        stats.pinned_idle += ce_pinned_idle(&engine->devices[i]);
    return stats;
}

/* Counts the sweeps since the last job. What host jobs and compilers have freed goes back too. */
static unsigned note_quiet(ce_engine *engine, unsigned sweeps, uint64_t *submitted)
{
    ce_lock(engine);
    const bool quiet = engine->submitted == *submitted && !engine->open_jobs;
    *submitted = engine->submitted;
    ce_unlock(engine);
#ifdef __GLIBC__
    if (quiet && sweeps == CE_SHORT_IDLE && engine->params.host_memory)
        malloc_trim(0);
#endif
    return quiet ? sweeps + 1 : 0;
}

static void *sweep(void *user)
{
    ce_engine *engine = user;
    uint64_t submitted = 0;
    for (unsigned quiet = 0;; quiet = note_quiet(engine, quiet, &submitted)) {
        const struct timespec deadline = ce_deadline(SWEEP_SECONDS);
        if (sem_clockwait(&engine->pools.stop, CLOCK_MONOTONIC, &deadline) == 0)
            return NULL;
        ce_pools_sweep(engine);
    }
}

ce_status ce_pools_start(ce_engine *engine, ce_error *error)
{
    sem_init(&engine->pools.stop, 0, 0);
    return ce_thread_start(&engine->pools.sweeper, "sweeper", 0, sweep, engine, error);
}

void ce_pools_stop(ce_engine *engine)
{
    if (!engine->pools.sweeper.running)
        return;
    sem_post(&engine->pools.stop);
    ce_thread_join(&engine->pools.sweeper);
    sem_destroy(&engine->pools.stop);
}
