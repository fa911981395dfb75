/* libde265 leaves what a damaged stream does not cover as it found it in memory, and reports
 * nothing, so the picture could show pieces of other people's. libheif gives no way to its
 * allocator, so this replaces the posix_memalign that it calls. It does so on the thread
 * that decodes, for which libheif must start none for tiles. libheif's own planes come from new[],
 * and are cleared by libheif itself (CVE-2026-47247). */
#ifndef IMG_HEIF_CLEARED_H
#define IMG_HEIF_CLEARED_H

#include <stdbool.h>

/* Whether posix_memalign gives this thread zeros. */
void img_clear_aligned_memory(bool);

#endif
