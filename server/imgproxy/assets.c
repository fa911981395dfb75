#include "server/imgproxy/assets.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "imaging/codecs/bytes.h"
#include "server/imgproxy/call.h"
#include "server/imgproxy/recipe.h"
#include "server/source/source.h"

/* Keys */

/* Never quotes the text, which is a secret. */
static img_bytes take_hex(srv_variables *all, const char *name, img_text *list)
{
    const img_text text = img_list_take(list);
    img_bytes bytes = { .data = srv_variables_allocated(all, malloc(text.size + 1)) };
    const img_span digits = { (const uint8_t *)text.data, text.size };
    if (bytes.data && (!text.size || !srv_hex_decode(digits, bytes.data, &bytes.size)))
        srv_variable_refuse(all, name, "takes hex digits in pairs, with commas between keys");
    return bytes;
}

void srv_imgproxy_read_keys(srv_imgproxy_settings *settings, srv_variables *all)
{
    const char *key_text = srv_variable_text(all, "KEY");
    const char *salt_text = srv_variable_text(all, "SALT");
    img_text keys = img_text_of(key_text ? key_text : "");
    img_text salts = img_text_of(salt_text ? salt_text : "");
    const size_t count = key_text ? img_list_count(keys) : 0;
    const size_t salt_count = salt_text ? img_list_count(salts) : 0;
    if (count != salt_count)
        srv_variable_refuse(all, "KEY", "has %zu keys, but IMGPROXY_SALT has %zu salts", count,
                            salt_count);
    settings->keys = srv_variables_allocated(all, calloc(count + 1, sizeof *settings->keys));
    while (!all->error.status && settings->key_count < count) {
        srv_imgproxy_key *pair = &settings->keys[settings->key_count++];
        const img_bytes key = take_hex(all, "KEY", &keys);
        pair->salt = take_hex(all, "SALT", &salts);
        if (!all->error.status)
            pair->signer = srv_variables_allocated(all, srv_signer_create(img_span_of(key)));
        free(key.data);
    }
}

/* Presets */

static char *trim_in_place(char *text)
{
    const img_text kept = img_text_of(text);
    text += kept.data - text;
    text[kept.size] = '\0';
    return text;
}

static void add_preset(srv_imgproxy_settings *settings, srv_variables *all, const char *variable,
                       const char *line)
{
    const img_text text = img_text_of(line);
    if (!text.size || *text.data == '#' || all->error.status)
        return;
    const char *equals = memchr(text.data, '=', text.size);
    if (!equals || equals == text.data || equals == text.data + text.size - 1) {
        srv_variable_refuse(all, variable, "takes NAME=OPTIONS, not '%.60s'", text.data);
        return;
    }
    srv_imgproxy_preset *presets =
        realloc(settings->presets, (settings->preset_count + 1) * sizeof *presets);
    if (!presets) {
        img_fail_no_memory(&all->error);
        return;
    }
    settings->presets = presets;
    char *name = srv_variables_allocated(all, strndup(text.data, text.size));
    if (!name)
        return;
    char *options = name + (equals - text.data);
    *options++ = '\0';
    trim_in_place(name);
    presets[settings->preset_count++] = (srv_imgproxy_preset){ name, trim_in_place(options) };
}

/* Takes the file, which is NULL if it could not be opened. */
static void add_presets(srv_imgproxy_settings *settings, srv_variables *all, const char *variable,
                        FILE *file, char separator)
{
    char *line = NULL;
    size_t room = 0;
    for (ssize_t size; file && (size = getdelim(&line, &room, separator, file)) > 0;) {
        line[size - (line[size - 1] == separator)] = '\0';
        add_preset(settings, all, variable, line);
    }
    if (!file || ferror(file))
        srv_variable_refuse(all, variable, "cannot be read: %s", strerror(errno));
    free(line);
    if (file)
        fclose(file);
}

void srv_imgproxy_read_presets(srv_imgproxy_settings *settings, srv_variables *all)
{
    char separator = ',';
    srv_variable_character(all, "PRESETS_SEPARATOR", &separator);
    const char *list = srv_variable_text(all, "PRESETS");
    const char *path = srv_variable_text(all, "PRESETS_PATH");
    if (list)
        add_presets(settings, all, "PRESETS", fmemopen((char *)list, strlen(list), "r"), separator);
    if (path)
        add_presets(settings, all, "PRESETS_PATH", fopen(path, "re"), '\n');

    for (size_t i = 0; i < settings->preset_count; i++) {
        srv_imgproxy_order trial = settings->defaults;
        srv_problem problem;
        if (!srv_imgproxy_apply_preset(settings, &settings->presets[i], &trial, &problem))
            srv_variable_refuse(all, path ? "PRESETS_PATH" : "PRESETS", "has a bad '%.60s': %s",
                                settings->presets[i].name, problem.detail);
    }
}

/* Pictures */

/* The standard alphabet, in lines or not. */
static img_status decode_base64(const char *text, img_bytes *out, img_error *error)
{
    if (!(out->data = malloc(strlen(text) + 1)))
        return img_fail_no_memory(error);
    size_t size = 0;
    for (const char *c = text; *c; c++) {
        if (!strchr("= \r\n", *c))
            out->data[size++] = *c == '+' ? '-' : *c == '/' ? '_' : *c;
    }
    return srv_base64url_decode((img_span){ out->data, size }, out->data, &out->size)
               ? IMG_OK
               : img_fail(error, IMG_BAD_OPTION, "it is not base64");
}

static img_status load_path(const char *path, img_bytes *out, img_error *error)
{
    char url[sizeof "local://" + PATH_MAX];
    if (!realpath(path, stpcpy(url, "local://")))
        return img_fail(error, IMG_BAD_OPTION, "%.200s: %s", path, strerror(errno));
    return srv_source_load(&(srv_source_policy){ .root = "/" }, url, out, error);
}

static img_status measure(srv_imgproxy_picture *picture, img_error *error)
{
    img_probe probe;
    if (img_probe_read(&probe, img_span_of(picture->file), error))
        return error->status;
    picture->size = srv_imgproxy_input_of(&probe, true).size;
    img_probe_clear(&probe);
    return IMG_OK;
}

void srv_imgproxy_read_picture(srv_imgproxy_picture *picture, const char *stem,
                               const srv_source_policy *sources, srv_variables *all)
{
    enum { DATA, PATH, URL, WAYS };
    static const char *const endings[WAYS] = { "DATA", "PATH", "URL" };
    /* The allow-list is for what callers name. */
    srv_source_policy policy = *sources;
    policy.allowed = NULL;
    for (unsigned way = DATA; way < WAYS && !all->error.status; way++) {
        char name[32];
        snprintf(name, sizeof name, "%s_%s", stem, endings[way]);
        const char *text = srv_variable_text(all, name);
        if (!text)
            continue;
        img_error error;
        const img_status status = way == DATA ? decode_base64(text, &picture->file, &error)
                                  : way == PATH
                                      ? load_path(text, &picture->file, &error)
                                      : srv_source_load(&policy, text, &picture->file, &error);
        if (status || measure(picture, &error))
            srv_variable_refuse(all, name, "cannot be used: %s", error.text);
        return;
    }
}
