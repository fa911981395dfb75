/* Rotation by any angle, with Catmull-Rom interpolation. The background lies all round the source,
 * so its edges come out smooth. A work-group makes a tile, since whole rows would slant across more
 * of the source than the caches hold. */

/* Of the four samples around a position that is `t` 256ths past the second. */
static int4 cubic_weights(int t)
{
    const int s = 256 - t, shift = 25 - ROTATE_WEIGHT_BITS;
    const int first = -SHIFT_ROUND(t * s * s, shift), last = -SHIFT_ROUND(t * t * s, shift);
    const int third = SHIFT_ROUND(t * (65536 + t * (1024 - 3 * t)), shift);
    return (int4)(first, (1 << ROTATE_WEIGHT_BITS) - first - third - last, third, last);
}

/* Where the four by four samples around a position lie, among the source rows that are there. */
typedef struct {
    int x, row;
    bool inside, outside; /* wholly */
} patch;

static int16 load_cut_patch(global uchar *arena, global const row_task *task, uint plane, patch at,
                            int background)
{
    int samples[16];
#pragma nounroll
    for (int i = 0; i < 16; i++) {
        const uint x = at.x + i % 4, row = at.row + i / 4;
        samples[i] = x < task->source_width && row < task->source_rows
                         ? row_of(arena, &task->source, plane, row)[x]
                         : background;
    }
    return vload16(0, samples);
}

INLINE int16 load_patch(global uchar *arena, global const row_task *task, uint plane, patch at,
                        int background)
{
    if (!at.inside)
        return at.outside ? (int16)background : load_cut_patch(arena, task, plane, at, background);
    global const uchar *first = row_of(arena, &task->source, plane, at.row) + at.x;
    const size_t pitch = task->source.pitches[plane];
    return convert_int16((uchar16)(vload4(0, first), vload4(0, first + pitch),
                                   vload4(0, first + 2 * pitch), vload4(0, first + 3 * pitch)));
}

INLINE int interpolate(int16 samples, int4 across, int4 down)
{
    const int4 lines = across.x * samples.s048c + across.y * samples.s159d +
                       across.z * samples.s26ae + across.w * samples.s37bf;
    const int4 terms = down * SHIFT_ROUND(lines, ROTATE_WEIGHT_BITS);
    return terms.x + terms.y + terms.z + terms.w;
}

INLINE void rotate_pixel(global uchar *arena, global const rotate_task *task, uint x, uint row)
{
    global const row_task *base = &task->base;
    const long one = 1L << ROTATE_ANGLE_BITS, to_256ths = ROTATE_ANGLE_BITS + 1 - 8;
    /* In half pixels from the centre, and then in 256ths of a source pixel from the first. */
    const long dx = 2L * x + 1 - base->width, dy = 2L * (base->top + row) + 1 - task->height;
    const int width = base->source_width, rows = base->source_rows;
    const long u = (dx * task->cosine + dy * task->sine + (width - 1) * one) >> to_256ths;
    const long v =
        (dy * task->cosine - dx * task->sine + (task->source_height - 1) * one) >> to_256ths;

    patch at = { (u >> 8) - 1, (v >> 8) - 1 - base->source_top };
    at.inside = at.x >= 0 && at.x + 4 <= width && at.row >= 0 && at.row + 4 <= rows;
    at.outside = at.x <= -4 || at.x >= width || at.row <= -4 || at.row >= rows;
    const int4 across = cubic_weights(u & 255), down = cubic_weights(v & 255);

    /* A colour weighs as much as its alpha. Without any, the background is opaque too. */
    const uint colors = base->source.colors;
    int16 weights = 255;
    int alpha = 255 << ROTATE_WEIGHT_BITS;
    if (base->source.alpha) {
        weights = load_patch(arena, base, colors, at, task->background[3]);
        alpha = interpolate(weights * 256, across, down) >> 8;
        row_of(arena, &base->target, colors, row)[x] =
            clamp(SHIFT_ROUND(alpha, ROTATE_WEIGHT_BITS), 0, 255);
    }
    for (uint plane = 0; plane < colors; plane++) {
        const int16 samples = load_patch(arena, base, plane, at, task->background[plane]);
        const int sum = interpolate(samples * weights, across, down);
        row_of(arena, &base->target, plane, row)[x] =
            clamp((sum + alpha / 2) / max(alpha, 1), 0, 255);
    }
}

TASK_KERNEL(rotate_cubic, ROW_GROUP)
{
    FIND_TASK(const rotate_task);
    const uint width = task->base.width;
    const uint tiles_across = (width + ROTATE_TILE_WIDTH - 1) / ROTATE_TILE_WIDTH;
    const uint left = group % tiles_across * ROTATE_TILE_WIDTH;
    const uint top = group / tiles_across * ROTATE_TILE_ROWS;
    const uint right = min(left + ROTATE_TILE_WIDTH, width);
    const uint bottom = min(top + ROTATE_TILE_ROWS, task->base.rows);
    for (uint row = top; row < bottom; row++) {
        for (uint x = left + get_local_id(0); x < right; x += ROW_GROUP)
            rotate_pixel(arena, task, x, row);
    }
}
