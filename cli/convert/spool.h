/* Bytes that would make memory grow with the number of inputs. Past a megabyte they move to a
 * nameless file in $TMPDIR or /var/tmp, and they stay in memory only if that cannot hold them. */
#ifndef CLI_SPOOL_H
#define CLI_SPOOL_H

#include "cli/files.h"

/* Start from zero. */
typedef struct {
    enum { CLI_SPOOL_EMPTY, CLI_SPOOL_SMALL, CLI_SPOOL_ON_DISK, CLI_SPOOL_IN_MEMORY } state;
    int descriptor;
    uint64_t size;
} cli_spool;

img_status cli_spool_write(cli_spool *, uint64_t offset, const void *, size_t, img_error *);

/* What was never written is zero. */
img_status cli_spool_read(const cli_spool *, uint64_t offset, void *out, size_t, img_error *);

void cli_spool_clear(cli_spool *);

#endif
