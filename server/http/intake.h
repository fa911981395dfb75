/* The memory for files that are arriving, by upload or from a source. They come before their need
 * for working memory is known, so they have a limit of their own. Thread-safe.
 *
 * A file of known size waits holding nothing. One of unknown size grows in steps, and all of those
 * but the oldest leave room for the oldest to reach `largest`. So waiting never deadlocks. */
#ifndef SRV_INTAKE_H
#define SRV_INTAKE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct srv_intake srv_intake;

/* One file's share. Set the first three, and leave the rest zero. */
typedef struct srv_ticket {
    void (*granted)(void *user); /* runs under the intake's lock, so it only wakes someone */
    void *user;
    bool grows;
    bool waiting;
    size_t held, wanted;
    struct srv_ticket *next_waiting, *next_growing;
} srv_ticket;

typedef struct {
    unsigned waiting;
    size_t bytes, bytes_peak;
} srv_intake_stats;

/* No ticket may ask for more than `largest`, which is at most `limit`. NULL when out of memory. */
srv_intake *srv_intake_create(size_t limit, size_t largest);
void srv_intake_destroy(srv_intake **);
size_t srv_intake_largest(const srv_intake *);
srv_intake_stats srv_intake_get_stats(srv_intake *);

/* Raises the ticket's share to `total` bytes, if that takes no waiting. */
bool srv_intake_reserve(srv_intake *, srv_ticket *, size_t total);

/* Joins the line for what was just refused. `granted` runs when the same call would succeed. */
void srv_intake_wait(srv_intake *, srv_ticket *);

void srv_intake_settle(srv_intake *, srv_ticket *);  /* it will grow no more */
void srv_intake_release(srv_intake *, srv_ticket *); /* and leaves the line */

#endif
