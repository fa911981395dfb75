/* A TIFF that is open at its first page, and what its fields say. */
#ifndef IMG_TIFF_FILE_H
#define IMG_TIFF_FILE_H

#include "imaging/codecs/tiff/tiff.h"
#include "imaging/error.h"

typedef struct {
    TIFF *tiff;
    img_span file;
    uint64_t position;
    char complaint[IMG_TIFF_COMPLAINT_SIZE]; /* libtiff's first */
    bool lost_palette, lost_profile;
    bool unlisted_channels; /* ExtraSamples leaves some out */
    bool spoiled;           /* a codec met damage, and went on */

    img_size size, block; /* a block is a strip or a tile */
    uint16_t photometric, compression, channels, orientation;
    img_tiff_samples samples;
    bool planar, as_rgba, premultiplied;
    unsigned colors, alpha; /* the count of channels, and the index of one; 0: none */
    uint16_t *palette[3];
    uint32_t palette_most;
} img_tiff_file;

/* Close `tiff` if it is set, even after a failure. The struct must not move until then. */
img_status img_tiff_open(img_tiff_file *, img_span file, img_error *);

img_status img_tiff_damaged(const img_tiff_file *, img_error *);
img_status img_tiff_lost(img_error *, const char *what);

static inline bool img_tiff_is_lab(const img_tiff_file *in)
{
    return in->photometric == PHOTOMETRIC_CIELAB || in->photometric == PHOTOMETRIC_ICCLAB;
}

static inline bool img_tiff_is_fax(const img_tiff_file *in)
{
    return in->compression == COMPRESSION_CCITTRLE || in->compression == COMPRESSION_CCITTRLEW ||
           in->compression == COMPRESSION_CCITTFAX3 || in->compression == COMPRESSION_CCITTFAX4;
}

static inline size_t img_tiff_block_bytes(const img_tiff_file *in)
{
    return TIFFIsTiled(in->tiff) ? TIFFTileSize(in->tiff) : TIFFStripSize(in->tiff);
}

#endif
