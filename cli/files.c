#include "cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

int cli_identity_compare(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(cli_identity));
}

const char *cli_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *cli_extension_among(const char *path, const char *const *extensions, size_t count)
{
    const char *dot = strrchr(cli_base_name(path), '.');
    for (size_t i = 0; dot && i < count; i++) {
        if (strcasecmp(dot + 1, extensions[i]) == 0)
            return dot + 1;
    }
    return NULL;
}

const char *cli_image_extension(const char *path)
{
    static const char *const known[] = { "jpg",  "jpeg", "jpe",  "jfif", "png", "gif",
                                         "webp", "avif", "heic", "heif", "tif", "tiff",
                                         "bmp",  "jxl",  "hif",  "mpo",  "apng" };
    return cli_extension_among(path, known, IMG_COUNT(known));
}

bool cli_path_join(char out[PATH_MAX], const char *folder, const char *name)
{
    if (snprintf(out, PATH_MAX, "%s/%s", folder, name) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool cli_make_parents(const char *path, mode_t mode)
{
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        if (access(folder, F_OK) != 0 && mkdir(folder, mode) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

bool cli_write_all(int descriptor, img_span bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        const ssize_t written = write(descriptor, bytes.data + done, bytes.size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)IMG_MAX(written, 0);
    }
    return true;
}

bool cli_write_and_close(int descriptor, img_span bytes)
{
    if (descriptor < 0)
        return false;
    const bool written = cli_write_all(descriptor, bytes);
    return close(descriptor) == 0 && written;
}

bool cli_holds_other_than(const char *path, const char *opening)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return false;
    img_bytes start;
    img_error error;
    const bool same = !cli_read_start(path, strlen(opening), &start, &error) &&
                      start.size == strlen(opening) && !memcmp(start.data, opening, start.size);
    free(start.data);
    return !same;
}

static int open_input(const char *path)
{
    return cli_is_stream(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

/* Reads until `*size` is `wanted` or the file ends. */
static img_status read_up_to(int descriptor, uint8_t *data, size_t *size, size_t wanted,
                             img_error *error)
{
    while (*size < wanted) {
        const ssize_t got = read(descriptor, data + *size, wanted - *size);
        if (got == 0)
            break;
        if (got > 0)
            *size += (size_t)got;
        else if (errno != EINTR)
            return img_fail(error, IMG_INTERNAL, "%s", strerror(errno));
    }
    return IMG_OK;
}

static img_status refuse_size(size_t limit, img_error *error)
{
    return img_fail(error, IMG_OVER_BUDGET,
                    "the file is larger than the memory setting, which is %zu bytes", limit);
}

static img_status read_head(cli_source *source, bool image, img_error *error)
{
    struct stat status;
    img_format format;
    if (read_up_to(source->descriptor, source->head, &source->head_size, sizeof source->head,
                   error) ||
        (image && img_sniff((img_span){ source->head, source->head_size }, &format, error)))
        return error->status;
    source->size = source->head_size;
    if (fstat(source->descriptor, &status) == 0 && S_ISREG(status.st_mode))
        source->size = IMG_MAX(source->size, (size_t)status.st_size);
    return source->size > source->limit ? refuse_size(source->limit, error) : IMG_OK;
}

static img_status open_source(cli_source *source, const char *path, size_t limit, bool image,
                              img_error *error)
{
    *source = (cli_source){ .limit = limit };
    source->descriptor = open_input(path);
    if (source->descriptor < 0)
        return img_fail(error, IMG_INTERNAL, "%s", strerror(errno));
    const img_status status = read_head(source, image, error);
    if (status)
        cli_source_close(source);
    return status;
}

img_status cli_source_open(cli_source *source, const char *path, size_t limit, img_error *error)
{
    return open_source(source, path, limit, true, error);
}

void cli_source_close(cli_source *source)
{
    close(source->descriptor);
}

img_status cli_source_finish(cli_source *source, img_bytes *out, img_error *error)
{
    img_bytes file = { .size = source->head_size };
    img_status status;
    /* A byte to spare shows the end of the file without growing the block. */
    for (size_t room = source->size + 1;; room = IMG_MIN(2 * room, source->limit + 1)) {
        uint8_t *grown = realloc(file.data, room);
        if (!grown) {
            status = img_fail_no_memory(error);
            break;
        }
        file.data = memcpy(grown, source->head, source->head_size);
        status = read_up_to(source->descriptor, file.data, &file.size, room, error);
        if (!status && file.size > source->limit)
            status = refuse_size(source->limit, error);
        if (status || file.size < room)
            break;
    }
    cli_source_close(source);
    if (status)
        free(file.data);
    *out = status ? (img_bytes){ 0 } : file;
    return status;
}

img_status cli_read_image(const char *path, size_t limit, img_bytes *out, img_error *error)
{
    cli_source source;
    const img_status status = cli_source_open(&source, path, limit, error);
    return status ? status : cli_source_finish(&source, out, error);
}

img_status cli_read_start(const char *path, size_t size, img_bytes *out, img_error *error)
{
    *out = (img_bytes){ .data = malloc(size) };
    if (!out->data)
        return img_fail_no_memory(error);
    const int descriptor = open_input(path);
    if (descriptor < 0)
        return img_fail(error, IMG_INTERNAL, "%s", strerror(errno));
    const img_status status = read_up_to(descriptor, out->data, &out->size, size, error);
    close(descriptor);
    return status;
}

img_status cli_read_file(const char *path, size_t limit, img_bytes *out, img_error *error)
{
    cli_source source;
    const img_status status = open_source(&source, path, limit, false, error);
    return status ? status : cli_source_finish(&source, out, error);
}
