/* Counts replies and their times, for each route. Thread-safe, and takes no lock. */
#ifndef SRV_TALLY_H
#define SRV_TALLY_H

#include <stdio.h>

typedef struct srv_tally srv_tally;

srv_tally *srv_tally_create(void); /* NULL when out of memory */
void srv_tally_destroy(srv_tally **);

/* `route` is a string of ours that outlives the tally, or NULL if there was no route. */
void srv_tally_add(srv_tally *, const char *route, unsigned status, double seconds);

/* In Prometheus's text format. */
void srv_tally_write(srv_tally *, FILE *);

#endif
