#include "server/imaginary/params.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "server/dialect.h"

enum { MAX_WHOLE = 1000000000, MAX_QUOTED = 60 };

typedef struct {
    const char *name;
    size_t offset;
    enum { WHOLE, REAL, SWITCH, TEXT, COLOR, GRAVITY, EXTEND } kind;
} parameter;

#define AT(member) offsetof(srv_imaginary_params, member)

static const parameter parameters[] = {
    { "width", AT(width), WHOLE },
    { "height", AT(height), WHOLE },
    { "top", AT(top), WHOLE },
    { "left", AT(left), WHOLE },
    { "areawidth", AT(area_width), WHOLE },
    { "areaheight", AT(area_height), WHOLE },
    { "rotate", AT(rotate), WHOLE },
    { "factor", AT(factor), WHOLE },
    { "quality", AT(quality), WHOLE },
    { "compression", AT(compression), WHOLE },
    { "speed", AT(speed), WHOLE },
    { "margin", AT(margin), WHOLE },
    { "dpi", AT(dpi), WHOLE },
    { "textwidth", AT(text_width), WHOLE },
    { "sigma", AT(sigma), REAL },
    { "minampl", AT(min_amplitude), REAL },
    { "opacity", AT(opacity), REAL },
    { "flip", AT(flip), SWITCH },
    { "flop", AT(flop), SWITCH },
    { "force", AT(force), SWITCH },
    { "embed", AT(embed), SWITCH },
    { "nocrop", AT(no_crop), SWITCH },
    { "norotation", AT(no_rotation), SWITCH },
    { "noreplicate", AT(no_replicate), SWITCH },
    { "noprofile", AT(no_profile), SWITCH },
    { "stripmeta", AT(strip_meta), SWITCH },
    { "interlace", AT(interlace), SWITCH },
    { "palette", AT(palette), SWITCH },
    { "type", AT(type), TEXT },
    { "text", AT(text), TEXT },
    { "font", AT(font), TEXT },
    { "image", AT(image), TEXT },
    { "colorspace", AT(color_space), TEXT },
    { "aspectratio", AT(aspect_ratio), TEXT },
    { "color", AT(color), COLOR },
    { "background", AT(background), COLOR },
    { "gravity", AT(gravity), GRAVITY },
    { "extend", AT(extend), EXTEND },
};

/* A number loses its sign. */
static void set_number(const parameter *param, void *field, double number)
{
    if (param->kind == REAL)
        *(double *)field = fabs(number);
    else
        *(uint32_t *)field = (uint32_t)fmin(floor(fabs(number) + 0.5), MAX_WHOLE);
}

static bool read_switch(const char *text, srv_imaginary_switch *out)
{
    *out = (srv_imaginary_switch){ .given = true };
    return !*text || srv_read_boolean((img_text){ text, strlen(text) }, &out->on);
}

/* A part that is no number is 0, and fewer than three are no colour. */
static img_rgba read_color(const char *text)
{
    long parts[3] = { 0 };
    img_text rest = img_text_of(text);
    const bool whole = img_list_count(rest) >= IMG_COUNT(parts);
    for (size_t i = 0; whole && i < IMG_COUNT(parts); i++) {
        if (!img_read_whole(img_list_take(&rest), 0, MAX_WHOLE, &parts[i]))
            parts[i] = 0;
        parts[i] = IMG_MIN(parts[i], UINT8_MAX);
    }
    return (img_rgba){ parts[0], parts[1], parts[2], UINT8_MAX };
}

static unsigned read_word(const char *text, const img_word *words, unsigned otherwise)
{
    unsigned value;
    return img_read_word(img_text_of(text), words, &value) ? value : otherwise;
}

static bool set_text(const parameter *param, void *field, const char *text)
{
    static const img_word gravities[] = { { "north", SRV_NORTH }, { "south", SRV_SOUTH },
                                          { "east", SRV_EAST },   { "west", SRV_WEST },
                                          { "smart", SRV_SMART }, { NULL, 0 } };
    static const img_word extends[] = { { "copy", SRV_EXTEND_COPY },
                                        { "black", SRV_EXTEND_BLACK },
                                        { "white", SRV_EXTEND_WHITE },
                                        { "background", SRV_EXTEND_BACKGROUND },
                                        { "lastpixel", SRV_EXTEND_BACKGROUND },
                                        { NULL, 0 } };
    double number = 0;
    switch (param->kind) {
    case WHOLE:
    case REAL:
        if (*text && !img_read_real(img_text_of(text), -DBL_MAX, DBL_MAX, &number))
            return false;
        set_number(param, field, number);
        break;
    case SWITCH: return read_switch(text, field);
    case TEXT: *(const char **)field = *text ? text : NULL; break;
    case COLOR: *(img_rgba *)field = read_color(text); break;
    case GRAVITY: *(srv_imaginary_gravity *)field = read_word(text, gravities, SRV_CENTRE); break;
    case EXTEND:
        *(srv_imaginary_extend *)field = read_word(text, extends, SRV_EXTEND_MIRROR);
        break;
    }
    return true;
}

/* A string's number is rounded, but JSON's own is cut. */
static bool set_json(const parameter *param, void *field, const json_t *value)
{
    const double number = json_number_value(value);
    if (json_is_number(value) && (param->kind == WHOLE || param->kind == REAL))
        set_number(param, field, param->kind == WHOLE ? trunc(number) : number);
    else if (json_is_boolean(value) && param->kind == SWITCH)
        *(srv_imaginary_switch *)field = (srv_imaginary_switch){ true, json_is_true(value) };
    else
        return json_is_string(value) && set_text(param, field, json_string_value(value));
    return true;
}

static img_status refuse(const parameter *param, const char *value, img_error *error)
{
    const char *wanted = param->kind == SWITCH ? "true or false"
                         : param->kind <= REAL ? "a number"
                                               : "a string";
    return img_fail(error, IMG_BAD_OPTION,
                    "error while processing parameter \"%s\" with value \"%.*s\", error: "
                    "unsupported value; it takes %s",
                    param->name, MAX_QUOTED, value, wanted);
}

img_status srv_imaginary_params_of_query(srv_imaginary_params *out,
                                         const srv_imaginary_query *query, img_error *error)
{
    *out = (srv_imaginary_params){ 0 };
    for (const parameter *param = parameters; param < parameters + IMG_COUNT(parameters); param++) {
        const char *text = srv_imaginary_query_find(query, param->name);
        if (text && !set_text(param, (char *)out + param->offset, text))
            return refuse(param, text, error);
    }
    return IMG_OK;
}

img_status srv_imaginary_params_of_json(srv_imaginary_params *out, const json_t *object,
                                        img_error *error)
{
    *out = (srv_imaginary_params){ 0 };
    for (const parameter *param = parameters; param < parameters + IMG_COUNT(parameters); param++) {
        const json_t *value = json_object_get(object, param->name);
        if (!value || set_json(param, (char *)out + param->offset, value))
            continue;
        char *dump = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
        refuse(param, json_is_string(value) ? json_string_value(value) : dump ? dump : "", error);
        free(dump);
        return error->status;
    }
    return IMG_OK;
}
