#include "imaging/library.h"

#include <dlfcn.h>
#include <string.h>

img_status img_library_load(const img_library *library, void *functions, img_error *error)
{
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle)
        return img_fail(error, IMG_UNSUPPORTED, "%s: %s", library->use, dlerror());
    img_status status = IMG_OK;
    char *next = functions;
    for (const char *name = library->names; *name && !status; name += strlen(name) + 1) {
        void *function = dlsym(handle, name);
        if (!function)
            status = img_fail(error, IMG_UNSUPPORTED, "%s: %s", library->use, dlerror());
        next = mempcpy(next, (const void *)&function, sizeof function);
    }
    dlclose(handle);
    return status;
}
