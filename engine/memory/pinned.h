/* Host memory that one device can reach by DMA. Pinning is slow, so it is done in large slabs,
 * which stay until they have long been empty or their memory is wanted. */
#ifndef CE_PINNED_H
#define CE_PINNED_H

#include <stdatomic.h>

#include "engine/memory/ranges.h"

typedef struct ce_context ce_context;
typedef struct ce_slab ce_slab;

typedef struct {
    pthread_mutex_t lock; /* of the slabs */
    ce_slab *slabs;       /* the oldest first, so that the others empty when the load falls */
    size_t used;
    atomic_size_t size;
    pthread_mutex_t growth; /* held while a slab is created; guards the limit */
    size_t limit;
} ce_pinned;

void ce_pinned_init(ce_pinned *, size_t host_memory);
void ce_pinned_finish(ce_context *);

void *ce_pinned_take(ce_context *, size_t size); /* NULL if no more can be pinned */
void ce_pinned_give(ce_context *, void *part, size_t size);

size_t ce_pinned_idle(ce_context *);
void ce_pinned_age(ce_context *); /* by one sweep */

/* Frees a slab that has been empty for that many sweeps, if there is one. */
bool ce_pinned_trim(ce_context *, unsigned sweeps);

#endif
