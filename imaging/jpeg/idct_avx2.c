/* Two blocks at a time, one in each half of a vector. A "quad" is four columns of 32-bit sums, or
 * of the pairs of 16-bit terms that one multiply-add turns into them.
 *
 * Even frequencies weigh a sample and its mirror image alike, and odd ones oppositely. So the sum
 * and the difference of those two parts give both samples, for the products of one. */
#include "imaging/jpeg/idct.h"

#ifdef IMG_JPEG_TARGET_AVX2
#include <immintrin.h>
#include <string.h>

#define VECTOR IMG_JPEG_TARGET_AVX2 IMG_JPEG_INLINE

typedef struct {
    __m256i near, far;
} mirrored;

VECTOR __m256i in_both_halves(const void *bytes)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(bytes));
}

VECTOR __m256i clamp(__m256i values, __m256i limit)
{
    return _mm256_max_epi16(_mm256_min_epi16(values, limit),
                            _mm256_sub_epi16(_mm256_setzero_si256(), limit));
}

VECTOR __m256i load_row(const int16_t *left, const int16_t *right, unsigned v)
{
    return _mm256_loadu2_m128i((const __m128i *)right + v, (const __m128i *)left + v);
}

VECTOR __m256i dequantize(const img_jpeg_paired *paired, const int16_t *left, const int16_t *right,
                          unsigned pair, unsigned quad, unsigned side)
{
    const unsigned v = img_jpeg_paired_frequency(pair, 0);
    const __m256i low = load_row(left, right, v);
    const __m256i high = v + 2 < side ? load_row(left, right, v + 2) : low;
    __m256i terms = quad ? _mm256_unpackhi_epi16(low, high) : _mm256_unpacklo_epi16(low, high);
    terms = clamp(terms, in_both_halves(paired->enough[pair][4 * quad]));
    terms = _mm256_mullo_epi16(terms, in_both_halves(paired->quant[pair][4 * quad]));
    return clamp(terms, _mm256_set1_epi16(JPEG_COEFFICIENT_MAX));
}

/* How many pairs have a frequency below `side`. */
VECTOR unsigned pairs_in(unsigned side)
{
    return side > 4 ? IMG_MIN(side - 2, 4) : IMG_MIN(side, 2);
}

VECTOR mirrored mirror(const __m256i parts[2], int shift)
{
    return (mirrored){ _mm256_srai_epi32(_mm256_add_epi32(parts[0], parts[1]), shift),
                       _mm256_srai_epi32(_mm256_sub_epi32(parts[0], parts[1]), shift) };
}

VECTOR mirrored sum_down(const __m256i terms[4], const int16_t weights[4][2], unsigned side)
{
    __m256i parts[2] = { _mm256_set1_epi32(1 << (JPEG_MIDDLE_SHIFT - 1)) };
#pragma GCC unroll 4
    for (unsigned pair = 0; pair < pairs_in(side); pair++) {
        const __m256i two = _mm256_broadcastd_epi32(_mm_loadu_si32(weights[pair]));
        parts[pair % 2] = _mm256_add_epi32(parts[pair % 2], _mm256_madd_epi16(terms[pair], two));
    }
    return mirror(parts, JPEG_MIDDLE_SHIFT);
}

/* `middle` holds one row of eight terms, or two rows of four, which then get half a quad each. */
VECTOR __m256i spread_pair(__m256i middle, unsigned pair, unsigned side)
{
    const int first = 0x05040100 + 0x02020202 * (int)img_jpeg_paired_frequency(pair, 0);
    const int second = side > 4 ? first : first + 0x08080808;
    return _mm256_shuffle_epi8(
        middle, _mm256_setr_epi32(first, first, second, second, first, first, second, second));
}

/* Gives the near samples, then the far ones. */
VECTOR __m256i sum_across(const img_jpeg_paired *paired, __m256i middle, unsigned side)
{
    __m256i parts[2] = { _mm256_set1_epi32((2 * 128 + 1) << (JPEG_SAMPLE_SHIFT - 1)) };
#pragma GCC unroll 4
    for (unsigned pair = 0; pair < pairs_in(side); pair++) {
        const __m256i products = _mm256_madd_epi16(spread_pair(middle, pair, side),
                                                   in_both_halves(paired->across[pair]));
        parts[pair % 2] = _mm256_add_epi32(parts[pair % 2], products);
    }
    const mirrored samples = mirror(parts, JPEG_SAMPLE_SHIFT);
    return _mm256_packs_epi32(samples.near, samples.far);
}

/* Row y and its mirror image: eight bytes of each, or eight that they share twice over. */
VECTOR __m256i two_rows(const img_jpeg_paired *paired, __m256i terms[2][4], unsigned y,
                        unsigned side)
{
    const mirrored left = sum_down(terms[0], paired->down[y], side);
    if (side <= 4) {
        const __m256i both = sum_across(paired, _mm256_packs_epi32(left.near, left.far), side);
        return _mm256_packus_epi16(both, both);
    }
    const mirrored right = sum_down(terms[1], paired->down[y], side);
    return _mm256_packus_epi16(sum_across(paired, _mm256_packs_epi32(left.near, right.near), side),
                               sum_across(paired, _mm256_packs_epi32(left.far, right.far), side));
}

/* A row of both blocks is stored as its first and its last this many samples, which may overlap. */
VECTOR unsigned store_size(unsigned side)
{
    return side >= 4 ? 8 : side >= 2 ? 4 : 2;
}

/* Picks those from eight bytes of each block: the near row's in one half, the far row's in the
 * other. */
VECTOR __m256i store_order(unsigned side)
{
    uint8_t order[32];
#pragma GCC unroll 32
    for (unsigned i = 0; i < 32; i++) {
        const unsigned column = i % 8 + (i & 8 ? 2 * side - store_size(side) : 0),
                       x = column % side;
        const unsigned row = i >= 16 && side <= 4 ? 2 : 0;
        order[i] = (uint8_t)(column / side * 8 + row + (2 * x < side ? x : 4 + side - 1 - x));
    }
    return _mm256_loadu_si256((const __m256i *)order);
}

VECTOR void store_row(uint8_t *out, __m128i row, unsigned side)
{
    const unsigned size = store_size(side);
    const int64_t first = _mm_cvtsi128_si64(row), last = _mm_extract_epi64(row, 1);
    memcpy(out, &first, size);
    if (2 * side > size)
        memcpy(out + 2 * side - size, &last, size);
}

VECTOR void transform_pairs(const img_jpeg_plane *restrict plane, img_jpeg_block_row *source,
                            uint8_t *restrict out, uint32_t pairs, unsigned side)
{
    const __m256i order = store_order(side);
    img_jpeg_block_row blocks = *source;
    for (; pairs; pairs--, out += 2 * side) {
        const int16_t *left = img_jpeg_take_block(&blocks), *right = img_jpeg_take_block(&blocks);
        __m256i terms[2][4];
#pragma GCC unroll 4
        for (unsigned pair = 0; pair < pairs_in(side); pair++) {
#pragma GCC unroll 2
            for (unsigned quad = 0; 4 * quad < side; quad++)
                terms[quad][pair] = dequantize(&plane->paired, left, right, pair, quad, side);
        }
#pragma GCC unroll 4
        for (unsigned y = 0; 2 * y < side; y++) {
            const __m256i rows = _mm256_shuffle_epi8(
                _mm256_permute4x64_epi64(two_rows(&plane->paired, terms, y, side), 0xD8), order);
            store_row(out + y * plane->pitch, _mm256_castsi256_si128(rows), side);
            if (2 * y + 1 < side)
                store_row(out + (side - 1 - y) * plane->pitch, _mm256_extracti128_si256(rows, 1),
                          side);
        }
    }
    *source = blocks;
}

IMG_JPEG_TARGET_AVX2 void img_jpeg_idct_pairs_avx2(const img_jpeg_plane *plane,
                                                   img_jpeg_block_row *blocks, uint8_t *out,
                                                   uint32_t pairs)
{
    switch (plane->idct.side) {
    case 1: transform_pairs(plane, blocks, out, pairs, 1); break;
    case 2: transform_pairs(plane, blocks, out, pairs, 2); break;
    case 3: transform_pairs(plane, blocks, out, pairs, 3); break;
    case 4: transform_pairs(plane, blocks, out, pairs, 4); break;
    case 5: transform_pairs(plane, blocks, out, pairs, 5); break;
    case 6: transform_pairs(plane, blocks, out, pairs, 6); break;
    case 7: transform_pairs(plane, blocks, out, pairs, 7); break;
    default: transform_pairs(plane, blocks, out, pairs, 8);
    }
}
#endif
