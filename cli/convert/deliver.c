#include "cli/convert/deliver.h"

#include <stdlib.h>
#include <strings.h>

#include "cli/message.h"

typedef struct {
    const cli_batch_params *params;
    cli_item *item;
    cli_progress *progress;
    json_t *stored; /* for the report, if there is one */
} delivery;

static bool name_output(const cli_batch_params *params, const cli_item *item, size_t index,
                        char path[PATH_MAX])
{
    return cli_target_name(params->target, item->input.relative, index, &item->outputs[index],
                           path);
}

/* For the errors of this file and of the store. */
static void set_code(cli_item *item)
{
    if (item->error.status == IMG_BAD_OPTION)
        item->code = "name_conflict";
    if (item->error.status == IMG_INTERNAL)
        item->code = "write_failed";
}

void cli_claim_names(const cli_batch_params *params, cli_item *item)
{
    for (size_t i = 0; !item->error.status && i < params->target->recipe->count; i++) {
        char path[PATH_MAX];
        if (name_output(params, item, i, path))
            cli_store_claim(params->store, path, &item->input, &item->error);
        else
            img_fail(&item->error, IMG_INTERNAL, "the name of its result is too long");
        set_code(item);
    }
}

/* A small input can give two outputs one size, and so one name. The second is not written, and is
 * an error unless it equals the first. */
static bool repeats_name(const delivery *self, size_t index, const char *path)
{
    cli_item *item = self->item;
    const img_bytes *file = &item->outputs[index].file;
    for (size_t i = 0; i < index; i++) {
        const img_bytes *first = &item->outputs[i].file;
        char other[PATH_MAX];
        if (!name_output(self->params, item, i, other) || strcmp(path, other) != 0)
            continue;
        if (file->size != first->size ||
            (file->size && memcmp(file->data, first->data, file->size) != 0))
            img_fail(&item->error, IMG_BAD_OPTION,
                     "two of its outputs would be %.240s; put {output} in the pattern", path);
        return true;
    }
    return false;
}

static void store_output(delivery *self, size_t index, const char *path)
{
    const cli_batch_params *params = self->params;
    const img_output *output = &self->item->outputs[index];
    const char *name = params->target->recipe->outputs[index].name;
    img_error *error = &self->item->error;
    struct stat status;
    if (params->skip_existing && cli_result_exists(path, &status)) {
        if (!cli_store_adopt(params->store, path, &status, error) && self->stored)
            json_array_append_new(self->stored,
                                  cli_describe_existing(path, name, (size_t)status.st_size));
    } else if (!output->file.data) {
        img_fail(error, IMG_INTERNAL, "%.240s was removed while the batch ran", path);
    } else if (!cli_store_write(params->store, path,
                                (img_span){ output->file.data, output->file.size }, error)) {
        self->progress->written++;
        self->progress->bytes_out += output->file.size;
        if (self->stored)
            json_array_append_new(self->stored, cli_describe_written(path, name, output));
    }
}

static bool is_skipped(const cli_item *item)
{
    const char *name = cli_base_name(item->input.path), *dot = strrchr(name, '.');
    const img_status status = item->error.status;
    if (!item->input.found)
        return false;
    if (status == IMG_UNSUPPORTED)
        return dot && strcasecmp(dot, ".pdf") == 0; /* a document, though the codecs know it */
    /* A file that is named like an image should have been one, unless it is the "._" companion
     * that macOS leaves on other systems' disks. */
    return (status == IMG_NOT_AN_IMAGE || status == IMG_EMPTY) &&
           (!cli_image_extension(name) || strncmp(name, "._", 2) == 0);
}

/* Returns the report's word for the item. */
static const char *count(const cli_item *item, cli_progress *progress)
{
    if (is_skipped(item)) {
        progress->skipped++;
        return "skipped";
    }
    if (item->error.status) {
        progress->failed++;
        return "failed";
    }
    if (!progress->written) {
        progress->existing++;
        return "exists";
    }
    progress->converted++;
    progress->bytes_in += item->bytes;
    return "converted";
}

void cli_deliver(const cli_batch_params *params, cli_item *item, cli_progress *progress)
{
    delivery self = { params, item, progress, params->report ? json_array() : NULL };
    for (size_t i = 0; !item->error.status && i < params->target->recipe->count; i++) {
        char path[PATH_MAX];
        if (name_output(params, item, i, path) && !repeats_name(&self, i, path))
            store_output(&self, i, path);
        set_code(item);
    }
    const char *fate = count(item, progress);
    if (progress->failed)
        cli_say("%s: %s", cli_input_name(item->input.path), item->error.text);
    if (params->report)
        cli_batch_report_add(params->report, item, fate, self.stored);
}
