/* What every request goes through, whatever its route: its id, CORS and the token. */
#ifndef SRV_GUARD_H
#define SRV_GUARD_H

#include "server/request.h"

/* Takes the client's X-Request-Id if that is plain enough to repeat, and otherwise makes one. */
void srv_guard_name(srv_request *);

/* True if it was a browser's preflight, which is then answered. */
bool srv_guard_preflight(srv_request *);
void srv_guard_add_cors(const srv_request *, srv_reply *);

/* Replaces the reply with a refusal, if the request needs the token and lacks it. */
void srv_guard_check_token(srv_request *, const char *path);

/* In a time that tells nothing of the secret. `offered` may be NULL. */
bool srv_is_secret(const char *offered, const char *secret);

/* What follows "Bearer" in the Authorization header, or NULL. */
const char *srv_request_bearer(const srv_request *);

#endif
