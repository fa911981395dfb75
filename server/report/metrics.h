/* The server's figures, in Prometheus's text format. */
#ifndef SRV_METRICS_H
#define SRV_METRICS_H

#include <stdio.h>

/* `user` is an srv_service. */
void srv_write_metrics(FILE *, void *user);

#endif
