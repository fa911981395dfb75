/* Runs a list of inputs through the pipeline. A bad one is reported, and the rest go on. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "cli/convert/progress.h"
#include "cli/convert/report.h"
#include "cli/convert/store.h"
#include "cli/convert/target.h"

typedef struct {
    img_pipeline *pipeline;
    const cli_inputs *inputs;
    const cli_target *target;
    cli_store *store;
    cli_process *process;
    cli_batch_report *report; /* may be NULL */
    bool skip_existing;
    size_t max_file;    /* the largest that is read */
    size_t file_budget; /* for all the files in memory. The oldest input may exceed it */
} cli_batch_params;

/* Adds to `progress`. A signal stops it early. Fails only if it cannot start, or cannot read its
 * list. */
img_status cli_batch_run(const cli_batch_params *, cli_progress *, img_error *);

#endif
