/* Where a batch's results are written: each whole or not at all, never over an input, and never
 * over another result. A name that is not to be had is IMG_BAD_OPTION. Every function is
 * thread-safe. */
#ifndef CLI_STORE_H
#define CLI_STORE_H

#include "cli/convert/inputs.h"
#include "cli/process.h"

typedef struct cli_store cli_store;

/* Borrows both. NULL when out of memory. */
cli_store *cli_store_create(const cli_inputs *, cli_process *);
void cli_store_destroy(cli_store **);

/* Reserves a name for a result of the input, unless another has asked first. */
img_status cli_store_claim(cli_store *, const char *path, const cli_input *, img_error *);

/* Makes the folders that it needs. "-", devices and pipes are written to, not replaced. */
img_status cli_store_write(cli_store *, const char *path, img_span, img_error *);

/* Whether a file of that name can stand for a result. A power cut can leave one empty. */
bool cli_result_exists(const char *path, struct stat *out);

/* Takes such a file as a result of this batch. */
img_status cli_store_adopt(cli_store *, const char *path, const struct stat *, img_error *);

#endif
