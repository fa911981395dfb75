/* A watermark. Its planes travel among the tables, and are resized into scratch memory. */
#include <math.h>
#include <string.h>

#include "imaging/ops/ops.h"
#include "kernels/ops/filters.h"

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
    const img_rect place = stamp->place;
    const img_range reach = stamp->period.height ? (img_range){ 0, UINT32_MAX } : item->rows;
    const uint32_t top = IMG_MAX(reach.begin, place.y);
    const uint32_t bottom = IMG_MIN(reach.end, place.y + place.height);
    overlay_task task = { img_pass_describe(item), .period_x = stamp->period.width,
                          .period_y = stamp->period.height, .opacity = stamp->opacity };
    if (top >= bottom)
        return task;

    const img_range rows = { top - place.y, bottom - place.y };
    const img_shape shape = shown_shape(stamp);
    const img_layout *layout = &stamp->planes->layout;
    img_view whole[IMG_MAX_PLANES], shown[IMG_MAX_PLANES];
    img_views_of(layout, item->tables, whole);
    img_shape_views(shape, rows, img_scratch(resizes->band, img_shape_bytes(shape, rows)), shown);
    for (unsigned i = 0; i < layout->plane_count; i++)
        img_resample_add(resizes, &stamp->resize, i, rows, item->tables + plane_bytes(stamp), whole,
                         shown);

    task.stamp = img_shape_describe(shape, shown, rows.begin);
    task.left = place.x;
    task.top = top;
    task.columns = place.width;
    task.rows = bottom - top;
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

const img_op img_overlay_op = { img_pass_same_rows, cost,         record,
                                place_tables,       write_tables, scratch_bytes };

/* One axis of the overlay on the picture. */
typedef struct {
    img_filter filter; /* for the part that shows */
    uint32_t at, period;
} stamp_axis;

static stamp_axis place_axis(uint32_t samples, double side, double start, double room,
                             double period)
{
    const double step = samples / side;
    img_filter filter = { 0, step, (uint32_t)side, { 0, samples }, .kernel = IMG_LANCZOS3 };
    if (period) {
        /* Of the first tile that ends inside the picture or beyond it. */
        start -= period * floor((start + side - 1) / period);
        if (start + period < room)
            return (stamp_axis){ filter, (uint32_t)(start < 0 ? start + period : start),
                                 (uint32_t)period };
    }
    const double begin = fmin(fmax(start, 0), room), end = fmin(start + side, room);
    filter.start = (begin - start) * step;
    filter.count = (uint32_t)fmax(end - begin, 0);
    return (stamp_axis){ filter, .at = (uint32_t)begin };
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
    const stamp_axis x = place_axis(layout->planes->width, width, left, room.width,
                                    overlay->repeat ? width + overlay->gap.width : 0);
    const stamp_axis y = place_axis(layout->planes->height, height, top, room.height,
                                    overlay->repeat ? height + overlay->gap.height : 0);
    const img_stamp stamp = {
        .planes = overlay->planes,
        .resize = img_resize_make(layout->plane_count, layout->alpha, x.filter, y.filter),
        .place = { x.at, y.at, x.filter.count, y.filter.count },
        .period = { x.period, y.period },
        .opacity = (uint8_t)lround(overlay->opacity * 255),
    };
    return (img_pass){ &img_overlay_op, shape, shape, .stamp = stamp };
}
