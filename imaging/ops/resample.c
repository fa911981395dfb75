#include "imaging/ops/resample.h"

#include <math.h>
#include <stdlib.h>

#include "imaging/srgb.h"
#include "kernels/ops/resample.h"

enum { LIGHT_TABLE_BYTES = 256 * sizeof(uint16_t), COST_BESIDE_TAPS = 4, COST_OF_LINEAR = 10 };

typedef enum { IN_STRIPS, IN_TWO_PASSES, IN_LINEAR_LIGHT } method;

img_resize img_resize_make(unsigned plane_count, bool alpha, img_filter x, img_filter y)
{
    img_resize resize = { .plane_count = plane_count, .alpha = alpha };
    for (unsigned i = 0; i < plane_count; i++) {
        resize.filters[i][IMG_X] = x;
        resize.filters[i][IMG_Y] = y;
    }
    return resize;
}

static bool shares_table(const img_resize *resize, unsigned plane, unsigned axis)
{
    return plane &&
           img_filter_equal(&resize->filters[plane][axis], &resize->filters[plane - 1][axis]);
}

/* The table of light comes first, if there is one. */
size_t img_resize_place_tables(img_resize *resize)
{
    size_t end = resize->linear ? LIGHT_TABLE_BYTES : 0;
    for (unsigned plane = 0; plane < resize->plane_count; plane++) {
        for (unsigned axis = 0; axis < 2; axis++) {
            const bool shared = shares_table(resize, plane, axis);
            resize->tables[plane][axis] = shared ? resize->tables[plane - 1][axis] : end;
            if (!shared)
                end +=
                    img_round_up(img_filter_table_bytes(&resize->filters[plane][axis]), CE_ALIGN);
        }
    }
    return end;
}

static void write_light_table(uint16_t *light)
{
    for (int i = 0; i < 256; i++)
        light[i] = (uint16_t)lround(img_srgb_to_light(i / 255.0) * UINT16_MAX);
}

bool img_resize_write_tables(const img_resize *resize, uint8_t *tables)
{
    if (resize->linear)
        write_light_table((uint16_t *)tables);
    for (unsigned plane = 0; plane < resize->plane_count; plane++) {
        for (unsigned axis = 0; axis < 2; axis++) {
            if (!shares_table(resize, plane, axis) &&
                !img_filter_write_table(&resize->filters[plane][axis],
                                        tables + resize->tables[plane][axis]))
                return false;
        }
    }
    return true;
}

/* The results of one filter that make some rows of the target. */
static img_range results_for(const img_resize *resize, unsigned plane, unsigned axis,
                             img_range rows)
{
    const uint32_t count = resize->filters[plane][axis].count;
    if (axis != (resize->transposed ? IMG_X : IMG_Y))
        return (img_range){ 0, count };
    return resize->reversed[axis] ? (img_range){ count - rows.end, count - rows.begin } : rows;
}

img_rect img_resize_needs(const img_resize *resize, unsigned plane, img_range rows)
{
    const img_filter *filters = resize->filters[plane];
    const img_range x = img_filter_needs(&filters[IMG_X], results_for(resize, plane, IMG_X, rows));
    const img_range y = img_filter_needs(&filters[IMG_Y], results_for(resize, plane, IMG_Y, rows));
    const uint32_t left = x.begin / 16 * 16;
    return (img_rect){ left, y.begin, (uint32_t)img_round_up(x.end - left, 16), y.end - y.begin };
}

static bool is_color(const img_resize *resize, unsigned plane)
{
    return plane < resize->plane_count - resize->alpha;
}

static method method_for(const img_resize *resize, unsigned plane, const ce_device_info *device)
{
    if (resize->linear && is_color(resize, plane))
        return IN_LINEAR_LIGHT;
    return device->type == CE_CPU && device->pocl &&
                   img_filter_taps(&resize->filters[plane][IMG_X]) <= RESAMPLE_STRIP_MAX_TAPS
               ? IN_STRIPS
               : IN_TWO_PASSES;
}

static size_t middle_bytes(const img_resize *resize, unsigned plane, size_t span, size_t rows)
{
    const bool with_alpha = is_color(resize, plane) && (resize->alpha || resize->linear);
    return span * rows * sizeof(int32_t) * (with_alpha ? 2 : 1);
}

size_t img_resize_scratch_bytes(const img_resize *resize, const ce_device_info *device)
{
    size_t bytes = 0;
    for (unsigned i = 0; i < resize->plane_count; i++) {
        const img_range columns = resize->filters[i][IMG_X].valid;
        if (method_for(resize, i, device) != IN_STRIPS)
            bytes += middle_bytes(resize, i, columns.end - columns.begin + 32,
                                  resize->filters[i][IMG_Y].count);
    }
    return bytes;
}

double img_resize_cost(const img_resize *resize)
{
    double cost = 0;
    for (unsigned i = 0; i < resize->plane_count; i++) {
        const img_filter *x = &resize->filters[i][IMG_X], *y = &resize->filters[i][IMG_Y];
        const double down = x->count * x->step * (img_filter_taps(y) + COST_BESIDE_TAPS);
        const double across = (double)x->count * (img_filter_taps(x) + COST_BESIDE_TAPS);
        cost += (down + across) * y->count;
    }
    return cost * (resize->linear ? COST_OF_LINEAR : resize->alpha ? 2 : 1);
}

img_resample_batch img_resample_begin(ce_band *band, size_t images)
{
    return (img_resample_batch){ band, .items = img_band_array(band, images * IMG_MAX_PLANES,
                                                               sizeof(img_resample_item)) };
}

void img_resample_add(img_resample_batch *batch, const img_resize *resize, unsigned plane,
                      img_range rows, uint64_t tables, const img_view *sources,
                      const img_view *targets)
{
    if (batch->items)
        batch->items[batch->count++] =
            (img_resample_item){ resize,        plane,          rows,
                                 tables,        sources[plane], sources[resize->plane_count - 1],
                                 targets[plane] };
}

static resample_axis describe_axis(const img_resample_item *item, unsigned axis, uint32_t origin,
                                   uint32_t span)
{
    const img_filter *filter = &item->resize->filters[item->plane][axis];
    const img_range results = results_for(item->resize, item->plane, axis, item->rows);
    const uint64_t table = item->tables + item->resize->tables[item->plane][axis];
    const uint32_t taps = img_filter_taps(filter);
    return (resample_axis){
        .first = table + results.begin * sizeof(int32_t),
        .weights = table + filter->count * sizeof(int32_t) + sizeof(int16_t) * results.begin * taps,
        .count = results.end - results.begin,
        .taps = taps,
        .origin = origin,
        .span = span,
    };
}

static resample_task describe(const img_resample_item *item)
{
    const img_resize *resize = item->resize;
    const img_rect window = img_resize_needs(resize, item->plane, item->rows);
    const int32_t pitch = (int32_t)item->target.pitch;
    const bool premultiply = resize->alpha && is_color(resize, item->plane);
    const img_view alpha = premultiply ? item->alpha : item->source;
    resample_task task = {
        .x = describe_axis(item, IMG_X, window.x, window.width),
        .y = describe_axis(item, IMG_Y, window.y, window.height),
        .source = img_view_at(item->source, window.x, window.y),
        .source_pitch = item->source.pitch,
        .alpha = img_view_at(alpha, window.x, window.y),
        .alpha_pitch = alpha.pitch,
        .premultiply = premultiply,
        .light = item->tables,
        .target = img_view_at(item->target, 0, item->rows.begin),
        .target_step_x = resize->transposed ? pitch : 1,
        .target_step_y = resize->transposed ? 1 : pitch,
    };
    if (resize->reversed[IMG_X]) {
        task.target += (uint64_t)(task.x.count - 1) * task.target_step_x;
        task.target_step_x *= -1;
    }
    if (resize->reversed[IMG_Y]) {
        task.target += (uint64_t)(task.y.count - 1) * task.target_step_y;
        task.target_step_y *= -1;
    }
    return task;
}

static uint32_t strip_groups(const void *entry)
{
    const resample_task *task = entry;
    return img_div_up(task->y.count, RESAMPLE_STRIP_ROWS);
}

static uint32_t linear_down_groups(const void *entry)
{
    const resample_task *task = entry;
    return img_div_up((size_t)task->x.span * task->y.count, RESAMPLE_GROUP);
}

static uint32_t linear_across_groups(const void *entry)
{
    const resample_task *task = entry;
    return img_div_up((size_t)task->x.count * task->y.count, RESAMPLE_GROUP);
}

static uint32_t down_groups(const void *entry)
{
    return img_div_up(linear_down_groups(entry), 4);
}

static uint32_t across_groups(const void *entry)
{
    const resample_task *task = entry;
    return img_div_up(task->x.count * img_div_up(task->y.count, 4), RESAMPLE_GROUP);
}

static img_tasks tasks_for(const img_resample_batch *batch, ce_program *program, method wanted)
{
    const ce_device_info *device = ce_band_device(batch->band);
    const img_resample_item *end = batch->items + batch->count;
    size_t count = 0;
    for (const img_resample_item *item = batch->items; item < end; item++)
        count += method_for(item->resize, item->plane, device) == wanted;

    const img_tasks tasks = img_tasks_create(batch->band, program, count, sizeof(resample_task));
    resample_task *task = tasks.entries;
    for (const img_resample_item *item = batch->items; task && item < end; item++) {
        if (method_for(item->resize, item->plane, device) != wanted)
            continue;
        *task = describe(item);
        if (wanted != IN_STRIPS)
            task->middle = img_scratch(
                batch->band, middle_bytes(item->resize, item->plane, task->x.span, task->y.count));
        task++;
    }
    return tasks;
}

void img_resample_record(img_resample_batch *batch, ce_program *program)
{
    if (!batch->items)
        return;
    img_tasks tasks = tasks_for(batch, program, IN_STRIPS);
    img_tasks_launch(&tasks, "resample_strip", 1, strip_groups);

    tasks = tasks_for(batch, program, IN_TWO_PASSES);
    img_tasks_launch(&tasks, "resample_down", RESAMPLE_GROUP, down_groups);
    img_tasks_launch(&tasks, "resample_across", RESAMPLE_GROUP, across_groups);

    tasks = tasks_for(batch, program, IN_LINEAR_LIGHT);
    img_tasks_launch(&tasks, "resample_linear_down", RESAMPLE_GROUP, linear_down_groups);
    img_tasks_launch(&tasks, "resample_linear_across", RESAMPLE_GROUP, linear_across_groups);
    free(batch->items);
}
