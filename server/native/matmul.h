/* POST /v1/matmul. */
#ifndef SRV_MATMUL_H
#define SRV_MATMUL_H

#include "server/request.h"

void srv_matmul_prepare(srv_request *);
void srv_matmul_handle(srv_request *);

#endif
