#include "imaging/measure/summaries.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/ops/summary.h"

/* Stretching a narrower range of lightness would show nothing but noise. */
enum { NARROWEST_RANGE = 4 };

enum { ALPHA = 3, CHANNELS };

typedef struct {
    const img_image *extremes;
    int threshold;
    int color[CHANNELS]; /* multiplied by alpha, as the extremes are */
} border;

/* Grey stands for each colour, and a picture without alpha is opaque. */
static int extreme(const img_image *extremes, unsigned channel, uint32_t stripe, size_t place)
{
    const unsigned colors = img_model_planes(extremes->layout.model);
    if (channel == ALPHA && !extremes->layout.alpha)
        return 255;
    return img_row(extremes, channel == ALPHA ? colors : channel % colors, stripe)[place];
}

static border border_of(const img_image *extremes, const img_spec *spec)
{
    const img_rgba given = spec->trim_color.color;
    border b = { extremes, spec->trim, { given.r, given.g, given.b, 255 } };
    for (unsigned channel = 0; channel < CHANNELS; channel++)
        b.color[channel] = spec->trim_color.given ? (b.color[channel] * given.a + 127) / 255
                                                  : extreme(extremes, channel, 0, EXTREMES_CORNER);
    return b;
}

/* `low` and `high` are places in a row of extremes. */
static bool stands_out(const border *b, uint32_t stripe, size_t low, size_t high)
{
    for (unsigned channel = 0; channel < CHANNELS; channel++) {
        if (b->color[channel] - extreme(b->extremes, channel, stripe, low) > b->threshold ||
            extreme(b->extremes, channel, stripe, high) - b->color[channel] > b->threshold)
            return true;
    }
    return false;
}

static bool row_stands_out(const border *b, uint32_t y)
{
    const uint32_t row = y % STRIPE_ROWS;
    return stands_out(b, y / STRIPE_ROWS, EXTREMES_ROW_LOWS + row, EXTREMES_ROW_HIGHS + row);
}

static bool column_stands_out(const border *b, uint32_t x)
{
    const img_plane *plane = b->extremes->layout.planes;
    const size_t low = EXTREMES_COLUMNS + x, high = low + (plane->width - EXTREMES_COLUMNS) / 2;
    for (uint32_t stripe = 0; stripe < plane->height; stripe++) {
        if (stands_out(b, stripe, low, high))
            return true;
    }
    return false;
}

static void trim_axis(const border *b, bool (*is_content)(const border *, uint32_t), bool symmetric,
                      uint32_t *first, uint32_t *count)
{
    uint32_t begin = 0, end = *count;
    while (begin < end && !is_content(b, begin))
        begin++;
    if (begin == end)
        return;
    while (!is_content(b, end - 1))
        end--;
    *first = symmetric ? IMG_MIN(begin, *count - end) : begin;
    *count = (symmetric ? *count - *first : end) - *first;
}

img_rect img_find_content(const img_image *extremes, img_size picture, const img_spec *spec)
{
    const border b = border_of(extremes, spec);
    img_rect content = { 0, 0, picture.width, picture.height };
    trim_axis(&b, column_stands_out, spec->trim_symmetry & IMG_FLIP_HORIZONTAL, &content.x,
              &content.width);
    trim_axis(&b, row_stands_out, spec->trim_symmetry & IMG_FLIP_VERTICAL, &content.y,
              &content.height);
    return content;
}

img_levels img_find_levels(const img_image *histogram)
{
    uint64_t votes[HISTOGRAM_BINS] = { 0 }, total = 0;
    for (uint32_t stripe = 0; stripe < histogram->layout.planes->height; stripe++) {
        uint32_t own[HISTOGRAM_BINS];
        memcpy(own, img_row(histogram, 0, stripe), sizeof own);
        for (unsigned i = 0; i < HISTOGRAM_BINS; i++) {
            votes[i] += own[i];
            total += own[i];
        }
    }
    int black = 0, white = HISTOGRAM_BINS - 1;
    for (uint64_t darker = votes[black]; darker * 100 <= total && black < white;)
        darker += votes[++black];
    for (uint64_t lighter = votes[white]; lighter * 100 <= total && black < white;)
        lighter += votes[--white];
    return white - black < NARROWEST_RANGE ? (img_levels){ 0, 255 } : (img_levels){ black, white };
}

/* A photographer has seldom put the subject at the edge, so it counts for this much less there. */
static const double EDGE_DISCOUNT = 0.4;

/* Of each line across the axis. Squares favour a subject over a texture. */
static void sum_lines(const img_image *interest, bool vertical, uint32_t count, double *lines)
{
    const img_plane *plane = interest->layout.planes;
    for (uint32_t y = 0; y < plane->height; y++) {
        const uint8_t *row = img_row(interest, 0, y);
        for (uint32_t x = 0; x < plane->width; x++)
            lines[vertical ? y : x] += row[x] * row[x];
    }
    for (uint32_t i = 0; i < count; i++) {
        const double off_centre = (2.0 * i + 1) / count - 1;
        lines[i] *= 1 - EDGE_DISCOUNT * off_centre * off_centre;
    }
}

/* The middle of a window counts most, so that it centres on a subject and does not just hold it. */
static double window_worth(const double *lines, uint32_t count, double centre, double window)
{
    double worth = 0;
    for (uint32_t i = 0; i < count; i++) {
        const double off_centre = ((i + 0.5) / count - centre) / fmax(window / 2, 1.0 / count);
        worth += lines[i] * fmax(1 - off_centre * off_centre, 0);
    }
    return worth;
}

double img_find_focus(const img_image *interest, bool vertical, double window)
{
    const img_plane *plane = interest->layout.planes;
    const uint32_t count = vertical ? plane->height : plane->width;
    double lines[IMG_INTEREST_SIDE] = { 0 };
    sum_lines(interest, vertical, count, lines);

    /* Centres beyond a window's reach count too: the fit moves it back, up against the edge. */
    double best = 0.5, most = window_worth(lines, count, best, window);
    for (uint32_t i = 0; i <= count; i++) {
        const double centre = (double)i / count, worth = window_worth(lines, count, centre, window);
        if (worth > most) {
            best = centre;
            most = worth;
        }
    }
    return best;
}
