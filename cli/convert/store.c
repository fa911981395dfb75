#include "cli/convert/store.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/convert/draft.h"

enum { NAME_LOCKS = 64 };

struct cli_store {
    cli_process *process;
    const cli_inputs *inputs;

    pthread_mutex_t lock;
    cli_ledger claims;  /* for each name, its input's place plus 1 */
    cli_ledger results; /* by identity, since links and case-blind disks give a file many names */
    pthread_mutex_t name_locks[NAME_LOCKS]; /* held from checking a name until it is taken */
};

cli_store *cli_store_create(const cli_inputs *inputs, cli_process *process)
{
    cli_store *store = malloc(sizeof *store);
    if (!store)
        return NULL;
    *store = (cli_store){ process, inputs, .lock = PTHREAD_MUTEX_INITIALIZER };
    for (size_t i = 0; i < NAME_LOCKS; i++)
        pthread_mutex_init(&store->name_locks[i], NULL);
    return store;
}

void cli_store_destroy(cli_store **handle)
{
    cli_store *store = *handle;
    if (!store)
        return;
    cli_ledger_clear(&store->claims);
    cli_ledger_clear(&store->results);
    free(store);
    *handle = NULL;
}

img_status cli_store_claim(cli_store *store, const char *path, const cli_input *input,
                           img_error *error)
{
    uint64_t first = input->place + 1;
    pthread_mutex_lock(&store->lock);
    const img_status status = cli_ledger_add(&store->claims, cli_key_of_name(path), &first, error);
    pthread_mutex_unlock(&store->lock);
    if (status || first == input->place + 1)
        return status;
    cli_input owner;
    if (!cli_inputs_read(store->inputs, &(uint64_t){ first - 1 }, &owner, error))
        img_fail(error, IMG_BAD_OPTION, "%.150s is already the result of %.130s", path,
                 cli_input_name(owner.path));
    free(owner.path);
    return error->status;
}

static img_status fail_write(const char *path, img_error *error)
{
    return img_fail(error, IMG_INTERNAL, "cannot write %.240s: %s", path, strerror(errno));
}

static img_status check_replaceable(cli_store *store, const char *path, const struct stat *status,
                                    img_error *error)
{
    const cli_key key = cli_key_of_file(cli_identify(status));
    uint64_t input, result;
    pthread_mutex_lock(&store->lock);
    const bool failed = cli_ledger_find(&store->inputs->protected, key, &input, error) ||
                        cli_ledger_find(&store->results, key, &result, error);
    pthread_mutex_unlock(&store->lock);
    if (failed)
        return error->status;
    if (input)
        return img_fail(error, IMG_BAD_OPTION,
                        "%.240s is an input, and is never overwritten; choose another output",
                        path);
    return result ? img_fail(error, IMG_BAD_OPTION,
                             "%.240s is another result of this batch, under a second name", path)
                  : IMG_OK;
}

static img_status add_result(cli_store *store, const struct stat *status, img_error *error)
{
    pthread_mutex_lock(&store->lock);
    const img_status added = cli_ledger_add(&store->results, cli_key_of_file(cli_identify(status)),
                                            &(uint64_t){ 1 }, error);
    pthread_mutex_unlock(&store->lock);
    return added;
}

static img_status write_in_place(cli_store *store, const char *path, img_span bytes,
                                 img_error *error)
{
    const char *name = cli_is_stream(path) ? "standard output" : path;
    struct stat status;
    if ((cli_is_stream(path) ? fstat(STDOUT_FILENO, &status) : stat(path, &status)) != 0)
        return fail_write(name, error);
    if (check_replaceable(store, name, &status, error))
        return error->status;
    const int descriptor = cli_is_stream(path) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return cli_write_and_close(descriptor, bytes) ? IMG_OK : fail_write(name, error);
}

static pthread_mutex_t *name_lock(cli_store *store, const char *path)
{
    unsigned hash = 0;
    for (const unsigned char *c = (const unsigned char *)cli_base_name(path); *c; c++)
        hash = *c < 0x80 ? 31 * hash + (unsigned)tolower(*c) : hash;
    return &store->name_locks[hash % NAME_LOCKS];
}

/* Only root can give a file away, and others can choose only among their own groups. */
static bool take_owner(const cli_draft *draft, const struct stat *old)
{
    return fchown(draft->descriptor, old->st_uid, old->st_gid) == 0 ||
           fchown(draft->descriptor, (uid_t)-1, old->st_gid) == 0;
}

static img_status publish(cli_store *store, cli_draft *draft, img_error *error)
{
    struct stat old, status;
    const bool replaces = stat(draft->path, &old) == 0;
    if (replaces) {
        if (check_replaceable(store, draft->path, &old, error))
            return error->status;
        /* Renaming heeds only the folder's permissions. */
        if (!(old.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
            return img_fail(error, IMG_INTERNAL,
                            "%.240s is read-only; remove it, or make it writable", draft->path);
        fchmod(draft->descriptor, old.st_mode & ACCESSPERMS); /* some disks have no modes */
    }
    if (fstat(draft->descriptor, &status) != 0 || !cli_draft_publish(draft))
        return fail_write(draft->path, error);
    if (replaces)
        take_owner(draft, &old);
    return add_result(store, &status, error);
}

static img_status replace(cli_store *store, const char *path, img_span bytes, img_error *error)
{
    cli_draft draft;
    img_status status;
    cli_process_hold(store->process);
    if (cli_draft_write(&draft, path, bytes)) {
        pthread_mutex_t *lock = name_lock(store, path);
        pthread_mutex_lock(lock);
        status = publish(store, &draft, error);
        pthread_mutex_unlock(lock);
    } else {
        status = fail_write(path, error);
    }
    cli_draft_close(&draft);
    cli_process_release(store->process);
    return status;
}

static bool is_standard_output(const char *path)
{
    return cli_is_stream(path) || strcmp(path, "/dev/stdout") == 0;
}

img_status cli_store_write(cli_store *store, const char *path, img_span bytes, img_error *error)
{
    struct stat status;
    if (is_standard_output(path))
        return write_in_place(store, "-", bytes, error);
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        return replace(store, path, bytes, error);

    /* A link is kept, and the file that it leads to is replaced. */
    char real[PATH_MAX];
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && realpath(path, real))
        return replace(store, real, bytes, error);
    return write_in_place(store, path, bytes, error);
}

bool cli_result_exists(const char *path, struct stat *out)
{
    return !is_standard_output(path) && stat(path, out) == 0 && S_ISREG(out->st_mode) &&
           out->st_size;
}

img_status cli_store_adopt(cli_store *store, const char *path, const struct stat *status,
                           img_error *error)
{
    pthread_mutex_t *lock = name_lock(store, path);
    pthread_mutex_lock(lock);
    const bool failed =
        check_replaceable(store, path, status, error) || add_result(store, status, error);
    pthread_mutex_unlock(lock);
    return failed ? error->status : IMG_OK;
}
