/* Deals out parts of one block of memory, lowest address first, so that the same pages are used
 * again and again. The caller locks. Under AddressSanitizer, parts given back are poisoned. */
#ifndef CE_RANGES_H
#define CE_RANGES_H

#include "engine/system.h"

typedef struct {
    size_t begin, end;
} ce_span;

typedef struct {
    uint8_t *base;
    size_t reach;           /* nothing past this was ever taken */
    size_t taken;           /* parts, not bytes */
    CE_ARRAY(ce_span) gaps; /* ascending, and no two touch */
} ce_ranges;

bool ce_ranges_init(ce_ranges *, void *base, size_t size);
void ce_ranges_finish(ce_ranges *);

void *ce_ranges_take(ce_ranges *, size_t size);               /* NULL if no gap is large enough */
ce_span ce_ranges_give(ce_ranges *, void *part, size_t size); /* the gap that it is now in */

#endif
