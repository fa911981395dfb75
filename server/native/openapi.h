/* The OpenAPI document: openapi.json beside this, with the version and the options added. */
#ifndef SRV_OPENAPI_H
#define SRV_OPENAPI_H

#include <jansson.h>

json_t *srv_openapi_create(void); /* NULL when out of memory */

#endif
