/* The routes of another server, which the `api` setting chooses, and that server's own settings. */
#ifndef CLI_DIALECT_H
#define CLI_DIALECT_H

#include "cli/flags.h"

/* Start from zero, and close it whatever happens, once the server has stopped. */
typedef struct {
    srv_api *api; /* NULL for none */
    void (*destroy)(srv_api *);
    char *listen; /* these two are owned, and lent to the values and the API */
    img_bytes file;
} cli_dialect;

/* Before the runtime starts: the dialect's settings fill in those that `values` leaves unset. */
img_status cli_dialect_open(cli_dialect *, cli_values *values, img_error *);
void cli_dialect_close(cli_dialect *);

#endif
