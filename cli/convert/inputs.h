/* The inputs of a batch. All are listed before anything is written, so that no result can replace
 * an input or become one. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "cli/convert/ledger.h"

typedef struct {
    char *path;
    const char *relative; /* the end of `path`: from the folder searched, or just the file's name */
    uint64_t place;       /* in the list */
    int fault;            /* an errno met while searching */
    bool found;           /* in a folder, rather than named */
    bool special;         /* found, but a pipe, socket or device, which is never opened */
} cli_input;

/* Start from zero, with `avoid` set to the output folder if there is one. */
typedef struct {
    const char *avoid; /* borrowed */
    cli_spool list;
    size_t count;
    cli_ledger protected; /* the files that no result may replace, other shards' among them */
    bool has_folder, has_piped_image;
    bool has_stream; /* that, or the list, is standard input */
} cli_inputs;

/* A folder is searched recursively, in the order of its names' bytes. Links are followed, except
 * back to a folder above. A file that is missing is listed, and fails in its turn. */
img_status cli_inputs_add(cli_inputs *, const char *path, img_error *);

/* Adds the paths in a file: one a line or, if it holds a NUL, ended by NULs. Protects the
 * file too. */
img_status cli_inputs_add_list(cli_inputs *, const char *list, img_error *);

/* For other files that the command uses, such as overlays and recipes. */
img_status cli_inputs_protect(cli_inputs *, cli_identity, img_error *);

/* Reads the input at a place, of which the first is 0, and moves that on. Free the path whatever
 * happens. */
img_status cli_inputs_read(const cli_inputs *, uint64_t *place, cli_input *out, img_error *);

/* Drops, but still protects, those for which `keeps` is false. */
img_status cli_inputs_filter(cli_inputs *, bool (*keeps)(const void *user, const cli_input *),
                             const void *user, img_error *);

void cli_inputs_clear(cli_inputs *);

#endif
