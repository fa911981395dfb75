/* How imaging calls fail. */
#ifndef IMG_ERROR_H
#define IMG_ERROR_H

#include "engine/ce.h"

typedef enum {
    IMG_OK,
    IMG_BAD_OPTION,
    IMG_EMPTY,
    IMG_NOT_AN_IMAGE,
    IMG_UNSUPPORTED, /* an image, but of a kind that this build does not read */
    IMG_DAMAGED,
    IMG_TOO_MANY_PIXELS,
    IMG_TOO_MANY_FRAMES,
    IMG_OVER_BUDGET, /* could never fit in the memory setting */
    IMG_BUSY,
    IMG_NO_MEMORY,
    IMG_INTERNAL,
    IMG_CANCELLED,
} img_status;

/* The text names the cause and the way out. It may quote the user's bytes, so escape it. */
typedef struct {
    img_status status;
    char text[320];
    const char *option; /* the name of the one at fault, or NULL */
} img_error;

/* Fills the error and returns its status. */
img_status img_fail(img_error *, img_status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* IMG_BAD_OPTION. The option's name must outlive the error. */
img_status img_fail_option(img_error *, const char *option, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
img_status img_fail_no_memory(img_error *);
img_status img_fail_cancelled(img_error *);
img_status img_fail_busy(img_error *, unsigned queue);
img_status img_fail_engine(img_error *, const ce_error *);

/* Puts "CULPRIT: " before an error's text, unless that is empty, and returns its status. */
img_status img_blame(img_error *, const char *culprit);

/* A stable name for programs, such as "damaged_image". */
const char *img_status_code(img_status);

#endif
