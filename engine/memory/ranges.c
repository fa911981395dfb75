#include "engine/memory/ranges.h"

#include <stdlib.h>
#include <string.h>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

bool ce_ranges_init(ce_ranges *ranges, void *base, size_t size)
{
    *ranges = (ce_ranges){ .base = base };
    if (!CE_RESERVE(ranges->gaps, 1))
        return false;
    ranges->gaps.at[ranges->gaps.count++] = (ce_span){ 0, size };
    return true;
}

void ce_ranges_finish(ce_ranges *ranges)
{
    ASAN_UNPOISON_MEMORY_REGION(ranges->base, ranges->reach);
    free(ranges->gaps.at);
}

static void remove_gap(ce_ranges *ranges, size_t index)
{
    ce_span *gap = &ranges->gaps.at[index];
    memmove(gap, gap + 1, (--ranges->gaps.count - index) * sizeof *gap);
}

void *ce_ranges_take(ce_ranges *ranges, size_t size)
{
    /* There is at most one more gap than parts, so with this room giving back cannot fail. */
    if (!CE_RESERVE(ranges->gaps, ranges->taken + 2))
        return NULL;
    for (size_t i = 0; i < ranges->gaps.count; i++) {
        ce_span *gap = &ranges->gaps.at[i];
        if (gap->end - gap->begin < size)
            continue;
        uint8_t *part = ranges->base + gap->begin;
        gap->begin += size;
        ranges->reach = CE_MAX(ranges->reach, gap->begin);
        ranges->taken++;
        if (gap->begin == gap->end)
            remove_gap(ranges, i);
        ASAN_UNPOISON_MEMORY_REGION(part, size);
        return part;
    }
    return NULL;
}

static size_t first_gap_after(const ce_ranges *ranges, size_t offset)
{
    size_t low = 0, high = ranges->gaps.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (ranges->gaps.at[middle].begin > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

ce_span ce_ranges_give(ce_ranges *ranges, void *part, size_t size)
{
    ASAN_POISON_MEMORY_REGION(part, size);
    const size_t begin = (size_t)((uint8_t *)part - ranges->base), end = begin + size;
    const size_t next = first_gap_after(ranges, begin);
    ce_span *gaps = ranges->gaps.at;
    const bool joins_previous = next > 0 && gaps[next - 1].end == begin;
    const bool joins_next = next < ranges->gaps.count && gaps[next].begin == end;
    ranges->taken--;

    if (joins_previous) {
        gaps[next - 1].end = joins_next ? gaps[next].end : end;
        if (joins_next)
            remove_gap(ranges, next);
    } else if (joins_next) {
        gaps[next].begin = begin;
    } else {
        memmove(&gaps[next + 1], &gaps[next], (ranges->gaps.count++ - next) * sizeof *gaps);
        gaps[next] = (ce_span){ begin, end };
    }
    return gaps[next - joins_previous];
}
