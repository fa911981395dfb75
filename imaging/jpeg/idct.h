/* The host's forms of the transform in kernels/jpeg_idct.h. */
#ifndef IMG_JPEG_IDCT_H
#define IMG_JPEG_IDCT_H

#include "imaging/jpeg/decode.h"
#include "imaging/jpeg/isa.h"

/* For multiply-adds, which want two terms side by side. */
typedef struct {
    int16_t quant[4][8][2];  /* [pair][u][member] */
    int16_t enough[4][8][2]; /* likewise */
    int16_t down[4][4][2];   /* [y][pair][member] */
    int16_t across[4][4][2]; /* [pair][x][member]; up to a side of 4, two values of x twice over */
} img_jpeg_paired;

/* The pairs are (0, 2), (1, 3), (4, 6) and (5, 7). */
static inline unsigned img_jpeg_paired_frequency(unsigned pair, unsigned member)
{
    return pair / 2 * 4 + pair % 2 + 2 * member;
}

/* A component's transform, and the plane that it fills. */
typedef struct {
    jpeg_idct idct;
    /* Products stay within 16 bits, since quantisers stop at JPEG_COEFFICIENT_MAX and coefficients
     * at what is enough to reach it. */
    int16_t quant[64], enough[64];
    int16_t across[2][64]; /* `inner` and `right`, transposed */
    img_jpeg_paired paired;
    img_size blocks;
    uint8_t *samples;
    size_t pitch;
    img_jpeg_isa isa;
} img_jpeg_plane;

/* Neighbours in a row of blocks, each stored by rows. In memory they come in groups. */
typedef struct {
    const int16_t *next;
    size_t size;           /* of a block, in coefficients: see img_jpeg_block_size */
    unsigned group, taken; /* blocks in a group, and of the present one */
    size_t gap;            /* coefficients between groups */
} img_jpeg_block_row;

static inline const int16_t *img_jpeg_take_block(img_jpeg_block_row *blocks)
{
    const int16_t *block = blocks->next;
    blocks->next += blocks->size;
    if (++blocks->taken == blocks->group) {
        blocks->taken = 0;
        blocks->next += blocks->gap;
    }
    return block;
}

void img_jpeg_plane_init(img_jpeg_plane *, const img_jpeg_component *, unsigned side,
                         const img_image *, unsigned index, img_jpeg_isa);

/* How many of a block's coefficients the transform reads. Unless that is all, the last has no
 * weight. */
static inline unsigned img_jpeg_block_size(const jpeg_idct *idct)
{
    const bool cut = idct->cut_column != UINT32_MAX || idct->cut_row != UINT32_MAX;
    return cut || idct->side > 4 ? 64 : idct->side > 2 ? 32 : 16;
}

/* Transforms `count` blocks, from a given column and row on. Those outside the plane are left out.
 */
void img_jpeg_idct_row(const img_jpeg_plane *, img_jpeg_block_row *, uint32_t column, uint32_t row,
                       uint32_t count);

/* Its inner loop, for pairs of blocks that no edge cuts. */
void img_jpeg_idct_pairs_avx2(const img_jpeg_plane *, img_jpeg_block_row *, uint8_t *out,
                              uint32_t pairs);

#endif
