#include "imaging/jpeg/idct.h"

static void pair_up(img_jpeg_plane *plane, unsigned pair, unsigned member)
{
    img_jpeg_paired *paired = &plane->paired;
    const unsigned frequency = img_jpeg_paired_frequency(pair, member);
    for (unsigned u = 0; u < 8; u++) {
        paired->quant[pair][u][member] = plane->quant[8 * frequency + u];
        paired->enough[pair][u][member] = plane->enough[8 * frequency + u];
    }
    for (unsigned i = 0; i < 4; i++) {
        const unsigned x = plane->idct.side > 4 ? i : i % 2;
        paired->down[i][pair][member] = plane->idct.inner[i][frequency];
        paired->across[pair][i][member] = plane->idct.inner[x][frequency];
    }
}

void img_jpeg_plane_init(img_jpeg_plane *plane, const img_jpeg_component *component, unsigned side,
                         const img_image *image, unsigned index, img_jpeg_isa isa)
{
    img_jpeg_idct_init(&plane->idct, component, side);
    plane->blocks = img_jpeg_blocks(component);
    plane->samples = img_row(image, index, 0);
    plane->pitch = image->layout.planes[index].pitch;
    plane->isa = isa;
    for (unsigned i = 0; i < 8; i++) {
        for (unsigned j = 0; j < 8; j++) {
            const int quant = IMG_MIN(component->quant[8 * i + j], JPEG_COEFFICIENT_MAX);
            plane->quant[8 * i + j] = (int16_t)quant;
            plane->enough[8 * i + j] =
                (int16_t)(quant ? (JPEG_COEFFICIENT_MAX - 1) / quant + 1 : 0);
            plane->across[0][8 * i + j] = plane->idct.inner[j][i];
            plane->across[1][8 * i + j] = plane->idct.right[j][i];
        }
    }
    for (unsigned i = 0; i < 8; i++)
        pair_up(plane, i / 2, i % 2);
}

IMG_JPEG_INLINE int16_t clamp(int16_t value, int16_t limit)
{
    const int16_t low = (int16_t)-limit, capped = IMG_MIN(value, limit);
    return IMG_MAX(capped, low);
}

IMG_JPEG_INLINE int weigh(const int16_t weights[8], const int16_t *column, unsigned span)
{
    int sum = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < span; i++)
        sum += weights[i] * column[8 * i];
    return sum;
}

/* Reads the top-left `span` x `span` coefficients. Rows vectorise well if not unrolled first. */
IMG_JPEG_INLINE void transform(const img_jpeg_plane *plane, const int16_t *block, uint8_t *out,
                               bool cut_right, bool cut_below, unsigned span)
{
    const int16_t(*down)[8] = cut_below ? plane->idct.bottom : plane->idct.inner;
    const int16_t *across = plane->across[cut_right];
    const int16_t *quant = plane->quant, *enough = plane->enough;
    const unsigned side = plane->idct.side;
    int16_t scaled[64], middle[8][8];
    uint8_t samples[8][8];
    for (unsigned i = 0; i < 8 * span; i++)
        scaled[i] = clamp((int16_t)(clamp(block[i], enough[i]) * quant[i]), JPEG_COEFFICIENT_MAX);
    for (unsigned y = 0; y < side; y++) {
#pragma GCC unroll 1
        for (unsigned i = 0; i < 8; i++)
            middle[y][i] = jpeg_idct_middle(weigh(down[y], scaled + i, span));
    }
    for (unsigned y = 0; y < side; y++) {
#pragma GCC unroll 1
        for (unsigned i = 0; i < 8; i++)
            samples[y][i] = jpeg_idct_sample(weigh(middle[y], across + i, span));
    }
    for (unsigned y = 0; y < side; y++, out += plane->pitch) {
        for (unsigned x = 0; x < span && x < side; x++)
            out[x] = samples[y][x];
    }
}

static void transform_any(const img_jpeg_plane *plane, const int16_t *block, uint8_t *out,
                          bool cut_right, bool cut_below)
{
    if (cut_right || cut_below || plane->idct.side > 4)
        transform(plane, block, out, cut_right, cut_below, 8);
    else if (plane->idct.side > 2)
        transform(plane, block, out, false, false, 4);
    else
        transform(plane, block, out, false, false, 2);
}

void img_jpeg_idct_row(const img_jpeg_plane *plane, img_jpeg_block_row *blocks, uint32_t column,
                       uint32_t row, uint32_t count)
{
    if (row >= plane->blocks.height)
        return;
    const jpeg_idct *idct = &plane->idct;
    const uint32_t end = IMG_MIN(column + count, plane->blocks.width);
    uint8_t *out = plane->samples + row * plane->pitch * idct->side;
#ifdef IMG_JPEG_TARGET_AVX2
    if (plane->isa == IMG_JPEG_AVX2 && row != idct->cut_row && column < end) {
        const uint32_t pairs = (IMG_MIN(end, idct->cut_column) - column) / 2;
        img_jpeg_idct_pairs_avx2(plane, blocks, out + column * idct->side, pairs);
        column += 2 * pairs;
    }
#endif
    for (; column < end; column++)
        transform_any(plane, img_jpeg_take_block(blocks), out + column * idct->side,
                      column == idct->cut_column, row == idct->cut_row);
}
