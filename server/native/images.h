/* The routes that take an image. See srv_route. */
#ifndef SRV_IMAGES_H
#define SRV_IMAGES_H

#include "server/request.h"

void srv_transform_prepare(srv_request *);
void srv_transform_handle(srv_request *);

void srv_info_prepare(srv_request *);
void srv_info_handle(srv_request *);

#endif
