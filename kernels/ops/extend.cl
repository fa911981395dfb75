/* Padding that is made of the picture itself. */

/* The sample that shows at each place along an axis, which may lie any distance outside it. */
INLINE lanes fold_into(lanes place, int samples, bool mirror)
{
    if (!mirror)
        return CLAMP(place, 0, samples - 1);
    const lanes ahead = max(place, -1 - place), laps = ahead / samples;
    const lanes rest = ahead - laps * samples;
    return (laps & 1) == 1 ? samples - 1 - rest : rest;
}

TASK_KERNEL(extend, ROW_GROUP)
{
    FIND_TASK(const extend_task);
    global const row_task *base = &task->base;
    const int width = base->source_width, y = base->top + group;
    const uint row =
        fold_into((lanes)(y - task->top), task->source_height, task->mirror).s0 - base->source_top;

    for (uint plane = 0; plane < base->source.colors + base->source.alpha; plane++) {
        global const uchar *source = row_of(arena, &base->source, plane, row);
        FOR_EACH_RUN(x, base->width) {
            const int from = x - task->left;
            lanes out;
            if (task->mirror && (from < 0 || from + LANES > width))
                out = gather_bytes(source, fold_into(from + LANE_INDICES, width, true));
            else
                out = load_run(source, from, width);
            store_target_run(arena, base, plane, x, group, out);
        }
    }
}
