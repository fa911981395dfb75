/* The thread that runs one daemon of libmicrohttpd. A daemon's own thread, given a multiple of 128
 * events at once, waits for one more before it handles any, and that one may never come. */
#ifndef SRV_LOOP_H
#define SRV_LOOP_H

#include <microhttpd.h>
#include <stdbool.h>

typedef struct srv_loop srv_loop;

/* Takes a daemon with MHD_USE_EPOLL and no thread. On failure it is stopped, and errno says why. */
srv_loop *srv_loop_create(struct MHD_Daemon *);
void srv_loop_destroy(srv_loop **); /* no connection may be suspended */

/* From any thread. */
void srv_loop_add(srv_loop *, int socket); /* takes the socket, and closes it if there is no room */
void srv_loop_resume(srv_loop *, struct MHD_Connection *);

#endif
