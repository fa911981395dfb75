/* Transfers over HTTP. All of this is for the fetcher's thread alone. */
#ifndef SRV_SOURCE_NETWORK_H
#define SRV_SOURCE_NETWORK_H

#include "server/source/transfer.h"

typedef struct srv_network srv_network;

/* Loads libcurl. `wake` is a descriptor that ends a wait by being readable, or -1. */
img_status srv_network_create(srv_network **out, int wake, img_error *);
void srv_network_destroy(srv_network **);

/* Waits up to `most_ms` (-1: for ever) and moves every download along. Each that is over has its
 * transfer's `downloaded` set, or a failure. True if there is such a one. */
bool srv_network_turn(srv_network *, int most_ms);

/* Whatever becomes of it, stop it in the end. */
void srv_download_start(srv_network *, srv_transfer *);
void srv_download_go_on(srv_transfer *); /* once it has the memory that it paused for */
void srv_download_stop(srv_transfer *);

#endif
