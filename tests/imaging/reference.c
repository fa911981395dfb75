#include "tests/imaging/reference.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/ops/filters.h"
#include "tests/support/support.h"

/* The alpha that weighs a sample of this plane. */
static int weight_at(const img_image *image, unsigned plane, int64_t x, int64_t y, int otherwise)
{
    const bool weighted = image->layout.alpha && !is_alpha(image, plane);
    return weighted ? sample(image, image->layout.plane_count - 1, x, y) : otherwise;
}

typedef struct {
    uint32_t first, count;
    const int16_t *weights;
} taps;

static taps taps_of(const img_resize *resize, const uint8_t *tables, unsigned plane, unsigned axis,
                    uint32_t i)
{
    const img_filter *filter = &resize->filters[plane][axis];
    const int32_t *first = (const int32_t *)(tables + resize->tables[plane][axis]);
    const uint32_t count = img_filter_taps(filter);
    if (resize->reversed[axis])
        i = filter->count - 1 - i;
    require(first[i] + count <= filter->valid.end);
    return (taps){ first[i], count, (const int16_t *)(first + filter->count) + (size_t)i * count };
}

static int resized(const img_resize *resize, const uint8_t *tables, const img_image *in,
                   unsigned plane, uint32_t column, uint32_t row)
{
    const taps x = taps_of(resize, tables, plane, IMG_X, resize->transposed ? row : column);
    const taps y = taps_of(resize, tables, plane, IMG_Y, resize->transposed ? column : row);
    const bool linear = resize->linear && !is_alpha(in, plane);
    const bool products = linear || (resize->alpha && !is_alpha(in, plane));
    const uint16_t *light = (const uint16_t *)tables;

    int64_t sum = 0, alpha_sum = 0;
    for (uint32_t i = 0; i < x.count; i++) {
        int64_t down = 0, alpha_down = 0;
        for (uint32_t j = 0; j < y.count; j++) {
            const int64_t weight =
                y.weights[j] * weight_at(in, plane, x.first + i, y.first + j, linear ? 255 : 1);
            const int value = sample(in, plane, x.first + i, y.first + j);
            down += weight * (linear ? light[value] : value);
            alpha_down += weight;
        }
        sum += x.weights[i] * shift_round(down, products ? 14 : 7);
        alpha_sum += x.weights[i] * shift_round(alpha_down, 6);
    }
    if (linear) {
        int value = 0;
        while (value < 255 &&
               (light[value] + light[value + 1]) * IMG_MAX(alpha_sum, 1) <= sum * 512)
            value++;
        return value;
    }
    return clamp(products ? (sum + (alpha_sum >> 9)) / IMG_MAX(alpha_sum >> 8, 1)
                          : shift_round(sum, 21),
                 255);
}

static int resize(const reference_input *r, unsigned plane, uint32_t x, uint32_t y)
{
    return resized(&r->pass->resize, r->tables, r->in, plane, x, y);
}

static int sharpen(const reference_input *r, unsigned plane, uint32_t x, uint32_t y)
{
    const int own = sample(r->in, plane, x, y);
    return is_alpha(r->in, plane) ? own : clamp(2 * own - resize(r, plane, x, y), 255);
}

static int median(const reference_input *r, unsigned plane, uint32_t x, uint32_t y)
{
    const int64_t reach = r->pass->window / 2;
    int histogram[256] = { 0 }, total = 0;
    for (int64_t v = y - reach; v <= y + reach; v++) {
        for (int64_t u = x - reach; u <= x + reach; u++) {
            histogram[sample(r->in, plane, u, v)] += weight_at(r->in, plane, u, v, 1);
            total += weight_at(r->in, plane, u, v, 1);
        }
    }
    int value = 0;
    for (int seen = histogram[0]; 2 * seen < total;)
        seen += histogram[++value];
    return value;
}

static int convolve(const reference_input *r, unsigned plane, uint32_t x, uint32_t y)
{
    const convolve_table *table = (const convolve_table *)r->tables;
    const int64_t reach = table->reach;
    const int32_t *weight = (const int32_t *)(table + 1);
    int64_t sum = 0, alpha_sum = 0;
    for (int64_t v = y - reach; v <= y + reach; v++) {
        for (int64_t u = x - reach; u <= x + reach; u++) {
            const int64_t weighted = (int64_t)*weight++ * weight_at(r->in, plane, u, v, 1);
            sum += weighted * sample(r->in, plane, u, v);
            alpha_sum += weighted;
        }
    }
    if (is_alpha(r->in, plane) && !table->average)
        return sample(r->in, plane, x, y);
    if (is_alpha(r->in, plane) || !r->in->layout.alpha)
        return clamp(shift_round(sum, table->shift), 255);
    const int64_t divisor = table->average ? IMG_MAX(alpha_sum, 1) : 255 << table->shift;
    return clamp((sum + divisor / 2) / divisor, 255);
}

static uint32_t place_in_tile(uint32_t pixel, uint32_t start, uint32_t period)
{
    int64_t place = (int64_t)pixel - start;
    while (period && place < 0)
        place += period;
    return (uint32_t)(period ? place % period : place);
}

/* A caption's tables are a row of each colour, then its coverage. */
static int stamp_sample(const reference_input *r, unsigned plane, uint32_t column, uint32_t row)
{
    const img_stamp *stamp = &r->pass->stamp;
    if (r->pass->op == &img_caption_op) {
        const img_rgba color = stamp->lettering.caption->color;
        const size_t pitch = img_round_up(stamp->place.width, IMG_PITCH_ALIGN);
        return (int[]){ color.r, color.g, color.b, r->tables[(3 + row) * pitch + column] }[plane];
    }
    const img_layout *layout = &stamp->planes->layout;
    const unsigned colors = img_model_planes(layout->model);
    if (plane == 3 && !layout->alpha)
        return 255;
    return resized(&stamp->resize, r->tables + img_round_up(layout->bytes, CE_ALIGN), stamp->planes,
                   plane == 3 ? colors : IMG_MIN(plane, colors - 1), column, row);
}

static int overlay(const reference_input *r, unsigned plane, uint32_t x, uint32_t y)
{
    const img_stamp *stamp = &r->pass->stamp;
    const uint32_t column = place_in_tile(x, stamp->place.x, stamp->period.width);
    const uint32_t row = place_in_tile(y, stamp->place.y, stamp->period.height);
    const int own = sample(r->in, plane, x, y);
    if (column >= stamp->place.width || row >= stamp->place.height)
        return own;

    const int cover = divide_by_255(stamp_sample(r, 3, column, row) * stamp->opacity);
    if (is_alpha(r->in, plane))
        return divide_by_255(cover * 255 + own * (255 - cover));
    const int over = cover * 255, under = weight_at(r->in, plane, x, y, 255) * (255 - cover);
    const int color = stamp_sample(r, plane, column, row);
    return cover ? (over * color + under * own + (over + under) / 2) / (over + under) : own;
}

static int64_t bounce(int64_t place, int64_t samples)
{
    while (place < 0 || place >= samples)
        place = place < 0 ? -1 - place : 2 * samples - 1 - place;
    return place;
}

static int extend(const reference_input *r, unsigned plane, uint32_t x, uint32_t y)
{
    const img_extension *extension = &r->pass->extension;
    const img_size in = r->pass->in.size;
    const int64_t u = (int64_t)x - extension->pad.left, v = (int64_t)y - extension->pad.top;
    return extension->mirror ? sample(r->in, plane, bounce(u, in.width), bounce(v, in.height))
                             : sample(r->in, plane, u, v);
}

/* Catmull-Rom, at a fraction of 256. The second weight takes what rounding leaves. */
static int64_t cubic_weight(int64_t fraction, int tap)
{
    const double t = (double)fraction / 256;
    const int64_t first = -llround(512 * t * (1 - t) * (1 - t)),
                  last = -llround(512 * t * t * (1 - t));
    const int64_t third = llround(512 * t * (1 + 4 * t - 3 * t * t));
    return (const int64_t[]){ first, 1024 - first - third - last, third, last }[tap];
}

static int rotate(const reference_input *r, unsigned plane, uint32_t x, uint32_t y)
{
    const img_rotation *turn = &r->pass->rotation;
    const img_size in = r->pass->in.size, out = r->pass->out.size;
    const int64_t one = 1 << ROTATE_ANGLE_BITS;
    const int64_t across = 2 * (int64_t)x + 1 - out.width, down = 2 * (int64_t)y + 1 - out.height;
    const int64_t u = (across * turn->cosine + down * turn->sine + (in.width - 1) * one) >> 21;
    const int64_t v = (down * turn->cosine - across * turn->sine + (in.height - 1) * one) >> 21;
    const int back[] = { turn->background.r, turn->background.g, turn->background.b, 0 };

    int64_t sum = 0, alpha_sum = 0;
    for (int j = 0; j < 4; j++) {
        int64_t line = 0, alpha_line = 0;
        for (int i = 0; i < 4; i++) {
            const int64_t column = (u >> 8) - 1 + i, row = (v >> 8) - 1 + j;
            const bool inside = column >= 0 && column < in.width && row >= 0 && row < in.height;
            const int64_t weight =
                cubic_weight(u & 255, i) *
                (inside ? weight_at(r->in, 0, column, row, 255) : turn->background.a);
            line += weight * (inside ? sample(r->in, plane, column, row) : back[plane]);
            alpha_line += weight * 256;
        }
        sum += cubic_weight(v & 255, j) * shift_round(line, 10);
        alpha_sum += cubic_weight(v & 255, j) * shift_round(alpha_line, 10);
    }
    const int64_t alpha = alpha_sum >> 8;
    return clamp(is_alpha(r->in, plane) ? shift_round(alpha, 10)
                                        : (sum + alpha / 2) / IMG_MAX(alpha, 1),
                 255);
}

static reference_twin *twin_of(const img_op *op)
{
    static const struct {
        const img_op *op;
        reference_twin *twin;
    } twins[] = {
        { &img_resize_op, resize },
        { &img_compose_op, reference_compose },
        { &img_sharpen_op, sharpen },
        { &img_median_op, median },
        { &img_convolve_op, convolve },
        { &img_overlay_op, overlay },
        { &img_caption_op, overlay },
        { &img_extend_op, extend },
        { &img_rotate_op, rotate },
        { &img_extremes_op, reference_extremes },
        { &img_histogram_op, reference_histogram },
        { &img_interest_op, reference_interest },
    };
    size_t i = 0;
    while (i < IMG_COUNT(twins) && twins[i].op != op)
        i++;
    require(i < IMG_COUNT(twins));
    return twins[i].twin;
}

img_image reference_render(const img_chain *chain, const uint8_t *tables, const img_image *source)
{
    img_image in = *source;
    for (const img_pass *pass = chain->passes; pass < chain->passes + chain->count; pass++) {
        const img_shape shape = pass->out;
        img_image out = { img_layout_make(shape.model, shape.alpha, shape.size, shape.chroma_step),
                          NULL };
        out.data = calloc(1, out.layout.bytes);
        require(out.data);

        const reference_input input = { pass, tables + pass->tables, &in };
        reference_twin *twin = twin_of(pass->op);
        for (unsigned plane = 0; plane < out.layout.plane_count; plane++) {
            for (uint32_t y = 0; y < out.layout.planes[plane].height; y++) {
                for (uint32_t x = 0; x < out.layout.planes[plane].width; x++)
                    img_row(&out, plane, y)[x] = (uint8_t)twin(&input, plane, x, y);
            }
        }
        if (pass != chain->passes)
            free(in.data);
        in = out;
    }
    return in;
}
