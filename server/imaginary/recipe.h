/* From an order to a recipe. imaginary encodes after every step of a pipeline; here they are the
 * steps of one recipe, which end in the encoding that the last would have had. */
#ifndef SRV_IMAGINARY_RECIPE_H
#define SRV_IMAGINARY_RECIPE_H

#include "imaging/codecs/codec.h"
#include "server/imaginary/order.h"

/* The recipe borrows the watermarks. Clear it whatever happens. */
img_status srv_imaginary_recipe(img_recipe *out, const srv_imaginary_order *, const img_probe *,
                                img_error *);

/* The picture as imaginary sees it: a HEIF's is upright as soon as it is loaded, and any other is
 * as it is stored. */
img_size srv_imaginary_loaded_size(const img_probe *);
unsigned srv_imaginary_loaded_orientation(const img_probe *);

#endif
