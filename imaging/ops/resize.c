/* The passes that are a resize, or hold one: resizing itself, and sharpening. */
#include "imaging/ops/ops.h"
#include "kernels/ops/filters.h"

static img_range needs(const img_pass *pass, img_range rows)
{
    const img_rect window = img_resize_needs(&pass->resize, 0, rows);
    return (img_range){ window.y, window.y + window.height };
}

static double cost(const img_pass *pass)
{
    return img_resize_cost(&pass->resize);
}

static size_t place_tables(img_pass *pass)
{
    return img_resize_place_tables(&pass->resize);
}

static bool write_tables(const img_pass *pass, uint8_t *tables)
{
    return img_resize_write_tables(&pass->resize, tables);
}

static size_t scratch_bytes(const img_pass *pass, const ce_device_info *device)
{
    return img_resize_scratch_bytes(&pass->resize, device);
}

static void record(ce_band *band, ce_program *program, const img_pass_item *items, size_t count)
{
    img_resample_batch batch = img_resample_begin(band, count);
    for (const img_pass_item *item = items; item < items + count; item++) {
        const img_pass *pass = item->pass;
        for (unsigned i = 0; i < pass->resize.plane_count; i++)
            img_resample_add(&batch, &pass->resize, i, img_shape_rows(pass->out, i, item->rows),
                             item->tables, item->source, item->target);
    }
    img_resample_record(&batch, program);
}

const img_op img_resize_op = {
    needs,
    cost,
    .record = record,
    .place_tables = place_tables,
    .write_tables = write_tables,
    .scratch_bytes = scratch_bytes,
};

img_pass img_resize_pass(img_shape in, img_size out, img_resize resize)
{
    img_pass pass = { &img_resize_op, in, in, .resize = resize };
    pass.out.size = out;
    return pass;
}

static size_t sharpen_scratch_bytes(const img_pass *pass, const ce_device_info *device)
{
    return scratch_bytes(pass, device) +
           img_shape_bytes(pass->out, (img_range){ 0, pass->out.size.height });
}

static void record_sharpen(ce_band *band, ce_program *program, const img_pass_item *items,
                           size_t count)
{
    img_resample_batch blurs = img_resample_begin(band, count);
    const img_tasks tasks = img_tasks_create(band, program, count, sizeof(sharpen_task));
    sharpen_task *task = tasks.entries;
    for (const img_pass_item *item = items; task && item < items + count; item++) {
        const img_shape shape = item->pass->out;
        img_view blurred[IMG_MAX_PLANES];
        img_shape_views(shape, item->rows, img_scratch(band, img_shape_bytes(shape, item->rows)),
                        blurred);
        for (unsigned i = 0; i < img_model_planes(shape.model); i++)
            img_resample_add(&blurs, &item->pass->resize, i, item->rows, item->tables, item->source,
                             blurred);
        *task++ = (sharpen_task){ img_pass_describe(item),
                                  img_shape_describe(shape, blurred, item->rows.begin) };
    }
    img_resample_record(&blurs, program);
    img_tasks_launch(&tasks, "sharpen", img_pass_group(band), img_pass_rows);
}

const img_op img_sharpen_op = {
    needs,
    cost,
    .record = record_sharpen,
    .place_tables = place_tables,
    .write_tables = write_tables,
    .scratch_bytes = sharpen_scratch_bytes,
};

img_pass img_sharpen_pass(img_shape shape, double sigma)
{
    const img_resize blur = img_resize_make(img_shape_planes(shape), shape.alpha,
                                            img_filter_blur(shape.size.width, sigma),
                                            img_filter_blur(shape.size.height, sigma));
    return (img_pass){ &img_sharpen_op, shape, shape, .resize = blur };
}
