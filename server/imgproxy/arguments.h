/* Reads a list such as "fill:300:200" from left to right, as strictly as imgproxy does. A mistake
 * sticks, and leaves its output as it was. */
#ifndef SRV_IMGPROXY_ARGUMENTS_H
#define SRV_IMGPROXY_ARGUMENTS_H

#include "server/dialect.h"

/* Larger numbers count as this one, which keeps the arithmetic finite. */
#define SRV_ARGUMENT_MAX 1e15

typedef struct {
    img_text rest;
    char separator;
    bool more; /* an empty text has one argument, which is empty */
    bool wrong;
} srv_arguments;

srv_arguments srv_arguments_of(img_text, char separator);

img_text srv_arguments_take(srv_arguments *); /* empty past the last */

/* For one that is optional: false, having dropped it, if the next is empty or there is none. */
bool srv_arguments_has(srv_arguments *);

void srv_arguments_boolean(srv_arguments *, bool *out); /* any unknown word is false */
void srv_arguments_whole(srv_arguments *, double min, double max, double *out);
void srv_arguments_real(srv_arguments *, double min, double max, double *out);
void srv_arguments_word(srv_arguments *, const img_word *words, unsigned *out);
void srv_arguments_format(srv_arguments *, unsigned *out); /* as in srv_imgproxy_order */
void srv_arguments_hex_color(srv_arguments *, img_rgba *out);

#endif
