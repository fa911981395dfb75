#include "cli/convert/report.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "server/describe.h"

#define OPENING "{\"version\":1,\"input\":"

enum { VERSION = 1, MAX_PROBED_BYTES = 32 << 20 };

struct cli_batch_report {
    const char *path;
    int descriptor;
    bool is_own_file; /* rather than a stream */

    pthread_mutex_t lock;
    off_t size;
    int fault;
};

static img_status fail_write(const char *path, int fault, img_error *error)
{
    return img_fail(error, IMG_INTERNAL, "cannot write the report to %.240s: %s", path,
                    strerror(fault));
}

static img_status open_file(cli_batch_report *report, cli_inputs *inputs, img_error *error)
{
    const char *path = report->path;
    if (cli_holds_other_than(path, OPENING))
        return img_fail(error, IMG_BAD_OPTION, "--report would overwrite %s, which is not a report",
                        path);
    struct stat status;
    if (!cli_make_parents(path, 0777) ||
        (report->descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666)) < 0 ||
        fstat(report->descriptor, &status) != 0)
        return fail_write(path, errno, error);
    report->is_own_file = S_ISREG(status.st_mode);
    if (!report->is_own_file)
        return IMG_OK;
    if (flock(report->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return img_fail(error, IMG_BAD_OPTION,
                        "another batch is writing %.240s; give each its own --report", path);
    if (ftruncate(report->descriptor, 0) != 0)
        return fail_write(path, errno, error);
    return cli_inputs_protect(inputs, cli_identify(&status), error);
}

img_status cli_batch_report_create(cli_batch_report **out, const char *path, cli_inputs *inputs,
                                   img_error *error)
{
    cli_batch_report *report = malloc(sizeof *report);
    if (!report)
        return img_fail_no_memory(error);
    *report = (cli_batch_report){ path, cli_is_stream(path) ? STDOUT_FILENO : -1,
                                  .lock = PTHREAD_MUTEX_INITIALIZER };
    if (!cli_is_stream(path) && open_file(report, inputs, error)) {
        cli_batch_report_destroy(&report);
        return error->status;
    }
    *out = report;
    return IMG_OK;
}

void cli_batch_report_destroy(cli_batch_report **report)
{
    if (*report && (*report)->descriptor > STDERR_FILENO)
        close((*report)->descriptor);
    free(*report);
    *report = NULL;
}

/* JSON holds only Unicode, so a path that is not UTF-8 is given a second time. NULL for others. */
static json_t *hex_of(const char *path)
{
    json_t *text = json_string(path);
    const size_t length = strlen(path);
    char *hex = text ? NULL : malloc(2 * length + 1);
    json_decref(text);
    for (size_t i = 0; hex && i < length; i++)
        sprintf(hex + 2 * i, "%02x", (unsigned char)path[i]);
    text = json_string(hex);
    free(hex);
    return text;
}

static json_t *number_unless_0(uint64_t number)
{
    return number ? json_integer((json_int_t)number) : NULL;
}

static json_t *describe_output(const char *path, const char *name, const img_output *output,
                               bool written)
{
    const img_format_info *format = img_format_get(output->format);
    return json_pack("{so so* ss* ss* so* so* sI sb}", "path", srv_json_text(path), "path_hex",
                     hex_of(path), "name", *name ? name : NULL, "format",
                     format ? format->name : NULL, "width", number_unless_0(output->size.width),
                     "height", number_unless_0(output->size.height), "bytes",
                     (json_int_t)output->file.size, "written", written);
}

json_t *cli_describe_written(const char *path, const char *name, const img_output *output)
{
    return describe_output(path, name, output, true);
}

/* The file speaks for itself, since it may have been made with other options. */
json_t *cli_describe_existing(const char *path, const char *name, size_t bytes)
{
    img_output output = { .file.size = bytes };
    img_bytes file = { 0 };
    img_probe probe;
    img_error error;
    if (!cli_read_image(path, MAX_PROBED_BYTES, &file, &error) &&
        !img_probe_read(&probe, (img_span){ file.data, file.size }, &error)) {
        output.format = probe.format;
        output.size = probe.size;
        img_probe_clear(&probe);
    }
    free(file.data);
    return describe_output(path, name, &output, false);
}

static json_t *describe_error(const cli_item *item)
{
    if (!item->error.status)
        return NULL;
    return json_pack("{ss so}", "code",
                     item->code ? item->code : img_status_code(item->error.status), "detail",
                     srv_json_text(item->error.text));
}

/* `line` is NULL when out of memory. */
static void write_line(cli_batch_report *report, char *line)
{
    const size_t size = line ? strlen(line) + 1 : 0;
    if (line)
        line[size - 1] = '\n';
    if (line && cli_write_all(report->descriptor, (img_span){ (const uint8_t *)line, size })) {
        report->size += (off_t)size;
        return;
    }
    report->fault = line ? errno : ENOMEM;
    /* A full disk leaves part of a line. */
    if (report->is_own_file && ftruncate(report->descriptor, report->size) != 0)
        report->fault = errno;
}

void cli_batch_report_add(cli_batch_report *report, const cli_item *item, const char *status,
                          json_t *outputs)
{
    const char *path = item->input.path;
    json_t *object =
        json_pack("{si so so* ss so* so so*}", "version", VERSION, "input", srv_json_text(path),
                  "input_hex", hex_of(path), "status", status, "bytes",
                  number_unless_0(item->bytes), "outputs", outputs, "error", describe_error(item));
    char *line = json_dumps(object, SRV_JSON_FLAGS);
    json_decref(object);
    pthread_mutex_lock(&report->lock);
    if (!report->fault)
        write_line(report, line);
    pthread_mutex_unlock(&report->lock);
    free(line);
}

img_status cli_batch_report_check(const cli_batch_report *report, img_error *error)
{
    return report->fault ? fail_write(report->path, report->fault, error) : IMG_OK;
}
