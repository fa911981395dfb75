/* imaginary's own flags, as Go reads them, and its variables. */
#ifndef CLI_IMAGINARY_H
#define CLI_IMAGINARY_H

#include "cli/dialect.h"

/* `spelled` is "-name" or "--name". */
bool cli_imaginary_has_flag(const char *spelled);

/* Takes such a flag at `*words`, and moves on to its value if that is the next word. */
img_status cli_imaginary_take_flag(cli_values *, const char *spelled, char *const **words,
                                   img_error *);

/* Refuses those flags for another `api`. */
img_status cli_imaginary_check_api(const cli_values *, img_error *);

img_status cli_imaginary_open(cli_dialect *, cli_values *, img_error *);

#endif
