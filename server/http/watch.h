/* Watches every connection from a thread of its own, for deadlines and for hang-ups:
 * libmicrohttpd times only silence, and is blind to a connection while it is suspended. Every
 * suspension goes through here, as it aborts if it is stopped with one outstanding. Thread-safe. */
#ifndef SRV_WATCH_H
#define SRV_WATCH_H

#include <microhttpd.h>
#include <stdbool.h>

#include "server/http/intake.h"
#include "server/http/loop.h"

typedef struct srv_watch srv_watch;
typedef struct srv_client srv_client; /* one connection */

typedef struct {
    double timeout, idle; /* seconds for a whole request, and between two */
    srv_intake *intake;   /* while uploads wait for it, stalled ones are dropped early */
} srv_watch_params;

typedef struct {
    bool draining;
    unsigned connections, open, suspended; /* the last two count requests */
} srv_watch_stats;

srv_watch *srv_watch_create(const srv_watch_params *); /* NULL if it cannot have a thread */
void srv_watch_destroy(srv_watch **);                  /* waits until no request is open */
srv_watch_stats srv_watch_get_stats(srv_watch *);

/* Where connections come in: there is one for each daemon. */
typedef struct {
    srv_watch *watch;
    srv_loop *loop;
} srv_gate;

/* libmicrohttpd's MHD_OPTION_NOTIFY_CONNECTION, for an srv_gate. */
void srv_watch_connection(void *gate, struct MHD_Connection *, void **context,
                          enum MHD_ConnectionNotificationCode);
srv_client *srv_client_of(struct MHD_Connection *); /* NULL if memory ran out */
int srv_client_socket(const srv_client *);

/* The stages of a request, on its HTTP thread. It stays open, perhaps beyond its connection, until
 * srv_watch_close. Opening gives the figures from just before. */
srv_watch_stats srv_client_open(srv_client *, void *exchange);
void srv_client_begin_upload(srv_client *); /* it holds memory, and must now keep sending */
void srv_client_note_upload(srv_client *, size_t bytes);
srv_watch_stats srv_client_begin_reply(srv_client *);
void srv_client_end_reply(srv_client *);
void srv_watch_close(srv_watch *);
void *srv_client_exchange(const srv_client *); /* NULL once its reply has ended */

typedef enum { SRV_PRESENT, SRV_LATE, SRV_GONE } srv_fate;

/* A suspended client that is late or gone is resumed. Any other is disconnected. */
srv_fate srv_client_fate(const srv_client *);

/* For one that is late in mid-body, where libmicrohttpd cannot reply. */
void srv_client_drop(srv_client *);

/* Belongs to the request, so it can be resumed even when the connection is no more. */
typedef struct {
    srv_client *client;
} srv_suspension;

/* Only for the access handler. Refuses once draining has ended. */
bool srv_client_suspend(srv_client *, srv_suspension *, bool speaks_http_1_1);
void srv_watch_resume(srv_watch *, srv_suspension *); /* unless the watch has done so */

/* Returns when no request is open, or when for `patience` seconds all have been waiting for their
 * clients. No connection is suspended then, or ever after. */
void srv_watch_drain(srv_watch *, double patience);

#endif
