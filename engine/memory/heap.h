/* The engine's pooled host memory: one reserved range of addresses, whose pages exist only once
 * touched. Being one range, it can be one OpenCL buffer on a device that shares host memory. */
#ifndef CE_HEAP_H
#define CE_HEAP_H

#include <stdatomic.h>

#include "engine/memory/ranges.h"

#define CE_HEAP_GRAIN ((size_t)64 << 10) /* in which it is counted, and goes back to the system */
#define CE_HEAP_HOT (64 * CE_MIB)        /* the start, which every request uses */

enum { CE_SHORT_IDLE = 2, CE_LONG_IDLE = 30 }; /* sweeps that memory outlasts; the latter if hot */

typedef struct {
    size_t size; /* 0 if nothing could be reserved */
    pthread_mutex_t lock;
    ce_ranges ranges;
    uint8_t *grains;        /* the state of each */
    atomic_size_t resident; /* bytes that may have pages */
    size_t idle;            /* those of them in grains that are wholly free */
} ce_heap;

/* Reserves less if the system refuses that much. A zeroed heap may be closed. */
ce_status ce_heap_open(ce_heap *, size_t size, ce_error *);
void ce_heap_close(ce_heap *);

void *ce_heap_take(ce_heap *, size_t size); /* NULL when it is full */
void ce_heap_give(ce_heap *, void *part, size_t size);

size_t ce_heap_idle(ce_heap *);
void ce_heap_trim(ce_heap *, size_t bytes); /* gives the system that much idle memory, or all */
void ce_heap_sweep(ce_heap *);              /* ages idle memory, and gives it what has expired */

#endif
