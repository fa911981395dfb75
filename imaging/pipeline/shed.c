/* Codec libraries allocate from malloc, which keeps what a thread frees for that thread: up to 64
 * MiB each, at the top of its arena, where malloc_trim does not reach. No budget would hold with
 * many workers. So after a large job a worker takes that memory again, and drops its pages. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "imaging/pipeline/internal.h"

enum {
    PIECE_BYTES = 512 << 10, /* small enough to be served from the gaps */
    MOST_PIECES = 256,       /* beyond that, blocks were mapped singly or whole arenas were freed */
    SHARE_OF_BUDGET = 16,    /* that all the workers together may keep, for speed */
    LEAST_KEPT = 4 << 20,
    MOST_KEPT = 32 << 20,
};

void img_pipeline_shed(const img_pipeline *pipeline, size_t freed)
{
    if (freed <= LEAST_KEPT)
        return;
    const size_t share =
        pipeline->budget->limit / SHARE_OF_BUDGET / ce_worker_count(pipeline->params.engine);
    if (freed <= IMG_MIN(share, MOST_KEPT))
        return;

    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint8_t *pieces[MOST_PIECES];
    size_t count = 0;
    while (count < IMG_MIN(freed / PIECE_BYTES, MOST_PIECES) &&
           (pieces[count] = malloc(PIECE_BYTES)))
        count++;
    while (count--) {
        madvise(pieces[count] + -(uintptr_t)pieces[count] % page, PIECE_BYTES - page,
                MADV_DONTNEED);
        free(pieces[count]);
    }
}
