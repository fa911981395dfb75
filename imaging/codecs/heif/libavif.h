/* The functions of libavif that we call. */
#ifndef IMG_HEIF_LIBAVIF_H
#define IMG_HEIF_LIBAVIF_H

#include <avif/avif.h>

#include "imaging/library.h"

#define IMG_LIBAVIF_FUNCTIONS(X)           \
    X(avif, CodecName)                     \
    X(avif, DecoderCreate)                 \
    X(avif, DecoderDestroy)                \
    X(avif, DecoderNextImage)              \
    X(avif, DecoderParse)                  \
    X(avif, DecoderSetIOMemory)            \
    X(avif, EncoderCreate)                 \
    X(avif, EncoderDestroy)                \
    X(avif, EncoderSetCodecSpecificOption) \
    X(avif, EncoderWrite)                  \
    X(avif, ImageCreateEmpty)              \
    X(avif, ImageDestroy)                  \
    X(avif, RWDataFree)                    \
    X(avif, ResultToString)

typedef struct {
    IMG_LIBAVIF_FUNCTIONS(IMG_LIBRARY_POINTER)
} img_libavif;

static inline img_status img_libavif_load(img_libavif *out, img_error *error)
{
    static const img_library library = { IMG_AVIF_LIBRARY, IMG_LIBAVIF_FUNCTIONS(IMG_LIBRARY_NAME),
                                         "AVIF needs libavif" };
    return img_library_load(&library, out, error);
}

#endif
