/* What OUTPUT means: the name of each result. */
#ifndef CLI_TARGET_H
#define CLI_TARGET_H

#include "cli/files.h"
#include "imaging/pipeline.h"

typedef struct {
    bool single;            /* a file or "-", which takes one result */
    char folder[PATH_MAX];  /* the fixed start of every name: empty, or ending in a slash */
    char pattern[PATH_MAX]; /* the rest. Literal if `single` */
    const img_recipe *recipe;
} cli_target;

/* Gives the recipe the format that OUTPUT's extension names, and borrows it. A contradiction, or
 * outputs that the names would not tell apart, are IMG_BAD_OPTION. */
img_status cli_target_parse(cli_target *, const char *output, img_recipe *, img_error *);

/* Names output `index` of an input whose path, from the folder searched, is `relative`. False if
 * the name is too long. */
bool cli_target_name(const cli_target *, const char *relative, size_t index, const img_output *,
                     char out[PATH_MAX]);

/* Whether names depend on what only the picture can tell. */
bool cli_target_names_size(const cli_target *);
bool cli_target_names_format(const cli_target *);

/* The part of `relative` that its results' names are made from: "{dir}/{name}", or as much of that
 * as the pattern uses. */
img_span cli_target_stem(const cli_target *, const char *relative);

#endif
