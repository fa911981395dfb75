/* imgproxy's options: their names, and how each reads its arguments into an order. */
#ifndef SRV_IMGPROXY_OPTIONS_H
#define SRV_IMGPROXY_OPTIONS_H

#include "server/imgproxy/arguments.h"
#include "server/imgproxy/order.h"

typedef struct srv_imgproxy_option srv_imgproxy_option;

struct srv_imgproxy_option {
    const char *names; /* with commas between */
    const char *takes; /* for a message */
    /* NULL for `preset`, which is the caller's to expand. */
    void (*read)(srv_arguments *, srv_imgproxy_order *, const srv_imgproxy_option *);
    size_t offset; /* these three are for a reader that serves several options */
    double min, max;
    enum { SRV_IMGPROXY_OF_IMAGES, SRV_IMGPROXY_OF_INFO, SRV_IMGPROXY_OF_BOTH } route;
    bool moves_a_limit;
};

const srv_imgproxy_option *srv_imgproxy_option_find(img_text name, bool of_info); /* or NULL */

/* False if an argument is wrong, or one too many. */
bool srv_imgproxy_option_apply(const srv_imgproxy_option *, srv_arguments, srv_imgproxy_order *);

#endif
