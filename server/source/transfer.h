/* One fetch on its way, as the files of this folder share it. One thread at a time owns it. */
#ifndef SRV_SOURCE_TRANSFER_H
#define SRV_SOURCE_TRANSFER_H

#include <semaphore.h>

#include "server/source/source.h"
#include "server/source/url.h"

typedef struct srv_download srv_download;

struct srv_transfer {
    srv_source source;
    srv_source_policy policy; /* with the defaults filled in */
    srv_url url;
    srv_reply headers; /* only its headers, which are those to send */
    srv_spool spool;
    bool may_wait; /* for memory */
    void (*done)(srv_transfer *);

    sem_t *loaded; /* at start-up, when there is no request */
    srv_request *request;
    void (*fetched)(srv_request *, const srv_source *);
    srv_transfer *next_of_request;

    /* The fetcher's. */
    srv_fetcher *fetcher;
    srv_transfer *next;
    srv_download *download;
    double deadline, waiting_since;
    atomic_bool granted;
    bool downloaded;

    char text[]; /* of the URL */
};

/* Records the failure, unless there is one already. Returns false. */
bool srv_transfer_fail(srv_transfer *, srv_source_failure, const char *detail_format, ...)
    __attribute__((format(printf, 3, 4)));

/* These are true on success. If one is false with no failure, wait for memory and repeat it. */
bool srv_transfer_expect(srv_transfer *, uint64_t size);
bool srv_transfer_append(srv_transfer *, img_span piece);
void srv_transfer_wait(srv_transfer *); /* on the fetcher's thread, which sees to the rest */

/* Whether the policy lets it go to that URL, which is `text` as read. Otherwise it has failed. */
bool srv_transfer_admit(srv_transfer *, srv_url *, const char *text);

void srv_transfer_end(srv_transfer *); /* calls `done` */

#endif
