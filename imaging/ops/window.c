/* The passes that look at a square window around each pixel: the median, and convolution. */
#include <math.h>

#include "imaging/ops/ops.h"
#include "kernels/ops/filters.h"

static img_range median_needs(const img_pass *pass, img_range rows)
{
    return img_pass_widen(pass, rows, pass->window / 2);
}

static double median_cost(const img_pass *pass)
{
    return img_shape_samples(pass->in) * pass->window * pass->window * 9;
}

static void describe_median(const img_pass_item *item, void *task)
{
    *(median_task *)task =
        (median_task){ img_pass_describe(item), .reach = (int32_t)item->pass->window / 2 };
}

const img_op img_median_op = { median_needs, median_cost,
                               .kernel = { "median", sizeof(median_task),
                                           .describe = describe_median } };

img_pass img_median_pass(img_shape shape, unsigned window)
{
    return (img_pass){ &img_median_op, shape, shape, .window = window };
}

static size_t weight_count(const img_pass *pass)
{
    return (size_t)pass->convolution->side * pass->convolution->side;
}

static img_range convolve_needs(const img_pass *pass, img_range rows)
{
    return img_pass_widen(pass, rows, pass->convolution->side / 2);
}

static double convolve_cost(const img_pass *pass)
{
    return img_shape_samples(pass->in) * (double)weight_count(pass) * 2;
}

static size_t place_weights(img_pass *pass)
{
    return sizeof(convolve_table) + weight_count(pass) * sizeof(int32_t);
}

static bool write_weights(const img_pass *pass, uint8_t *tables)
{
    const float *weights = pass->convolution->weights;
    double sum = 0, magnitude = 0;
    for (size_t i = 0; i < weight_count(pass); i++) {
        sum += weights[i];
        magnitude += fabsf(weights[i]);
    }
    convolve_table *table = (convolve_table *)tables;
    table->reach = (int32_t)pass->convolution->side / 2;
    /* Decimals that should cancel, such as 0.1, 0.2 and -0.3, do not quite. */
    table->average = fabs(sum) > magnitude * 1e-6;
    const double divisor = table->average ? sum : 1, gain = fmax(magnitude / fabs(divisor), 1);

    /* As many bits of fraction as sums of samples, or of their products with alpha, leave. */
    const int room = pass->in.alpha ? 14 : 22;
    table->shift = IMG_MAX(room - 1 - ilogb(gain), 1);
    const double one = fmin(1 << table->shift, (1 << room) / gain) / divisor;

    /* Rounding the running total keeps the sum exact. */
    int32_t *rounded = (int32_t *)(table + 1);
    double running = 0;
    for (size_t i = 0; i < weight_count(pass); i++) {
        const long before = lround(running);
        running += weights[i] * one;
        rounded[i] = (int32_t)(lround(running) - before);
    }
    return true;
}

const img_op img_convolve_op = { convolve_needs, convolve_cost, .kernel.name = "convolve",
                                 .place_tables = place_weights, .write_tables = write_weights };

img_pass img_convolve_pass(img_shape shape, const img_convolution *convolution)
{
    return (img_pass){ &img_convolve_op, shape, shape, .convolution = convolution };
}
