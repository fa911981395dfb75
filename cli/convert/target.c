#include "cli/convert/target.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/args.h"

typedef enum { DIR, NAME, WIDTH, HEIGHT, EXT, OUTPUT, FIELD_COUNT } field;
static const char *const fields[FIELD_COUNT] = { "{dir}",    "{name}", "{width}",
                                                 "{height}", "{ext}",  "{output}" };

/* FIELD_COUNT if `text` starts with none. */
static field field_at(const char *text)
{
    field found = 0;
    while (found < FIELD_COUNT && strncmp(text, fields[found], strlen(fields[found])) != 0)
        found++;
    return found;
}

static bool uses(const cli_target *target, field which)
{
    return strstr(target->pattern, fields[which]);
}

bool cli_target_names_size(const cli_target *target)
{
    return !target->single && (uses(target, WIDTH) || uses(target, HEIGHT));
}

bool cli_target_names_format(const cli_target *target)
{
    return !target->single && uses(target, EXT);
}

/* Whether the braces at `brace` are in the name of a folder that exists. */
static bool is_in_folder(const char *output, const char *brace)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s/", (int)(strchrnul(brace, '/') - output), output);
    return access(folder, F_OK) == 0;
}

/* Any word in braces is kept for a field of a later release. */
static img_status check_not_field(const char *output, const char *brace, img_error *error)
{
    char typed[32];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(brace, "}/") + 1, brace);
    cli_guess guess = { .typed = typed };
    for (field i = 0; i < FIELD_COUNT; i++)
        cli_guess_offer(&guess, fields[i]);
    if (guess.nearest)
        return img_fail(error, IMG_BAD_OPTION, "unknown field %s in %s; did you mean %s?", typed,
                        output, guess.nearest);

    const char *end = brace + 1;
    while (isalpha((unsigned char)*end))
        end++;
    if (end == brace + 1 || *end != '}')
        return IMG_OK;
    return img_fail(error, IMG_BAD_OPTION, "unknown field %s in %s; see --help", typed, output);
}

/* Finds the first field. Other braces are part of the name, unless they look like a field. */
static img_status find_field(const char *output, const char **first, img_error *error)
{
    *first = NULL;
    for (const char *brace = output; (brace = strchr(brace, '{')); brace++) {
        if (field_at(brace) != FIELD_COUNT)
            *first = *first ? *first : brace;
        else if (!is_in_folder(output, brace) && check_not_field(output, brace, error))
            return error->status;
    }
    return IMG_OK;
}

/* An extension that promises a format, whether or not imgcl knows it. NULL for one like ".tmp". */
static const char *format_extension(const char *output)
{
    static const char *const foreign[] = { "cur", "dds", "dng", "eps", "exr", "hdr",  "icns", "ico",
                                           "j2k", "jp2", "mp4", "pam", "pbm", "pdf",  "pgm",  "pnm",
                                           "ppm", "psd", "qoi", "svg", "tga", "webm", "zip" };
    const char *extension = cli_extension_among(output, foreign, IMG_COUNT(foreign));
    return extension ? extension : cli_image_extension(output);
}

static img_status take_format(const char *output, img_recipe *recipe, img_error *error)
{
    const char *extension = format_extension(output);
    if (!extension)
        return IMG_OK;
    const img_format format = img_format_find(extension);
    if (format == IMG_FORMAT_OF_INPUT || !img_format_get(format)->written)
        return img_fail(error, IMG_BAD_OPTION, "%s: this build does not write .%s files", output,
                        extension);
    for (size_t i = 0; i < recipe->count; i++) {
        img_format *asked = &recipe->outputs[i].encoding.format;
        if (*asked != IMG_FORMAT_OF_INPUT && *asked != IMG_FORMAT_AUTO && *asked != format)
            return img_fail(error, IMG_BAD_OPTION, "format %s contradicts the name %s",
                            img_format_get(*asked)->name, output);
        *asked = format;
    }
    return IMG_OK;
}

/* Whether {output} is the same for both. */
static bool same_label(const img_spec *a, const img_spec *b)
{
    return strcmp(a->name, b->name) == 0 &&
           (*a->name || (a->box.width == b->box.width && a->box.height == b->box.height));
}

static bool has_several_labels(const img_recipe *recipe)
{
    for (size_t i = 1; i < recipe->count; i++) {
        if (!same_label(&recipe->outputs[0], &recipe->outputs[i]))
            return true;
    }
    return false;
}

/* Refuses only what can never work. Sizes, and some formats, are known only from the results. */
static img_status check_pair(const cli_target *target, const img_spec *a, const img_spec *b,
                             const char *output, img_error *error)
{
    const bool labels = !same_label(a, b), formats = a->encoding.format != b->encoding.format;
    const bool by_label = uses(target, WIDTH) || uses(target, HEIGHT) || uses(target, OUTPUT);
    if ((labels && by_label) || (formats && uses(target, EXT)))
        return IMG_OK;
    if (labels && *a->name)
        return img_fail(error, IMG_BAD_OPTION, "the outputs %s and %s need {output} in %s", a->name,
                        b->name, output);
    if (labels)
        return img_fail(error, IMG_BAD_OPTION,
                        "several sizes need {width}, {height} or {output} in %s", output);
    return formats ? img_fail(error, IMG_BAD_OPTION, "several formats need {ext} in %s", output)
                   : IMG_OK;
}

static img_status check_distinct(const cli_target *target, const char *output, img_error *error)
{
    const img_recipe *recipe = target->recipe;
    if (target->single && recipe->count > 1)
        return img_fail(error, IMG_BAD_OPTION,
                        "%zu outputs cannot go to %s; give a folder ending in /, or a pattern",
                        recipe->count, output);
    for (size_t i = 1; i < recipe->count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (check_pair(target, &recipe->outputs[j], &recipe->outputs[i], output, error))
                return error->status;
        }
    }
    return IMG_OK;
}

img_status cli_target_parse(cli_target *target, const char *output, img_recipe *recipe,
                            img_error *error)
{
    *target = (cli_target){ .recipe = recipe };
    const size_t length = strlen(output);
    if (length >= PATH_MAX / 2)
        return img_fail(error, IMG_BAD_OPTION, "the output's name is too long");

    struct stat status;
    const bool exists = !cli_is_stream(output) && stat(output, &status) == 0;
    const bool slash = output[length - 1] == '/';
    const char *first = NULL;
    if (!exists && find_field(output, &first, error))
        return error->status;

    char whole[PATH_MAX];
    const bool folder = slash || (exists && S_ISDIR(status.st_mode));
    const char *file = has_several_labels(recipe) ? "{name}-{output}.{ext}" : "{name}.{ext}";
    snprintf(whole, sizeof whole, "%s%s%s%s", output, folder && !slash ? "/" : "",
             folder && !strstr(output, fields[DIR]) ? "{dir}/" : "", folder ? file : "");

    const size_t fixed = first ? (size_t)(first - output) : length + (folder && !slash);
    const char *last_slash = memrchr(whole, '/', fixed);
    const char *pattern = last_slash ? last_slash + 1 : whole;
    memcpy(target->folder, whole, (size_t)(pattern - whole));
    snprintf(target->pattern, sizeof target->pattern, "%s", pattern);
    target->single = !folder && !first;

    if (take_format(whole, recipe, error))
        return error->status;
    return check_distinct(target, output, error);
}

typedef struct {
    const char *text;
    size_t length;
} piece;

static piece whole_of(const char *text)
{
    return (piece){ text, strlen(text) };
}

static piece dir_of(const char *relative)
{
    const char *base = cli_base_name(relative);
    return (piece){ relative, base > relative ? (size_t)(base - 1 - relative) : 0 };
}

static piece name_of(const char *relative)
{
    const char *base = cli_base_name(relative), *extension = cli_image_extension(base);
    /* What is left of "...jpg" must not name a folder. */
    if (extension && strspn(base, ".") < (size_t)(extension - base))
        return (piece){ base, (size_t)(extension - 1 - base) };
    return whole_of(cli_is_stream(relative) ? "stdin" : base);
}

static bool expand(const cli_target *target, const piece values[FIELD_COUNT], char out[PATH_MAX])
{
    char *end = stpcpy(out, target->folder);
    for (const char *next = target->pattern; *next;) {
        const field which = target->single ? FIELD_COUNT : field_at(next);
        const piece value = which == FIELD_COUNT ? (piece){ next, 1 } : values[which];
        next += which == FIELD_COUNT ? 1 : strlen(fields[which]);
        /* An empty {dir} takes its slash along, or "{dir}/{name}" would start at the root. */
        if (!value.length && *next == '/' && (end == out || end[-1] == '/'))
            next++;
        if (value.length >= (size_t)(out + PATH_MAX - end))
            return false;
        end = mempcpy(end, value.text, value.length);
    }
    *end = '\0';
    return true;
}

bool cli_target_name(const cli_target *target, const char *relative, size_t index,
                     const img_output *output, char out[PATH_MAX])
{
    const img_spec *spec = &target->recipe->outputs[index];
    const char *own = cli_image_extension(cli_base_name(relative));
    /* Unless a format was asked for, IMG_1.JPEG stays IMG_1.JPEG, and links to it keep working. */
    const bool keeps_extension = own && spec->encoding.format == IMG_FORMAT_OF_INPUT &&
                                 img_format_find(own) == output->format;
    char width[16], height[16];
    snprintf(width, sizeof width, "%u", output->size.width);
    snprintf(height, sizeof height, "%u", output->size.height);
    /* The box asked for tells outputs apart even where a small input gives them one size. */
    const img_label box = img_label_box(spec->box);

    const piece values[FIELD_COUNT] = {
        [DIR] = dir_of(relative),
        [NAME] = name_of(relative),
        [WIDTH] = whole_of(width),
        [HEIGHT] = whole_of(height),
        [EXT] = whole_of(keeps_extension ? own : img_format_get(output->format)->extension),
        [OUTPUT] = whole_of(*spec->name ? spec->name : box.text),
    };
    return expand(target, values, out);
}

img_span cli_target_stem(const cli_target *target, const char *relative)
{
    const piece dir = dir_of(relative), name = name_of(relative);
    const bool by_dir = uses(target, DIR) && dir.length, by_name = uses(target, NAME);
    const size_t length = by_name ? name.length : 0;
    if (!by_dir)
        return (img_span){ (const uint8_t *)name.text, length };
    return (img_span){ (const uint8_t *)dir.text, dir.length + by_name + length };
}
