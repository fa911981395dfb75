/* One device: its context, its memory, and the thread that feeds its lanes. */
#ifndef CE_DEVICE_H
#define CE_DEVICE_H

#include "engine/device/discover.h"
#include "engine/error.h"
#include "engine/jobs/job.h"
#include "engine/memory/kept.h"
#include "engine/memory/pinned.h"

struct ce_context {
    ce_engine *engine;
    ce_device_info info;
    size_t alignment;
    cl_device_id id;
    cl_context context;
    /* For blocking commands outside any band, from any thread. Once the device is open they take
     * turns: behind another thread's command, PoCL's serial device returns early or deadlocks. */
    cl_command_queue service;
    pthread_mutex_t service_lock;
    cl_command_queue
        stopwatch; /* has profiling, which slows a queue; lent to a band now and then */
    cl_mem heap;   /* the engine's heap, if the device shares memory */
    ce_pinned pinned;
    size_t growth_step; /* the first size of an arena or a pinned slab */
    ce_shelf shelf;

    ce_thread thread;
    sem_t bell; /* rung for work to take, a finished band, or the end */
    atomic_uint callbacks_due;
    unsigned lane_count;
    ce_band *bands;     /* by lane; they belong to the thread */
    double next_timing; /* when the stopwatch is to be lent again */

    /* Under the engine's lock. */
    ce_flight *flights; /* by lane */
    ce_load load;
    bool listening;        /* it has a free lane, and found nothing to take */
    double promised_until; /* by ce_place, to jobs that may not have been submitted yet */
    unsigned strikes;      /* jobs that failed here since a band last succeeded */
    uint64_t last_struck, failures;

    atomic_bool given_up; /* it was once switched off for failing */
    _Atomic uint64_t uploaded, downloaded, spilled, allocations, evictions;
    atomic_size_t memory, memory_peak;
};

/* Close it even if it fails to open. */
ce_status ce_device_open(ce_context *, ce_engine *, const ce_candidate *, unsigned index,
                         ce_error *);
void ce_device_close(ce_context *);

/* Lets a device that shares memory see the heap; failing that, it copies like any other. */
void ce_device_share_heap(ce_context *);

/* Device memory that the statistics count. Only the device's thread adds to it. */
ce_status ce_device_allocate(ce_context *, cl_mem *out, size_t size, ce_error *);
void ce_device_free(ce_context *, cl_mem *, size_t size);
void ce_device_count_memory(ce_context *, size_t added);

void ce_device_release(ce_context *, cl_mem *); /* uncounted, and perhaps NULL */

void *ce_lanes_run(void *user); /* the thread, given its device */

#endif
