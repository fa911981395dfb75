/* Rows of outputs, each through its chain of passes. Passes of one kind at the same place in their
 * chains share launches, so a batch takes no more of them than one output. */
#ifndef IMG_RENDER_H
#define IMG_RENDER_H

#include "imaging/ops/pass.h"

/* The basic program only resizes and composes, and is quicker to load. */
extern const char img_render_source[], img_basic_render_source[];

enum { IMG_RENDER_GRAIN = 16 }; /* rows for an encoder start at a multiple of this */

/* An output's first pass is a resize, which can read planes of any sizes. */
typedef struct {
    img_pass *passes;
    size_t count;
} img_chain;

static inline img_shape img_chain_result(const img_chain *chain)
{
    return chain->passes[chain->count - 1].out;
}

/* The passes from `first` up to the next one whose every row needs very many, as after a turn. Band
 * after band would make those again, so they are better made once and kept. Empty at the end. */
img_chain img_chain_section(const img_chain *, size_t first);

/* The part of a source plane that some rows of the result need. It may be empty. */
img_rect img_render_needs(const img_chain *, unsigned plane, img_range rows);

/* The part of one of the result's planes that holds those rows. */
img_rect img_render_fills(const img_chain *, unsigned plane, img_range rows);

/* For the whole result. */
size_t img_render_scratch_bytes(const img_chain *, const ce_device_info *);
double img_render_cost(const img_chain *);

/* Of some rows, with all that earlier passes must make for them. */
double img_render_rows_cost(const img_chain *, img_range rows);

/* The views must reach what img_render_needs and img_render_fills give. */
typedef struct {
    const img_chain *chain;
    img_range rows;
    uint64_t tables; /* the plan's */
    img_view source[IMG_MAX_PLANES], target[IMG_MAX_PLANES];
} img_render_item;

void img_render_record(ce_band *, ce_program *, const img_render_item *, size_t count);

/* Whether the basic program can make it. */
bool img_render_is_basic(const img_chain *);

#endif
