/* What AVIF and HEIC share: their container, and the colour codes of ITU-T H.273. */
#ifndef IMG_HEIF_H
#define IMG_HEIF_H

#include "imaging/codecs/codec.h"

/* The primary item's properties. They are read here because the libraries' versions differ in
 * which they tell, and in how. */
typedef struct {
    img_size size;        /* as coded */
    img_rect crop;        /* the part to show, before orientation */
    unsigned orientation; /* as in EXIF */
    bool gray;            /* for HEVC */
} img_heif_item;

/* `size` counts only if the item states none. */
img_heif_item img_heif_item_read(img_span file, img_size size);

typedef struct {
    uint32_t count; /* at most; 0 if the file has no grid */
    img_size size;  /* the larger of the primary item's and its alpha's, as they state it */
} img_heif_tiles;

img_heif_tiles img_heif_tiles_read(img_span file);

/* Detaches every item from the boxes that crop, turn or mirror it. */
void img_heif_cancel_transforms(img_bytes file);

/* Leaves thumbnails, metadata and auxiliary images tied to the primary item alone, or to none.
 * False if that changes nothing. */
bool img_heif_detach_others(img_bytes file);

/* Whether a box at the top level ends after the file does. */
bool img_heif_is_cut_short(img_span file);

/* Whether some item's colour is given by a code that H.273 reserves. */
bool img_heif_has_reserved_codes(img_span file);

/* A side counts up to a million, which no memory setting allows a square of. */
static inline uint64_t img_heif_padded_area(img_size size)
{
    return ((uint64_t)IMG_MIN(size.width, 1 << 20) + 64) * (IMG_MIN(size.height, 1 << 20) + 64);
}

/* The most pixels, with padding, that any HEVC or AV1 stream, grid or overlay in the file says it
 * has. False if its items overlap too much to be walked, or an AV1 one is empty. */
bool img_heif_largest_claim(img_span file, uint64_t *area);

enum { IMG_MATRIX_GBR = 0, IMG_MATRIX_BT601 = 6 };

typedef struct {
    const uint8_t *data; /* NULL: there is no such plane */
    size_t pitch;
    unsigned bits; /* above 8, samples are uint16_t */
} img_coded_plane;

/* A picture as a video decoder leaves it. */
typedef struct {
    img_coded_plane luma, chroma[2], alpha;
    img_size size, chroma_step;
    unsigned matrix, primaries;
    bool limited_range, premultiplied;
} img_coded_picture;

/* Converts `crop` to grey or RGB planes, rounding once. */
img_status img_coded_picture_convert(const img_coded_picture *, img_rect crop, const img_image *out,
                                     img_error *);

#endif
