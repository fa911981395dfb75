#include "imaging/options/table.h"

#include <string.h>
#include <strings.h>

#include "imaging/options/readers.h"

enum { MAX_SIDE = 1000000, MAX_COORDINATE = 1000000000, MAX_DEGREES = 36000, MAX_FACTOR = 100 };

#define ABOUT(called, takes, does) \
    .info.name = (called), .info.values = (takes), .info.help = (does)
#define FIELD(kind, member)                                                   \
    KIND_##kind, .read = img_as_##kind, .offset = offsetof(img_spec, member), \
                 .size = sizeof(((img_spec *)NULL)->member)
#define BOOLEAN(member) FIELD(boolean, member), DEFAULT("false")
#define PLACE(member) FIELD(point, member), WORDS(COMPASS)
#define RANGE(least, most) .min = (least), .max = (most)
#define WORDS(...) .words = ((const img_word[]){ __VA_ARGS__, { NULL, 0 } })
#define ALONE(value, otherwise) .info.bare = (value), .off = (otherwise), DEFAULT(otherwise)
#define DEFAULT(value) .fallback = (value)
#define USUAL(least, most) .usual_min = (least), .usual_max = (most)
#define HEADING(text) .info.heading = (text)
#define COMMON .common = true

/* What each reader takes. */
#define KIND_boolean .type = IMG_TYPE_BOOLEAN, .info.boolean = true
#define KIND_choice .type = IMG_TYPE_CHOICE
#define KIND_whole .type = IMG_TYPE_WHOLE
#define KIND_odd .type = IMG_TYPE_ODD
#define KIND_real .type = IMG_TYPE_REAL
#define KIND_angle .type = IMG_TYPE_REAL, RANGE(-MAX_DEGREES, MAX_DEGREES), USUAL(-180, 180)
#define KIND_bytes .type = IMG_TYPE_BYTES
#define KIND_name .type = IMG_TYPE_TEXT
#define KIND_caption .type = IMG_TYPE_TEXT
#define KIND_color .type = IMG_TYPE_COLOR
#define KIND_border_color .type = IMG_TYPE_COLOR
#define KIND_pair .type = IMG_TYPE_NUMBERS
#define KIND_rectangle .type = IMG_TYPE_RECTANGLE
#define KIND_point .type = IMG_TYPE_POINT
#define KIND_convolution .type = IMG_TYPE_NUMBERS
#define KIND_matrix .type = IMG_TYPE_NUMBERS
#define KIND_margins .type = IMG_TYPE_NUMBERS

#define SIDE_VALUES "auto, whole pixels from 1 to 1000000, or a list of them"
#define FACTOR_VALUES "1, or a number from 0 to 100"
#define COLOR_VALUES "transparent, a CSS colour name, or 3, 4, 6 or 8 hex digits"

/* clang-format off */

/* Cells of a 3 x 3 grid, by rows. */
#define COMPASS \
    { "center", 4 }, { "north", 1 }, { "northeast", 2 }, { "east", 5 }, { "southeast", 8 }, \
    { "south", 7 }, { "southwest", 6 }, { "west", 3 }, { "northwest", 0 }, { "centre", 4 }, \
    { "top", 1 }, { "right", 5 }, { "bottom", 7 }, { "left", 3 }, \
    { "topleft", 0 }, { "topright", 2 }, { "bottomleft", 6 }, { "bottomright", 8 }, \
    { "lefttop", 0 }, { "righttop", 2 }, { "leftbottom", 6 }, { "rightbottom", 8 }

#define AXES \
    { "none", IMG_FLIP_NONE }, { "horizontal", IMG_FLIP_HORIZONTAL }, \
    { "vertical", IMG_FLIP_VERTICAL }, { "both", IMG_FLIP_BOTH }

const img_option img_option_table[] = {
    { HEADING("Reading the file"),
      ABOUT("frame", "all, or a frame's number from 0", "Keep an animation, or take one frame"),
      FIELD(whole, frame), RANGE(0, MAX_COORDINATE), WORDS({ "all", IMG_UNSET }),
      .scope = IMG_OF_INPUT, DEFAULT("all") },
    { ABOUT("frames", "all, or a whole number from 1", "Keep only so many frames of an animation"),
      FIELD(whole, frames), RANGE(1, MAX_COORDINATE), WORDS({ "all", 0 }),
      .scope = IMG_OF_INPUT, DEFAULT("all") },
    { ABOUT("tolerant", "false or true", "Decode what is there of a damaged file"),
      BOOLEAN(tolerant), .scope = IMG_OF_INPUT },
    { ABOUT("orient", "true or false", "Turn the picture upright, as its file says"),
      FIELD(boolean, orient), DEFAULT("true"), .scope = IMG_OF_INPUT },

    { HEADING("Cutting and turning"),
      ABOUT("trim", "off, or a threshold from 0 to 255; alone, 10", "Cut a uniform border"),
      FIELD(whole, trim), RANGE(0, 255), WORDS({ "off", IMG_UNSET }), ALONE("10", "off"),
      USUAL(0, 100) },
    { ABOUT("trim-color", "corner, a CSS colour name, or 3, 4, 6 or 8 hex digits",
            "The colour that trim cuts; by default, the top-left pixel's"),
      FIELD(border_color, trim_color), WORDS({ "corner", 0 }), DEFAULT("corner") },
    { ABOUT("trim-symmetry", "none, horizontal, vertical or both",
            "Trim opposite sides equally, so that the centre stays"),
      FIELD(choice, trim_symmetry), WORDS(AXES), DEFAULT("none") },
    { ABOUT("crop", "X,Y,W,H in whole pixels, on the picture", "Keep only this rectangle"),
      FIELD(rectangle, crop), RANGE(-MAX_COORDINATE, MAX_COORDINATE) },
    { ABOUT("rotate", "0, or any angle in degrees", "Turn clockwise"),
      FIELD(angle, rotate), DEFAULT("0") },
    { ABOUT("flip", "none, horizontal, vertical or both", "Mirror the picture"),
      FIELD(choice, flip), WORDS(AXES), DEFAULT("none") },

    { HEADING("Resizing"),
      ABOUT("width", SIDE_VALUES, "Width of the box to fit; a list makes several sizes"),
      FIELD(whole, box.width), RANGE(1, MAX_SIDE), WORDS({ "auto", 0 }), .list = IMG_WIDTHS,
      DEFAULT("auto"), COMMON },
    { ABOUT("height", SIDE_VALUES, "Height of the box to fit; lists pair by position"),
      FIELD(whole, box.height), RANGE(1, MAX_SIDE), WORDS({ "auto", 0 }), .list = IMG_HEIGHTS,
      DEFAULT("auto"), COMMON },
    { ABOUT("fit", "inside, cover, contain, fill or outside", "How the picture meets the box"),
      FIELD(choice, fit),
      WORDS({ "inside", IMG_INSIDE }, { "cover", IMG_COVER }, { "contain", IMG_CONTAIN },
            { "fill", IMG_FILL }, { "outside", IMG_OUTSIDE }), DEFAULT("inside"), COMMON },
    { ABOUT("enlarge", "false or true", "Let a small picture grow"),
      BOOLEAN(enlarge) },
    { ABOUT("gravity", "center, north, northeast ... northwest, smart, or X,Y from 0 to 1",
            "What cover keeps, and where contain places"),
      FIELD(point, gravity), WORDS(COMPASS, { "smart", IMG_SMART_CELL }), DEFAULT("center"),
      COMMON },
    { ABOUT("dpr", "1, or a number from 0.01 to 100", "Multiplies width and height"),
      FIELD(real, dpr), RANGE(0.01, MAX_FACTOR), DEFAULT("1"), USUAL(1, 4) },
    { ABOUT("kernel", "lanczos3, mitchell, cubic, linear, box or nearest", "Resampling filter"),
      FIELD(choice, kernel),
      WORDS({ "lanczos3", IMG_LANCZOS3 }, { "lanczos", IMG_LANCZOS3 }, { "mitchell", IMG_MITCHELL },
            { "cubic", IMG_CUBIC }, { "bicubic", IMG_CUBIC }, { "linear", IMG_LINEAR },
            { "bilinear", IMG_LINEAR }, { "box", IMG_BOX }, { "nearest", IMG_NEAREST }),
      DEFAULT("lanczos3") },
    { ABOUT("linear", "false or true", "Resize in linear light"),
      BOOLEAN(linear) },

    { HEADING("Filters"),
      ABOUT("median", "0, or an odd window from 3 to 31; alone, 3", "Remove specks"),
      FIELD(odd, median), RANGE(0, IMG_MAX_MEDIAN), ALONE("3", "0"), USUAL(1, 15) },
    { ABOUT("blur", "0, or a sigma up to 1000; alone, 1", "Gaussian blur"),
      FIELD(real, blur), RANGE(0, IMG_MAX_BLUR), ALONE("1", "0"), USUAL(0, 20) },
    { ABOUT("sharpen", "0, or a sigma up to 10; alone, 1", "Unsharp mask"),
      FIELD(real, sharpen), RANGE(0, IMG_MAX_SHARPEN), ALONE("1", "0"), USUAL(0, 5), COMMON },
    { ABOUT("pixelate", "0, or a block's side in whole pixels", "Make square blocks of one colour"),
      FIELD(whole, pixelate), RANGE(0, MAX_SIDE), DEFAULT("0"), USUAL(0, 64) },
    { ABOUT("convolve", "9, 25, 49 ... 961 numbers, each within 1000000 of 0",
            "A square of weights by rows, divided by its sum unless that is 0"),
      FIELD(convolution, convolve), RANGE(-1e6, 1e6) },

    { HEADING("Colour"),
      ABOUT("matrix", "9, 12 or 20 numbers from -100 to 100",
            "Colour matrix by rows: 3x3, 3x4 with offsets from 0 to 1, or 4x5 as in SVG"),
      FIELD(matrix, matrix), RANGE(-MAX_FACTOR, MAX_FACTOR) },
    { ABOUT("brightness", FACTOR_VALUES, "As the CSS filter: 0 is black"),
      FIELD(real, brightness), RANGE(0, MAX_FACTOR), DEFAULT("1"), USUAL(0, 2) },
    { ABOUT("contrast", FACTOR_VALUES, "As the CSS filter: 0 is flat grey"),
      FIELD(real, contrast), RANGE(0, MAX_FACTOR), DEFAULT("1"), USUAL(0, 2) },
    { ABOUT("saturation", FACTOR_VALUES, "As the CSS filter: 0 has no colour"),
      FIELD(real, saturation), RANGE(0, MAX_FACTOR), DEFAULT("1"), USUAL(0, 2), COMMON },
    { ABOUT("hue", "0, or any angle in degrees", "Turn the colour wheel, as the CSS filter does"),
      FIELD(angle, hue), DEFAULT("0") },
    { ABOUT("gamma", "1, or a number from 0.1 to 10", "Above 1, lightens the middle tones"),
      FIELD(real, gamma), RANGE(0.1, 10), DEFAULT("1"), USUAL(0.2, 3) },
    { ABOUT("grayscale", "false or true", "Remove the colour"),
      BOOLEAN(grayscale), .alias = "greyscale" },
    { ABOUT("invert", "false or true", "Make a negative"),
      BOOLEAN(invert) },
    { ABOUT("normalize", "false or true", "Stretch the tones from black to white"),
      BOOLEAN(normalize), .alias = "normalise" },
    { ABOUT("tint", COLOR_VALUES, "Colour the picture; the colour's alpha is the strength"),
      FIELD(color, tint), DEFAULT("transparent") },

    { HEADING("Borders and overlays"),
      ABOUT("pad", "0, or 1 to 4 whole numbers of pixels as in CSS: top, right, bottom, left",
            "Add a border of the background"),
      FIELD(margins, pad), RANGE(0, MAX_SIDE), DEFAULT("0") },
    { ABOUT("pad-mode", "background, copy or mirror",
            "What padding shows: the background, the edge's pixels, or the picture mirrored"),
      FIELD(choice, pad_mode),
      WORDS({ "background", IMG_PAD_BACKGROUND }, { "copy", IMG_PAD_COPY },
            { "mirror", IMG_PAD_MIRROR }), DEFAULT("background") },
    { ABOUT("radius", "0, or whole pixels up to 1000000", "Round the corners"),
      FIELD(whole, radius), RANGE(0, MAX_SIDE), DEFAULT("0"), USUAL(0, 400) },
    { ABOUT("overlay", "a file, or over HTTP the name of a part or of one of the server's overlays; "
                       "up to 255 bytes", "An image to lay on top"),
      FIELD(name, overlay.name) },
    { ABOUT("overlay-gravity", "center, north, northeast ... northwest, or X,Y from 0 to 1",
            "Where the overlay goes"),
      PLACE(overlay.gravity), DEFAULT("center") },
    { ABOUT("overlay-offset", "0, or X,Y in whole pixels",
            "Moves the overlay right and down from there; negative is left and up"),
      FIELD(pair, overlay.offset), RANGE(-MAX_SIDE, MAX_SIDE), DEFAULT("0") },
    { ABOUT("overlay-repeat", "false or true", "Tile the whole picture with the overlay"),
      BOOLEAN(overlay.repeat) },
    { ABOUT("overlay-gap", "0, or whole pixels, or X,Y", "The space between tiles"),
      FIELD(pair, overlay.gap), RANGE(0, MAX_SIDE), DEFAULT("0") },
    { ABOUT("overlay-opacity", "1, or a number from 0 to 1", "How strongly the overlay shows"),
      FIELD(real, overlay.opacity), RANGE(0, 1), DEFAULT("1"), USUAL(0, 1) },
    { ABOUT("overlay-scale", "0 for its own size, or a number up to 1",
            "The overlay fits inside this fraction of the picture"),
      FIELD(real, overlay.scale), RANGE(0, 1), DEFAULT("0"), USUAL(0, 1) },
    { ABOUT("text", "up to 1023 bytes of UTF-8", "Words to write on top, wrapped to the picture"),
      FIELD(caption, caption.text) },
    { ABOUT("text-size", "0 to suit the picture, or pixels up to 2000", "The font's size"),
      FIELD(real, caption.size), RANGE(0, IMG_MAX_CAPTION_EM), DEFAULT("0"), USUAL(0, 200) },
    { ABOUT("text-color", "white, a CSS colour name, or 3, 4, 6 or 8 hex digits",
            "The text's colour; with alpha, the picture shows through"),
      FIELD(color, caption.color), DEFAULT("white"), .alias = "text-colour" },
    { ABOUT("text-gravity", "southeast, center, north ... northwest, or X,Y from 0 to 1",
            "Where the text goes, and how its lines are aligned"),
      PLACE(caption.gravity), DEFAULT("southeast") },
    { ABOUT("background", COLOR_VALUES, "Fills padding and the corners of a rotation"),
      FIELD(color, background), DEFAULT("transparent") },
    { ABOUT("flatten", "false or true", "Remove alpha, on to the background over white"),
      BOOLEAN(flatten) },

    { HEADING("Writing the file"),
      ABOUT("format", "jpeg, png, gif, webp, avif, tiff, auto, or a list of them",
            "By default, the input's"),
      FIELD(choice, encoding.format), .list = IMG_FORMATS, .scope = IMG_OF_OUTPUT,
      WORDS({ "jpeg", IMG_JPEG }, { "jpg", IMG_JPEG }, { "jpe", IMG_JPEG }, { "jfif", IMG_JPEG },
            { "png", IMG_PNG }, { "gif", IMG_GIF }, { "webp", IMG_WEBP }, { "avif", IMG_AVIF },
            { "tiff", IMG_TIFF }, { "tif", IMG_TIFF }, { "auto", IMG_FORMAT_AUTO }), COMMON },
    { ABOUT("quality", "80 (50 for AVIF), or a whole number from 1 to 100",
            "Of JPEG, WebP and AVIF"),
      FIELD(whole, encoding.quality), RANGE(1, 100), .scope = IMG_OF_OUTPUT,
      USUAL(1, 100), COMMON },
    { ABOUT("progressive", "false or true", "Progressive JPEG; interlaced PNG and GIF"),
      BOOLEAN(encoding.progressive), .scope = IMG_OF_OUTPUT },
    { ABOUT("subsampling", "420, 422 or 444", "Resolution of the colour in JPEG and AVIF"),
      FIELD(choice, encoding.subsampling), .scope = IMG_OF_OUTPUT,
      WORDS({ "420", IMG_420 }, { "422", IMG_422 }, { "444", IMG_444 }), DEFAULT("420") },
    { ABOUT("lossless", "false or true", "Lossless WebP and AVIF"),
      BOOLEAN(encoding.lossless), .scope = IMG_OF_OUTPUT },
    { ABOUT("colors", "a whole number from 2 to 256",
            "Size of a GIF's palette, 256 by default; gives a PNG a palette"),
      FIELD(whole, encoding.colors), RANGE(2, 256), .scope = IMG_OF_OUTPUT, .alias = "colours",
      USUAL(2, 256) },
    { ABOUT("effort", "4, or a whole number from 0 to 9", "More takes longer, and gives a smaller file"),
      FIELD(whole, encoding.effort), RANGE(0, 9), .scope = IMG_OF_OUTPUT, USUAL(0, 9) },
    { ABOUT("max-bytes", "0 for no limit, or a size such as 50000, 200K or 1.5M",
            "Lower the quality until the file fits"),
      FIELD(bytes, encoding.max_bytes), .scope = IMG_OF_OUTPUT, DEFAULT("0") },
    { ABOUT("min-quality", "off, or a whole number from 1 to 100",
            "Where max-bytes stops lowering the quality; a larger file is then no error"),
      FIELD(whole, encoding.min_quality), RANGE(1, 100), WORDS({ "off", 0 }),
      .scope = IMG_OF_OUTPUT, DEFAULT("off") },
    { ABOUT("profile", "srgb or keep", "Convert to sRGB, or keep the pixels and their profile"),
      FIELD(choice, profile), .scope = IMG_OF_OUTPUT,
      WORDS({ "srgb", IMG_PROFILE_SRGB }, { "keep", IMG_PROFILE_KEEP }), DEFAULT("srgb") },
    { ABOUT("metadata", "none, copyright or all", "What to keep of the input's metadata"),
      FIELD(choice, metadata), .scope = IMG_OF_OUTPUT,
      WORDS({ "none", IMG_METADATA_NONE }, { "copyright", IMG_METADATA_COPYRIGHT },
            { "all", IMG_METADATA_ALL }), DEFAULT("none") },
};
/* clang-format on */

_Static_assert(IMG_COUNT(img_option_table) == IMG_OPTION_COUNT, "count the new option");

static const img_option *find(const char *name)
{
    const img_text text = img_text_of(name);
    for (size_t i = 0; i < IMG_OPTION_COUNT; i++) {
        const img_option *option = &img_option_table[i];
        if (img_is_word(text, option->info.name) ||
            (option->alias && img_is_word(text, option->alias)))
            return option;
    }
    return NULL;
}

const img_option_info *img_option_at(size_t index)
{
    return index < IMG_OPTION_COUNT ? &img_option_table[index].info : NULL;
}

const img_option_info *img_option_find(const char *name)
{
    const img_option *option = find(name);
    return option ? &option->info : NULL;
}

const char *img_option_word(const img_option *option, size_t index)
{
    for (const img_word *word = option->words; word && word->word; word++) {
        const img_word *first = option->words;
        while (first->value != word->value)
            first++;
        if (first == word && index-- == 0)
            return word->word;
    }
    return NULL;
}

const char *img_option_counterpart(const char *name)
{
    static const struct {
        const char *theirs, *ours;
    } names[] = {
        { "angle", "rotate" },      { "extend", "pad" },
        { "extract", "crop" },      { "interlace", "progressive" },
        { "negate", "invert" },     { "position", "gravity" },
        { "resize", "width" },      { "size", "width" },
        { "strip", "metadata" },    { "type", "format" },
        { "watermark", "overlay" }, { "withoutEnlargement", "enlarge" },
    };
    for (size_t i = 0; i < IMG_COUNT(names); i++) {
        if (strcasecmp(name, names[i].theirs) == 0)
            return names[i].ours;
    }
    return NULL;
}

/* An abbreviation, such as "w", is nearer than any misspelling. */
static const char *nearest_name(const char *typed)
{
    const char *nearest = img_option_counterpart(typed);
    if (nearest)
        return nearest;
    unsigned least = 0;
    for (size_t i = 0; i < IMG_OPTION_COUNT; i++) {
        const char *name = img_option_table[i].info.name;
        const bool abbreviated = strncasecmp(typed, name, strlen(typed)) == 0;
        const unsigned distance = abbreviated ? 0 : img_name_distance(typed, name);
        if (!nearest || distance < least) {
            nearest = name;
            least = distance;
        }
    }
    return nearest;
}

img_status img_option_lookup(const char *name, const img_option **out, img_error *error)
{
    if ((*out = find(name)))
        return IMG_OK;
    return img_fail(error, IMG_BAD_OPTION, "unknown option \"%.*s\"; the nearest is \"%s\"",
                    IMG_MAX_QUOTED, name, nearest_name(name));
}

/* An option that may stand alone also takes true and false, though 0 and 1 are numbers. */
static img_text spell_out(const img_option *option, img_text text)
{
    bool on;
    if (!option->info.bare || text.size == 1 || !img_read_boolean(text, &on))
        return text;
    return img_text_of(on ? option->info.bare : option->off);
}

img_status img_option_apply(const img_option *option, img_text text, img_spec *spec,
                            img_error *error)
{
    const img_option_info *info = &option->info;
    if (option->read(option, spell_out(option, text), (char *)spec + option->offset))
        return IMG_OK;
    if (!text.size)
        return img_fail_option(error, info->name, "%s lacks a value; it takes %s", info->name,
                               info->values);
    return img_fail_option(error, info->name, "%s cannot be \"%.*s%s\"; it takes %s", info->name,
                           (int)IMG_MIN(text.size, IMG_MAX_QUOTED), text.data,
                           text.size > IMG_MAX_QUOTED ? "..." : "", info->values);
}
