#include "server/source/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    AS_FILE = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
    AS_FOLDER = O_PATH | O_CLOEXEC | O_DIRECTORY,
};

static void close_quietly(int fd)
{
    const int cause = errno;
    close(fd);
    errno = cause;
}

/* realpath only proposes. The walk follows no link, so one that is swapped in meanwhile fails. */
int srv_walk_beneath(const char *root, const char *path)
{
    char top[PATH_MAX], joined[PATH_MAX], real[PATH_MAX];
    if (!realpath(root, top))
        return -1;
    const size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (snprintf(joined, sizeof joined, "%s/%s", top, path) >= (int)sizeof joined ||
        !realpath(joined, real) || strncmp(real, top, length) != 0 || real[length] != '/') {
        errno = ENOENT;
        return -1;
    }
    int fd = open(top, AS_FOLDER);
    for (char *rest = real + length + 1; rest && fd >= 0;) {
        const char *name = strsep(&rest, "/");
        const int folder = fd;
        fd = openat(folder, name, (rest ? AS_FOLDER : AS_FILE) | O_NOFOLLOW);
        close_quietly(folder);
    }
    return fd;
}

/* The root is opened each time, since deployments replace folders. openat2 refuses every absolute
 * link, so the walk gets those too. */
int srv_open_beneath(const char *root, const char *path)
{
    const int folder = open(root, AS_FOLDER);
    if (folder < 0)
        return -1;
    struct open_how how = { .flags = AS_FILE, .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS };
    const int fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
    close_quietly(folder);
    if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EXDEV || errno == EAGAIN))
        return srv_walk_beneath(root, path);
    return fd;
}
