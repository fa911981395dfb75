/* Porter and Duff's "over", on straight alpha. */

/* How far a pixel is from the start of the stamp, or of its tile. */
INLINE int place_in_stamp(uint pixel, uint start, uint period)
{
    return period ? (pixel + period - start) % period : pixel - start;
}

/* A run that `wraps` goes on into the next tile. */
INLINE lanes load_stamp_run(global const uchar *row, lanes places, int columns, bool wraps)
{
    return wraps ? gather_bytes(row, AT_MOST(places, columns - 1))
                 : load_run(row, places.s0, columns);
}

TASK_KERNEL(overlay, ROW_GROUP)
{
    FIND_TASK(const overlay_task);
    global const row_task *base = &task->base;
    global const plane_set *stamp = &task->stamp;
    const uint colors = base->source.colors, y = base->top + group;
    const uint row = place_in_stamp(y, task->top, task->period_y);
    const int columns = task->columns, period = task->period_x;

    FOR_EACH_RUN(x, base->width) {
        const int left = place_in_stamp(x, task->left, period);
        const bool wraps = period && left > period - LANES;
        const bool touches = row < task->rows && (wraps || (left > -LANES && left < columns));
        lanes places = left + LANE_INDICES;
        if (touches && wraps)
            places %= period;
        lanes cover = 0;
        if (touches) {
            cover = stamp->alpha ? load_stamp_run(row_of(arena, stamp, stamp->colors, row), places,
                                                  columns, wraps)
                                 : (lanes)255;
            cover = divide_by_255(cover * (int)task->opacity) & (places >= 0 && places < columns);
        }
        const lanes alpha =
            base->source.alpha ? load_source_run(arena, base, colors, x, y) : (lanes)255;
        const lanes over = cover * 255, under = alpha * (255 - cover), total = over + under;

#pragma nounroll
        for (uint plane = 0; plane < colors; plane++) {
            lanes out = load_source_run(arena, base, plane, x, y);
            if (touches) {
                const uint own = min(plane, stamp->colors - 1);
                const lanes sum =
                    over * load_stamp_run(row_of(arena, stamp, own, row), places, columns, wraps) +
                    under * out;
                out = cover > 0 ? (sum + total / 2) / AT_LEAST(total, 1) : out;
            }
            store_target_run(arena, base, plane, x, group, out);
        }
        if (base->source.alpha)
            store_target_run(arena, base, colors, x, group, divide_by_255(total));
    }
}
