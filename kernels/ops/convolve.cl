/* The weighted sum of a plane's samples, times those of plane `alpha` unless that is the same. */
INLINE lanes convolve_run(global uchar *arena, global const row_task *task, uint plane, uint alpha,
                          int x, int y)
{
    global const convolve_table *table = AT(const convolve_table, task->tables);
    global const int *weight = (global const int *)(table + 1);
    lanes sum = 0;
    for (int v = y - table->reach; v <= y + table->reach; v++) {
        for (int u = x - table->reach; u <= x + table->reach; u++, weight++) {
            lanes sample = load_source_run(arena, task, plane, u, v);
            if (alpha != plane)
                sample *= load_source_run(arena, task, alpha, u, v);
            sum += *weight * sample;
        }
    }
    return sum;
}

TASK_KERNEL(convolve, ROW_GROUP)
{
    FIND_TASK(const row_task);
    global const convolve_table *table = AT(const convolve_table, task->tables);
    const uint colors = task->source.colors, y = task->top + group;
    const bool alpha = task->source.alpha;

    FOR_EACH_RUN(x, task->width) {
        /* Alpha comes first, since the colours are divided by it. */
        lanes divisor = 255 << table->shift;
#pragma nounroll
        for (int plane = colors + alpha - 1; plane >= 0; plane--) {
            const lanes sum = convolve_run(arena, task, plane, alpha ? colors : plane, x, y);
            lanes out = SHIFT_ROUND(sum, table->shift);
            if (plane == colors && table->average)
                divisor = AT_LEAST(sum, 1);
            else if (plane == colors)
                out = load_source_run(arena, task, plane, x, y);
            else if (alpha)
                out = (sum + divisor / 2) / divisor;
            store_target_run(arena, task, plane, x, group, CLAMP(out, 0, 255));
        }
    }
}
