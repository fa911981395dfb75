/* The passes that measure a picture, so that only a small summary of it leaves the device. */
#include "kernels/ops/summary.h"
#include "imaging/ops/ops.h"

static img_range stripe_needs(const img_pass *pass, img_range rows)
{
    return (img_range){ rows.begin * STRIPE_ROWS,
                        IMG_MIN(rows.end * STRIPE_ROWS, pass->in.size.height) };
}

static double stripe_cost(const img_pass *pass)
{
    return img_shape_samples(pass->in) * 4;
}

static img_range interest_needs(const img_pass *pass, img_range rows)
{
    return img_pass_widen(pass, rows, 1);
}

static double interest_cost(const img_pass *pass)
{
    return img_shape_samples(pass->in) * 20;
}

const img_op img_extremes_op = { stripe_needs, stripe_cost, .kernel.name = "extremes" };
const img_op img_histogram_op = { stripe_needs, stripe_cost, .kernel.name = "histogram" };
const img_op img_interest_op = { interest_needs, interest_cost, .kernel.name = "interest" };

img_pass img_summary_pass(img_shape in, img_summary summary)
{
    const uint32_t stripes = img_div_up(in.size.height, STRIPE_ROWS);
    img_pass pass = { &img_interest_op, in, .out = { in.size, IMG_GRAY, .chroma_step = { 1, 1 } } };
    if (summary == IMG_HISTOGRAM) {
        pass.op = &img_histogram_op;
        pass.out.size = (img_size){ HISTOGRAM_BINS * sizeof(uint32_t), stripes };
    } else if (summary == IMG_EXTREMES) {
        pass.op = &img_extremes_op;
        pass.out = in;
        pass.out.size =
            (img_size){ EXTREMES_COLUMNS + 2 * img_round_up(in.size.width, EXTREMES_RUN), stripes };
    }
    return pass;
}
