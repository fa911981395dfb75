/* A guess depends on the pixels to the left and above, so undoing it cannot use vectors along a
 * row. Instead each lane takes a row, and runs one pixel behind the lane above. A tile of that
 * slanted band is transposed on the way in and on the way out, which also sorts its bytes into
 * planes. */
#include "imaging/codecs/png/filters.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum { LANES = 16 };

typedef uint8_t lanes __attribute__((vector_size(LANES)));

/* Each lane's filter, as masks. Paeth's guess is also Sub's and Up's, if it sees zeros elsewhere.
 */
typedef struct {
    lanes sees_left, sees_above, averages;
} filter_masks;

typedef struct {
    const img_image *image;
    const uint8_t *lines; /* after the first row's filter */
    size_t line_bytes;
    uint32_t top, rows;
    filter_masks masks;
    lanes left[IMG_MAX_PLANES], corner[IMG_MAX_PLANES];
} band;

INLINE lanes load(const uint8_t *bytes)
{
    lanes value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

INLINE lanes choose(lanes mask, lanes yes, lanes no)
{
    return no ^ ((yes ^ no) & mask);
}

INLINE lanes least(lanes a, lanes b)
{
    lanes result;
    for (unsigned i = 0; i < LANES; i++)
        result[i] = IMG_MIN(a[i], b[i]);
    return result;
}

INLINE lanes distance(lanes a, lanes b)
{
    const lanes low = least(a, b);
    return (a - low) | (b - low);
}

/* The corner can be the nearest only if it lies between the other two. */
INLINE lanes paeth(lanes left, lanes above, lanes corner)
{
    const lanes to_left = distance(above, corner), to_above = distance(left, corner);
    const lanes outside =
        (lanes)((least(above, corner) == corner) == (least(left, corner) == corner));
    const lanes to_corner = distance(to_left, to_above) | outside;
    const lanes to_nearer = least(to_left, to_above);
    return choose((lanes)(least(to_nearer, to_corner) == to_nearer),
                  choose((lanes)(to_nearer == to_left), left, above), corner);
}

INLINE lanes guess(filter_masks masks, lanes left, lanes above, lanes corner)
{
    left &= masks.sees_left;
    above &= masks.sees_above;
    corner &= masks.sees_left & masks.sees_above;
    return choose(masks.averages, (left & above) + ((left ^ above) >> 1),
                  paeth(left, above, corner));
}

static filter_masks masks_of(lanes filters)
{
    const lanes both = (lanes)(filters >= IMG_PNG_AVERAGE);
    return (filter_masks){ both | (lanes)(filters == IMG_PNG_SUB),
                           both | (lanes)(filters == IMG_PNG_UP),
                           (lanes)(filters == IMG_PNG_AVERAGE) };
}

void img_png_filter_row(uint8_t *out, img_png_filter filter, const uint8_t *row,
                        const uint8_t *above, size_t size, unsigned pixel_bytes)
{
    const filter_masks masks = masks_of((lanes){ 0 } + (uint8_t)filter);
    for (size_t i = 0; i < size; i += LANES) {
        const lanes stored = load(row + i) - guess(masks, load(row + i - pixel_bytes),
                                                   load(above + i), load(above + i - pixel_bytes));
        memcpy(out + i, &stored, LANES);
    }
}

INLINE void interleave(lanes *restrict out, const lanes *restrict in)
{
#pragma GCC unroll 8
    for (unsigned i = 0; i < LANES / 2; i++) {
        const lanes a = in[i], b = in[i + LANES / 2];
        out[2 * i] =
            __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        out[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
                                                 14, 30, 15, 31);
    }
}

INLINE void transpose(lanes square[LANES])
{
    lanes spare[LANES];
    interleave(spare, square);
    interleave(square, spare);
    interleave(spare, square);
    interleave(square, spare);
}

/* Which of a lane's pixels in the tile at `x` are in the picture. */
typedef struct {
    ptrdiff_t begin, end;
} extent;

static extent inside(const band *b, ptrdiff_t x, unsigned lane)
{
    const ptrdiff_t start = x - lane, width = b->image->layout.planes[0].width;
    return (extent){ IMG_MAX(-start, 0), lane < b->rows ? IMG_MIN(width - start, LANES) : 0 };
}

/* Gives a vector for each byte of a lane's pixels. Left of the picture they are zero. */
INLINE void load_tile(lanes *columns, const band *b, ptrdiff_t x, bool whole, unsigned planes)
{
    for (unsigned lane = 0; lane < LANES; lane++) {
        const ptrdiff_t start = (ptrdiff_t)(lane * b->line_bytes) + (x - lane) * planes;
        uint8_t padded[LANES * IMG_MAX_PLANES];
        if (!whole) {
            const extent part = inside(b, x, lane);
            memset(padded, 0, sizeof padded);
            if (part.begin < part.end)
                memcpy(padded + part.begin * planes, b->lines + (start + part.begin * planes),
                       (part.end - part.begin) * planes);
        }
        for (unsigned i = 0; i < planes; i++)
            columns[i * LANES + lane] = load((whole ? b->lines + start : padded) + i * LANES);
    }
    for (unsigned i = 0; i < planes; i++)
        transpose(columns + i * LANES);
}

INLINE void store_square(const band *b, unsigned plane, ptrdiff_t x, bool whole, lanes *square)
{
    uint8_t *first = img_row(b->image, plane, b->top);
    const ptrdiff_t slant = (ptrdiff_t)b->image->layout.planes[plane].pitch - 1;
    transpose(square);
    for (unsigned lane = 0; lane < LANES; lane++) {
        const extent part = whole ? (extent){ 0, LANES } : inside(b, x, lane);
        if (part.begin < part.end)
            memcpy(first + (lane * slant + x + part.begin), (uint8_t *)&square[lane] + part.begin,
                   part.end - part.begin);
    }
}

INLINE void unfilter_tile(band *b, ptrdiff_t x, bool whole, unsigned planes)
{
    const lanes zero = { 0 }, first_lane = { 255 };
    lanes columns[LANES * IMG_MAX_PLANES], squares[IMG_MAX_PLANES][LANES];
    lanes ceiling[IMG_MAX_PLANES] = { 0 }; /* the row above the band */
    load_tile(columns, b, x, whole, planes);
    for (unsigned i = 0; i < planes && b->top && x < b->image->layout.planes[0].width; i++)
        ceiling[i] = load(img_row(b->image, i, b->top - 1) + x);
#pragma GCC unroll 1
    for (unsigned step = 0; step < LANES; step++) {
#pragma GCC unroll 4
        for (unsigned i = 0; i < planes; i++) {
            const lanes above = __builtin_shufflevector(zero, b->left[i], 15, 16, 17, 18, 19, 20,
                                                        21, 22, 23, 24, 25, 26, 27, 28, 29, 30) |
                                (ceiling[i] & first_lane);
            ceiling[i] = __builtin_shufflevector(ceiling[i], zero, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
                                                 11, 12, 13, 14, 15, 16);
            squares[i][step] = b->left[i] =
                columns[step * planes + i] + guess(b->masks, b->left[i], above, b->corner[i]);
            b->corner[i] = above;
        }
    }
    for (unsigned i = 0; i < planes; i++)
        store_square(b, i, x, whole, squares[i]);
}

static void unfilter_cut_tile(band *b, ptrdiff_t x)
{
    unfilter_tile(b, x, false, b->image->layout.plane_count);
}

static void unfilter_whole_tile(band *restrict b, ptrdiff_t x)
{
    switch (b->image->layout.plane_count) {
    case 1: unfilter_tile(b, x, true, 1); break;
    case 2: unfilter_tile(b, x, true, 2); break;
    case 3: unfilter_tile(b, x, true, 3); break;
    default: unfilter_tile(b, x, true, 4);
    }
}

bool img_png_unfilter(const img_image *out, const uint8_t *lines)
{
    const img_plane *plane = &out->layout.planes[0];
    const size_t line_bytes = 1 + (size_t)plane->width * out->layout.plane_count;
    for (uint32_t top = 0; top < plane->height; top += LANES) {
        const uint32_t rows = IMG_MIN(plane->height - top, LANES);
        lanes filters = { 0 };
        for (unsigned lane = 0; lane < rows; lane++) {
            filters[lane] = lines[(top + lane) * line_bytes];
            if (filters[lane] >= IMG_PNG_FILTER_COUNT)
                return false;
        }
        band b = { out,  lines + top * line_bytes + 1, line_bytes, top,
                   rows, .masks = masks_of(filters) };
        for (ptrdiff_t x = 0; x < plane->width + rows - 1; x += LANES) {
            const bool whole = x && x + LANES <= plane->width && rows == LANES;
            (whole ? unfilter_whole_tile : unfilter_cut_tile)(&b, x);
        }
    }
    return true;
}
