#include "cli/assets.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/runtime.h"
#include "server/server.h"

static size_t max_outputs(const cli_values *values)
{
    return values->max_outputs ? values->max_outputs : SRV_DEFAULT_MAX_OUTPUTS;
}

/* A file that a flag names, and that will not do, is a usage error. */
static img_status blame(img_error *error, const char *kind, const char *path)
{
    const img_error cause = *error;
    return img_fail(error, cause.status == IMG_NO_MEMORY ? cause.status : IMG_BAD_OPTION,
                    "%s %s: %s", kind, cli_input_name(path), cause.text);
}

static img_status note_file(cli_assets *assets, const char *path, img_error *error)
{
    struct stat status;
    if ((cli_is_stream(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0 ||
        !S_ISREG(status.st_mode))
        return IMG_OK;
    cli_identity *grown = reallocarray(assets->files, assets->file_count + 1, sizeof *grown);
    if (!grown)
        return img_fail_no_memory(error);
    assets->files = grown;
    grown[assets->file_count++] = cli_identify(&status);
    return IMG_OK;
}

static img_status add_overlay(cli_assets *assets, const cli_values *values, const char *name,
                              const char *path, img_error *error)
{
    srv_overlays *overlays = &assets->overlays;
    srv_overlay *grown = reallocarray(overlays->items, overlays->count + 1, sizeof *grown);
    if (!grown)
        return img_fail_no_memory(error);
    overlays->items = grown;

    img_bytes file;
    if (cli_read_image(path, cli_memory_budget(values) - assets->overlay_bytes, &file, error))
        return blame(error, "overlay", path);
    srv_overlay *added = &grown[overlays->count++];
    snprintf(added->name, sizeof added->name, "%s", name);
    added->file = (img_span){ file.data, file.size };
    assets->overlay_bytes += file.size;

    img_probe probe;
    if (img_probe_read(&probe, added->file, error))
        return blame(error, "overlay", path);
    img_probe_clear(&probe);
    return note_file(assets, path, error);
}

static int is_image(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && cli_image_extension(entry->d_name);
}

static img_status add_folder(cli_assets *assets, const cli_values *values, img_error *error)
{
    struct dirent **entries;
    const int count = scandir(values->overlays, &entries, is_image, alphasort);
    if (count < 0)
        return img_fail(error, IMG_BAD_OPTION,
                        "overlays %s: %s; it takes a folder, or NAME=FILE,NAME=FILE",
                        values->overlays, strerror(errno));
    img_status status = IMG_OK;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX + NAME_MAX + 2];
        snprintf(path, sizeof path, "%s/%s", values->overlays, entries[i]->d_name);
        if (!status)
            status = add_overlay(assets, values, entries[i]->d_name, path, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static img_status add_pair(cli_assets *assets, const cli_values *values, char *pair,
                           img_error *error)
{
    const char *name = strsep(&pair, "="), *path = pair;
    if (!*name || strlen(name) >= IMG_NAME_SIZE || !path || !*path)
        return img_fail(error, IMG_BAD_OPTION,
                        "overlays takes a folder, or NAME=FILE,NAME=FILE, not '%s'",
                        values->overlays);
    const srv_overlay *same = srv_overlays_find(&assets->overlays, name);
    if (same && strcmp(same->name, name) == 0)
        return img_fail(error, IMG_BAD_OPTION, "overlays names '%s' twice", name);
    return add_overlay(assets, values, name, path, error);
}

static img_status add_overlays(cli_assets *assets, const cli_values *values, img_error *error)
{
    if (!strchr(values->overlays, '=') || access(values->overlays, F_OK) == 0)
        return add_folder(assets, values, error);
    char *list = strdup(values->overlays), *rest = list;
    img_status status = list ? IMG_OK : img_fail_no_memory(error);
    for (char *pair; !status && (pair = strsep(&rest, ","));)
        status = add_pair(assets, values, pair + strspn(pair, " "), error);
    free(list);
    return status;
}

img_status cli_assets_load(cli_assets *assets, const cli_values *values, img_error *error)
{
    img_bytes json = { 0 };
    img_status status = IMG_OK;
    if (values->presets &&
        (cli_read_start(values->presets, IMG_MAX_PRESETS_BYTES + 1, &json, error) ||
         img_presets_create(&assets->presets, (img_span){ json.data, json.size },
                            max_outputs(values), error) ||
         note_file(assets, values->presets, error)))
        status = blame(error, "presets", values->presets);
    free(json.data);
    return status || !values->overlays ? status : add_overlays(assets, values, error);
}

static img_status read_recipe(cli_assets *assets, const cli_args *args, img_error *error)
{
    const char *path = args->values.recipe;
    img_bytes json;
    img_status status = IMG_OK;
    if (cli_read_start(path, IMG_MAX_RECIPE_BYTES + 1, &json, error) ||
        img_options_set_recipe(args->options, (img_span){ json.data, json.size },
                               max_outputs(&args->values), error) ||
        note_file(assets, path, error))
        status = blame(error, "recipe", path);
    free(json.data);
    return status;
}

/* A name from the `overlays` setting comes first, so that presets work as they do in the server. */
static img_status find_overlay(cli_assets *assets, const cli_values *values, img_overlay *overlay,
                               img_error *error)
{
    if (!srv_overlays_find(&assets->overlays, overlay->name) &&
        add_overlay(assets, values, overlay->name, overlay->name, error))
        return error->status;
    overlay->file = srv_overlays_find(&assets->overlays, overlay->name)->file;
    return IMG_OK;
}

img_status cli_assets_load_recipe(cli_assets *assets, const cli_args *args, img_recipe *out,
                                  img_error *error)
{
    const cli_values *values = &args->values;
    *out = (img_recipe){ 0 };
    if (cli_assets_load(assets, values, error) ||
        (values->recipe && read_recipe(assets, args, error)) ||
        (values->preset &&
         img_options_set_preset(args->options, assets->presets, values->preset, error)) ||
        (values->font && note_file(assets, values->font, error)) ||
        img_options_to_recipe(args->options, max_outputs(values), out, error))
        return error->status;

    img_spec *spec;
    for (size_t i = 0; (spec = img_recipe_spec(out, i)); i++) {
        spec->encoding.accepted = 1U << IMG_WEBP | 1U << IMG_AVIF;
        if (*spec->overlay.name && find_overlay(assets, values, &spec->overlay, error))
            return error->status;
    }
    return IMG_OK;
}

void cli_assets_clear(cli_assets *assets)
{
    img_presets_destroy(&assets->presets);
    for (size_t i = 0; i < assets->overlays.count; i++)
        free((void *)assets->overlays.items[i].file.data);
    free(assets->overlays.items);
    free(assets->files);
    *assets = (cli_assets){ 0 };
}
