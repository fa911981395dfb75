/* GET /v1/transform?source=..., which fetches its image. See srv_route. */
#ifndef SRV_SOURCED_H
#define SRV_SOURCED_H

#include "server/request.h"

void srv_sourced_prepare(srv_request *);
void srv_sourced_handle(srv_request *);

#endif
