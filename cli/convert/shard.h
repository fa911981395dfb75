/* Divides a batch among machines that do not talk to each other. */
#ifndef CLI_SHARD_H
#define CLI_SHARD_H

#include "cli/convert/inputs.h"
#include "cli/convert/target.h"
#include "cli/flags.h"

/* Keeps the shard's inputs, in order, and drops the rest. Call it once all are listed. */
img_status cli_shard_select(cli_shard, const cli_target *, cli_inputs *, img_error *);

#endif
