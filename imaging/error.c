#include "imaging/error.h"

#include <stdarg.h>
#include <stdio.h>

img_status img_fail(img_error *error, img_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->text, sizeof error->text, format, args);
    va_end(args);
    error->option = NULL;
    return error->status = status;
}

img_status img_fail_option(img_error *error, const char *option, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->text, sizeof error->text, format, args);
    va_end(args);
    error->option = option;
    return error->status = IMG_BAD_OPTION;
}

img_status img_fail_no_memory(img_error *error)
{
    return img_fail(error, IMG_NO_MEMORY, "the machine is out of memory");
}

img_status img_fail_cancelled(img_error *error)
{
    return img_fail(error, IMG_CANCELLED, "the request was cancelled");
}

img_status img_fail_busy(img_error *error, unsigned queue)
{
    return img_fail(error, IMG_BUSY,
                    "the queue is full at %u requests; try again shortly, or raise queue", queue);
}

img_status img_fail_engine(img_error *error, const ce_error *cause)
{
    if (cause->status == CE_CANCELLED)
        return img_fail_cancelled(error);
    if (cause->over_limit)
        return img_fail(error, IMG_OVER_BUDGET, "%s; raise device-memory", cause->text);
    const img_status status = cause->status == CE_NO_MEMORY ? IMG_NO_MEMORY : IMG_INTERNAL;
    return img_fail(error, status, "%s", cause->text);
}

img_status img_blame(img_error *error, const char *culprit)
{
    const img_error cause = *error;
    if (*culprit)
        img_fail(error, cause.status, "%s: %s", culprit, cause.text);
    error->option = cause.option;
    return cause.status;
}

const char *img_status_code(img_status status)
{
    static const char *const codes[] = {
        [IMG_OK] = "ok",
        [IMG_BAD_OPTION] = "bad_option",
        [IMG_EMPTY] = "empty_input",
        [IMG_NOT_AN_IMAGE] = "not_an_image",
        [IMG_UNSUPPORTED] = "unsupported_format",
        [IMG_DAMAGED] = "damaged_image",
        [IMG_TOO_MANY_PIXELS] = "too_many_pixels",
        [IMG_TOO_MANY_FRAMES] = "too_many_frames",
        [IMG_OVER_BUDGET] = "over_memory_budget",
        [IMG_BUSY] = "queue_full",
        [IMG_NO_MEMORY] = "out_of_memory",
        [IMG_INTERNAL] = "internal_error",
        [IMG_CANCELLED] = "cancelled",
    };
    return codes[status];
}
