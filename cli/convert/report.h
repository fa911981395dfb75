/* --report: a line of JSON for each input, as docs/command.md describes it. Nothing is buffered, so
 * the file is of use however the batch ends. */
#ifndef CLI_CONVERT_REPORT_H
#define CLI_CONVERT_REPORT_H

#include <jansson.h>

#include "cli/convert/item.h"

typedef struct cli_batch_report cli_batch_report;

/* Borrows the path, and protects the file from the batch's results. */
img_status cli_batch_report_create(cli_batch_report **out, const char *path, cli_inputs *,
                                   img_error *);
void cli_batch_report_destroy(cli_batch_report **);

/* An item of "outputs". `name` is the recipe's for it, and may be empty. */
json_t *cli_describe_written(const char *path, const char *name, const img_output *);
json_t *cli_describe_existing(const char *path, const char *name, size_t bytes);

/* Takes the outputs. Thread-safe. After a failure it writes no more, and the check tells why. */
void cli_batch_report_add(cli_batch_report *, const cli_item *, const char *status,
                          json_t *outputs);
img_status cli_batch_report_check(const cli_batch_report *, img_error *);

#endif
