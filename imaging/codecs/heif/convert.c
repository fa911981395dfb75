/* A video decoder's planes to ours. The libraries' own conversions need a second, interleaved
 * picture, truncate deep samples, and in libheif's case repeat chroma. */
#include <stdlib.h>

#include "imaging/codecs/heif/heif.h"
#include "imaging/codecs/profile.h"
#include "imaging/codecs/rows.h"

enum { MATRIX_YCGCO = 8, MATRIX_OF_PRIMARIES = 12 };

/* Red, green and blue from luma and the two chroma samples, with a constant last. */
typedef struct {
    float rows[3][4];
} conversion;

static conversion by_luma_shares(const float shares[2])
{
    const float r = shares[0], b = shares[1], g = 1 - r - b;
    return (conversion){ { { 1, 0, 2 * (1 - r) },
                           { 1, -2 * b * (1 - b) / g, -2 * r * (1 - r) / g },
                           { 1, 2 * (1 - b), 0 } } };
}

static bool set_matrix(conversion *out, unsigned matrix, unsigned primaries)
{
    /* The shares of red and blue in luma. Unspecified counts as BT.601, as in both libraries. */
    static const float shares[][2] = {
        [1] = { 0.2126f, 0.0722f }, [2] = { 0.299f, 0.114f }, [4] = { 0.3f, 0.11f },
        [5] = { 0.299f, 0.114f },   [6] = { 0.299f, 0.114f }, [7] = { 0.212f, 0.087f },
        [9] = { 0.2627f, 0.0593f },
    };
    if (matrix == IMG_MATRIX_GBR) {
        *out = (conversion){ { { 0, 0, 1 }, { 1, 0, 0 }, { 0, 1, 0 } } };
    } else if (matrix == MATRIX_YCGCO) {
        *out = (conversion){ { { 1, -1, 1 }, { 1, 1, 0 }, { 1, -1, -1 } } };
    } else if (matrix < IMG_COUNT(shares) && shares[matrix][0] > 0) {
        *out = by_luma_shares(shares[matrix]);
    } else if (matrix == MATRIX_OF_PRIMARIES) {
        float derived[2];
        img_gamut_luma_shares(img_gamut_of_code(primaries), derived);
        *out = by_luma_shares(derived);
    } else {
        return false;
    }
    return true;
}

/* Makes the matrix take samples as they are coded, and give 0 to 255. */
static void fold_in_ranges(conversion *to_rgb, const img_coded_picture *in)
{
    for (unsigned i = 0; i < 3; i++) {
        const unsigned bits = i && in->chroma->data ? in->chroma[i - 1].bits : in->luma.bits;
        const bool centred = i && in->matrix != IMG_MATRIX_GBR;
        const float unit = (float)(1 << bits) / 256;
        const float zero = unit * (centred ? 128.0f : in->limited_range ? 16.0f : 0.0f);
        const float range = in->limited_range ? unit * (centred ? 224.0f : 219.0f) : unit * 256 - 1;
        for (unsigned c = 0; c < 3; c++) {
            to_rgb->rows[c][i] *= 255 / range;
            to_rgb->rows[c][3] -= to_rgb->rows[c][i] * zero;
        }
    }
}

static void load_row(float *restrict out, const img_coded_plane *plane, size_t y, size_t count)
{
    const uint8_t *bytes = plane->data + y * plane->pitch;
    if (plane->bits <= 8) {
        for (size_t x = 0; x < count; x++)
            out[x] = bytes[x];
        return;
    }
    const uint16_t *words = (const uint16_t *)(const void *)bytes;
    for (size_t x = 0; x < count; x++)
        out[x] = words[x];
}

/* Enlarges centred chroma linearly. `spare` has room for a row and two more samples. */
static void load_chroma(float *restrict out, float *restrict spare, const img_coded_picture *in,
                        const img_coded_plane *plane, size_t y)
{
    const size_t count = img_div_up(in->size.width, in->chroma_step.width);
    const bool halved = in->chroma_step.width == 2;
    float *row = halved ? spare + 1 : out, *other = halved ? out : spare;
    load_row(row, plane, y / in->chroma_step.height, count);
    if (in->chroma_step.height == 2) {
        const size_t beside = y % 2 ? IMG_MIN(y + 1, in->size.height - 1) : IMG_MAX(y, 1) - 1;
        load_row(other, plane, beside / 2, count);
        for (size_t x = 0; x < count; x++)
            row[x] = 0.75f * row[x] + 0.25f * other[x];
    }
    if (!halved)
        return;
    spare[0] = spare[1];
    spare[count + 1] = spare[count];
    for (size_t x = 0; x < count; x++) {
        out[2 * x] = 0.75f * spare[x + 1] + 0.25f * spare[x];
        out[2 * x + 1] = 0.75f * spare[x + 1] + 0.25f * spare[x + 2];
    }
}

/* Clips as integers, which compilers turn into vector code. */
static void mix_row(uint8_t *restrict out, const float weights[4], const float *first,
                    const float *second, const float *third, size_t count)
{
    const float a = weights[0], b = weights[1], c = weights[2], constant = weights[3] + 0.5f;
    for (size_t x = 0; x < count; x++) {
        const int16_t value =
            (int16_t)(int)(a * first[x] + b * second[x] + c * third[x] + constant);
        out[x] = (uint8_t)IMG_MIN(IMG_MAX(value, 0), 255);
    }
}

static void convert_rows(const img_coded_picture *in, const conversion *to_rgb, img_rect crop,
                         const img_image *out, float *work, size_t pitch)
{
    const unsigned colors = img_model_planes(out->layout.model);
    float *luma = work, *blue = work + pitch, *red = work + 2 * pitch, *spare = work + 3 * pitch;
    for (size_t y = 0; y < crop.height; y++) {
        load_row(luma, &in->luma, crop.y + y, in->size.width);
        if (in->chroma->data) {
            load_chroma(blue, spare, in, &in->chroma[0], crop.y + y);
            load_chroma(red, spare, in, &in->chroma[1], crop.y + y);
        }
        for (unsigned c = 0; c < colors; c++)
            mix_row(img_row(out, c, y), to_rgb->rows[c], luma + crop.x, blue + crop.x, red + crop.x,
                    crop.width);
        if (!out->layout.alpha)
            continue;
        float weights[4] = { [3] = 255 };
        if (in->alpha.data) {
            load_row(luma, &in->alpha, crop.y + y, in->size.width);
            weights[0] = 255.0f / (float)((1 << in->alpha.bits) - 1);
            weights[3] = 0;
        }
        mix_row(img_row(out, colors, y), weights, luma + crop.x, blue, red, crop.width);
    }
}

img_status img_coded_picture_convert(const img_coded_picture *in, img_rect crop,
                                     const img_image *out, img_error *error)
{
    if ((uint64_t)crop.x + crop.width > in->size.width ||
        (uint64_t)crop.y + crop.height > in->size.height)
        return img_fail(error, IMG_DAMAGED, "the image is damaged: it is smaller than it says");
    conversion to_rgb = { { { 1 }, { 1 }, { 1 } } };
    if (in->chroma->data && !set_matrix(&to_rgb, in->matrix, in->primaries))
        return img_fail(error, IMG_UNSUPPORTED,
                        "colour matrix %u is not read: save the image with BT.601, 709 or 2020",
                        in->matrix);
    fold_in_ranges(&to_rgb, in);

    const size_t pitch = (size_t)in->size.width + 2;
    float *work = calloc(4 * pitch, sizeof *work);
    if (!work)
        return img_fail_no_memory(error);
    convert_rows(in, &to_rgb, crop, out, work, pitch);
    free(work);
    if (in->premultiplied && out->layout.alpha)
        img_image_unpremultiply(out);
    return IMG_OK;
}
