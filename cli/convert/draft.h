/* A file that is written unseen, and then takes its name in one step. Where the file system allows,
 * it has no name at all until then, so that even SIGKILL leaves nothing behind. */
#ifndef CLI_DRAFT_H
#define CLI_DRAFT_H

#include "cli/files.h"

typedef struct {
    const char *path; /* borrowed: the name that it is to take */
    int descriptor;
    char temporary[PATH_MAX + 48]; /* its name meanwhile, or empty */
} cli_draft;

/* These set errno when they fail. The first makes the folders that it needs, and must be followed
 * by cli_draft_close whatever happens. */
bool cli_draft_write(cli_draft *, const char *path, img_span);
bool cli_draft_publish(cli_draft *);

void cli_draft_close(cli_draft *);

/* Whether this is a temporary name, without its folder. */
bool cli_is_draft(const char *name);

#endif
