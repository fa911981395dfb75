/* libvips, loaded by path, so that one binary measures Debian's build and sharp's. */
#ifndef LIBVIPS_H
#define LIBVIPS_H

#include "peer.h"

#include <dlfcn.h>
#include <string.h>

typedef struct {
    void *(*open)(const void *, size_t, const char *, ...);
    int (*thumbnail)(void *, size_t, void **, int, ...), (*shrink)(void *, void **, int, ...);
    int (*write_to_buffer)(void *, const char *, void **, size_t *, ...);
    void *(*write_to_memory)(void *, size_t *), *(*hold)(void *);
    void *(*from_memory)(const void *, size_t, int, int, int, int);
    void *(*matrix)(int, int, const double *, int);
    int (*blur)(void *, void **, double, ...), (*sharpen)(void *, void **, ...);
    int (*recombine)(void *, void **, void *, ...), (*orient)(void *, void **, ...);
    int (*join)(void *, void *, void **, ...);
    int (*width)(void *), (*height)(void *), (*page_height)(void *), (*bands)(void *);
    void (*unref)(void *), (*release)(void *), (*set_threads)(int);
    const char *(*error)(void);
    int (*version)(int);
} libvips;

static inline void *symbol(void *library, const char *name)
{
    void *found = dlsym(library, name);
    if (!found)
        errx(1, "%s", dlerror());
    return found;
}

static inline libvips load_libvips(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        errx(1, "%s", dlerror());
    if (((int (*)(const char *))symbol(library, "vips_init"))("peer") != 0)
        errx(1, "libvips does not start");
    ((void (*)(int))symbol(library, "vips_cache_set_max"))(0);
    return (libvips){
        .open = symbol(library, "vips_image_new_from_buffer"),
        .thumbnail = symbol(library, "vips_thumbnail_buffer"),
        .shrink = symbol(library, "vips_thumbnail_image"),
        .write_to_buffer = symbol(library, "vips_image_write_to_buffer"),
        .write_to_memory = symbol(library, "vips_image_write_to_memory"),
        .hold = symbol(library, "vips_image_copy_memory"),
        .from_memory = symbol(library, "vips_image_new_from_memory_copy"),
        .matrix = symbol(library, "vips_image_new_matrix_from_array"),
        .blur = symbol(library, "vips_gaussblur"),
        .sharpen = symbol(library, "vips_sharpen"),
        .recombine = symbol(library, "vips_recomb"),
        .orient = symbol(library, "vips_autorot"),
        .join = symbol(library, "vips_bandjoin2"),
        .width = symbol(library, "vips_image_get_width"),
        .height = symbol(library, "vips_image_get_height"),
        .page_height = symbol(library, "vips_image_get_page_height"),
        .bands = symbol(library, "vips_image_get_bands"),
        .unref = symbol(library, "g_object_unref"),
        .release = symbol(library, "g_free"),
        .set_threads = symbol(library, "vips_concurrency_set"),
        .error = symbol(library, "vips_error_buffer"),
        .version = symbol(library, "vips_version"),
    };
}

/* Has a GIF loaded with all its frames, one below another. */
static inline const char *load_options(const input_file *file)
{
    return file->size > 3 && memcmp(file->bytes, "GIF", 3) == 0 ? "n=-1" : "";
}

#endif
