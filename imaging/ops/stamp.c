#include "imaging/ops/stamp.h"

#include <math.h>

/* One axis of the stamp on the picture. */
typedef struct {
    uint32_t at, count, skipped, period;
} stamp_axis;

static stamp_axis place_axis(double side, double start, double room, double period)
{
    if (period) {
        /* Of the first tile that ends inside the picture or beyond it. */
        start -= period * floor((start + side - 1) / period);
        if (start + period < room)
            return (stamp_axis){ (uint32_t)(start < 0 ? start + period : start), (uint32_t)side,
                                 .period = (uint32_t)period };
    }
    const double begin = fmin(fmax(start, 0), room), end = fmin(start + side, room);
    return (stamp_axis){ (uint32_t)begin, (uint32_t)fmax(end - begin, 0),
                         .skipped = (uint32_t)fmax(begin - start, 0) };
}

void img_stamp_place(img_stamp *stamp, img_size size, double left, double top, img_size picture,
                     const img_size *gap)
{
    const double width = size.width, height = size.height;
    const stamp_axis x = place_axis(width, left, picture.width, gap ? width + gap->width : 0);
    const stamp_axis y = place_axis(height, top, picture.height, gap ? height + gap->height : 0);
    stamp->place = (img_rect){ x.at, y.at, x.count, y.count };
    stamp->skipped = (img_size){ x.skipped, y.skipped };
    stamp->period = (img_size){ x.period, y.period };
}

overlay_task img_stamp_describe(const img_pass_item *item, img_range *rows)
{
    const img_stamp *stamp = &item->pass->stamp;
    const img_rect place = stamp->place;
    const img_range reach = stamp->period.height ? (img_range){ 0, UINT32_MAX } : item->rows;
    const uint32_t top = IMG_MAX(reach.begin, place.y);
    const uint32_t bottom = IMG_MAX(IMG_MIN(reach.end, place.y + place.height), top);
    *rows = (img_range){ top - place.y, bottom - place.y };
    return (overlay_task){
        .base = img_pass_describe(item),
        .left = place.x,
        .top = top,
        .columns = place.width,
        .rows = bottom - top,
        .period_x = stamp->period.width,
        .period_y = stamp->period.height,
        .opacity = stamp->opacity,
    };
}
