/* A frame's packed indices: their number of bits, and then LZW codes in sub-blocks. */
#ifndef IMG_GIF_LZW_H
#define IMG_GIF_LZW_H

#include "imaging/codecs/animation/writer.h"

enum {
    IMG_LZW_MAX_BITS = 12,
    IMG_LZW_CODES = 1 << IMG_LZW_MAX_BITS,
    IMG_LZW_BYTES = 160 << 10, /* the most that either direction allocates */
};

typedef struct img_lzw img_lzw;

/* `packed` is not empty, and may go on past the frame. NULL when out of memory. Use free(). */
img_lzw *img_lzw_create(img_span packed, uint16_t width);

/* The row lasts until the next call. A failure is final. */
typedef enum { IMG_LZW_OK, IMG_LZW_CUT_SHORT, IMG_LZW_INVALID } img_lzw_status;
img_lzw_status img_lzw_next_row(img_lzw *, const uint8_t **row);

/* Indices have `bits`, from 2 to 8. False when out of memory. */
bool img_lzw_write(img_sink *, const img_gif_frame *, unsigned bits);

#endif
