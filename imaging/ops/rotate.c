#include <math.h>

#include "imaging/ops/ops.h"
#include "kernels/ops/filters.h"

enum { COST_A_PIXEL = 500, REACH = 3 /* of the cubic, and a row for rounding */ };

static const double ONE = 1 << ROTATE_ANGLE_BITS;

/* The rows slant across the source, so their ends bound them. */
static img_range needs(const img_pass *pass, img_range rows)
{
    const double cosine = pass->rotation.cosine / ONE, sine = pass->rotation.sine / ONE;
    const double height = pass->in.size.height, middle = pass->out.size.height / 2.0;
    const double slant = fabs(sine) * pass->out.size.width / 2 + REACH;
    const double top = height / 2 + (rows.begin - middle) * cosine - slant;
    const double bottom = height / 2 + (rows.end - middle) * cosine + slant;
    return (img_range){ (uint32_t)fmin(fmax(top, 0), height),
                        (uint32_t)fmin(fmax(ceil(bottom), 0), height) };
}

static double cost(const img_pass *pass)
{
    return (double)pass->out.size.width * pass->out.size.height * COST_A_PIXEL;
}

static uint32_t tiles(const void *task)
{
    const row_task *base = task;
    return img_div_up(base->width, ROTATE_TILE_WIDTH) * img_div_up(base->rows, ROTATE_TILE_ROWS);
}

static void describe(const img_pass_item *item, void *task)
{
    const img_pass *pass = item->pass;
    const img_rgba back = pass->rotation.background;
    *(rotate_task *)task = (rotate_task){
        .base = img_pass_describe(item),
        .cosine = pass->rotation.cosine,
        .sine = pass->rotation.sine,
        .source_height = pass->in.size.height,
        .height = pass->out.size.height,
        .background = { back.r, back.g, back.b, back.a },
    };
}

const img_op img_rotate_op = { needs, cost,
                               .kernel = { "rotate_cubic", sizeof(rotate_task), describe, tiles } };

img_pass img_rotate_pass(img_shape shape, double degrees, img_rgba background)
{
    const double cosine = cos(degrees * M_PI / 180), sine = sin(degrees * M_PI / 180);
    const img_size in = shape.size;
    img_pass pass = { &img_rotate_op, shape, shape,
                      .rotation = { (int32_t)lround(cosine * ONE), (int32_t)lround(sine * ONE),
                                    background } };
    pass.out.size = (img_size){ (uint32_t)llround(in.width * cosine + in.height * fabs(sine)),
                                (uint32_t)llround(in.height * cosine + in.width * fabs(sine)) };
    return pass;
}
