#include "imaging/options/set.h"

#include <stdlib.h>
#include <string.h>

img_status img_option_set_put(img_option_set *set, const img_option *option, const char *value,
                              img_error *error)
{
    const img_text text = img_text_of(value);
    img_text rest = text;
    img_spec scratch;
    for (size_t left = option->list ? img_list_count(text) : 1; left; left--) {
        if (img_option_apply(option, option->list ? img_list_take(&rest) : text, &scratch, error))
            return error->status;
    }

    char *copy = strndup(text.data, text.size), **slot = &set->values[option - img_option_table];
    if (!copy)
        return img_fail_no_memory(error);
    free(*slot);
    *slot = copy;
    return IMG_OK;
}

void img_option_set_clear(img_option_set *set)
{
    for (size_t i = 0; i < IMG_OPTION_COUNT; i++)
        free(set->values[i]);
    *set = (img_option_set){ 0 };
}

static size_t list_length(const img_option_set *set, img_list_id list)
{
    for (size_t i = 0; i < IMG_OPTION_COUNT; i++) {
        if (set->values[i] && img_option_table[i].list == list)
            return img_list_count(img_text_of(set->values[i]));
    }
    return 1;
}

img_status img_option_set_count(const img_option_set *set, size_t *out, img_error *error)
{
    const size_t widths = list_length(set, IMG_WIDTHS), heights = list_length(set, IMG_HEIGHTS);
    *out = IMG_MAX(widths, heights) * list_length(set, IMG_FORMATS);
    if (widths > 1 && heights > 1 && widths != heights)
        return img_fail_option(
            error, "height",
            "width has %zu values and height has %zu; give as many of each, or one", widths,
            heights);
    return IMG_OK;
}

/* Gives each item to `run` outputs in a row, and starts again when the list runs out. */
static void spread(const img_option *option, img_text list, size_t run, img_spec *specs,
                   size_t count)
{
    img_text rest = { NULL, 0 }, item = list;
    img_error unused;
    for (size_t i = 0; i < count; i++) {
        if (option->list && i % run == 0) {
            rest = rest.size ? rest : list;
            item = img_list_take(&rest);
        }
        img_option_apply(option, item, &specs[i], &unused);
    }
}

void img_option_set_expand(const img_option_set *set, img_spec *specs, size_t count)
{
    const size_t formats = list_length(set, IMG_FORMATS);
    for (size_t i = 0; i < count; i++)
        specs[i] = IMG_SPEC_DEFAULTS;
    for (size_t i = 0; i < IMG_OPTION_COUNT; i++) {
        const img_option *option = &img_option_table[i];
        if (set->values[i])
            spread(option, img_text_of(set->values[i]), option->list == IMG_FORMATS ? 1 : formats,
                   specs, count);
    }
}
