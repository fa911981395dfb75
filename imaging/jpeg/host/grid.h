/* A component's coefficients, while a progression builds them up. A block keeps only those that the
 * scaled transform will read. Of the others, later scans need only know which are not zero. */
#ifndef IMG_JPEG_HOST_GRID_H
#define IMG_JPEG_HOST_GRID_H

#include "imaging/jpeg/idct.h"

/* What a block keeps: a square of coefficients by rows, and one more place for all the rest. */
typedef struct {
    unsigned side;
    uint64_t kept;      /* a bit for each, in zigzag order */
    uint8_t places[64]; /* likewise */
    size_t stride;
} img_jpeg_square;

typedef struct {
    img_size blocks;
    img_size inner; /* the blocks that no edge cuts; the others keep everything */
    img_jpeg_square scaled, full;
    uint64_t *nonzero; /* for each block, in zigzag order */
    int16_t *inner_values, *edge_values;
} img_jpeg_grid;

typedef struct {
    const img_jpeg_square *square;
    uint64_t *nonzero;
    int16_t *values;
} img_jpeg_block;

/* A multiple of 64, and enough for any side. */
size_t img_jpeg_grid_bytes(const img_jpeg_component *);
void img_jpeg_grid_init(img_jpeg_grid *, const img_jpeg_component *, unsigned side, void *memory);
void img_jpeg_grid_transform(const img_jpeg_grid *, const img_jpeg_plane *);

static inline img_jpeg_block img_jpeg_grid_at(const img_jpeg_grid *grid, size_t x, size_t y)
{
    uint64_t *nonzero = grid->nonzero + y * grid->blocks.width + x;
    if (x < grid->inner.width && y < grid->inner.height) {
        const size_t index = y * grid->inner.width + x;
        return (img_jpeg_block){ &grid->scaled, nonzero,
                                 grid->inner_values + index * grid->scaled.stride };
    }
    /* The right column, if there is one, and then the bottom row. */
    const size_t column = y * (grid->blocks.width - grid->inner.width);
    const size_t index = column + (y < grid->inner.height ? 0 : x);
    return (img_jpeg_block){ &grid->full, nonzero, grid->edge_values + index * grid->full.stride };
}

#endif
