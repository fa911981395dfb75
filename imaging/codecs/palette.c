/* Choosing a palette: samples of the picture are cut into boxes where that removes the most
 * variance, and a few rounds of k-means then move each box's mean. */
#include "imaging/codecs/palette.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SAMPLES = 1 << 16, REFINE_ROUNDS = 3, SET_BITS = 10, LANES = 4 };

/* Whole numbers, which doubles and floats hold exactly: a cluster's stay under 2^53, and squared
 * distances under 2^24. */
typedef struct {
    double sums[3], weight;
} cluster;

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef uint32_t lane_ints __attribute__((vector_size(sizeof(lanes))));

/* A colour in each lane. */
typedef struct {
    lanes rgb[3];
} lane_colors;

static const float FAR_AWAY = 1 << 20;

typedef struct {
    img_sample *samples;
    uint32_t count;
    cluster all;
    /* Its best cut: samples up to `level` on `axis` go one way. */
    unsigned axis, level;
    double gain;
} box;

static size_t count_shown(const img_image *image)
{
    const img_plane *plane = &image->layout.planes[0];
    size_t count = 0;
    for (uint32_t y = 0; y < plane->height; y++) {
        const img_color_row row = img_color_row_at(image, y);
        for (uint32_t x = 0; x < plane->width; x++)
            count += img_color_row_shows(&row, x);
    }
    return count;
}

/* False as soon as there are more than `limit`. */
static bool list_colors(img_palette *palette, const img_image *image, unsigned limit)
{
    const img_plane *plane = &image->layout.planes[0];
    uint32_t set[1 << SET_BITS] = { 0 };
    for (uint32_t y = 0; y < plane->height; y++) {
        const img_color_row row = img_color_row_at(image, y);
        for (uint32_t x = 0; x < plane->width; x++) {
            if (!img_color_row_shows(&row, x))
                continue;
            const img_color color = img_color_row_get(&row, x);
            const uint32_t key = 1 << 24 | color.rgb[0] << 16 | color.rgb[1] << 8 | color.rgb[2];
            size_t slot = key * 0x9E3779B1U >> (32 - SET_BITS);
            while (set[slot] && set[slot] != key)
                slot = (slot + 1) % IMG_COUNT(set);
            if (set[slot])
                continue;
            if (palette->count == limit)
                return false;
            set[slot] = key;
            palette->colors[palette->count++] = color;
        }
    }
    return true;
}

static cluster cluster_of(img_sample sample)
{
    const uint8_t *rgb = sample.color.rgb;
    const double weight = sample.weight;
    return (cluster){ { rgb[0] * weight, rgb[1] * weight, rgb[2] * weight }, weight };
}

static void cluster_add(cluster *to, cluster more)
{
    for (unsigned i = 0; i < 3; i++)
        to->sums[i] += more.sums[i];
    to->weight += more.weight;
}

/* An empty cluster leaves the colour where it is. */
static void move_to_mean(img_color *color, const cluster *of)
{
    for (unsigned i = 0; of->weight && i < 3; i++)
        color->rgb[i] = (uint8_t)((2 * of->sums[i] + of->weight) / (2 * of->weight));
}

/* One pixel from each run of those shown, at a changing place so that no pattern can hide. */
static uint32_t take_samples(img_sample *samples, const img_image *image, size_t shown)
{
    const img_plane *plane = &image->layout.planes[0];
    const size_t run = img_div_up(shown, MAX_SAMPLES);
    uint32_t count = 0;
    size_t seen = 0, next = 0;
    for (uint32_t y = 0; y < plane->height; y++) {
        const img_color_row row = img_color_row_at(image, y);
        for (uint32_t x = 0; x < plane->width; x++) {
            if (img_color_row_shows(&row, x) && seen++ == next) {
                samples[count++] = (img_sample){ img_color_row_get(&row, x), .weight = 1 };
                next = count * run + ((uint64_t)(count * 0x9E3779B1U) * run >> 32);
            }
        }
    }
    return count;
}

/* How much the sum of squared errors falls if `part` gets a mean of its own. */
static double gain_of_cut(const cluster *all, const cluster *part)
{
    const double whole = all->weight, own = part->weight;
    double squares = 0;
    for (unsigned i = 0; i < 3; i++) {
        const double apart = part->sums[i] * whole - all->sums[i] * own;
        squares += apart * apart;
    }
    return squares / (whole * own * (whole - own));
}

/* The first and the last slice are not empty. */
static void try_cuts(box *of, unsigned axis, const cluster *slices, unsigned low, unsigned high)
{
    const cluster all = of->all;
    cluster below = { 0 };
    double best_gain = of->gain;
    unsigned best_level = high;
    for (unsigned level = low; level < high; level++) {
        cluster_add(&below, slices[level]);
        const double gain = gain_of_cut(&all, &below);
        best_level = gain > best_gain ? level : best_level;
        best_gain = IMG_MAX(gain, best_gain);
    }
    if (best_level < high)
        *of = (box){ of->samples, of->count, all, axis, best_level, best_gain };
}

/* The slices, one for each level of each axis, are empty before and after. */
static box make_box(img_sample *samples, uint32_t count, cluster slices[3][256])
{
    cluster all = { 0 };
    unsigned low[3] = { 255, 255, 255 }, high[3] = { 0 };
    for (uint32_t i = 0; i < count; i++) {
        const cluster own = cluster_of(samples[i]);
        cluster_add(&all, own);
        for (unsigned axis = 0; axis < 3; axis++) {
            const unsigned level = samples[i].color.rgb[axis];
            cluster_add(&slices[axis][level], own);
            low[axis] = IMG_MIN(low[axis], level);
            high[axis] = IMG_MAX(high[axis], level);
        }
    }
    box made = { samples, count, .all = all };
    for (unsigned axis = 0; count && axis < 3; axis++) {
        try_cuts(&made, axis, slices[axis], low[axis], high[axis]);
        memset(slices[axis] + low[axis], 0, (high[axis] - low[axis] + 1) * sizeof(cluster));
    }
    return made;
}

/* Leaves the lower part in `whole`, and returns the upper. */
static box cut_box(box *whole, cluster slices[3][256])
{
    img_sample *samples = whole->samples;
    const uint32_t count = whole->count;
    uint32_t lower = 0;
    for (uint32_t i = 0; i < count; i++) {
        const bool is_lower = samples[i].color.rgb[whole->axis] <= whole->level;
        const img_sample sample = samples[i];
        samples[i] = samples[lower];
        samples[lower] = sample;
        lower += is_lower;
    }
    *whole = make_box(samples, lower, slices);
    return make_box(samples + lower, count - lower, slices);
}

static unsigned cut_boxes(box *boxes, img_sample *samples, uint32_t sample_count, unsigned limit)
{
    cluster slices[3][256] = { 0 };
    boxes[0] = make_box(samples, sample_count, slices);
    unsigned count = 1;
    for (; count < limit; count++) {
        box *best = NULL;
        double gain = 0;
        for (unsigned i = 0; i < count; i++) {
            best = boxes[i].gain > gain ? &boxes[i] : best;
            gain = IMG_MAX(boxes[i].gain, gain);
        }
        if (!best)
            break;
        boxes[count] = cut_box(best, slices);
    }
    return count;
}

static inline lanes distances(const lane_colors *a, const lane_colors *b)
{
    const lanes red = a->rgb[0] - b->rgb[0], green = a->rgb[1] - b->rgb[1];
    const lanes blue = a->rgb[2] - b->rgb[2];
    return red * red + green * green + blue * blue;
}

static inline lane_ints choose(lane_ints mask, lane_ints yes, lane_ints no)
{
    return (yes & mask) | (no & ~mask);
}

/* The palette, both with each colour in every lane and with a colour to a lane. */
typedef struct {
    unsigned count;
    lane_colors spread[IMG_PALETTE_MAX], packed[IMG_PALETTE_MAX / LANES];
} lane_palette;

/* By the triangle inequality, a colour that is twice as far from a box's own as a sample is cannot
 * be nearer to that sample. This lists those that are within reach of any of its samples. */
static unsigned list_neighbors(uint8_t *neighbors, const lane_palette *palette, unsigned home,
                               uint32_t farthest)
{
    enum { GROUP = 32 };
    unsigned count = 0;
    for (unsigned first = 0; first < palette->count; first += GROUP) {
        lane_ints near = { 0 };
        for (unsigned i = 0; i < GROUP; i += LANES) {
            const lanes apart =
                distances(&palette->packed[(first + i) / LANES], &palette->spread[home]);
            near |= (lane_ints)(apart <= 4 * (float)farthest) & (lane_ints){ 1, 2, 4, 8 } << i;
        }
        for (uint32_t bits = near[0] | near[1] | near[2] | near[3]; bits; bits &= bits - 1)
            neighbors[count++] = first + __builtin_ctz(bits);
    }
    return count;
}

/* Gives each sample to the nearest of those colours. */
static void assign_samples(cluster *clusters, const lane_palette *palette, const box *of,
                           const uint8_t *neighbors, unsigned count)
{
    for (uint32_t first = 0; first < of->count; first += LANES) {
        const img_sample *samples = of->samples + first;
        const unsigned last = IMG_MIN(of->count - first, LANES) - 1;
        lane_colors own;
        for (unsigned c = 0; c < 3; c++) {
            const lanes levels = { samples[0].color.rgb[c], samples[IMG_MIN(1, last)].color.rgb[c],
                                   samples[IMG_MIN(2, last)].color.rgb[c],
                                   samples[last].color.rgb[c] };
            own.rgb[c] = levels;
        }
        lanes least = (lanes){ 0 } + FAR_AWAY;
        lane_ints best = { 0 };
        for (unsigned n = 0; n < count; n++) {
            const lanes distance = distances(&own, &palette->spread[neighbors[n]]);
            const lane_ints nearer = (lane_ints)(distance < least);
            best = choose(nearer, (lane_ints){ 0 } + neighbors[n], best);
            for (unsigned i = 0; i < LANES; i++)
                least[i] = IMG_MIN(distance[i], least[i]);
        }
        for (unsigned i = 0; i <= last; i++)
            cluster_add(&clusters[best[i]], cluster_of(samples[i]));
    }
}

static void refine(img_palette *palette, const box *boxes)
{
    lane_palette in_lanes = { .count = palette->count };
    for (unsigned i = 0; i < IMG_PALETTE_MAX; i++) {
        for (unsigned c = 0; c < 3; c++) {
            const float level = i < palette->count ? (float)palette->colors[i].rgb[c] : FAR_AWAY;
            in_lanes.spread[i].rgb[c] += level;
            in_lanes.packed[i / LANES].rgb[c][i % LANES] = level;
        }
    }
    cluster clusters[IMG_PALETTE_MAX] = { 0 };
    for (unsigned home = 0; home < palette->count; home++) {
        uint32_t farthest = 0;
        for (uint32_t i = 0; i < boxes[home].count; i++) {
            const uint32_t rank = img_palette_rank(palette, home, boxes[home].samples[i].color);
            farthest = IMG_MAX(farthest, rank >> 8);
        }
        uint8_t neighbors[IMG_PALETTE_MAX];
        const unsigned count = list_neighbors(neighbors, &in_lanes, home, farthest);
        assign_samples(clusters, &in_lanes, &boxes[home], neighbors, count);
    }
    for (unsigned i = 0; i < palette->count; i++)
        move_to_mean(&palette->colors[i], &clusters[i]);
}

void img_palette_cut(img_palette *palette, img_sample *samples, uint32_t count, unsigned limit)
{
    box boxes[IMG_PALETTE_MAX];
    palette->count = count ? cut_boxes(boxes, samples, count, limit - palette->transparent) : 0;
    for (unsigned i = 0; i < palette->count; i++)
        move_to_mean(&palette->colors[i], &boxes[i].all);
    for (unsigned round = 0; palette->count < count && round < REFINE_ROUNDS; round++)
        refine(palette, boxes);
}

bool img_palette_choose(img_palette *out, const img_image *image, unsigned limit)
{
    const img_plane *plane = &image->layout.planes[0];
    const size_t shown = count_shown(image);
    *out = (img_palette){ .transparent = shown < (size_t)plane->width * plane->height };
    if (list_colors(out, image, limit - out->transparent))
        return true;

    img_sample *samples = malloc(MAX_SAMPLES * sizeof *samples);
    if (!samples)
        return false;
    img_palette_cut(out, samples, take_samples(samples, image, shown), limit);
    free(samples);
    return true;
}
