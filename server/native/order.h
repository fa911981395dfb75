/* What a transform request asks for, from its query, its form and its Accept header. */
#ifndef SRV_ORDER_H
#define SRV_ORDER_H

#include "server/request.h"

/* Before the body arrives: sets the request's `options`. */
img_status srv_order_begin(srv_request *, img_error *);

/* After it: sets the request's `recipe`, `file`, `zip` and `negotiated`. */
img_status srv_order_finish(srv_request *, img_error *);

/* For a route with parameters of its own and no body: an srv_field_fn that adds to the `options`
 * of `user`, the request, and then what sets the same as above but `file`. */
img_status srv_order_set(void *user, const char *name, const char *value, img_error *);
img_status srv_order_finish_bodiless(srv_request *, img_error *);

#endif
