#include "server/http/bundle.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <zlib.h>

#include "imaging/codecs/codec.h"

enum { BOUNDARY_SIZE = 48 };

typedef struct {
    srv_bundle *bundle;
    const img_recipe *recipe;
    FILE *out;
    size_t framed; /* bytes of `out` that are in pieces */
    size_t sent;   /* bytes of the body that are */
} writer;

typedef struct {
    char text[IMG_NAME_SIZE + 8];
} file_name;

/* A recipe's names have been checked, and need no escaping in a header or a path. */
static file_name name_file(const writer *self, size_t index)
{
    const img_output *output = &self->bundle->result->outputs[index];
    const char *name = self->recipe->outputs[index].name;
    const char *extension = img_format_get(output->format)->extension;
    file_name file;
    if (*name)
        snprintf(file.text, sizeof file.text, "%s.%s", name, extension);
    else
        snprintf(file.text, sizeof file.text, "%zu-%ux%u.%s", index + 1, output->size.width,
                 output->size.height, extension);
    return file;
}

/* The piece gets its address later, when the framing has stopped moving. */
static void end_framing(writer *self)
{
    const size_t size = (size_t)ftell(self->out) - self->framed;
    self->bundle->pieces[self->bundle->count++] = (struct MHD_IoVec){ NULL, size };
    self->framed += size;
    self->sent += size;
}

static void add_file(writer *self, img_bytes file)
{
    end_framing(self);
    self->bundle->pieces[self->bundle->count++] = (struct MHD_IoVec){ file.data, file.size };
    self->sent += file.size;
}

static bool occurs_in(const img_result *result, const char *text)
{
    for (size_t i = 0; i < result->count; i++) {
        const img_bytes file = result->outputs[i].file;
        if (memmem(file.data, file.size, text, strlen(text)))
            return true;
    }
    return false;
}

/* Always the same, so that the same files give the same body and ETag, unless one of them holds it.
 * The next are random, so that no upload can make the search long. */
static void choose_boundary(const img_result *result, char out[BOUNDARY_SIZE])
{
    stpcpy(out, "imgcl-6c1f0b7e94d2a358");
    for (uint64_t noise, attempt = 0; occurs_in(result, out); attempt++) {
        if (getrandom(&noise, sizeof noise, GRND_NONBLOCK) != sizeof noise)
            noise = (uintptr_t)result;
        snprintf(out, BOUNDARY_SIZE, "imgcl-%016" PRIx64 "%016" PRIx64, noise, attempt);
    }
}

static void write_form(writer *self)
{
    const img_result *result = self->bundle->result;
    char boundary[BOUNDARY_SIZE], number[32];
    choose_boundary(result, boundary);
    sprintf(self->bundle->media_type, "multipart/form-data; boundary=%s", boundary);
    for (size_t i = 0; i < result->count; i++) {
        const img_output *output = &result->outputs[i];
        const char *name = self->recipe->outputs[i].name;
        snprintf(number, sizeof number, "output-%zu", i + 1);
        fprintf(self->out,
                "%s--%s\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\"\r\n"
                "Content-Type: %s\r\nImage-Width: %u\r\nImage-Height: %u\r\n\r\n",
                i ? "\r\n" : "", boundary, *name ? name : number, name_file(self, i).text,
                img_format_get(output->format)->media_type, output->size.width,
                output->size.height);
        add_file(self, output->file);
    }
    fprintf(self->out, "\r\n--%s--\r\n", boundary);
}

static void put_number(FILE *out, uint64_t value, unsigned bytes)
{
    for (unsigned i = 0; i < bytes; i++)
        fputc((int)(value >> 8 * i & 0xff), out);
}

typedef struct {
    size_t offset;
    uint32_t crc;
} zip_entry;

/* What an entry's own header and its line in the directory have in common. */
static void put_description(FILE *out, const zip_entry *entry, size_t size, const char *name)
{
    enum { VERSION_NEEDED = 10, UTF8_NAME = 1 << 11, STORED = 0, JANUARY_1_1980 = 1 << 5 | 1 };
    put_number(out, VERSION_NEEDED, 2);
    put_number(out, UTF8_NAME, 2);
    put_number(out, STORED, 2);
    put_number(out, 0, 2); /* midnight */
    put_number(out, JANUARY_1_1980, 2);
    put_number(out, entry->crc, 4);
    put_number(out, size, 4);
    put_number(out, size, 4);
    put_number(out, strlen(name), 2);
    put_number(out, 0, 2); /* no extra field */
}

static void write_directory(writer *self, const zip_entry *entries)
{
    enum { MADE_ON_UNIX = 3 << 8 | 20, FILE_MODE = 0100644 };
    const img_result *result = self->bundle->result;
    FILE *out = self->out;
    for (size_t i = 0; i < result->count; i++) {
        const file_name name = name_file(self, i);
        fputs("PK\1\2", out);
        put_number(out, MADE_ON_UNIX, 2);
        put_description(out, &entries[i], result->outputs[i].file.size, name.text);
        put_number(out, 0, 6); /* no comment, the first disk, not text */
        put_number(out, (uint64_t)FILE_MODE << 16, 4);
        put_number(out, entries[i].offset, 4);
        fputs(name.text, out);
    }
    const size_t size = (size_t)ftell(out) - self->framed;
    fputs("PK\5\6", out);
    put_number(out, 0, 4);             /* one disk */
    put_number(out, result->count, 2); /* on that disk */
    put_number(out, result->count, 2);
    put_number(out, size, 4);
    put_number(out, self->sent, 4);
    put_number(out, 0, 2); /* no comment */
}

static img_status write_zip(writer *self, img_error *error)
{
    const img_result *result = self->bundle->result;
    zip_entry *entries = calloc(result->count, sizeof *entries);
    if (!entries)
        return img_fail_no_memory(error);
    stpcpy(self->bundle->media_type, "application/zip");
    for (size_t i = 0; i < result->count; i++) {
        const img_bytes file = result->outputs[i].file;
        const file_name name = name_file(self, i);
        entries[i] = (zip_entry){ self->sent, crc32_z(0, file.data, file.size) };
        fputs("PK\3\4", self->out);
        put_description(self->out, &entries[i], file.size, name.text);
        fputs(name.text, self->out);
        add_file(self, file);
    }
    write_directory(self, entries);
    free(entries);
    if (self->sent >= UINT32_MAX || result->count >= UINT16_MAX)
        return img_fail(error, IMG_OVER_BUDGET,
                        "a ZIP holds 4 GiB and 65534 files; accept multipart/form-data instead");
    return IMG_OK;
}

static img_status frame(srv_bundle *bundle, const img_recipe *recipe, srv_bundle_kind kind,
                        img_error *error)
{
    size_t size;
    writer self = { bundle, recipe, .out = open_memstream(&bundle->framing, &size) };
    if (!self.out)
        return img_fail_no_memory(error);
    img_status status = IMG_OK;
    if (kind == SRV_ZIP)
        status = write_zip(&self, error);
    else
        write_form(&self);
    end_framing(&self);
    const bool full = ferror(self.out);
    if (fclose(self.out) != 0 || full)
        return img_fail_no_memory(error);

    const char *next = bundle->framing;
    for (unsigned i = 0; i < bundle->count; i += 2) {
        bundle->pieces[i].iov_base = next;
        next += bundle->pieces[i].iov_len;
    }
    return status;
}

img_status srv_bundle_create(srv_bundle **out, img_result *result, const img_recipe *recipe,
                             srv_bundle_kind kind, img_error *error)
{
    *out = calloc(1, sizeof **out + (2 * result->count + 1) * sizeof(struct MHD_IoVec));
    if (!*out) {
        img_result_destroy(&result);
        return img_fail_no_memory(error);
    }
    (*out)->result = result;
    const img_status status = frame(*out, recipe, kind, error);
    if (status)
        srv_bundle_destroy(out);
    return status;
}

void srv_bundle_destroy(srv_bundle **bundle)
{
    if (!*bundle)
        return;
    img_result_destroy(&(*bundle)->result);
    free((*bundle)->framing);
    free(*bundle);
    *bundle = NULL;
}
