#include "cli/convert/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/convert/draft.h"

/* An input in the list. Its path follows it. */
typedef struct {
    uint32_t length, relative;
    int32_t fault;
    uint16_t found, special;
} record;

/* A folder being searched. They form a stack. */
typedef struct folder {
    struct folder *parent;
    cli_identity identity;
    struct dirent **entries;
    int count, next;
    char prefix[]; /* its path and a slash */
} folder;

static img_status write_input(cli_spool *list, const char *path, const cli_input *input,
                              img_error *error)
{
    const record head = { strlen(path), input->relative - path, input->fault, input->found,
                          input->special };
    if (cli_spool_write(list, list->size, &head, sizeof head, error))
        return error->status;
    return cli_spool_write(list, list->size, path, head.length, error);
}

img_status cli_inputs_read(const cli_inputs *inputs, uint64_t *place, cli_input *out,
                           img_error *error)
{
    *out = (cli_input){ .place = *place };
    record head;
    const img_status status = cli_spool_read(&inputs->list, *place, &head, sizeof head, error);
    if (status)
        return status;
    char *path = calloc(1, head.length + 1);
    if (!path)
        return img_fail_no_memory(error);
    *out = (cli_input){ path, path + head.relative, *place, head.fault, head.found, head.special };
    *place += sizeof head + head.length;
    return cli_spool_read(&inputs->list, out->place + sizeof head, path, head.length, error);
}

img_status cli_inputs_protect(cli_inputs *inputs, cli_identity file, img_error *error)
{
    return cli_ledger_add(&inputs->protected, cli_key_of_file(file), &(uint64_t){ 1 }, error);
}

/* `status` is NULL if stat failed, as errno tells. */
static img_status append(cli_inputs *inputs, const char *path, size_t relative, bool found,
                         const struct stat *status, img_error *error)
{
    const bool regular = status && S_ISREG(status->st_mode);
    const cli_input input = { .relative = path + relative,
                              .fault = status ? 0 : errno,
                              .found = found,
                              .special = found && status && !regular };
    if ((regular && cli_inputs_protect(inputs, cli_identify(status), error)) ||
        write_input(&inputs->list, path, &input, error))
        return error->status;
    inputs->count++;
    return IMG_OK;
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
           !cli_is_draft(entry->d_name);
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* Pushes a folder. One that cannot be read becomes an input that fails. */
static img_status enter(cli_inputs *inputs, folder **top, const char *path, cli_identity identity,
                        img_error *error)
{
    struct dirent **entries;
    const size_t length = strlen(path);
    folder *inner = malloc(sizeof *inner + length + 2);
    if (!inner)
        return img_fail_no_memory(error);
    const int count = scandir(path, &entries, is_child, by_name);
    if (count < 0) {
        const img_status status = append(inputs, path, 0, false, NULL, error);
        free(inner);
        return status;
    }
    *inner = (folder){ .parent = *top, .identity = identity, .entries = entries, .count = count };
    sprintf(inner->prefix, "%s%s", path, path[length - 1] == '/' ? "" : "/");
    *top = inner;
    return IMG_OK;
}

static void leave(folder **top)
{
    folder *inner = *top;
    *top = inner->parent;
    for (int i = 0; i < inner->count; i++)
        free(inner->entries[i]);
    free(inner->entries);
    free(inner);
}

static bool may_enter(const cli_inputs *inputs, const folder *top, cli_identity identity)
{
    for (; top; top = top->parent) {
        if (cli_identity_compare(&identity, &top->identity) == 0)
            return false;
    }
    /* Looked up each time, since another shard may make it during the search. */
    struct stat status;
    if (!inputs->avoid || stat(inputs->avoid, &status) != 0)
        return true;
    const cli_identity output = cli_identify(&status);
    return cli_identity_compare(&identity, &output) != 0;
}

static img_status visit_next(cli_inputs *inputs, folder **top, size_t relative, img_error *error)
{
    char path[PATH_MAX + NAME_MAX + 2];
    snprintf(path, sizeof path, "%s%s", (*top)->prefix, (*top)->entries[(*top)->next++]->d_name);
    struct stat status;
    if (stat(path, &status) != 0)
        return append(inputs, path, relative, true, NULL, error);
    if (!S_ISDIR(status.st_mode))
        return append(inputs, path, relative, true, &status, error);
    const cli_identity identity = cli_identify(&status);
    return may_enter(inputs, *top, identity) ? enter(inputs, top, path, identity, error) : IMG_OK;
}

static img_status search(cli_inputs *inputs, const char *path, cli_identity identity,
                         img_error *error)
{
    folder *top = NULL;
    img_status status = enter(inputs, &top, path, identity, error);
    const size_t relative = top ? strlen(top->prefix) : 0;
    while (top) {
        if (status || top->next == top->count)
            leave(&top);
        else
            status = visit_next(inputs, &top, relative, error);
    }
    return status;
}

static img_status claim_stream(cli_inputs *inputs, img_error *error)
{
    if (inputs->has_stream)
        return img_fail(error, IMG_BAD_OPTION, "standard input can be read only once");
    inputs->has_stream = true;
    return IMG_OK;
}

img_status cli_inputs_add(cli_inputs *inputs, const char *path, img_error *error)
{
    const bool stream = cli_is_stream(path);
    if (stream && claim_stream(inputs, error))
        return error->status;
    inputs->has_piped_image |= stream;
    const size_t relative = (size_t)(cli_base_name(path) - path);
    struct stat status;
    if ((stream ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        return append(inputs, path, relative, false, NULL, error);
    if (stream || !S_ISDIR(status.st_mode))
        return append(inputs, path, relative, false, &status, error);
    inputs->has_folder = true;
    return search(inputs, path, cli_identify(&status), error);
}

/* Its zero bytes would make a path of each character, and "/" and "." are folders to search. */
static bool is_utf16(const char *text, size_t size)
{
    return strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0 ||
           memmem(text, size, "\0\n\0", 3);
}

/* A chunk is longer than any path, so the first shows whether NULs end them. */
static img_status add_paths(cli_inputs *inputs, FILE *file, img_error *error)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    char chunk[2 * PATH_MAX + 1], *next = chunk;
    size_t size = fread(chunk, 1, sizeof chunk - 1, file);
    chunk[size] = '\0';
    if (is_utf16(chunk, size))
        return img_fail(error, IMG_BAD_OPTION,
                        "--files-from: the list is UTF-16; save it as UTF-8");
    const char *ends = strlen(chunk) < size ? "" : "\r\n";
    if (*ends && strncmp(chunk, byte_order_mark, sizeof byte_order_mark - 1) == 0)
        next += sizeof byte_order_mark - 1;
    while (next < chunk + size) {
        const size_t length = strcspn(next, ends);
        if (next + length == chunk + size && !feof(file) && !ferror(file)) {
            if (length >= PATH_MAX)
                return img_fail(error, IMG_BAD_OPTION,
                                "--files-from: the path %.60s... is too long", next);
            next = memmove(chunk, next, length);
            size = length + fread(chunk + length, 1, sizeof chunk - 1 - length, file);
            chunk[size] = '\0';
            continue;
        }
        next[length] = '\0';
        if (length && cli_inputs_add(inputs, next, error))
            return error->status;
        next += length + 1;
    }
    return IMG_OK;
}

img_status cli_inputs_add_list(cli_inputs *inputs, const char *list, img_error *error)
{
    if (cli_is_stream(list) && claim_stream(inputs, error))
        return error->status;
    FILE *file = cli_is_stream(list) ? stdin : fopen(list, "re");
    img_status status = file ? add_paths(inputs, file, error) : IMG_OK;
    if (!status && (!file || ferror(file)))
        status = img_fail(error, IMG_BAD_OPTION, "--files-from %s: %s", list, strerror(errno));
    struct stat own;
    if (!status && fstat(fileno(file), &own) == 0 && S_ISREG(own.st_mode))
        status = cli_inputs_protect(inputs, cli_identify(&own), error);
    if (file && file != stdin)
        fclose(file);
    return status;
}

img_status cli_inputs_filter(cli_inputs *inputs, bool (*keeps)(const void *, const cli_input *),
                             const void *user, img_error *error)
{
    cli_spool kept = { 0 };
    img_status status = IMG_OK;
    for (uint64_t place = 0; !status && place < inputs->list.size;) {
        cli_input input;
        status = cli_inputs_read(inputs, &place, &input, error);
        if (!status && keeps(user, &input))
            status = write_input(&kept, input.path, &input, error);
        else
            inputs->count--;
        free(input.path);
    }
    cli_spool_clear(&inputs->list);
    inputs->list = kept;
    return status;
}

void cli_inputs_clear(cli_inputs *inputs)
{
    cli_spool_clear(&inputs->list);
    cli_ledger_clear(&inputs->protected);
    *inputs = (cli_inputs){ 0 };
}
