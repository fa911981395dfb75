/* The one thread where transfers wait, for the network or for memory. It starts with the first. */
#ifndef SRV_SOURCE_FETCHER_H
#define SRV_SOURCE_FETCHER_H

#include "server/source/source.h"

srv_fetcher *srv_fetcher_create(void);    /* NULL when out of memory */
void srv_fetcher_destroy(srv_fetcher **); /* once every transfer has ended */

/* Takes a download to start, or a local file that found no memory. Thread-safe. */
void srv_fetcher_add(srv_fetcher *, srv_transfer *);

#endif
