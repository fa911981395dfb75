/* Sources that are files under the policy's root. */
#ifndef SRV_SOURCE_LOCAL_H
#define SRV_SOURCE_LOCAL_H

#include "server/source/transfer.h"

/* Reads it on one of the engine's workers, or at once if there is no engine, and then ends the
 * transfer. One that must wait for memory goes to the fetcher, which starts it again. */
void srv_local_start(srv_transfer *);

#endif
