/* The entropy-coded bytes of a simple JPEG or of a layer, with stuffing and markers taken out. */
#ifndef IMG_JPEG_SCAN_H
#define IMG_JPEG_SCAN_H

#include "imaging/jpeg/header.h"
#include "imaging/jpeg/isa.h"

enum { IMG_JPEG_SCAN_PADDING = 512 }; /* zeros after the last byte: more than a block can take */

/* Restart markers cut a scan into segments, which lie end to end in `bytes`. */
typedef struct {
    uint8_t *bytes;         /* room for img_jpeg_scan_capacity */
    uint32_t *segment_ends; /* room for img_jpeg_segment_count */
    uint32_t size;
    const uint8_t *source_end; /* in the file: the marker that follows, or the last byte */
} img_jpeg_scan;

/* Neither is out of proportion to the file's size, since such a header is not `simple`. */
size_t img_jpeg_scan_capacity(const img_jpeg_header *);
uint32_t img_jpeg_segment_count(const img_jpeg_header *);

/* Fills the caller's memory. False if the markers are not the ones that the header promises. */
bool img_jpeg_unstuff(const img_jpeg_header *, img_jpeg_scan *);
bool img_jpeg_unstuff_using(img_jpeg_isa, const img_jpeg_header *, img_jpeg_scan *);

#endif
