/* PNG's filters, which store each byte as its difference from a guess. */
#ifndef IMG_PNG_FILTERS_H
#define IMG_PNG_FILTERS_H

#include "imaging/image.h"

typedef enum {
    IMG_PNG_NONE,
    IMG_PNG_SUB,
    IMG_PNG_UP,
    IMG_PNG_AVERAGE,
    IMG_PNG_PAETH,
    IMG_PNG_FILTER_COUNT,
} img_png_filter;

enum { IMG_PNG_MARGIN = 16 };

/* Both rows have a margin of zeros before them. They and `out` have one of any bytes after. */
void img_png_filter_row(uint8_t *out, img_png_filter, const uint8_t *row, const uint8_t *above,
                        size_t size, unsigned pixel_bytes);

/* From lines of a filter's number and a byte for each plane of each pixel. False if there is no
 * such filter. */
bool img_png_unfilter(const img_image *out, const uint8_t *lines);

#endif
