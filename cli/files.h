/* Paths, and reading images. The path "-" is standard input. Errors leave it to the caller to name
 * the file. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "imaging/codecs/codec.h"

/* What makes two names one file. All zero for none. */
typedef struct {
    uint64_t device, inode;
} cli_identity;

static inline cli_identity cli_identify(const struct stat *status)
{
    return (cli_identity){ status->st_dev, status->st_ino };
}

int cli_identity_compare(const void *, const void *);

static inline bool cli_is_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

static inline const char *cli_input_name(const char *path)
{
    return cli_is_stream(path) ? "standard input" : path;
}

const char *cli_base_name(const char *path);

/* What follows the last dot, if it is one of these in either case. Otherwise NULL. */
const char *cli_extension_among(const char *path, const char *const *extensions, size_t count);

/* What follows the last dot, if it is usual for an image, even of a format that is not built in.
 * Otherwise NULL. */
const char *cli_image_extension(const char *path);

/* These set errno when they fail. */
bool cli_path_join(char out[PATH_MAX], const char *folder, const char *name);
bool cli_make_parents(const char *path, mode_t);
bool cli_write_all(int descriptor, img_span);
/* A network disk may report a failure only at the close. The descriptor may be that of a failure.
 */
bool cli_write_and_close(int descriptor, img_span);

/* Whether there is a file with content that does not start so. In `--report *.jpg`, the first photo
 * is where the report's name should be. */
bool cli_holds_other_than(const char *path, const char *opening);

/* A file whose first bytes have been read, and are those of an image. */
typedef struct {
    int descriptor;
    size_t size; /* as far as is known: a pipe may hold more */
    size_t limit, head_size;
    uint8_t head[IMG_SNIFF_BYTES];
} cli_source;

/* `limit` is the `memory` setting. After success, finish or close it. */
img_status cli_source_open(cli_source *, const char *path, size_t limit, img_error *);
img_status cli_source_finish(cli_source *, img_bytes *out, img_error *);
void cli_source_close(cli_source *);

/* Both steps at once. */
img_status cli_read_image(const char *path, size_t limit, img_bytes *out, img_error *);

/* Any file, up to its first `size` bytes. Free the data whatever happens. */
img_status cli_read_start(const char *path, size_t size, img_bytes *out, img_error *);

/* The same, for a file of any kind. */
img_status cli_read_file(const char *path, size_t limit, img_bytes *out, img_error *);

#endif
