/* Resampling in linear light, a work-item to a sample. Light times alpha takes 24 bits, so sums
 * take 64. The middle holds those products, and then alpha, which is 255 where there is none. */

TASK_KERNEL(resample_linear_down, RESAMPLE_GROUP)
{
    FIND_TASK(const resample_task);
    const resample_axis down = task->y;
    const ulong item = (ulong)group * RESAMPLE_GROUP + get_local_id(0);
    const uint y = item / task->x.span, x = item % task->x.span;
    if (y >= down.count)
        return;

    global const short *weights = AT(short, down.weights) + (ulong)y * down.taps;
    const ulong top = AT(int, down.first)[y] - down.origin;
    long sum = 0;
    int alpha_sum = 0;
    for (uint t = 0; t < down.taps; t++) {
        const int alpha =
            task->premultiply ? arena[task->alpha + (top + t) * task->alpha_pitch + x] : 255;
        const uchar sample = arena[task->source + (top + t) * task->source_pitch + x];
        sum += (long)(weights[t] * alpha) * AT(ushort, task->light)[sample];
        alpha_sum += weights[t] * alpha;
    }
    AT(int2, task->middle)[item] = (int2)(MIDDLE_OF_PRODUCTS(sum), MIDDLE_OF_ALPHAS(alpha_sum));
}

TASK_KERNEL(resample_linear_across, RESAMPLE_GROUP)
{
    FIND_TASK(const resample_task);
    const resample_axis across = task->x;
    const ulong item = (ulong)group * RESAMPLE_GROUP + get_local_id(0);
    const uint y = item / across.count, x = item % across.count;
    if (y >= task->y.count)
        return;

    global const short *weights = AT(short, across.weights) + (ulong)x * across.taps;
    global const int2 *middle = AT(int2, task->middle) + (ulong)y * across.span +
                                (AT(int, across.first)[x] - across.origin);
    long2 sum = 0;
    for (uint t = 0; t < across.taps; t++)
        sum += (long)weights[t] * convert_long2(middle[t]);

    /* The sample whose light is nearest, found without a division. */
    global const ushort *light = AT(ushort, task->light);
    const long twice = sum.x * (2 << RESAMPLE_ALPHA_BITS), alpha = max(sum.y, 1L);
    uint sample = 0;
    for (uint bit = 128; bit; bit /= 2)
        sample |= (light[(sample | bit) - 1] + light[sample | bit]) * alpha <= twice ? bit : 0;
    arena[task->target + (long)x * task->target_step_x + (long)y * task->target_step_y] = sample;
}
