/* Padding that repeats the picture's edges, or mirrors it. */
#include "imaging/ops/ops.h"
#include "kernels/ops/filters.h"

enum { COST_A_SAMPLE = 2 };

static uint32_t row_shown(const img_pass *pass, uint32_t row)
{
    const int64_t rows = pass->in.size.height, place = (int64_t)row - pass->extension.pad.top;
    if (!pass->extension.mirror)
        return IMG_MIN(IMG_MAX(place, 0), rows - 1);
    const int64_t phase = IMG_MAX(place, -1 - place) % (2 * rows);
    return IMG_MIN(phase, 2 * rows - 1 - phase);
}

static img_range needs(const img_pass *pass, img_range rows)
{
    img_range needed = { UINT32_MAX, 0 };
    for (uint32_t row = rows.begin; row < rows.end; row++) {
        const uint32_t shown = row_shown(pass, row);
        needed = (img_range){ IMG_MIN(needed.begin, shown), IMG_MAX(needed.end, shown + 1) };
    }
    return needed;
}

static double cost(const img_pass *pass)
{
    return img_shape_samples(pass->out) * COST_A_SAMPLE;
}

static void describe(const img_pass_item *item, void *task)
{
    const img_pass *pass = item->pass;
    const img_margins pad = pass->extension.pad;
    *(extend_task *)task =
        (extend_task){ img_pass_describe(item), (int32_t)pad.left, (int32_t)pad.top,
                       (int32_t)pass->in.size.height, pass->extension.mirror };
}

const img_op img_extend_op = { needs, cost,
                               .kernel = { "extend", sizeof(extend_task), .describe = describe } };

img_pass img_extend_pass(img_shape in, img_margins pad, bool mirror)
{
    img_shape out = in;
    out.size.width += pad.left + pad.right;
    out.size.height += pad.top + pad.bottom;
    return (img_pass){ &img_extend_op, in, out, .extension = { pad, mirror } };
}
