/* The sizes that imaginary's operations give, as a pure function. */
#ifndef SRV_IMAGINARY_SIZES_H
#define SRV_IMAGINARY_SIZES_H

#include "server/imaginary/order.h"

/* The picture is scaled, and then cut or padded to a window. */
typedef struct {
    img_size scaled, window;
    img_offset origin; /* of the window in the scaled picture; negative where it pads */
    bool smart;        /* the origin is to be found in the picture instead */
} srv_imaginary_frame;

/* `picture` is the size after any turn. The step has the parameters that it requires. */
img_status srv_imaginary_frame_of(srv_imaginary_frame *out, const srv_imaginary_step *,
                                  img_size picture, img_error *);

#endif
