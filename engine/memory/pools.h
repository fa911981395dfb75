/* Keeps the heap and the pinned slabs, with what the caller holds beside them, within
 * `host_memory`, and gives what stays idle back to the system. */
#ifndef CE_POOLS_H
#define CE_POOLS_H

#include <semaphore.h>
#include <stdatomic.h>

#include "engine/system.h"

typedef struct {
    atomic_size_t pinned, charged;
    ce_thread sweeper;
    sem_t stop;
} ce_pools;

ce_status ce_pools_start(ce_engine *, ce_error *);
void ce_pools_stop(ce_engine *); /* if they were started; before the devices close */

/* Frees idle memory until `more` bytes fit, and says whether they do. */
bool ce_pools_make_room(ce_engine *, size_t more);

void ce_pools_sweep(ce_engine *); /* what the sweeper does each second */

#endif
