#include "server/imgproxy/arguments.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "server/imgproxy/order.h"

static bool is_made_of(img_text text, const char *characters)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!text.data[i] || !strchr(characters, text.data[i]))
            return false;
    }
    return text.size > 0;
}

srv_arguments srv_arguments_of(img_text text, char separator)
{
    return (srv_arguments){ text, separator, .more = true };
}

img_text srv_arguments_take(srv_arguments *list)
{
    const img_text rest = list->rest;
    const char *end = memchr(rest.data, list->separator, rest.size);
    const size_t size = end ? (size_t)(end - rest.data) : rest.size;
    list->more = end;
    list->rest = (img_text){ rest.data + size + list->more, rest.size - size - list->more };
    return (img_text){ rest.data, size };
}

bool srv_arguments_has(srv_arguments *list)
{
    if (list->rest.size && *list->rest.data != list->separator)
        return true;
    srv_arguments_take(list);
    return false;
}

void srv_arguments_boolean(srv_arguments *list, bool *out)
{
    srv_read_boolean(srv_arguments_take(list), out);
}

static void read_number(srv_arguments *list, const char *characters, double min, double max,
                        double *out)
{
    const img_text text = srv_arguments_take(list);
    double value;
    if (!is_made_of(text, characters) || !img_read_real(text, -DBL_MAX, DBL_MAX, &value)) {
        list->wrong = true;
        return;
    }
    value = fmin(fmax(value, -SRV_ARGUMENT_MAX), SRV_ARGUMENT_MAX);
    if (value < min || value > max)
        list->wrong = true;
    else
        *out = value;
}

void srv_arguments_whole(srv_arguments *list, double min, double max, double *out)
{
    read_number(list, "0123456789+-", min, max, out);
}

void srv_arguments_real(srv_arguments *list, double min, double max, double *out)
{
    read_number(list, "0123456789+-.eE", min, max, out);
}

void srv_arguments_word(srv_arguments *list, const img_word *words, unsigned *out)
{
    const img_text text = srv_arguments_take(list);
    while (words->word && !srv_text_is(text, words->word))
        words++;
    if (words->word)
        *out = words->value;
    else
        list->wrong = true;
}

void srv_arguments_format(srv_arguments *list, unsigned *out)
{
    enum { OTHER = SRV_IMGPROXY_OTHER_FORMAT };
    static const img_word formats[] = {
        { "jpg", IMG_JPEG },  { "jpeg", IMG_JPEG }, { "png", IMG_PNG },   { "webp", IMG_WEBP },
        { "gif", IMG_GIF },   { "avif", IMG_AVIF }, { "heic", IMG_HEIC }, { "bmp", IMG_BMP },
        { "tiff", IMG_TIFF }, { "jxl", OTHER },     { "ico", OTHER },     { "svg", OTHER },
        { NULL, 0 },
    };
    srv_arguments_word(list, formats, out);
}

void srv_arguments_hex_color(srv_arguments *list, img_rgba *out)
{
    const img_text text = srv_arguments_take(list);
    list->wrong |= (text.size != 3 && text.size != 6) ||
                   !is_made_of(text, "0123456789abcdefABCDEF") || !img_read_color(text, out);
}
