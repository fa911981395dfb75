/* The headers that let clients cache a reply. */
#ifndef SRV_CACHE_HEADERS_H
#define SRV_CACHE_HEADERS_H

#include "server/cache/freshness.h"
#include "server/http/reply.h"

/* A strong one, from a digest of the body. It reads all of that, so not for an HTTP thread. */
void srv_reply_add_etag(srv_reply *);

/* Cache-Control: "max-age=SECONDS", and then `more`, such as ", public". */
void srv_reply_add_max_age(srv_reply *, int64_t seconds, const char *more);

/* Turns a 200 into a 304, if the client holds it already. */
void srv_reply_revalidate(srv_reply *, srv_validators held);

#endif
