#include "engine/memory/heap.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "engine/error.h"

enum { UNTOUCHED, USED, IDLE /* plus the sweeps since */ };
enum { LONGEST_RUN = 64 }; /* grains that go back in one call, during which allocations wait */

ce_status ce_heap_open(ce_heap *heap, size_t size, ce_error *error)
{
    void *base = MAP_FAILED;
    for (size_t mibs = size / CE_MIB; mibs && base == MAP_FAILED; mibs /= 4) {
        size = mibs * CE_MIB;
        base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                    -1, 0);
    }
    if (base == MAP_FAILED)
        return CE_OK;
    heap->size = size;
    ce_mutex_init(&heap->lock);
    heap->grains = calloc(size / CE_HEAP_GRAIN, 1);
    if (!ce_ranges_init(&heap->ranges, base, size) || !heap->grains)
        return CE_OUT_OF_MEMORY(error);
    return CE_OK;
}

void ce_heap_close(ce_heap *heap)
{
    if (!heap->size)
        return;
    ce_ranges_finish(&heap->ranges);
    munmap(heap->ranges.base, heap->size);
    free(heap->grains);
    pthread_mutex_destroy(&heap->lock);
}

static size_t grains_up_to(size_t offset)
{
    return (offset + CE_HEAP_GRAIN - 1) / CE_HEAP_GRAIN;
}

static void mark_used(ce_heap *heap, size_t offset, size_t size)
{
    uint8_t *grains = heap->grains;
    size_t fresh = 0, idle = 0;
    for (size_t i = offset / CE_HEAP_GRAIN, end = grains_up_to(offset + size); i < end; i++) {
        fresh += grains[i] == UNTOUCHED;
        idle += grains[i] >= IDLE;
        grains[i] = USED;
    }
    heap->idle -= idle * CE_HEAP_GRAIN;
    if (fresh)
        heap->resident += fresh * CE_HEAP_GRAIN;
}

void *ce_heap_take(ce_heap *heap, size_t size)
{
    if (!heap->size)
        return NULL;
    pthread_mutex_lock(&heap->lock);
    uint8_t *part = ce_ranges_take(&heap->ranges, size);
    if (part)
        mark_used(heap, (size_t)(part - heap->ranges.base), size);
    pthread_mutex_unlock(&heap->lock);
    return part;
}

void ce_heap_give(ce_heap *heap, void *part, size_t size)
{
    const size_t offset = (size_t)((uint8_t *)part - heap->ranges.base);
    pthread_mutex_lock(&heap->lock);
    const ce_span gap = ce_ranges_give(&heap->ranges, part, size);
    const size_t begin = CE_MAX(offset / CE_HEAP_GRAIN, grains_up_to(gap.begin));
    const size_t end = CE_MIN(grains_up_to(offset + size), gap.end / CE_HEAP_GRAIN);
    if (begin < end) {
        memset(heap->grains + begin, IDLE, end - begin);
        heap->idle += (end - begin) * CE_HEAP_GRAIN;
    }
    pthread_mutex_unlock(&heap->lock);
}

size_t ce_heap_idle(ce_heap *heap)
{
    if (!heap->size)
        return 0;
    pthread_mutex_lock(&heap->lock);
    const size_t idle = heap->idle;
    pthread_mutex_unlock(&heap->lock);
    return idle;
}

static bool is_idle(const ce_heap *heap, size_t grain)
{
    return heap->grains[grain] >= IDLE;
}

static bool has_expired(const ce_heap *heap, size_t grain)
{
    const bool hot = grain < CE_HEAP_HOT / CE_HEAP_GRAIN;
    return heap->grains[grain] > IDLE + (hot ? CE_LONG_IDLE : CE_SHORT_IDLE);
}

/* From the top down, since the lowest addresses are taken first. */
static void discard(ce_heap *heap, size_t most, bool (*goes)(const ce_heap *, size_t grain))
{
    for (size_t end = grains_up_to(heap->ranges.reach); end && most && heap->idle;) {
        size_t run = 0;
        while (run < CE_MIN(most, LONGEST_RUN) && run < end && goes(heap, end - 1 - run))
            run++;
        end -= CE_MAX(run, 1);
        if (!run)
            continue;
        madvise(heap->ranges.base + end * CE_HEAP_GRAIN, run * CE_HEAP_GRAIN, MADV_DONTNEED);
        memset(heap->grains + end, UNTOUCHED, run);
        heap->idle -= run * CE_HEAP_GRAIN;
        heap->resident -= run * CE_HEAP_GRAIN;
        most -= run;
        /* Lets allocations through. */
        pthread_mutex_unlock(&heap->lock);
        pthread_mutex_lock(&heap->lock);
    }
}

void ce_heap_trim(ce_heap *heap, size_t bytes)
{
    if (!heap->size)
        return;
    pthread_mutex_lock(&heap->lock);
    discard(heap, grains_up_to(bytes), is_idle);
    pthread_mutex_unlock(&heap->lock);
}

void ce_heap_sweep(ce_heap *heap)
{
    if (!heap->size)
        return;
    pthread_mutex_lock(&heap->lock);
    uint8_t *grains = heap->grains;
    for (size_t i = heap->idle ? grains_up_to(heap->ranges.reach) : 0; i--;)
        grains[i] += grains[i] >= IDLE;
    discard(heap, SIZE_MAX, has_expired);
    pthread_mutex_unlock(&heap->lock);
}
