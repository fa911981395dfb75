/* A lane decodes into a strip of blocks, small enough to stay in the L2 cache. Only when the strip
 * is drained need it be known where in the picture they belong. */
#ifndef IMG_JPEG_HOST_STRIP_H
#define IMG_JPEG_HOST_STRIP_H

#include "imaging/jpeg/host/lanes.h"
#include "imaging/jpeg/idct.h"

typedef struct {
    const img_jpeg_header *header;
    img_jpeg_plane planes[3];
    uint32_t interval;             /* MCUs in a restart segment */
    uint32_t block_size, mcu_size; /* in coefficients. A block has only the rows that are needed */
    bool spoilt;                   /* a block of it could not be decoded */
} img_jpeg_picture;

/* The way from a strip to a range of the picture's MCUs. */
typedef struct {
    int16_t *strip;
    int16_t *pending;      /* where the next MCU starts; blocks before it are not wanted */
    uint32_t mcu, end_mcu; /* its number, and the range's end */
    uint16_t dc[3];
} img_jpeg_outlet;

/* Transforms the work of a lane that is between MCUs, and puts it at the start of a clean strip. */
void img_jpeg_strip_drain(img_jpeg_picture *, img_jpeg_outlet *, img_jpeg_lane *);

void img_jpeg_strip_clear(int16_t *from, const int16_t *to);

#endif
