#include <math.h>
#include <string.h>

#include "imaging/codecs/rows.h"
#include "imaging/codecs/tiff/tiff.h"
#include "imaging/srgb.h"

uint32_t img_tiff_integer(const uint8_t *row, size_t index, unsigned bits)
{
    if (bits == 16) {
        uint16_t word;
        memcpy(&word, row + 2 * index, sizeof word);
        return word;
    }
    if (bits == 24) {
        const uint8_t *at = row + 3 * index;
        const unsigned top = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 2 : 0;
        return (uint32_t)at[top] << 16 | at[1] << 8 | at[2 - top];
    }
    if (bits == 32) {
        uint32_t word;
        memcpy(&word, row + 4 * index, sizeof word);
        return word;
    }
    return img_packed_sample(row, index, bits);
}

/* What is negative counts as 0. */
static float half_float(uint32_t word)
{
    enum { SIGN = 1 << 15, FRACTION_BITS = 10, ONE = 1 << FRACTION_BITS, BIAS = 15 };
    if (word & SIGN)
        return 0;
    const int exponent = (int)(word >> FRACTION_BITS);
    return ldexpf((float)(word % ONE + (exponent ? ONE : 0)),
                  IMG_MAX(exponent, 1) - BIAS - FRACTION_BITS);
}

static float real(const uint8_t *row, size_t index, unsigned bits)
{
    if (bits == 16)
        return half_float(img_tiff_integer(row, index, 16));
    if (bits == 32) {
        float value;
        memcpy(&value, row + 4 * index, sizeof value);
        return value;
    }
    double value;
    memcpy(&value, row + 8 * index, sizeof value);
    return (float)fmin(fmax(value, 0), 1);
}

static uint8_t byte_of(float value)
{
    return (uint8_t)lroundf(255 * fminf(fmaxf(value, 0), 1));
}

void img_tiff_unpack(uint8_t *out, img_tiff_samples samples, const uint8_t *row, size_t first,
                     size_t step, size_t count)
{
    const unsigned bits = samples.bits;
    const uint32_t sign = samples.number == IMG_TIFF_SIGNED ? 1u << (bits - 1) : 0;
    if (samples.number == IMG_TIFF_FLOAT) {
        for (size_t i = 0; i < count; i++) {
            const float value = real(row, first + i * step, bits);
            out[i] = byte_of(samples.linear ? img_light_to_srgbf(value) : value);
        }
    } else if (samples.centered) {
        for (size_t i = 0; i < count; i++) {
            const uint64_t value = img_tiff_integer(row, first + i * step, bits) ^ sign;
            out[i] = (uint8_t)IMG_MIN((value * 256 + (1u << (bits - 1))) >> bits, 255);
        }
    } else if (samples.number == IMG_TIFF_UNSIGNED && bits == 8) {
        img_row_gather(out, row + first, step, count);
    } else if (samples.number == IMG_TIFF_UNSIGNED && bits == 16) {
        for (size_t i = 0; i < count; i++)
            out[i] = img_to_byte(img_tiff_integer(row, first + i * step, 16), UINT16_MAX);
    } else {
        for (size_t i = 0; i < count; i++)
            out[i] = img_to_byte(img_tiff_integer(row, first + i * step, bits) ^ sign,
                                 UINT32_MAX >> (32 - bits));
    }
}

/* Undoes Lab's cube root, and the line that takes its place near black. */
static float share_of_white(float root)
{
    return root > 6 / 29.f ? root * root * root : 108 / 841.f * (root - 4 / 29.f);
}

void img_tiff_lab_to_srgb(const img_image *image, bool premultiplied)
{
    /* From X, Y and Z as shares of D50's, by Bradford's adaptation. */
    static const float matrix[3][3] = { { 3.0217f, -1.6169f, -0.4048f },
                                        { -0.9437f, 1.9161f, 0.0276f },
                                        { 0.0694f, -0.2290f, 1.1596f } };
    const img_plane *plane = &image->layout.planes[0];
    for (uint32_t y = 0; y < plane->height; y++) {
        uint8_t *const rows[] = { img_row(image, 0, y), img_row(image, 1, y),
                                  img_row(image, 2, y) };
        const uint8_t *alpha = img_row(image, image->layout.plane_count - 1, y);
        for (uint32_t x = 0; x < plane->width; x++) {
            const float gain = premultiplied && alpha[x] ? 255 / (float)alpha[x] : 1;
            const float root = (gain * (float)rows[0][x] * 100 / 255 + 16) / 116;
            const float xyz[] = { share_of_white(root + gain * (float)(rows[1][x] - 128) / 500),
                                  share_of_white(root),
                                  share_of_white(root - gain * (float)(rows[2][x] - 128) / 200) };
            for (unsigned c = 0; c < 3; c++)
                rows[c][x] = byte_of(img_light_to_srgbf(
                    matrix[c][0] * xyz[0] + matrix[c][1] * xyz[1] + matrix[c][2] * xyz[2]));
        }
    }
}

void img_tiff_unpremultiply_light(const img_image *image)
{
    const img_plane *plane = &image->layout.planes[0];
    for (uint32_t y = 0; y < plane->height; y++) {
        const uint8_t *alpha = img_row(image, 3, y);
        for (unsigned c = 0; c < 3; c++) {
            uint8_t *row = img_row(image, c, y);
            for (uint32_t x = 0; x < plane->width; x++) {
                if (alpha[x] && alpha[x] < 255)
                    row[x] = byte_of(img_light_to_srgbf(
                        (float)(img_srgb_to_light(row[x] / 255.0) * 255 / alpha[x])));
            }
        }
    }
}
