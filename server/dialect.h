/* What the dialects share. Both of their models are written in Go, and run on libvips. */
#ifndef SRV_DIALECT_H
#define SRV_DIALECT_H

#include "imaging/options/values.h"

bool srv_text_is(img_text, const char *word);       /* exactly */
bool srv_list_has(const char *list, img_text item); /* commas, and any blanks, between them */

/* As Go reads one. False, with `out` false too, for any other word. */
bool srv_read_boolean(img_text, bool *out);

/* In place. False for a bad escape, or one of a NUL. */
bool srv_percent_decode(char *text);

/* Whether a path prefix would put a dialect's routes where the native ones are. */
bool srv_prefix_is_native(const char *prefix);

static inline img_size srv_size_turned(img_size size, bool sideways)
{
    return sideways ? (img_size){ size.height, size.width } : size;
}

/* Appends a step that does nothing yet. The recipe must have room for it. */
img_spec *srv_recipe_add_step(img_recipe *);

img_subsampling srv_default_subsampling(unsigned quality); /* libvips's */

#endif
