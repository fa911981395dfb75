#include "imaging/jpeg/host/grid.h"

#include <string.h>

#include "imaging/jpeg/standard.h"

enum { FULL_STRIDE = 65, BATCH_BLOCKS = 64 };

static img_jpeg_square make_square(unsigned side)
{
    img_jpeg_square square = { side, .stride = side * side + 1 };
    for (unsigned z = 0; z < 64; z++) {
        const unsigned u = img_jpeg_zigzag[z] % 8, v = img_jpeg_zigzag[z] / 8;
        const bool kept = u < side && v < side;
        square.kept |= (uint64_t)kept << z;
        square.places[z] = kept ? v * side + u : side * side;
    }
    return square;
}

size_t img_jpeg_grid_bytes(const img_jpeg_component *component)
{
    const img_size blocks = img_jpeg_blocks(component);
    const size_t a_block = sizeof(uint64_t) + FULL_STRIDE * sizeof(int16_t);
    /* The one more lets the last block's rows be read eight values at a time. */
    return img_round_up(((size_t)blocks.width * blocks.height + 1) * a_block, 64);
}

void img_jpeg_grid_init(img_jpeg_grid *grid, const img_jpeg_component *component, unsigned side,
                        void *memory)
{
    const img_size blocks = img_jpeg_blocks(component);
    const img_size inner = { component->size.width / 8, component->size.height / 8 };
    const size_t count = (size_t)blocks.width * blocks.height;
    const size_t inner_count = (size_t)inner.width * inner.height;
    *grid = (img_jpeg_grid){ blocks, inner, make_square(side), make_square(8), .nonzero = memory };
    grid->inner_values = (int16_t *)(grid->nonzero + count);
    grid->edge_values = grid->inner_values + inner_count * grid->scaled.stride;
    const int16_t *end = grid->edge_values + (count - inner_count + 1) * FULL_STRIDE;
    memset(memory, 0, (const uint8_t *)end - (const uint8_t *)memory);
}

/* What lies beside the square does not matter, since the transform gives it no weight. */
void img_jpeg_grid_transform(const img_jpeg_grid *grid, const img_jpeg_plane *plane)
{
    int16_t batch[BATCH_BLOCKS][64] = { 0 };
    for (uint32_t y = 0; y < grid->blocks.height; y++) {
        for (uint32_t x = 0; x < grid->blocks.width; x += BATCH_BLOCKS) {
            const uint32_t count = IMG_MIN(grid->blocks.width - x, BATCH_BLOCKS);
            for (uint32_t i = 0; i < count; i++) {
                const img_jpeg_block block = img_jpeg_grid_at(grid, x + i, y);
                const size_t side = block.square->side;
                for (size_t v = 0; v < side; v++)
                    memcpy(batch[i] + 8 * v, block.values + side * v, 8 * sizeof(int16_t));
            }
            img_jpeg_idct_row(plane,
                              &(img_jpeg_block_row){ .next = *batch, .size = 64, .group = 1 }, x, y,
                              count);
        }
    }
}
