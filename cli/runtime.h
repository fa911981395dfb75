/* The engine and the pipeline, as the settings ask for them. */
#ifndef CLI_RUNTIME_H
#define CLI_RUNTIME_H

#include "cli/args.h"
#include "cli/message.h"
#include "cli/timeline.h"

/* Start from zero, with the first fields as wanted. It must not move until it is stopped. */
typedef struct {
    ce_trace_fn *trace;
    void *trace_user;

    cli_logger logger;
    ce_timeline *timeline; /* for --trace */
    ce_engine *engine;
    img_pipeline *pipeline; /* if the command runs one */
} cli_runtime;

/* Stop it whatever happens. */
img_status cli_runtime_start(cli_runtime *, const cli_args *, img_error *);
void cli_runtime_stop(cli_runtime *);

/* Once the work is over, tells whether all of --trace was written, if that was asked for. */
img_status cli_runtime_end_trace(cli_runtime *, const cli_args *, img_error *);

/* The `memory` setting, or its default. */
size_t cli_memory_budget(const cli_values *);

/* The part of that for uploads, and for the files that `convert` has read or has yet to write. */
size_t cli_upload_budget(const cli_values *);
size_t cli_file_budget(const cli_values *);

#endif
