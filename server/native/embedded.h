/* The project's files that are built into the server: see cmake/embed-files.cmake. */
#ifndef SRV_EMBEDDED_H
#define SRV_EMBEDDED_H

#include <string.h>

#include "imaging/image.h"

typedef struct {
    const char *path; /* from the project's root; NULL ends the table */
    img_span bytes;
} srv_embedded_file;

extern const srv_embedded_file srv_embedded_files[];

/* By the first `size` bytes of `path`. NULL if there is none. */
static inline const srv_embedded_file *srv_embedded_find(const char *path, size_t size)
{
    for (const srv_embedded_file *file = srv_embedded_files; file->path; file++) {
        if (strlen(file->path) == size && memcmp(file->path, path, size) == 0)
            return file;
    }
    return NULL;
}

#endif
