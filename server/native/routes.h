/* The native routes, and which API a path belongs to. */
#ifndef SRV_ROUTES_H
#define SRV_ROUTES_H

#include "server/request.h"

/* The dialect, if there is one, gets whatever is not under /v1/ or for operations. */
const srv_api *srv_api_for(const srv_params *, const char *path);

#endif
