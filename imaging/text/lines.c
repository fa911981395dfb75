#include "imaging/text/lines.h"

#include <math.h>
#include <stdlib.h>

#include "imaging/text/utf8.h"

/* Shaping */

/* Controls, the soft hyphen, joiners, marks of direction and variation selectors. */
static bool is_invisible(uint32_t code)
{
    return (code < ' ' && code != '\n') || (code >= 0x7F && code < 0xA0) || code == 0xAD ||
           (code >= 0x200B && code <= 0x200F) || (code >= 0xFE00 && code <= 0xFE0F) ||
           code == 0xFEFF;
}

static img_status add_glyph(img_lines *lines, uint32_t code, bool lenient, img_error *error)
{
    FT_Face face = lines->font.face;
    img_glyph *glyph = &lines->glyphs[lines->count++];
    glyph->code = code;
    if (code == '\n')
        return IMG_OK;
    glyph->index = FT_Get_Char_Index(face, code);
    if ((!glyph->index && !lenient) || FT_Load_Glyph(face, glyph->index, FT_LOAD_NO_SCALE))
        return img_fail_option(error, "text",
                               "the font has no character U+%04X; give the font setting a file "
                               "that has",
                               code);

    const FT_Glyph_Metrics *own = &face->glyph->metrics;
    glyph->advance = (double)own->horiAdvance;
    glyph->ink = (FT_BBox){ own->horiBearingX, own->horiBearingY - own->height,
                            own->horiBearingX + own->width, own->horiBearingY };
    FT_Vector kerning;
    if (lines->count > 1 &&
        !FT_Get_Kerning(face, glyph[-1].index, glyph->index, FT_KERNING_UNSCALED, &kerning))
        glyph->kerning = (double)kerning.x;
    return IMG_OK;
}

static img_status shape(img_lines *lines, const img_caption *caption, img_error *error)
{
    for (const char *at = caption->text; *at;) {
        uint32_t code;
        const size_t length = img_utf8_read(at, &code);
        if (!length)
            return img_fail_option(error, "text", "text is not UTF-8");
        at += length;
        code = code == '\t' ? ' ' : code;
        if (!is_invisible(code) && add_glyph(lines, code, caption->lenient, error))
            return error->status;
    }
    return IMG_OK;
}

img_status img_lines_create(img_lines **out, const img_caption *caption, img_error *error)
{
    img_lines *lines = *out = calloc(1, sizeof *lines);
    if (!lines)
        return img_fail_no_memory(error);
    if (!img_font_open(&lines->font, caption->font, error) && !shape(lines, caption, error))
        return IMG_OK;
    img_lines_destroy(out);
    return error->status;
}

void img_lines_destroy(img_lines **lines)
{
    if (*lines)
        img_font_close(&(*lines)->font);
    free(*lines);
    *lines = NULL;
}

/* Breaking */

static bool is_blank(const img_glyph *glyph)
{
    return glyph->code == ' ' || glyph->code == '\n';
}

/* Sets x from `first` on, and gives the start of the next line. Blanks may hang past the width. */
static size_t fill_line(img_lines *lines, size_t first, double width, bool splits_words)
{
    size_t word = first;
    double pen = -lines->glyphs[first].kerning;
    for (size_t i = first; i < lines->count; i++) {
        img_glyph *glyph = &lines->glyphs[i];
        glyph->x = pen + glyph->kerning;
        pen = glyph->x + glyph->advance;
        if (glyph->code == '\n')
            return i + 1;
        if (pen > width && i > first && !is_blank(glyph) && glyph->advance > 0) {
            if (word > first)
                return word;
            if (splits_words) {
                lines->split_a_word = true;
                return i;
            }
        }
        if (glyph->code == ' ' || (glyph->code == '-' && i > word))
            word = i + 1;
    }
    return lines->count;
}

static double line_width(const img_glyph *first, const img_glyph *end)
{
    while (end > first && is_blank(end - 1))
        end--;
    return end > first ? end[-1].x + end[-1].advance : 0;
}

/* Accents and slanted letters can reach outside their lines. */
static void enclose(img_lines *lines, double left, double right, double bottom)
{
    img_glyph *const end = lines->glyphs + lines->count;
    double top = 0;
    for (const img_glyph *glyph = lines->glyphs; glyph < end; glyph++) {
        if (is_blank(glyph))
            continue;
        left = fmin(left, glyph->x + (double)glyph->ink.xMin);
        right = fmax(right, glyph->x + (double)glyph->ink.xMax);
        top = fmin(top, glyph->y - (double)glyph->ink.yMax);
        bottom = fmax(bottom, glyph->y - (double)glyph->ink.yMin);
    }
    for (img_glyph *glyph = lines->glyphs; glyph < end; glyph++) {
        glyph->x -= left;
        glyph->y -= top;
    }
    lines->width = right - left;
    lines->height = bottom - top;
}

void img_lines_break(img_lines *lines, double width, bool splits_words, double alignment)
{
    FT_Face face = lines->font.face;
    double baseline = face->ascender - face->height, widest = 0;
    lines->split_a_word = false;
    for (size_t first = 0, end; first < lines->count; first = end) {
        end = fill_line(lines, first, width, splits_words);
        const double own = line_width(lines->glyphs + first, lines->glyphs + end);
        widest = fmax(widest, own);
        baseline += face->height;
        for (size_t i = first; i < end; i++) {
            lines->glyphs[i].x -= alignment * own;
            lines->glyphs[i].y = baseline;
        }
    }
    enclose(lines, -alignment * widest, (1 - alignment) * widest, baseline - face->descender);
}
