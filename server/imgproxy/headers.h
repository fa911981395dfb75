/* The headers that imgproxy reads from a request, and adds to an answer. */
#ifndef SRV_IMGPROXY_HEADERS_H
#define SRV_IMGPROXY_HEADERS_H

#include "server/imgproxy/call.h"
#include "server/source/source.h"

/* Names with commas between, or "". */
const char *srv_imgproxy_vary(const srv_imgproxy_settings *);

/* These two are for the HTTP thread. */

void srv_imgproxy_read_hints(const srv_request *, srv_imgproxy_order *);

/* The client's conditions, as the origin is to see them, or "". */
typedef struct {
    char etag[2 * SRV_SOURCE_HEADER_SIZE], date[SRV_SOURCE_HEADER_SIZE];
} srv_imgproxy_conditions;

srv_imgproxy_conditions srv_imgproxy_conditions_of(const srv_request *,
                                                   const srv_imgproxy_settings *);

/* Cache-Control, Vary and the origin's validators. `source` is NULL for the fallback image. */
void srv_imgproxy_add_caching(srv_reply *, const srv_imgproxy_settings *,
                              const srv_imgproxy_order *, const srv_source *);

/* Content-Disposition and Link. With no `extension`, the source's own is kept. */
void srv_imgproxy_add_naming(srv_reply *, const srv_imgproxy_settings *, const srv_imgproxy_call *,
                             const char *extension);

#endif
