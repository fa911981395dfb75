/* A thread that calls one function at an interval, and once more as it is destroyed. */
#ifndef SRV_TICKER_H
#define SRV_TICKER_H

typedef struct srv_ticker srv_ticker;

/* NULL if it cannot have a thread. */
srv_ticker *srv_ticker_create(int milliseconds, void (*tick)(void *user), void *user);
void srv_ticker_destroy(srv_ticker **);

#endif
