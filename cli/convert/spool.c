#include "cli/convert/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { SMALL = 1 << 20 };

static int open_in_memory(void)
{
    return memfd_create("imgcl", MFD_CLOEXEC);
}

/* Not /tmp, which is often memory. */
static int open_on_disk(void)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    if (!cli_path_join(path, folder && *folder ? folder : "/var/tmp", "imgcl-XXXXXX"))
        return -1;
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

/* Takes the descriptor, which may be that of a failure. */
static bool move_to(cli_spool *spool, int descriptor)
{
    if (descriptor < 0)
        return false;
    for (off_t done = 0; (uint64_t)done < spool->size;) {
        if (sendfile(descriptor, spool->descriptor, &done, spool->size - (uint64_t)done) <= 0) {
            close(descriptor);
            return false;
        }
    }
    if (spool->state != CLI_SPOOL_EMPTY)
        close(spool->descriptor);
    spool->descriptor = descriptor;
    return true;
}

static img_status fail(img_error *error)
{
    return img_fail(error, IMG_NO_MEMORY, "cannot keep the list of files: %s", strerror(errno));
}

img_status cli_spool_write(cli_spool *spool, uint64_t offset, const void *bytes, size_t size,
                           img_error *error)
{
    if (spool->state == CLI_SPOOL_EMPTY) {
        if (!move_to(spool, open_in_memory()))
            return fail(error);
        spool->state = CLI_SPOOL_SMALL;
    }
    if (spool->state == CLI_SPOOL_SMALL && offset + size > SMALL)
        spool->state = move_to(spool, open_on_disk()) ? CLI_SPOOL_ON_DISK : CLI_SPOOL_IN_MEMORY;
    while (lseek(spool->descriptor, (off_t)offset, SEEK_SET) < 0 ||
           !cli_write_all(spool->descriptor, (img_span){ bytes, size })) {
        if (spool->state != CLI_SPOOL_ON_DISK || !move_to(spool, open_in_memory()))
            return fail(error);
        spool->state = CLI_SPOOL_IN_MEMORY;
    }
    spool->size = IMG_MAX(spool->size, offset + size);
    return IMG_OK;
}

img_status cli_spool_read(const cli_spool *spool, uint64_t offset, void *out, size_t size,
                          img_error *error)
{
    const size_t stored = offset < spool->size ? IMG_MIN(size, spool->size - offset) : 0;
    memset((uint8_t *)out + stored, 0, size - stored);
    return !stored || pread(spool->descriptor, out, stored, (off_t)offset) == (ssize_t)stored
               ? IMG_OK
               : fail(error);
}

void cli_spool_clear(cli_spool *spool)
{
    if (spool->state != CLI_SPOOL_EMPTY)
        close(spool->descriptor);
    *spool = (cli_spool){ 0 };
}
