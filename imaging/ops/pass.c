#include "imaging/ops/pass.h"

img_range img_shape_rows(img_shape shape, unsigned plane, img_range rows)
{
    const uint32_t step = plane == 1 || plane == 2 ? shape.chroma_step.height : 1;
    return (img_range){ rows.begin / step, img_div_up(rows.end, step) };
}

static img_layout layout_of(img_shape shape, img_range rows)
{
    shape.size.height = rows.end - rows.begin;
    return img_shape_layout(shape);
}

size_t img_shape_bytes(img_shape shape, img_range rows)
{
    return layout_of(shape, rows).bytes;
}

void img_shape_views(img_shape shape, img_range rows, uint64_t memory, img_view out[IMG_MAX_PLANES])
{
    const img_layout layout = layout_of(shape, rows);
    for (unsigned i = 0; i < layout.plane_count; i++)
        out[i] = img_view_of_part(memory + layout.planes[i].offset, layout.planes[i].pitch, 0,
                                  img_shape_rows(shape, i, rows).begin);
}

plane_set img_shape_describe(img_shape shape, const img_view *views, uint32_t top)
{
    plane_set out = { .colors = img_model_planes(shape.model), .alpha = shape.alpha };
    for (unsigned i = 0; i < img_shape_planes(shape); i++) {
        const uint32_t row = img_shape_rows(shape, i, (img_range){ top, top }).begin;
        out.first_rows[i] = img_view_at(views[i], 0, row);
        out.pitches[i] = views[i].pitch;
    }
    return out;
}

img_range img_pass_same_rows(const img_pass *pass, img_range rows)
{
    (void)pass;
    return rows;
}

img_range img_pass_widen(const img_pass *pass, img_range rows, uint32_t reach)
{
    return (img_range){ rows.begin - IMG_MIN(rows.begin, reach),
                        IMG_MIN(rows.end + reach, pass->in.size.height) };
}

row_task img_pass_describe(const img_pass_item *item)
{
    const img_pass *pass = item->pass;
    const img_range needed = pass->op->needs(pass, item->rows);
    return (row_task){
        .source = img_shape_describe(pass->in, item->source, needed.begin),
        .target = img_shape_describe(pass->out, item->target, item->rows.begin),
        .tables = item->tables,
        .source_width = pass->in.size.width,
        .source_top = needed.begin,
        .source_rows = needed.end - needed.begin,
        .width = pass->out.size.width,
        .top = item->rows.begin,
        .rows = item->rows.end - item->rows.begin,
    };
}

uint32_t img_pass_rows(const void *task)
{
    return ((const row_task *)task)->rows;
}

size_t img_pass_group(const ce_band *band)
{
    return ce_band_device(band)->type == CE_CPU ? ROW_CPU_GROUP : ROW_GPU_GROUP;
}

void img_pass_record(ce_band *band, ce_program *program, const img_pass_item *items, size_t count)
{
    const img_op *op = items->pass->op;
    if (op->record) {
        op->record(band, program, items, count);
        return;
    }
    const img_pass_kernel *kernel = &op->kernel;
    const size_t bytes = kernel->describe ? kernel->task_bytes : sizeof(row_task);
    const img_tasks tasks = img_tasks_create(band, program, count, bytes);
    for (size_t i = 0; tasks.entries && i < count; i++) {
        void *task = (char *)tasks.entries + i * bytes;
        if (kernel->describe)
            kernel->describe(&items[i], task);
        else
            *(row_task *)task = img_pass_describe(&items[i]);
    }
    img_tasks_launch(&tasks, kernel->name, img_pass_group(band),
                     kernel->groups ? kernel->groups : img_pass_rows);
}
