/* Libraries that are loaded when they are first needed. Some bring dozens of others, and linking
 * them would slow the start of every command. */
#ifndef IMG_LIBRARY_H
#define IMG_LIBRARY_H

#include "imaging/error.h"

/* Given to a macro that lists functions, these make a struct's members and the names to fill them
 * from. */
#define IMG_LIBRARY_POINTER(prefix, name) __typeof__(prefix##name) *(name);
#define IMG_LIBRARY_NAME(prefix, name) #prefix #name "\0"

typedef struct {
    const char *file;
    const char *names;
    const char *use; /* such as "AVIF needs libavif" */
} img_library;

/* Fills a struct of pointers. Only the first call is slow: a library is never unloaded, since its
 * own threads may still be running in it. */
img_status img_library_load(const img_library *, void *functions, img_error *);

#endif
