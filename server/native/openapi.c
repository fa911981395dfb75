#include "server/native/openapi.h"

#include <math.h>
#include <string.h>

#include "imaging/codecs/codec.h"
#include "imaging/options/table.h"
#include "server/native/embedded.h"

/* json_pack's "o" takes its value, and fails on NULL, so a failure anywhere reaches the top. */

static json_t *number(double value)
{
    return value == floor(value) ? json_integer((json_int_t)value) : json_real(value);
}

static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *words_of(const img_option *option)
{
    json_t *words = json_array();
    const char *word;
    for (size_t i = 0; (word = img_option_word(option, i)); i++) {
        const img_format_info *format =
            option->list == IMG_FORMATS ? img_format_get(img_format_find(word)) : NULL;
        if (!format || format->written)
            words = append(words, json_string(word));
    }
    return words;
}

static json_t *schema_of_words(const img_option *option)
{
    return json_pack("{s:s, s:o}", "type", "string", "enum", words_of(option));
}

static json_t *schema_of_number(const img_option *option, const char *type)
{
    return json_pack("{s:s, s:o, s:o}", "type", type, "minimum", number(option->min), "maximum",
                     number(option->max));
}

static json_t *schema_of_value(const img_option *option)
{
    switch (option->type) {
    case IMG_TYPE_BOOLEAN: return json_pack("{s:s}", "type", "boolean");
    case IMG_TYPE_CHOICE: return schema_of_words(option);
    case IMG_TYPE_WHOLE:
    case IMG_TYPE_ODD: return schema_of_number(option, "integer");
    case IMG_TYPE_REAL: return schema_of_number(option, "number");
    case IMG_TYPE_RECTANGLE:
        return json_pack("{s:s, s:o, s:i, s:i}", "type", "array", "items",
                         schema_of_number(option, "integer"), "minItems", 4, "maxItems", 4);
    case IMG_TYPE_NUMBERS:
        return json_pack("{s:s, s:o, s:i}", "type", "array", "items",
                         schema_of_number(option, "number"), "minItems", 1);
    case IMG_TYPE_POINT:
        return json_pack("{s:s, s:s}", "type", "string", "pattern", "^[0-9.]+,[0-9.]+$");
    case IMG_TYPE_BYTES:
    case IMG_TYPE_TEXT:
    case IMG_TYPE_COLOR: break;
    }
    return json_pack("{s:s}", "type", "string");
}

static json_t *schema_of(const img_option *option)
{
    json_t *schema = schema_of_value(option);
    if (option->words && option->type != IMG_TYPE_CHOICE)
        schema = json_pack("{s:[o, o]}", "anyOf", schema, schema_of_words(option));
    if (option->list)
        schema = json_pack("{s:s, s:o, s:i}", "type", "array", "items", schema, "minItems", 1);
    return schema;
}

/* What the web page needs to make a control. */
static json_t *describe_control(const img_option *option, const char *group)
{
    static const char *const types[] = {
        [IMG_TYPE_BOOLEAN] = "boolean", [IMG_TYPE_CHOICE] = "choice",
        [IMG_TYPE_WHOLE] = "whole",     [IMG_TYPE_ODD] = "odd",
        [IMG_TYPE_REAL] = "real",       [IMG_TYPE_BYTES] = "bytes",
        [IMG_TYPE_TEXT] = "text",       [IMG_TYPE_COLOR] = "color",
        [IMG_TYPE_POINT] = "point",     [IMG_TYPE_RECTANGLE] = "rectangle",
        [IMG_TYPE_NUMBERS] = "numbers",
    };
    json_t *slider = option->usual_min < option->usual_max
                         ? json_pack("[o, o]", number(option->usual_min), number(option->usual_max))
                         : NULL;
    return json_pack("{s:s, s:s, s:s, s:s, s:b, s:o, s:s*, s:o*}", "type", types[option->type],
                     "help", option->info.help, "values", option->info.values, "group", group,
                     "common", option->common, "words", words_of(option), "default",
                     option->fallback, "slider", slider);
}

static json_t *describe_option(const img_option *option, const char *group)
{
    const img_option_info *info = &option->info;
    return json_pack("{s:s, s:s, s:o, s:b, s:o, s:o}", "name", info->name, "in", "query",
                     "description", json_sprintf("%s. Takes %s.", info->help, info->values),
                     "explode", false, "schema", schema_of(option), "x-imgcl",
                     describe_control(option, group));
}

/* Gives the option to each operation that is marked as taking options. */
static bool refer_to(const img_option *option, json_t *paths)
{
    const char *path, *method;
    json_t *operations, *operation;
    json_object_foreach(paths, path, operations)
    {
        json_object_foreach(operations, method, operation)
        {
            if (json_object_get(operation, "x-imgcl-options") &&
                json_array_append_new(
                    json_object_get(operation, "parameters"),
                    json_pack("{s:s+}", "$ref", "#/components/parameters/", option->info.name)))
                return false;
        }
    }
    return true;
}

static bool add_options(json_t *document)
{
    json_t *parameters = json_object_get(json_object_get(document, "components"), "parameters");
    const char *group = NULL;
    for (size_t i = 0; i < IMG_OPTION_COUNT; i++) {
        const img_option *option = &img_option_table[i];
        group = option->info.heading ? option->info.heading : group;
        if (json_object_set_new(parameters, option->info.name, describe_option(option, group)) ||
            !refer_to(option, json_object_get(document, "paths")))
            return false;
    }
    return true;
}

json_t *srv_openapi_create(void)
{
    static const char path[] = "server/native/openapi.json";
    const img_span text = srv_embedded_find(path, strlen(path))->bytes;
    json_t *document = json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, NULL);
    json_t *info = json_object_get(document, "info");
    if (!json_object_set_new(info, "version", json_string(IMGCL_VERSION)) && add_options(document))
        return document;
    json_decref(document);
    return NULL;
}
