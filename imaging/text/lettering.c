#include "imaging/text/lettering.h"

#include <math.h>

#include "imaging/text/lines.h"

#include FT_OUTLINE_H

/* By default the em is this part of the side of a square as large as the picture, but readable. */
static const double EMS_A_SIDE = 24, READABLE_SIZE = 12, LEAST_SIZE = 4, SHRINKING = 0.9;
static const double MARGIN_IN_EMS = 0.6, MARGINS_A_SIDE = 16;
enum { MAX_SIDE = 1 << 24 }; /* so that no font's metrics can overflow a coordinate */

static double scale_of(const img_lettering *lettering, const img_lines *lines)
{
    return lettering->size / lines->font.face->units_per_EM;
}

static void set(const img_lettering *lettering, img_lines *lines)
{
    const img_caption *caption = lettering->caption;
    img_lines_break(lines, lettering->wrap / scale_of(lettering, lines), !caption->wrap,
                    caption->gravity.x);
}

/* Until it fits. To keep a word whole, it is worth up to half the size. */
static void shrink(img_lettering *lettering, img_lines *lines, double room)
{
    const double half = lettering->size / 2;
    while (lettering->size * SHRINKING >= LEAST_SIZE &&
           (lines->height * scale_of(lettering, lines) > room ||
            (lines->split_a_word && lettering->size > half))) {
        lettering->size *= SHRINKING;
        set(lettering, lines);
    }
}

static uint32_t to_pixels(double length)
{
    return (uint32_t)fmin(fmax(ceil(length), 0), MAX_SIDE);
}

static int32_t place(uint32_t side, uint32_t room, double margin, double gravity)
{
    return (int32_t)floor(margin + gravity * (room - 2 * margin - side));
}

img_status img_lettering_measure(img_lettering *out, const img_caption *caption, img_size picture,
                                 img_error *error)
{
    img_lines *lines;
    if (img_lines_create(&lines, caption, error))
        return error->status;

    const double usual =
        fmax(sqrt((double)picture.width * picture.height) / EMS_A_SIDE, READABLE_SIZE);
    const double size = fmin(caption->size ? caption->size : usual, IMG_MAX_CAPTION_EM);
    const double widest_margin = IMG_MIN(picture.width, picture.height) / MARGINS_A_SIDE;
    const double margin = caption->margin == IMG_UNSET
                              ? floor(fmin(size * MARGIN_IN_EMS, widest_margin))
                              : caption->margin;
    *out = (img_lettering){ caption, size,
                            .wrap = caption->wrap ? caption->wrap : picture.width - 2 * margin };
    set(out, lines);
    if (!caption->size)
        shrink(out, lines, picture.height - 2 * margin);

    const double scale = scale_of(out, lines);
    out->block = (img_size){ to_pixels(lines->width * scale), to_pixels(lines->height * scale) };
    out->corner =
        (img_offset){ place(out->block.width, picture.width, margin, caption->gravity.x),
                      place(out->block.height, picture.height, margin, caption->gravity.y) };
    img_lines_destroy(&lines);
    return IMG_OK;
}

/* Drawing */

enum { SUBPIXELS = 64, FIXED_ONE = 0x10000 };

/* FreeType's spans have 16-bit coordinates, so each glyph is drawn about its own origin. */
typedef struct {
    uint8_t *plane;
    size_t pitch;
    img_size size;
    int64_t x, y; /* of the pixel whose top left corner is that origin */
} canvas;

static void add_spans(int y, int count, const FT_Span *spans, void *user)
{
    const canvas *on = user;
    const int64_t row = on->y - 1 - y;
    if (row < 0 || row >= on->size.height)
        return;
    uint8_t *samples = on->plane + (size_t)row * on->pitch;
    for (const FT_Span *span = spans; span < spans + count; span++) {
        const int64_t left = on->x + span->x, right = IMG_MIN(left + span->len, on->size.width);
        for (int64_t x = IMG_MAX(left, 0); x < right; x++)
            samples[x] = IMG_MIN(samples[x] + span->coverage, UINT8_MAX);
    }
}

static bool shows(const img_glyph *glyph, double scale, double x, double y, img_size size)
{
    const FT_BBox ink = glyph->ink;
    return ink.xMin < ink.xMax && x + scale * (double)ink.xMax > 0 &&
           x + scale * (double)ink.xMin < size.width && y - scale * (double)ink.yMin > 0 &&
           y - scale * (double)ink.yMax < size.height;
}

/* FreeType fails on a row that an outline crosses in some 680 pixels, as a large glyph's shallow
 * slope can, so a wide glyph is drawn in strips. */
static bool fill_outline(FT_Library library, FT_Outline *outline, canvas *on)
{
    enum { STRIP = 512, REACH = INT16_MAX };
    FT_BBox box;
    FT_Outline_Get_CBox(outline, &box);
    const FT_Pos left = IMG_MAX(IMG_MAX(box.xMin / SUBPIXELS - 1, -on->x), -REACH);
    const FT_Pos right = IMG_MIN(IMG_MIN(box.xMax / SUBPIXELS + 1, on->size.width - on->x), REACH);
    for (FT_Pos x = left; x < right; x += STRIP) {
        FT_Raster_Params params = {
            .flags = FT_RASTER_FLAG_AA | FT_RASTER_FLAG_DIRECT | FT_RASTER_FLAG_CLIP,
            .gray_spans = add_spans,
            .user = on,
            .clip_box = { x, IMG_MAX(on->y - on->size.height, -REACH), IMG_MIN(x + STRIP, right),
                          IMG_MIN(on->y, REACH) },
        };
        if (FT_Outline_Render(library, outline, &params))
            return false;
    }
    return true;
}

static bool draw_glyph(const img_font *font, const img_glyph *glyph, double scale, img_rect window,
                       canvas *on)
{
    /* A baseline between two rows would blur every letter's foot. */
    const double x = glyph->x * scale - window.x, y = round(glyph->y * scale) - window.y;
    if (!shows(glyph, scale, x, y, on->size))
        return true;
    if (FT_Load_Glyph(font->face, glyph->index, FT_LOAD_NO_SCALE))
        return false;

    FT_Outline *outline = &font->face->glyph->outline;
    const FT_Fixed factor = lround(scale * SUBPIXELS * FIXED_ONE);
    on->x = (int64_t)floor(x);
    on->y = (int64_t)y;
    FT_Outline_Transform(outline, &(FT_Matrix){ .xx = factor, .yy = factor });
    FT_Outline_Translate(outline, lround((x - floor(x)) * SUBPIXELS), 0);
    return fill_outline(font->library, outline, on);
}

bool img_lettering_draw(const img_lettering *lettering, img_rect window, uint8_t *plane,
                        size_t pitch)
{
    img_lines *lines;
    img_error error;
    if (img_lines_create(&lines, lettering->caption, &error))
        return false;
    set(lettering, lines);
    canvas on = { .pitch = pitch, .size = { window.width, window.height } };
    on.plane = plane;
    bool drawn = true;
    for (size_t i = 0; drawn && i < lines->count; i++)
        drawn =
            draw_glyph(&lines->font, &lines->glyphs[i], scale_of(lettering, lines), window, &on);
    img_lines_destroy(&lines);
    return drawn;
}
