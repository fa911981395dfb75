/* imgproxy's size arithmetic, with its roundings. Pure functions. */
#ifndef SRV_IMGPROXY_SIZES_H
#define SRV_IMGPROXY_SIZES_H

#include "server/imgproxy/order.h"

/* In the order of the work. Smart gravity is placed as the centre. */
typedef struct {
    img_rect crop;    /* of the picture */
    img_size resized; /* what that becomes */
    img_rect window;  /* the part of it that is kept */
    img_margins margins;
    img_size result;
    double dpr; /* that counts, once the picture's size has had its say */
} srv_imgproxy_sizes;

/* `picture` is trimmed, turned and flipped already. False if a side would pass 2^30. */
bool srv_imgproxy_sizes_of(const srv_imgproxy_order *, img_size picture, srv_imgproxy_sizes *out);

const srv_imgproxy_gravity *srv_imgproxy_crop_gravity(const srv_imgproxy_order *);

/* Shrinks a size until neither side is above the limit. */
img_size srv_imgproxy_size_within(img_size, uint32_t side);

/* Sets the overlay's size, place and tiling, for a watermark whose own size is `own`. */
void srv_imgproxy_place_mark(const srv_imgproxy_mark *, img_size own, img_size picture, double dpr,
                             img_overlay *out);

#endif
