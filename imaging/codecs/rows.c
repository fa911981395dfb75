#include "imaging/codecs/rows.h"

#include <string.h>

static inline void gather(uint8_t *restrict out, const uint8_t *restrict in, size_t step,
                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = in[i * step];
}

void img_row_gather(uint8_t *out, const uint8_t *in, size_t step, size_t count)
{
    /* Constant steps let the compiler use vectors. */
    switch (step) {
    case 1: memcpy(out, in, count); break;
    case 3: gather(out, in, 3, count); break;
    case 4: gather(out, in, 4, count); break;
    default: gather(out, in, step, count);
    }
}

void img_row_split(const img_image *out, size_t x, size_t y, const uint8_t *pixels, size_t count)
{
    for (unsigned i = 0; i < out->layout.plane_count; i++)
        img_row_gather(img_row(out, i, y) + x, pixels + i, out->layout.plane_count, count);
}

static inline void join(uint8_t *restrict pixels, const img_image *image, size_t y, unsigned planes)
{
    for (size_t x = 0; x < image->layout.planes[0].width; x++) {
        for (unsigned i = 0; i < planes; i++)
            pixels[x * planes + i] = img_row(image, i, y)[x];
    }
}

void img_row_join(uint8_t *pixels, const img_image *image, size_t y)
{
    switch (image->layout.plane_count) {
    case 1: join(pixels, image, y, 1); break;
    case 2: join(pixels, image, y, 2); break;
    case 3: join(pixels, image, y, 3); break;
    default: join(pixels, image, y, 4);
    }
}

void img_image_blank(const img_image *image)
{
    const img_layout *layout = &image->layout;
    for (unsigned i = 0; i < layout->plane_count; i++)
        memset(img_row(image, i, 0), i < img_model_planes(layout->model) ? 128 : 0,
               layout->planes[i].pitch * layout->planes[i].height);
}

void img_image_unpremultiply(const img_image *image)
{
    const unsigned colors = img_model_planes(image->layout.model);
    const img_plane *plane = &image->layout.planes[0];
    for (uint32_t y = 0; y < plane->height; y++) {
        const uint8_t *alpha = img_row(image, colors, y);
        for (unsigned i = 0; i < colors; i++) {
            uint8_t *row = img_row(image, i, y);
            for (uint32_t x = 0; x < plane->width; x++) {
                if (alpha[x] && alpha[x] < 255)
                    row[x] = img_to_byte(IMG_MIN(row[x], alpha[x]), alpha[x]);
            }
        }
    }
}
