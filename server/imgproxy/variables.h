/* The IMGPROXY_ variables of an environment. Each is crossed off as it is read, so that those left
 * are the ones that have no effect. The first error sticks. Names here lack the prefix. */
#ifndef SRV_IMGPROXY_VARIABLES_H
#define SRV_IMGPROXY_VARIABLES_H

#include "imaging/error.h"
#include "server/imgproxy/arguments.h"

#define SRV_VARIABLE_PREFIX "IMGPROXY_"

typedef struct {
    const char **unread; /* "NAME=VALUE"; to free */
    size_t count;
    const char *port; /* PORT, which has no prefix, or its default */
    img_error error;
} srv_variables;

srv_variables srv_variables_of(char *const *environment);

/* NULL if it is unset or empty. The others then leave `out` as it is. */
const char *srv_variable_text(srv_variables *, const char *name);
void srv_variable_boolean(srv_variables *, const char *name, bool *out);
void srv_variable_whole(srv_variables *, const char *name, double min, double max, double *out);
void srv_variable_real(srv_variables *, const char *name, double min, double max, double *out);
void srv_variable_character(srv_variables *, const char *name, char *out);

/* The text follows the variable's name. */
void srv_variable_refuse(srv_variables *, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Gives the pointer back, and notes an error if it is NULL. */
void *srv_variables_allocated(srv_variables *, void *memory);

#endif
