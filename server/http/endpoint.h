/* The `listen` setting, taken apart. */
#ifndef SRV_ENDPOINT_H
#define SRV_ENDPOINT_H

#include "imaging/error.h"

enum { SRV_MAX_HOST = 256 };

typedef struct {
    char host[SRV_MAX_HOST]; /* empty for every address */
    const char *port;        /* borrowed from the text */
} srv_endpoint;

img_status srv_endpoint_read(const char *text, srv_endpoint *out, img_error *);

#endif
