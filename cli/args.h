/* A command line and the IMGCL_ variables, read. Every mistake is IMG_BAD_OPTION. */
#ifndef CLI_ARGS_H
#define CLI_ARGS_H

#include "cli/flags.h"
#include "imaging/options.h"

typedef struct {
    unsigned command; /* its bit */
    cli_values values;
    img_options *options;
    const char **operands;
    size_t operand_count;
} cli_args;

/* `words` follow the command's name, end with NULL, and are borrowed. Clear it whatever happens. */
img_status cli_args_parse(cli_args *, unsigned command, char *const *words, img_error *);
void cli_args_clear(cli_args *);

/* A warning about the settings, in their log format. */
void cli_warn(const cli_values *, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A slip such as IMGCL_SIGNING_KEY would otherwise leave a server unguarded without a word. */
void cli_warn_of_misspelt_variables(const cli_values *);

/* Finds what a user meant: set `typed`, then offer it every known name. */
typedef struct {
    const char *typed;
    const char *nearest; /* NULL while none is near enough */
    unsigned distance;
} cli_guess;

void cli_guess_offer(cli_guess *, const char *known);

#endif
