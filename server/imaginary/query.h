/* A query string as Go's net/url reads it and writes it again, which imaginary's signatures rest
 * on. */
#ifndef SRV_IMAGINARY_QUERY_H
#define SRV_IMAGINARY_QUERY_H

#include <stdio.h>

typedef struct {
    size_t count;
    struct srv_imaginary_pair {
        const char *name, *value;
    } pairs[]; /* decoded, and sorted by name */
} srv_imaginary_query;

/* Of what follows the "?" of a request's target. A pair with a bad escape or a NUL is left out.
 * Free the result, which is NULL when out of memory. */
srv_imaginary_query *srv_imaginary_query_read(const char *target);

/* The first value of that name, or NULL. */
const char *srv_imaginary_query_find(const srv_imaginary_query *, const char *name);

/* The same, but an empty value is none too. */
const char *srv_imaginary_query_get(const srv_imaginary_query *, const char *name);

/* What a signature covers after the path: every pair but `sign`. `user` is the query. */
void srv_imaginary_query_write(FILE *, void *user);

#endif
