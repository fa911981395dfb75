#include "imaging/options/json.h"

#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/bytes.h"
#include "imaging/options/values.h"

enum { VERSION = 1 };

img_place img_place_member(img_place place, const char *key)
{
    const size_t used = strlen(place.text);
    snprintf(place.text + used, sizeof place.text - used, "%s%.60s", used ? "." : "", key);
    return place;
}

img_place img_place_item(img_place place, size_t index)
{
    const size_t used = strlen(place.text);
    snprintf(place.text + used, sizeof place.text - used, "[%zu]", index);
    return place;
}

img_status img_fail_at(img_error *error, img_place place, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->text, sizeof error->text, format, args);
    va_end(args);
    error->status = IMG_BAD_OPTION;
    error->option = NULL;
    return img_blame(error, place.text);
}

static img_status from_utf16(img_bytes *out, img_span text, img_error *error)
{
    size_t room = text.size / 2 * 3;
    char *in = (char *)text.data, *end = malloc(room);
    if (!(out->data = (uint8_t *)end))
        return img_fail_no_memory(error);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool converted = false;
    if ((intptr_t)converter != -1) {
        converted = iconv(converter, &in, &text.size, &end, &room) != (size_t)-1;
        iconv_close(converter);
    }
    out->size = (size_t)(end - (char *)out->data);
    return converted
               ? IMG_OK
               : img_fail(error, IMG_BAD_OPTION, "cannot read it as UTF-16; save it as UTF-8");
}

static img_status load_utf8(json_t **out, img_span text, img_error *error)
{
    json_error_t cause;
    const char *start = text.size ? (const char *)text.data : "";
    if ((*out = json_loadb(start, text.size, JSON_REJECT_DUPLICATES, &cause)))
        return IMG_OK;
    const enum json_error_code code = json_error_code(&cause);
    if (code == json_error_out_of_memory)
        return img_fail_no_memory(error);
    return img_fail(error, IMG_BAD_OPTION, "bad JSON at line %d, column %d: %s%s", cause.line,
                    cause.column, cause.text,
                    code == json_error_invalid_utf8 ? "; save it as UTF-8" : "");
}

img_status img_json_load(json_t **out, img_span text, size_t max_bytes, img_error *error)
{
    static const char utf8_mark[] = "\xef\xbb\xbf";
    *out = NULL;
    if (text.size > max_bytes)
        return img_fail(error, IMG_BAD_OPTION, "it is over the limit of %zu bytes", max_bytes);
    if (img_starts_with(text, utf8_mark))
        text = (img_span){ text.data + strlen(utf8_mark), text.size - strlen(utf8_mark) };
    if (!img_starts_with(text, "\xff\xfe") && !img_starts_with(text, "\xfe\xff"))
        return load_utf8(out, text, error);

    img_bytes utf8 = { 0 };
    img_status status = from_utf16(&utf8, text, error);
    if (!status)
        status = load_utf8(out, (img_span){ utf8.data, utf8.size }, error);
    free(utf8.data);
    return status;
}

img_status img_json_take(json_t **out, json_t *object, const char *word, img_place place,
                         img_error *error)
{
    const char *found = NULL;
    *out = NULL;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        if (!img_is_word(img_text_of(key), word))
            continue;
        if (found)
            return img_fail_at(error, img_place_member(place, key), "%s is given twice", word);
        found = key;
    }
    if (found) {
        json_t *value = json_object_get(object, found);
        *out = json_is_null(value) ? NULL : json_incref(value);
        json_object_del(object, found);
    }
    return IMG_OK;
}

img_status img_json_open(json_t *object, img_place place, const char *example, img_error *error)
{
    json_t *member;
    if (!json_is_object(object))
        return img_fail_at(error, place, "an object is needed, such as %s", example);
    if (img_json_take(&member, object, "version", place, error))
        return error->status;

    double version = member ? json_number_value(member) : VERSION;
    if (json_is_string(member) &&
        !img_read_real(img_text_of(json_string_value(member)), 0, INT32_MAX, &version))
        version = 0;
    json_decref(member);
    place = img_place_member(place, "version");
    if (version > VERSION)
        return img_fail_at(error, place, "%g needs a later imgcl; this one reads version %d",
                           version, VERSION);
    return version == VERSION ? IMG_OK : img_fail_at(error, place, "the first version is 1");
}

static bool write_scalar(FILE *out, const json_t *value)
{
    if (json_is_string(value))
        return fputs(json_string_value(value), out) >= 0;
    return (json_is_number(value) || json_is_boolean(value)) &&
           json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) == 0;
}

static bool write_list(FILE *out, const json_t *list)
{
    const size_t columns = json_array_size(json_array_get(list, 0));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (json_array_size(item) != columns)
            return false;
        for (size_t j = 0; j < IMG_MAX(columns, 1); j++) {
            fputs(i || j ? "," : "", out);
            if (!write_scalar(out, columns ? json_array_get(item, j) : item))
                return false;
        }
    }
    return json_array_size(list) > 0;
}

img_status img_json_spell(char **out, json_t *value, img_place place, img_error *error)
{
    size_t size;
    *out = NULL;
    FILE *stream = open_memstream(out, &size);
    if (!stream)
        return img_fail_no_memory(error);
    const bool spelled =
        json_is_array(value) ? write_list(stream, value) : write_scalar(stream, value);
    const bool full = ferror(stream);
    if (fclose(stream) != 0 || full)
        return img_fail_no_memory(error);
    return spelled ? IMG_OK
                   : img_fail_at(error, place,
                                 "a value is text, a number, true or false, or a list of those or "
                                 "of equally long rows");
}
