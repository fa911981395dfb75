/* A file that arrives in pieces, kept in memory from the intake. One thread at a time uses it. */
#ifndef SRV_SPOOL_H
#define SRV_SPOOL_H

#include "engine/ce.h"
#include "imaging/image.h"
#include "server/http/intake.h"

/* Set the first two, and the ticket's `granted` and `user`. All zero can be cleared. */
typedef struct {
    srv_intake *intake;
    ce_engine *engine;
    srv_ticket ticket;
    ce_buffer *buffer; /* if its size was known; otherwise `data` is a mapping */
    uint8_t *data;
    size_t size, capacity;
} srv_spool;

typedef enum {
    SRV_SPOOL_OK,
    SRV_SPOOL_FULL,      /* for now: srv_intake_wait with its ticket, then repeat the call */
    SRV_SPOOL_TOO_LARGE, /* over srv_intake_largest, or over what was expected */
    SRV_SPOOL_NO_MEMORY,
} srv_spool_status;

/* Takes all the memory at once, if the size is known before the first piece. */
srv_spool_status srv_spool_expect(srv_spool *, uint64_t size);
srv_spool_status srv_spool_append(srv_spool *, img_span piece);

/* After the last piece. The bytes stay until the spool is cleared. */
img_span srv_spool_finish(srv_spool *);
void srv_spool_clear(srv_spool *);

#endif
