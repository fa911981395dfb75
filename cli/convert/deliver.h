/* The last of an input's way: its results are named and stored, and its fate is told. */
#ifndef CLI_DELIVER_H
#define CLI_DELIVER_H

#include "cli/convert/batch.h"

/* Call it in the inputs' order, so that the first to want a name gets it. */
void cli_claim_names(const cli_batch_params *, cli_item *);

/* Then this, in any order. It counts the item in `progress`, which starts from zero. */
void cli_deliver(const cli_batch_params *, cli_item *, cli_progress *progress);

#endif
