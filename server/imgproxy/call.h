/* An imgproxy URL, read: /SIGNATURE/OPTION/.../plain/SOURCE@EXTENSION, or the source in base64. */
#ifndef SRV_IMGPROXY_CALL_H
#define SRV_IMGPROXY_CALL_H

#include "imaging/options/values.h"
#include "server/http/problem.h"
#include "server/imgproxy/settings.h"

typedef struct {
    srv_imgproxy_order order;
    char *source; /* to free, whatever happens */
} srv_imgproxy_call;

/* `path` is as it was sent, from the signature on and without its query. The call's order starts as
 * the caller leaves it. Nothing but the signature is read unless that is right. */
bool srv_imgproxy_call_read(srv_imgproxy_call *, const srv_imgproxy_settings *, img_text path,
                            srv_problem *);

bool srv_imgproxy_apply_preset(const srv_imgproxy_settings *, const srv_imgproxy_preset *,
                               srv_imgproxy_order *, srv_problem *);

#endif
