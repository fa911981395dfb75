/* A line for each request. A thread of its own writes them, so a slow reader of the log delays no
 * request; if it falls too far behind, lines are dropped and counted. Thread-safe. */
#ifndef SRV_ACCESS_LOG_H
#define SRV_ACCESS_LOG_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

enum { SRV_MAX_ID = 128 };

typedef enum { SRV_LOG_TEXT, SRV_LOG_JSON } srv_log_format;

typedef struct {
    const char *id, *method, *target;
    const struct sockaddr *peer;
    unsigned status;
    bool cut_short; /* the client did not get all of a reply */
    uint64_t received, sent;
    double start, seconds;
} srv_visit;

typedef struct srv_access_log srv_access_log;

srv_access_log *srv_access_log_create(int file, srv_log_format); /* NULL if it has no thread */
void srv_access_log_destroy(srv_access_log **);
void srv_access_log_add(srv_access_log *, const srv_visit *);
uint64_t srv_access_log_dropped(srv_access_log *);

typedef struct {
    char text[48];
} srv_timestamp;

srv_timestamp srv_timestamp_now(void); /* RFC 3339, in UTC, to the millisecond */

#endif
