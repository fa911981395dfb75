/* What the TIFF reader's parts and the writer share. */
#ifndef IMG_TIFF_H
#define IMG_TIFF_H

#include <tiffio.h>

#include "imaging/image.h"

enum { IMG_TIFF_COMPLAINT_SIZE = 200 };

/* For libtiff's callbacks on a file in memory. A complaint keeps the first error. */
uint64_t img_tiff_seek(uint64_t position, uint64_t size, uint64_t offset, int whence);
int img_tiff_close_nothing(thandle_t);
int img_tiff_note_error(TIFF *, void *complaint, const char *module, const char *format, va_list)
    __attribute__((format(printf, 4, 0)));

typedef enum { IMG_TIFF_UNSIGNED, IMG_TIFF_SIGNED, IMG_TIFF_FLOAT } img_tiff_number;

/* Samples as libtiff decodes them: whole bytes in the host's order, others packed from the top. */
typedef struct {
    unsigned bits;
    img_tiff_number number;
    bool linear;   /* floats that measure light, and are to be encoded as sRGB */
    bool centered; /* whole numbers whose middle means none, and must become 128 */
} img_tiff_samples;

/* Makes bytes of `count` samples of a row, from `first` and `step` apart. */
void img_tiff_unpack(uint8_t *out, img_tiff_samples, const uint8_t *row, size_t first, size_t step,
                     size_t count);

/* One sample that is a whole number. */
uint32_t img_tiff_integer(const uint8_t *row, size_t index, unsigned bits);

/* In place, from lightness and from a and b about 128. The white is D50's, as Adobe has it. libtiff
 * does not adapt that to sRGB's, and turns white to cream. Alpha ends up straight. */
void img_tiff_lab_to_srgb(const img_image *, bool premultiplied);

/* As img_image_unpremultiply, for `linear` samples: alpha scaled them before they were encoded. */
void img_tiff_unpremultiply_light(const img_image *);

#endif
