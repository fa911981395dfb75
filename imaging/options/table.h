/* The table of options: what each is called, how its value is read, and where that goes. */
#ifndef IMG_OPTIONS_TABLE_H
#define IMG_OPTIONS_TABLE_H

#include "imaging/options.h"
#include "imaging/options/values.h"

enum { IMG_OPTION_COUNT = 60, IMG_MAX_QUOTED = 60 };

/* The options that take a list, and so make several outputs. */
typedef enum { IMG_NO_LIST, IMG_WIDTHS, IMG_HEIGHTS, IMG_FORMATS, IMG_LIST_COUNT } img_list_id;

/* What an option says something about, and so where it may stand in a recipe. */
typedef enum { IMG_OF_PICTURE, IMG_OF_INPUT, IMG_OF_OUTPUT } img_option_scope;

/* What a value looks like. Any type may take the option's words as well. */
typedef enum {
    IMG_TYPE_BOOLEAN,
    IMG_TYPE_CHOICE, /* only its words */
    IMG_TYPE_WHOLE,  /* these three lie between min and max */
    IMG_TYPE_ODD,    /* or 0 */
    IMG_TYPE_REAL,
    IMG_TYPE_BYTES,
    IMG_TYPE_TEXT,
    IMG_TYPE_COLOR,
    IMG_TYPE_RECTANGLE,
    IMG_TYPE_POINT,
    IMG_TYPE_NUMBERS,
} img_option_type;

typedef struct img_option img_option;

/* Reads one value into its field of an img_spec. Returns false if the text will not do. */
typedef bool img_option_reader(const img_option *, img_text, void *field);

struct img_option {
    img_option_info info;
    img_option_reader *read;
    size_t offset, size; /* of the field */
    double min, max;
    double usual_min, usual_max; /* the ends of a slider; equal if it should have none */
    const img_word *words;       /* a value's first word is its proper one */
    const char *fallback;        /* the default as one would type it, where one can */
    const char *alias;           /* another spelling of its name */
    const char *off;             /* what false means, beside info.bare */
    img_option_type type;
    img_list_id list;
    img_option_scope scope;
    bool common; /* among the few to show first */
};

extern const img_option img_option_table[];

/* The proper words, without their other spellings. NULL past the last. */
const char *img_option_word(const img_option *, size_t index);

/* The error suggests the nearest known name. */
img_status img_option_lookup(const char *name, const img_option **out, img_error *);

/* Takes one value, or one item of a list. After a failure the field is undefined. */
img_status img_option_apply(const img_option *, img_text, img_spec *, img_error *);

#endif
