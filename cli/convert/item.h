/* An input on its way through a batch. */
#ifndef CLI_ITEM_H
#define CLI_ITEM_H

#include "cli/convert/inputs.h"
#include "imaging/pipeline.h"

typedef struct {
    cli_input input;
    size_t bytes;        /* 0 unless it was opened, and is an image */
    img_output *outputs; /* one for each of the recipe's. Those that exist may have no `file` */
    img_error error;
    const char *code; /* for the report, if the error is not the pipeline's */
} cli_item;

#endif
