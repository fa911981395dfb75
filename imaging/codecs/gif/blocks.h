/* What a GIF is made of. */
#ifndef IMG_GIF_BLOCKS_H
#define IMG_GIF_BLOCKS_H

#include "imaging/codecs/bytes.h"

enum { IMG_GIF_EXTENSION = 0x21, IMG_GIF_IMAGE = 0x2c, IMG_GIF_TRAILER = 0x3b };
enum { IMG_GIF_CONTROL = 0xf9, IMG_GIF_APPLICATION = 0xff }; /* extensions */
enum { IMG_GIF_HAS_MAP = 0x80, IMG_GIF_INTERLACED = 0x40 };

/* Empty at the terminator. Its data is NULL if the file ends first, which then leaves nothing. */
static inline img_span img_gif_next_sub_block(img_span *rest)
{
    const uint8_t *size = img_take(rest, 1), *data = size ? img_take(rest, *size) : NULL;
    if (!data)
        rest->size = 0;
    return (img_span){ data, data ? *size : 0 };
}

/* The row of an interlaced frame that is stored at `position`. */
static inline uint32_t img_gif_interlaced_row(uint32_t position, uint32_t height)
{
    const uint32_t eighths = (height + 7) / 8, quarters = (height + 3) / 4;
    const uint32_t halves = (height + 1) / 2;
    return position < eighths    ? position * 8
           : position < quarters ? (position - eighths) * 8 + 4
           : position < halves   ? (position - quarters) * 4 + 2
                                 : (position - halves) * 2 + 1;
}

#endif
