/* The route of an image, and of its /info. */
#ifndef SRV_IMGPROXY_IMAGE_H
#define SRV_IMGPROXY_IMAGE_H

#include "imaging/options/values.h"
#include "server/request.h"

/* `path` is as for srv_imgproxy_call_read. */
void srv_imgproxy_prepare(srv_request *, img_text path, bool info);
void srv_imgproxy_handle(srv_request *);

#endif
