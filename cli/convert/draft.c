#include "cli/convert/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

/* A nameless file can be given a name only through this. */
#define DESCRIPTORS "/proc/self/fd/"

bool cli_is_draft(const char *name)
{
    return fnmatch(".imgcl-*.tmp", name, 0) == 0;
}

static int folder_length(const cli_draft *draft)
{
    return (int)(cli_base_name(draft->path) - draft->path);
}

static bool create_as(cli_draft *draft, const char *name)
{
    draft->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return draft->descriptor >= 0;
}

static bool link_as(cli_draft *draft, const char *name)
{
    char own[sizeof DESCRIPTORS + 16];
    snprintf(own, sizeof own, DESCRIPTORS "%d", draft->descriptor);
    return linkat(AT_FDCWD, own, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/* Beside the path, so that renaming stays within one file system. */
static bool take_temporary_name(cli_draft *draft, bool (*take)(cli_draft *, const char *name))
{
    for (unsigned serial = 0; !serial || errno == EEXIST; serial++) {
        snprintf(draft->temporary, sizeof draft->temporary, "%.*s.imgcl-%d-%u.tmp",
                 folder_length(draft), draft->path, gettid(), serial);
        if (take(draft, draft->temporary))
            return true;
    }
    *draft->temporary = '\0';
    return false;
}

static bool create(cli_draft *draft)
{
    if (access(DESCRIPTORS, X_OK) == 0) {
        char folder[PATH_MAX + 1];
        snprintf(folder, sizeof folder, "%.*s.", folder_length(draft), draft->path);
        draft->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    }
    return draft->descriptor >= 0 || take_temporary_name(draft, create_as);
}

bool cli_draft_write(cli_draft *draft, const char *path, img_span bytes)
{
    *draft = (cli_draft){ path, .descriptor = -1 };
    if (!create(draft) && (errno != ENOENT || !cli_make_parents(path, 0777) || !create(draft)))
        return false;
    return cli_write_and_close(fcntl(draft->descriptor, F_DUPFD_CLOEXEC, 0), bytes);
}

bool cli_draft_publish(cli_draft *draft)
{
    if (!*draft->temporary) {
        if (link_as(draft, draft->path))
            return true;
        /* Only renaming can replace a file. */
        if (errno != EEXIST || !take_temporary_name(draft, link_as))
            return false;
    }
    if (rename(draft->temporary, draft->path) != 0)
        return false;
    *draft->temporary = '\0';
    return true;
}

void cli_draft_close(cli_draft *draft)
{
    if (draft->descriptor >= 0)
        close(draft->descriptor);
    if (*draft->temporary)
        unlink(draft->temporary);
}
