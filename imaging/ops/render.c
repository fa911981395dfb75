#include "imaging/ops/render.h"

#include <stdlib.h>
#include <string.h>

#include "imaging/ops/ops.h"

enum { MOST_REPEATED_ROWS = 1024 };

/* A pass of some item, and its place in the chain. */
typedef struct {
    img_pass_item item;
    size_t depth;
} queued_pass;

static bool is_empty(img_range rows)
{
    return rows.begin >= rows.end;
}

static img_range rows_before(const img_pass *pass, img_range rows)
{
    return is_empty(rows) ? rows : pass->op->needs(pass, rows);
}

static bool reads_widely(const img_pass *pass)
{
    const uint32_t middle = pass->out.size.height / 2;
    const img_range needed = pass->op->needs(pass, (img_range){ middle, middle + 1 });
    return needed.end > needed.begin + MOST_REPEATED_ROWS;
}

img_chain img_chain_section(const img_chain *chain, size_t first)
{
    size_t end = IMG_MIN(first + 1, chain->count);
    while (end < chain->count && !reads_widely(&chain->passes[end]))
        end++;
    return (img_chain){ chain->passes + first, end - first };
}

img_rect img_render_needs(const img_chain *chain, unsigned plane, img_range rows)
{
    for (size_t i = chain->count - 1; i > 0; i--)
        rows = rows_before(&chain->passes[i], rows);
    const img_pass *first = chain->passes;
    if (is_empty(rows))
        return (img_rect){ 0 };
    if (first->op == &img_resize_op)
        return img_resize_needs(&first->resize, plane, img_shape_rows(first->out, plane, rows));
    rows = first->op->needs(first, rows);
    return (img_rect){ 0, rows.begin, img_round_up(first->in.size.width, IMG_PITCH_ALIGN),
                       rows.end - rows.begin };
}

img_rect img_render_fills(const img_chain *chain, unsigned plane, img_range rows)
{
    const img_shape shape = img_chain_result(chain);
    const img_range own = img_shape_rows(shape, plane, rows);
    const uint32_t step = plane == 1 || plane == 2 ? shape.chroma_step.width : 1;
    return (img_rect){ 0, own.begin, img_div_up(shape.size.width, step), own.end - own.begin };
}

/* The images between passes take turns in two blocks of scratch memory. */
static void size_blocks(const img_chain *chain, img_range rows, size_t bytes[2])
{
    bytes[0] = bytes[1] = 0;
    for (size_t i = chain->count - 1; i > 0; i--) {
        rows = rows_before(&chain->passes[i], rows);
        const size_t own = img_shape_bytes(chain->passes[i].in, rows);
        bytes[i % 2] = IMG_MAX(bytes[i % 2], own);
    }
}

size_t img_render_scratch_bytes(const img_chain *chain, const ce_device_info *device)
{
    size_t blocks[2];
    size_blocks(chain, (img_range){ 0, img_chain_result(chain).size.height }, blocks);
    size_t bytes = blocks[0] + blocks[1];
    for (const img_pass *pass = chain->passes; pass < chain->passes + chain->count; pass++)
        bytes += pass->op->scratch_bytes ? pass->op->scratch_bytes(pass, device) : 0;
    return bytes;
}

bool img_render_is_basic(const img_chain *chain)
{
    for (const img_pass *pass = chain->passes; pass < chain->passes + chain->count; pass++) {
        if (pass->op != &img_resize_op && pass->op != &img_compose_op)
            return false;
    }
    return true;
}

double img_render_cost(const img_chain *chain)
{
    double cost = 0;
    for (const img_pass *pass = chain->passes; pass < chain->passes + chain->count; pass++)
        cost += pass->op->cost(pass);
    return cost;
}

double img_render_rows_cost(const img_chain *chain, img_range rows)
{
    double cost = 0;
    for (size_t i = chain->count; i-- && !is_empty(rows);) {
        const img_pass *pass = &chain->passes[i];
        cost += pass->op->cost(pass) * (rows.end - rows.begin) / pass->out.size.height;
        rows = i ? rows_before(pass, rows) : rows;
    }
    return cost;
}

/* Works back from the result, until a pass needs nothing. Gives the number queued. */
static size_t queue_passes(ce_band *band, const img_render_item *item, queued_pass *out)
{
    size_t bytes[2], count = 0;
    size_blocks(item->chain, item->rows, bytes);
    const uint64_t blocks[2] = { bytes[0] ? img_scratch(band, bytes[0]) : 0,
                                 bytes[1] ? img_scratch(band, bytes[1]) : 0 };

    img_pass_item next = { .rows = item->rows };
    memcpy(next.source, item->target, sizeof next.source);
    for (size_t depth = item->chain->count; depth-- && !is_empty(next.rows);) {
        next.pass = &item->chain->passes[depth];
        next.tables = item->tables + next.pass->tables;
        memcpy(next.target, next.source, sizeof next.target);
        const img_range needed = depth ? rows_before(next.pass, next.rows) : next.rows;
        if (depth)
            img_shape_views(next.pass->in, needed, blocks[depth % 2], next.source);
        else
            memcpy(next.source, item->source, sizeof next.source);
        out[count++] = (queued_pass){ next, depth };
        next.rows = needed;
    }
    return count;
}

/* Records one of the shallowest passes with all that are like it. Gives the number left. */
static size_t record_next(ce_band *band, ce_program *program, queued_pass *queue, size_t count,
                          img_pass_item *alike)
{
    queued_pass leader = queue[0];
    for (size_t i = 1; i < count; i++) {
        if (queue[i].depth < leader.depth)
            leader = queue[i];
    }
    size_t taken = 0, left = 0;
    for (size_t i = 0; i < count; i++) {
        if (queue[i].depth == leader.depth && queue[i].item.pass->op == leader.item.pass->op)
            alike[taken++] = queue[i].item;
        else
            queue[left++] = queue[i];
    }
    img_pass_record(band, program, alike, taken);
    return left;
}

void img_render_record(ce_band *band, ce_program *program, const img_render_item *items,
                       size_t count)
{
    size_t passes = 0, queued = 0;
    for (size_t i = 0; i < count; i++)
        passes += items[i].chain->count;
    queued_pass *queue = img_band_array(band, passes, sizeof *queue);
    img_pass_item *alike = img_band_array(band, count, sizeof *alike);

    for (size_t i = 0; queue && alike && i < count; i++)
        queued += queue_passes(band, &items[i], queue + queued);
    while (queued)
        queued = record_next(band, program, queue, queued, alike);
    free(queue);
    free(alike);
}
