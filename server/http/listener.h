/* The listening socket, and a thread that accepts from it. */
#ifndef SRV_LISTENER_H
#define SRV_LISTENER_H

#include "imaging/error.h"

typedef struct srv_listener srv_listener;

typedef struct {
    const char *listen; /* as in srv_params */
    /* Runs on the listener's thread, and owns the socket. */
    void (*accepted)(void *user, int socket);
    void *user;
    ce_log_fn *log; /* may be NULL */
    void *log_user;
} srv_listener_params;

img_status srv_listener_create(srv_listener **out, const srv_listener_params *, img_error *);
void srv_listener_destroy(srv_listener **);

const char *srv_listener_address(const srv_listener *);

#endif
