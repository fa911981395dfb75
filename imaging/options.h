/* Options as people type them, turned into a recipe. One table serves query parameters, form
 * fields, flags, the help text and the OpenAPI document. */
#ifndef IMG_OPTIONS_H
#define IMG_OPTIONS_H

#include "imaging/error.h"
#include "imaging/recipe.h"

typedef struct {
    const char *name;
    const char *values; /* for people, the default first */
    const char *help;
    const char *heading; /* of the group that starts here, or NULL */
    bool boolean;        /* alone, it is true */
    const char *bare;    /* of a number that may be left out: its value then */
} img_option_info;

/* In the order they apply; NULL past the last. */
const img_option_info *img_option_at(size_t index);
const img_option_info *img_option_find(const char *name);
/* The option for what sharp, imgproxy or imaginary call `name`, or NULL. Only to suggest, as the
 * values differ. */
const char *img_option_counterpart(const char *name);

enum { IMG_MAX_RECIPE_BYTES = 256 << 10, IMG_MAX_PRESETS_BYTES = 4 << 20, IMG_MAX_PRESETS = 4096 };

/* The recipes of a presets file, all checked. Any thread may use them. */
typedef struct img_presets img_presets;

img_status img_presets_create(img_presets **out, img_span json, size_t max_outputs, img_error *);
void img_presets_destroy(img_presets **);

/* Options collected so far. */
typedef struct img_options img_options;

img_options *img_options_create(void); /* NULL when out of memory */
void img_options_destroy(img_options **);

/* `value` is NULL for a bare name. A name given again replaces its earlier value. The error for an
 * unknown name suggests the nearest known one. */
img_status img_options_set(img_options *, const char *name, const char *value, img_error *);

/* A recipe in JSON, or a preset. There can be one, and the options that are set beside it replace
 * its own in every output. A mistake is reported with its place in the JSON. */
img_status img_options_set_recipe(img_options *, img_span json, size_t max_outputs, img_error *);
/* `presets` may be NULL, and is borrowed until the options are destroyed. */
img_status img_options_set_preset(img_options *, const img_presets *presets, const char *name,
                                  img_error *);

/* Every size in every format, sizes outermost. The outputs' names are all empty, or distinct and
 * safe in paths and headers. The caller is left to find overlays' files, and to say which formats
 * are `accepted`. */
img_status img_options_to_recipe(const img_options *, size_t max_outputs, img_recipe *out,
                                 img_error *);
void img_recipe_clear(img_recipe *);
img_spec *img_recipe_spec(const img_recipe *, size_t index); /* steps, then outputs, then NULL */

typedef struct {
    char text[24];
} img_label;

img_label img_label_box(img_size); /* "400", "x300", "400x300" or "full" */

/* Edits needed to turn one name into the other, for suggesting what a user meant. */
unsigned img_name_distance(const char *typed, const char *known);

#endif
