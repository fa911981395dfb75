/* The entropy decoders of a progression's four kinds of scan: the first bits or one more bit, of DC
 * or of a band of AC. */
#ifndef IMG_JPEG_HOST_LAYERS_H
#define IMG_JPEG_HOST_LAYERS_H

#include "imaging/jpeg/host/grid.h"
#include "imaging/jpeg/scan.h"

/* Adds a layer, whose bytes are in `scan`, to the components' grids. False if it is irregular. */
bool img_jpeg_layer_decode(img_jpeg_isa, const img_jpeg_layer *, const img_jpeg_scan *,
                           const img_jpeg_grid *grids);

#endif
