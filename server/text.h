/* Text for JSON, metrics and headers. */
#ifndef SRV_TEXT_H
#define SRV_TEXT_H

#include <jansson.h>
#include <stdio.h>

#include "imaging/options/values.h"

/* For json_dump*: one line, and reals without noise in their last digits. */
#define SRV_JSON_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(6))

/* Of the first character, or 0 if it is cut short, overlong or not Unicode. */
size_t srv_utf8_length(const char *bytes);

/* A copy to free, with U+FFFD for each byte that is not UTF-8. NULL when out of memory. */
char *srv_utf8_copy(const char *bytes);

json_t *srv_json_text(const char *bytes); /* likewise */

/* Any bytes, as the inside of a Prometheus label's quotes. */
void srv_write_label(FILE *, const char *bytes);

/* If the text starts so, in any letter case, removes that and returns true. */
bool srv_text_skip(img_text *, const char *start);

/* What `writer` writes, to free. NULL when out of memory. */
char *srv_text_written_by(void (*writer)(FILE *, void *user), void *user);

typedef struct {
    char text[32];
} srv_decimal;

/* A number from 0 up, in any locale: whole, or with three places. */
srv_decimal srv_decimal_of(double);

#endif
