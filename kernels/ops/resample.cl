/* Resampling in two launches, a work-item to four samples: the shape for GPUs, and for any ratio.
 */

#define MIDDLE_OF_SAMPLES(sum) SHIFT_ROUND(sum, RESAMPLE_WEIGHT_BITS - RESAMPLE_SAMPLE_BITS)
#define MIDDLE_OF_ALPHAS(sum) SHIFT_ROUND(sum, RESAMPLE_WEIGHT_BITS - RESAMPLE_ALPHA_BITS)
#define MIDDLE_OF_PRODUCTS(sum) SHIFT_ROUND(sum, RESAMPLE_WEIGHT_BITS)
#define SAMPLE_OF(sum) CLAMP(SHIFT_ROUND(sum, RESAMPLE_WEIGHT_BITS + RESAMPLE_SAMPLE_BITS), 0, 255)
#define UNPREMULTIPLY(sum, alpha)                            \
    CLAMP(((sum) + ((alpha) >> (RESAMPLE_ALPHA_BITS + 1))) / \
              AT_LEAST((alpha) >> RESAMPLE_ALPHA_BITS, 1),   \
          0, 255)

#define LOAD_QUAD(address) convert_int4(*(global const uchar4 *)(address))

TASK_KERNEL(resample_down, RESAMPLE_GROUP)
{
    FIND_TASK(const resample_task);
    const resample_axis down = task->y;
    const uint quads = task->x.span / 4, item = group * RESAMPLE_GROUP + get_local_id(0);
    const uint y = item / quads, x = item % quads * 4;
    if (y >= down.count)
        return;

    global const short *weights = AT(short, down.weights) + (ulong)y * down.taps;
    const ulong top = AT(int, down.first)[y] - down.origin;
    const uint pitch = task->source_pitch, alpha_pitch = task->alpha_pitch;
    global const uchar *source = arena + task->source + top * pitch + x;
    global int4 *middle = AT(int4, task->middle) + item;

    int4 sum = 0, alpha_sum = 0;
    if (!task->premultiply) {
        for (uint t = 0; t < down.taps; t++, source += pitch)
            sum += weights[t] * LOAD_QUAD(source);
        *middle = MIDDLE_OF_SAMPLES(sum);
        return;
    }
    global const uchar *alpha = arena + task->alpha + top * alpha_pitch + x;
    for (uint t = 0; t < down.taps; t++, source += pitch, alpha += alpha_pitch) {
        const int4 weighted = weights[t] * LOAD_QUAD(alpha);
        sum += weighted * LOAD_QUAD(source);
        alpha_sum += weighted;
    }
    middle[0] = MIDDLE_OF_PRODUCTS(sum);
    middle[(ulong)quads * down.count] = MIDDLE_OF_ALPHAS(alpha_sum);
}

/* Four rows share each weight. `rows` are their distances from `middle`. */
static int4 filter_four_rows(global const int *middle, uint4 rows, global const short *weights,
                             uint taps)
{
    int4 sum = 0;
    for (uint t = 0; t < taps; t++, middle++)
        sum += weights[t] * (int4)(middle[rows.x], middle[rows.y], middle[rows.z], middle[rows.w]);
    return sum;
}

TASK_KERNEL(resample_across, RESAMPLE_GROUP)
{
    FIND_TASK(const resample_task);
    const resample_axis across = task->x;
    const uint height = task->y.count, item = group * RESAMPLE_GROUP + get_local_id(0);
    const uint y = item / across.count * 4, x = item % across.count;
    if (y >= height)
        return;

    /* Past the last row, an item makes that row again. */
    const uint4 rows = AT_MOST((uint4)(0, 1, 2, 3), height - 1 - y);
    global const short *weights = AT(short, across.weights) + (ulong)x * across.taps;
    global const int *middle =
        AT(int, task->middle) + (ulong)y * across.span + (AT(int, across.first)[x] - across.origin);

    int4 result = filter_four_rows(middle, rows * across.span, weights, across.taps);
    if (task->premultiply) {
        const int4 alpha = filter_four_rows(middle + (ulong)height * across.span,
                                            rows * across.span, weights, across.taps);
        result = UNPREMULTIPLY(result, alpha);
    } else {
        result = SAMPLE_OF(result);
    }

    const long step = task->target_step_y;
    global uchar *target = arena + task->target + (long)x * task->target_step_x + y * step;
    target[rows.x * step] = result.x;
    target[rows.y * step] = result.y;
    target[rows.z * step] = result.z;
    target[rows.w * step] = result.w;
}
