/* Font files, through FreeType. Opening one is cheap, so each use has its own and needs no lock. */
#ifndef IMG_FONT_H
#define IMG_FONT_H

#include <ft2build.h>
#include FT_FREETYPE_H

#include "imaging/error.h"

typedef struct {
    FT_Library library;
    FT_Face face; /* scalable, and indexed by Unicode */
} img_font;

/* The path of a plain sans-serif where the distributions put one, or NULL. */
const char *img_font_find(void);

/* `path` may be NULL, for an error that says how to get a font. Close it whatever happens. */
img_status img_font_open(img_font *out, const char *path, img_error *);
void img_font_close(img_font *);

#endif
