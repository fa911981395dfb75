#include "server/dialect.h"

#include <string.h>

#include "server/signature.h"

enum { FULL_CHROMA_QUALITY = 90 };

bool srv_text_is(img_text text, const char *word)
{
    return strlen(word) == text.size && memcmp(text.data, word, text.size) == 0;
}

bool srv_list_has(const char *list, img_text item)
{
    for (img_text rest = img_text_of(list); rest.size;) {
        const img_text each = img_list_take(&rest);
        if (each.size && each.size == item.size && memcmp(each.data, item.data, item.size) == 0)
            return true;
    }
    return false;
}

bool srv_read_boolean(img_text text, bool *out)
{
    *out = srv_list_has("1,t,T,true,TRUE,True", text);
    return *out || srv_list_has("0,f,F,false,FALSE,False", text);
}

bool srv_percent_decode(char *text)
{
    uint8_t *out = (uint8_t *)text;
    for (const char *in = text; *in; in++, out++) {
        size_t size;
        if (*in != '%')
            *out = *in;
        else if (in[1] && srv_hex_decode((img_span){ (const uint8_t *)in + 1, 2 }, out, &size) &&
                 *out)
            in += 2;
        else
            return false;
    }
    *out = '\0';
    return true;
}

bool srv_prefix_is_native(const char *prefix)
{
    const char *first = prefix + strspn(prefix, "/");
    return srv_text_is((img_text){ first, strcspn(first, "/") }, "v1");
}

img_spec *srv_recipe_add_step(img_recipe *recipe)
{
    img_spec *spec = &recipe->steps[recipe->step_count++];
    *spec = IMG_SPEC_DEFAULTS;
    return spec;
}

img_subsampling srv_default_subsampling(unsigned quality)
{
    return quality >= FULL_CHROMA_QUALITY ? IMG_444 : IMG_420;
}
