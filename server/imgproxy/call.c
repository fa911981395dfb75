#include "server/imgproxy/call.h"

#include <stdlib.h>

#include "server/imgproxy/options.h"
#include "server/imgproxy/refusal.h"
#include "server/imgproxy/source_url.h"

#define REFUSE(r, ...) (*(r)->problem = srv_problem_make(__VA_ARGS__), false)
#define QUOTED(text) (int)IMG_MIN((text).size, 60), (text).data

/* Options and presets */

/* A preset's reader has the one that named it as its `outer`. */
typedef struct reader {
    const srv_imgproxy_settings *settings;
    srv_imgproxy_order *order;
    srv_problem *problem;
    const srv_imgproxy_preset *preset;
    const struct reader *outer;
} reader;

static bool read_option(const reader *, img_text);

/* The last of that name counts. */
static const srv_imgproxy_preset *find_preset(const srv_imgproxy_settings *settings, img_text name)
{
    for (size_t i = settings->preset_count; i-- > 0;) {
        if (srv_text_is(name, settings->presets[i].name))
            return &settings->presets[i];
    }
    return NULL;
}

/* NOLINTBEGIN(misc-no-recursion): presets nest, and none is entered from within itself */
static bool expand(const reader *r, const srv_imgproxy_preset *preset)
{
    for (const reader *each = r; each; each = each->outer) {
        if (each->preset == preset)
            return true;
    }
    const reader inner = { r->settings, r->order, r->problem, preset, r };
    for (srv_arguments list = srv_arguments_of(img_text_of(preset->options), '/'); list.more;) {
        if (!read_option(&inner, srv_arguments_take(&list)))
            return false;
    }
    return true;
}

static bool read_presets(const reader *r, srv_arguments names)
{
    while (names.more) {
        const img_text name = srv_arguments_take(&names);
        const srv_imgproxy_preset *preset = find_preset(r->settings, name);
        if (!preset)
            return REFUSE(r, SRV_IMGPROXY_BAD_URL, "there is no preset '%.*s'", QUOTED(name));
        if (!expand(r, preset))
            return false;
    }
    return true;
}

/* Presets are the operator's own, so they may use any option. */
static bool read_option(const reader *r, img_text text)
{
    const srv_imgproxy_settings *settings = r->settings;
    srv_arguments list = srv_arguments_of(text, settings->separator);
    const img_text name = srv_arguments_take(&list);
    const srv_imgproxy_option *option = srv_imgproxy_option_find(name, r->order->asks_for_info);
    if (!option || !list.more)
        return REFUSE(r, SRV_IMGPROXY_BAD_URL, "'%.*s' is no option that imgcl has", QUOTED(text));
    if (!r->preset && settings->allowed_options && !r->order->asks_for_info &&
        !srv_list_has(settings->allowed_options, name))
        return REFUSE(r, SRV_IMGPROXY_BAD_URL, "%.*s is not in IMGPROXY_ALLOWED_PROCESSING_OPTIONS",
                      QUOTED(name));
    if (!r->preset && option->moves_a_limit && !settings->allow_limits)
        return REFUSE(r, SRV_IMGPROXY_FORBIDDEN_OPTION,
                      "%.*s needs IMGPROXY_ALLOW_SECURITY_OPTIONS", QUOTED(name));
    if (!option->read)
        return read_presets(r, list);
    return srv_imgproxy_option_apply(option, list, r->order) ||
           REFUSE(r, SRV_IMGPROXY_BAD_URL, "%.*s takes %s, not '%.*s'", QUOTED(name), option->takes,
                  QUOTED(list.rest));
}
/* NOLINTEND(misc-no-recursion) */

bool srv_imgproxy_apply_preset(const srv_imgproxy_settings *settings,
                               const srv_imgproxy_preset *preset, srv_imgproxy_order *order,
                               srv_problem *problem)
{
    return expand(&(reader){ settings, order, .problem = problem }, preset);
}

/* Leaves `pieces` at the source. */
static bool read_options(const reader *r, srv_arguments *pieces)
{
    const srv_imgproxy_settings *settings = r->settings;
    const bool info = r->order->asks_for_info;
    const srv_imgproxy_preset *first = info ? NULL : find_preset(settings, img_text_of("default"));
    if (first && !expand(r, first))
        return false;
    if (settings->only_presets && !info)
        return read_presets(r, srv_arguments_of(srv_arguments_take(pieces), settings->separator));

    for (bool at_start = true;; at_start = false) {
        srv_arguments after = *pieces;
        const img_text piece = srv_arguments_take(&after);
        if (at_start && srv_list_has("fit,fill,fill-down,force,auto", piece))
            return REFUSE(r, SRV_IMGPROXY_BAD_URL,
                          "this is the URL format of imgproxy 2; write rs:TYPE:WIDTH:HEIGHT");
        if (!memchr(piece.data, settings->separator, piece.size))
            return true;
        if (!read_option(r, piece))
            return false;
        *pieces = after;
    }
}

/* The signature */

/* Undoes what proxies do to a path: they escape colons, and merge the slashes after a scheme. */
static char *repaired(img_text path)
{
    char *copy = malloc(sizeof "//" + path.size), *out = copy;
    if (!copy)
        return NULL;
    const char *end = path.data + path.size;
    const char *marker = memmem(path.data, path.size, "/plain/", strlen("/plain/"));
    const char *source = marker ? marker + strlen("/plain/") : end;
    for (const char *c = path.data; c < source; c++) {
        const bool colon = source - c >= 3 && memcmp(c, "%3A", 3) == 0;
        *out++ = (char)(colon ? ':' : *c);
        c += colon ? 2 : 0;
    }
    const char *merged = NULL;
    for (const char *c = source; end - c > 2; c++)
        merged = c > source && c[0] == ':' && c[1] == '/' && c[2] != '/' ? c : merged;
    if (merged) {
        const img_text scheme = { source, merged - source };
        out =
            stpcpy(mempcpy(out, source, scheme.size), srv_text_is(scheme, "local") ? "://" : ":/");
        source = merged + 1;
    }
    *(char *)mempcpy(out, source, end - source) = '\0';
    return copy;
}

static bool is_trusted(const char *list, img_span signature)
{
    bool trusted = false;
    for (img_text rest = img_text_of(list ? list : ""); rest.size;) {
        const img_text each = img_list_take(&rest);
        trusted |= srv_same_bytes((img_span){ (const uint8_t *)each.data, each.size }, signature);
    }
    return trusted;
}

static bool check_signature(const reader *r, img_text signature, const char *path)
{
    const srv_imgproxy_settings *settings = r->settings;
    const img_span offered = { (const uint8_t *)signature.data, signature.size };
    if (!settings->key_count)
        return !memchr(signature.data, ':', signature.size) ||
               REFUSE(r, SRV_IMGPROXY_FORBIDDEN,
                      "the path must start with a signature, or with a word such as 'insecure'");
    for (size_t i = 0; i < settings->key_count; i++) {
        const srv_imgproxy_key *key = &settings->keys[i];
        const img_span pieces[] = { { key->salt.data, key->salt.size }, srv_span_of(path) };
        if (srv_verify(key->signer, pieces, IMG_COUNT(pieces), (size_t)settings->signature_size,
                       offered))
            return true;
    }
    return is_trusted(settings->trusted_signatures, offered) ||
           REFUSE(r, SRV_IMGPROXY_FORBIDDEN, "the signature is wrong");
}

/* The source */

static bool run_out_of_memory(const reader *r)
{
    img_error error;
    img_fail_no_memory(&error);
    *r->problem = srv_problem_of(&error);
    return false;
}

/* In place. */
static bool decode_base64(char *text)
{
    size_t length = 0, size;
    for (const char *c = text; *c; c++) {
        if (*c != '/')
            text[length++] = *c;
    }
    while (length && text[length - 1] == '=')
        length--;
    if (!srv_base64url_decode((img_span){ (uint8_t *)text, length }, (uint8_t *)text, &size))
        return false;
    text[size] = '\0';
    return strlen(text) == size;
}

static bool read_extension(const reader *r, const char *extension)
{
    srv_arguments list = srv_arguments_of((img_text){ extension, strlen(extension) }, '\0');
    if (*extension && !r->order->raw && !r->order->asks_for_info)
        srv_arguments_format(&list, &r->order->format);
    return !list.wrong || REFUSE(r, SRV_IMGPROXY_BAD_URL, "'%.60s' is no format", extension);
}

static bool read_source(const reader *r, char *text, char **out)
{
    const bool plain = strncmp(text, "plain/", strlen("plain/")) == 0;
    char *last_slash = strrchr(text, '/');
    if (strncmp(text, "enc/", strlen("enc/")) == 0)
        return REFUSE(r, SRV_IMGPROXY_BAD_URL, "imgcl does not read encrypted sources");
    if (plain)
        text += strlen("plain/");
    else if (r->settings->base64_has_filename && last_slash)
        *last_slash = '\0';

    const char mark = plain ? '@' : '.';
    char *extension = strchrnul(text, mark);
    if (*extension)
        *extension++ = '\0';
    if (strchr(extension, mark))
        return REFUSE(r, SRV_IMGPROXY_BAD_URL, "the source has more than one '%c'", mark);
    if (!(plain ? srv_percent_decode : decode_base64)(text) || !*text)
        return REFUSE(r, SRV_IMGPROXY_BAD_URL, "the source is missing, or is not good %s",
                      plain ? "percent-encoding" : "base64");
    if (!read_extension(r, extension))
        return false;
    *out = srv_imgproxy_source_url(text, r->settings->replacements, r->settings->base_url);
    return *out || run_out_of_memory(r);
}

bool srv_imgproxy_call_read(srv_imgproxy_call *call, const srv_imgproxy_settings *settings,
                            img_text path, srv_problem *problem)
{
    const reader r = { settings, &call->order, .problem = problem };
    srv_arguments parts = srv_arguments_of(path, '/');
    const img_text signature = srv_arguments_take(&parts);
    call->source = NULL;
    if (!signature.size || !parts.rest.size)
        return REFUSE(&r, SRV_IMGPROXY_BAD_URL, "the path must be /SIGNATURE/OPTIONS/SOURCE");
    char *text = repaired((img_text){ path.data + signature.size, path.size - signature.size });
    if (!text)
        return run_out_of_memory(&r);

    srv_arguments pieces = srv_arguments_of((img_text){ text + 1, strlen(text + 1) }, '/');
    const bool good = check_signature(&r, signature, text) && read_options(&r, &pieces) &&
                      read_source(&r, text + (pieces.rest.data - text), &call->source);
    free(text);
    return good;
}
