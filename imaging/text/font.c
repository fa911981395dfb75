#include "imaging/text/font.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "imaging/image.h"

const char *img_font_find(void)
{
    static const char *const places[] = {
        "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",   /* Debian, Ubuntu */
        "/usr/share/fonts/dejavu-sans-fonts/DejaVuSans.ttf", /* Fedora */
        "/usr/share/fonts/dejavu/DejaVuSans.ttf",            /* Alpine, Gentoo */
        "/usr/share/fonts/TTF/DejaVuSans.ttf",               /* Arch */
        "/usr/share/fonts/truetype/DejaVuSans.ttf",          /* openSUSE */
    };
    for (size_t i = 0; i < IMG_COUNT(places); i++) {
        if (access(places[i], R_OK) == 0)
            return places[i];
    }
    return NULL;
}

img_status img_font_open(img_font *out, const char *path, img_error *error)
{
    *out = (img_font){ 0 };
    if (!path)
        return img_fail_option(error, "text",
                               "text needs a font: install DejaVu Sans (fonts-dejavu-core), or "
                               "give the font setting a TrueType or OpenType file");
    if (access(path, R_OK) != 0)
        return img_fail(error, IMG_BAD_OPTION, "font %.200s: %s", path, strerror(errno));
    if (FT_Init_FreeType(&out->library))
        return img_fail_no_memory(error);
    if (FT_New_Face(out->library, path, 0, &out->face) || !FT_IS_SCALABLE(out->face) ||
        !out->face->units_per_EM || FT_Select_Charmap(out->face, FT_ENCODING_UNICODE))
        return img_fail(error, IMG_BAD_OPTION,
                        "font %.200s is not a TrueType or OpenType font with outlines", path);
    return IMG_OK;
}

void img_font_close(img_font *font)
{
    if (font->library)
        FT_Done_FreeType(font->library);
    *font = (img_font){ 0 };
}
