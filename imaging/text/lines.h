/* A caption as glyphs, broken into lines. Lengths are in the font's units, so that one shaping
 * serves every size. */
#ifndef IMG_LINES_H
#define IMG_LINES_H

#include "imaging/recipe.h"
#include "imaging/text/font.h"

typedef struct {
    uint32_t code, index;
    double advance, kerning; /* kerning is with the glyph before */
    FT_BBox ink;             /* about its origin, with y upwards */
    double x, y;             /* of that origin in the block, with y downwards */
} img_glyph;

typedef struct {
    img_font font;
    double width, height; /* of the block, which holds every line and all their ink */
    bool split_a_word;
    size_t count;
    img_glyph glyphs[IMG_CAPTION_SIZE];
} img_lines;

img_status img_lines_create(img_lines **out, const img_caption *, img_error *);
void img_lines_destroy(img_lines **);

/* Places the glyphs in lines of up to `width`. A longer word is split, or else sticks out. Lines
 * are aligned left at 0, and right at 1. */
void img_lines_break(img_lines *, double width, bool splits_words, double alignment);

#endif
