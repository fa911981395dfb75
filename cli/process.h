/* What belongs to the whole process: its signals, and the variables that drivers read. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include "cli/args.h"

typedef struct cli_process cli_process;

/* Call before any thread or OpenCL call. From then on SIGINT, SIGTERM and SIGHUP end the process
 * once its temporary files are gone. For `serve`, the first of them only asks it to stop.
 * The `cache-dir` setting becomes the folder in use, or NULL, for as long as the process lasts. */
img_status cli_process_create(cli_process **out, cli_args *, img_error *);
void cli_process_destroy(cli_process **);

void cli_process_wait_for_stop(cli_process *);

/* Has such a signal call `stop` first, and give the command a second to finish. NULL removes it. */
void cli_process_on_stop(cli_process *, void (*stop)(void *user), void *user);

/* No signal ends the process between these two, which any number of threads may call. */
void cli_process_hold(cli_process *);
void cli_process_release(cli_process *);

#endif
