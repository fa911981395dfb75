#include "imaging/jpeg/host/strip.h"

#include <string.h>

enum { BATCH_MCUS = 48 }; /* summed, transformed and cleared while they are in the L1 cache */

static void sum_dc(img_jpeg_picture *picture, img_jpeg_outlet *outlet, uint32_t mcus)
{
    const img_jpeg_header *header = picture->header;
    const uint32_t interval = picture->interval, first_phase = outlet->mcu % interval;
    int16_t *first = outlet->pending;
    bool spoilt = false;
    for (unsigned i = 0; i < header->component_count; i++) {
        const unsigned blocks = header->components[i].h * header->components[i].v;
        uint16_t dc = outlet->dc[i];
        for (uint32_t mcu = 0, phase = first_phase; mcu < mcus; mcu++) {
            int16_t *block = first + mcu * picture->mcu_size;
            dc = phase ? dc : 0;
            phase = phase + 1 < interval ? phase + 1 : 0;
            for (unsigned b = 0; b < blocks; b++, block += picture->block_size) {
                spoilt |= *block == IMG_JPEG_SPOILT;
                dc += (uint16_t)*block;
                *block = (int16_t)dc;
            }
        }
        outlet->dc[i] = dc;
        first += picture->block_size * blocks;
    }
    picture->spoilt |= spoilt;
}

static void transform(const img_jpeg_picture *picture, const int16_t *blocks, uint32_t column,
                      uint32_t row, uint32_t mcus)
{
    const img_jpeg_header *header = picture->header;
    const size_t size = picture->block_size;
    for (unsigned i = 0; i < header->component_count; i++) {
        const unsigned h = header->components[i].h, v = header->components[i].v;
        for (unsigned y = 0; y < v; y++, blocks += size * h) {
            img_jpeg_block_row source = { blocks, size, h, 0, picture->mcu_size - size * h };
            img_jpeg_idct_row(&picture->planes[i], &source, column * h, row * v + y, mcus * h);
        }
    }
}

void img_jpeg_strip_clear(int16_t *from, const int16_t *to)
{
    memset(from, 0, (to - from) * sizeof *from);
}

void img_jpeg_strip_drain(img_jpeg_picture *picture, img_jpeg_outlet *outlet, img_jpeg_lane *lane)
{
    const uint32_t width = picture->header->mcus.width;
    const uint32_t decoded = (lane->block - outlet->pending) / picture->mcu_size;
    const uint32_t end = IMG_MIN(outlet->mcu + decoded, outlet->end_mcu);
    int16_t *dirty = outlet->strip;
    while (outlet->mcu < end) {
        const uint32_t column = outlet->mcu % width;
        const uint32_t mcus = IMG_MIN(IMG_MIN(end - outlet->mcu, width - column), BATCH_MCUS);
        sum_dc(picture, outlet, mcus);
        transform(picture, outlet->pending, column, outlet->mcu / width, mcus);
        outlet->mcu += mcus;
        outlet->pending += mcus * picture->mcu_size;
        img_jpeg_strip_clear(dirty, outlet->pending);
        dirty = outlet->pending;
    }
    img_jpeg_strip_clear(dirty, lane->block);
    lane->block = outlet->pending = outlet->strip;
}
