/* A watermark. Its planes travel among the tables, and are resized into scratch memory. */
#include <math.h>
#include <string.h>

#include "imaging/ops/ops.h"
#include "imaging/ops/stamp.h"

enum { COST_A_SAMPLE = 4 };

static img_shape shown_shape(const img_stamp *stamp)
{
    const img_layout *layout = &stamp->planes->layout;
    return (img_shape){ { stamp->place.width, stamp->place.height },
                        layout->model,
                        layout->alpha,
                        .chroma_step = { 1, 1 } };
}

/* The planes come first, then the weights. */
static size_t plane_bytes(const img_stamp *stamp)
{
    return img_round_up(stamp->planes->layout.bytes, CE_ALIGN);
}

static double cost(const img_pass *pass)
{
    return img_shape_samples(pass->in) * COST_A_SAMPLE + img_resize_cost(&pass->stamp.resize);
}

static size_t place_tables(img_pass *pass)
{
    return plane_bytes(&pass->stamp) + img_resize_place_tables(&pass->stamp.resize);
}

static bool write_tables(const img_pass *pass, uint8_t *tables)
{
    const img_stamp *stamp = &pass->stamp;
    memcpy(tables, stamp->planes->data, stamp->planes->layout.bytes);
    return img_resize_write_tables(&stamp->resize, tables + plane_bytes(stamp));
}

static size_t scratch_bytes(const img_pass *pass, const ce_device_info *device)
{
    const img_stamp *stamp = &pass->stamp;
    return img_resize_scratch_bytes(&stamp->resize, device) +
           img_shape_bytes(shown_shape(stamp), (img_range){ 0, stamp->place.height });
}

static overlay_task describe(const img_pass_item *item, img_resample_batch *resizes)
{
    const img_stamp *stamp = &item->pass->stamp;
    img_range rows;
    overlay_task task = img_stamp_describe(item, &rows);
    if (!task.rows)
        return task;

    const img_shape shape = shown_shape(stamp);
    const img_layout *layout = &stamp->planes->layout;
    img_view whole[IMG_MAX_PLANES], shown[IMG_MAX_PLANES];
    img_views_of(layout, item->tables, whole);
    img_shape_views(shape, rows, img_scratch(resizes->band, img_shape_bytes(shape, rows)), shown);
    for (unsigned i = 0; i < layout->plane_count; i++)
        img_resample_add(resizes, &stamp->resize, i, rows, item->tables + plane_bytes(stamp), whole,
                         shown);

    task.stamp = img_shape_describe(shape, shown, rows.begin);
    return task;
}

static void record(ce_band *band, ce_program *program, const img_pass_item *items, size_t count)
{
    img_resample_batch resizes = img_resample_begin(band, count);
    const img_tasks tasks = img_tasks_create(band, program, count, sizeof(overlay_task));
    overlay_task *entries = tasks.entries;
    for (size_t i = 0; entries && i < count; i++)
        entries[i] = describe(&items[i], &resizes);
    img_resample_record(&resizes, program);
    img_tasks_launch(&tasks, "overlay", img_pass_group(band), img_pass_rows);
}

const img_op img_overlay_op = {
    img_pass_same_rows,
    cost,
    .record = record,
    .place_tables = place_tables,
    .write_tables = write_tables,
    .scratch_bytes = scratch_bytes,
};

/* For the part that shows. */
static img_filter filter_along(uint32_t samples, double side, uint32_t skipped, uint32_t count)
{
    const double step = samples / side;
    return (img_filter){ skipped * step, step, count, { 0, samples }, .kernel = IMG_LANCZOS3 };
}

static img_size size_on(img_size room, const img_overlay *overlay)
{
    if (overlay->size.width)
        return overlay->size;
    const img_plane *own = overlay->planes->layout.planes;
    const double fitting = fmin((double)room.width / own->width, (double)room.height / own->height);
    const double scale = overlay->scale ? overlay->scale * fitting : 1;
    return (img_size){ (uint32_t)fmax(floor(own->width * scale + 0.5), 1),
                       (uint32_t)fmax(floor(own->height * scale + 0.5), 1) };
}

img_pass img_overlay_pass(img_shape shape, const img_overlay *overlay)
{
    const img_layout *layout = &overlay->planes->layout;
    const img_size room = shape.size, size = size_on(room, overlay);
    const double width = size.width, height = size.height;
    const double left = floor(overlay->gravity.x * (room.width - width)) + overlay->offset.x;
    const double top = floor(overlay->gravity.y * (room.height - height)) + overlay->offset.y;
    img_stamp stamp = { overlay->planes, .opacity = (uint8_t)lround(overlay->opacity * 255) };
    img_stamp_place(&stamp, size, left, top, room, overlay->repeat ? &overlay->gap : NULL);
    stamp.resize = img_resize_make(
        layout->plane_count, layout->alpha,
        filter_along(layout->planes->width, width, stamp.skipped.width, stamp.place.width),
        filter_along(layout->planes->height, height, stamp.skipped.height, stamp.place.height));
    return (img_pass){ &img_overlay_op, shape, shape, .stamp = stamp };
}
