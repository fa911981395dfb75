/* A JPEG's markers, up to its first scan. */
#ifndef IMG_JPEG_HEADER_H
#define IMG_JPEG_HEADER_H

#include "imaging/error.h"
#include "imaging/image.h"

enum { IMG_JPEG_MAX_MCU_BLOCKS = 10, IMG_JPEG_MAX_LOW_BIT = 13 };

typedef struct {
    uint8_t counts[17]; /* codes of each length from 1 to 16 */
    uint8_t symbols[256];
} img_jpeg_huffman;

typedef struct {
    uint8_t h, v;  /* blocks in an MCU; 1 and 1 for a lone component, whatever the file says */
    img_size size; /* in samples, rounded up */
    /* Only if the header is `simple`, but for the quantisers of a `layered` one: */
    uint16_t quant[64];      /* by rows, not in zigzag order */
    img_jpeg_huffman dc, ac; /* valid prefix codes, unused symbols zero; DC symbols are 0 to 15 */
} img_jpeg_component;

typedef struct {
    img_size size;
    img_model model; /* four components count as Adobe's even without its marker, as in browsers */
    bool progressive;
    /* Our own decoders can read it: 8-bit, sequential, Huffman-coded, one or three components, all
     * in one scan in the frame's order. */
    bool simple;
    /* The host's can: progressive, Huffman-coded, with all its quantisers before the first scan.
     * What is neither goes to libjpeg. */
    bool layered;
    unsigned component_count;
    img_jpeg_component components[IMG_MAX_PLANES];
    unsigned max_h, max_v, mcu_blocks;
    img_size mcus;
    uint32_t restart_interval; /* in MCUs; 0: none */
    img_span scan;             /* from the first entropy-coded byte to the end of the file */
    img_span segments;         /* from the first marker after SOI, likewise */
    img_span exif;             /* from its "II" or "MM"; may be empty */
    img_span xmp;
    const ce_cancellation *cancellation; /* the caller may set it, to stop the slower decoders */
} img_jpeg_header;

/* The blocks that hold some of the picture. Whole MCUs may have more. */
static inline img_size img_jpeg_blocks(const img_jpeg_component *component)
{
    return (img_size){ (component->size.width + 7) / 8, (component->size.height + 7) / 8 };
}

/* Spans point into `file`. `icc` gets the profile, joined from its segments, if there is one; it
 * may be NULL, and is empty after a failure. */
img_status img_jpeg_header_read(img_jpeg_header *out, img_bytes *icc, img_span file, img_error *);

/* One scan of a progression. */
typedef struct {
    img_jpeg_header header; /* with this scan's codes, `mcus`, `restart_interval` and `scan` */
    unsigned count, members[IMG_MAX_PLANES]; /* its components; several only for DC */
    unsigned first, last;                    /* its coefficients, in zigzag order */
    unsigned low_bit;
    bool refines; /* it gives that bit alone, and not all from there up */
} img_jpeg_layer;

static inline uint64_t img_jpeg_layer_band(const img_jpeg_layer *layer)
{
    return UINT64_MAX << layer->first & UINT64_MAX >> (63 - layer->last);
}

typedef enum { IMG_JPEG_MORE, IMG_JPEG_WHOLE, IMG_JPEG_IRREGULAR } img_jpeg_verdict;

/* To ask for more, it sets `end` to where in the layer's `scan` its bytes end. */
typedef img_jpeg_verdict img_jpeg_layer_visitor(void *user, const img_jpeg_layer *,
                                                const uint8_t **end);

/* For a layered header. True if the visitor finds the picture whole before anything irregular. */
bool img_jpeg_each_layer(const img_jpeg_header *, img_jpeg_layer_visitor *, void *user);

#endif
