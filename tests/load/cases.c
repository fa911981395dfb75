#include "tests/load/cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/codec.h"

static client_reply ask(const load *self, const char *line, img_span body)
{
    const int socket = client_connect(self->address);
    require(socket >= 0);
    client_request(socket, line, "", body);
    const client_reply reply = client_read(socket);
    close(socket);
    return reply;
}

static img_span keep(load *self, img_bytes file)
{
    require(self->file_count < MAX_FILES);
    return img_span_of(self->files[self->file_count++] = file);
}

static img_span make_file(load *self, img_encoding encoding, img_size size, bool alpha)
{
    test_random random = { self->file_count + 1 };
    img_error error;
    img_bytes file;
    require(!img_encoding_resolve(&encoding, &(img_probe){ .frames = 1 }, alpha, &error));
    const img_encoder_input input = img_encoder_wants(&encoding, false);
    const img_image picture =
        test_picture(&random, img_layout_make(input.model, alpha, size, input.chroma_step));
    require(!img_encode(&picture, &encoding, (img_span){ 0 }, &file, &error));
    free(picture.data);
    return keep(self, file);
}

/* A `width` of 0 is for a reply that is no single image. */
static void add(load *self, const char *target, img_span body, unsigned status, uint32_t width)
{
    require(self->count < MAX_CASES);
    load_case *added = &self->cases[self->count++];
    snprintf(added->line, sizeof added->line, "POST /v1/%s", target);
    added->body = body;
    added->answer = ask(self, added->line, body);
    if (added->answer.status != status)
        fail_msg("%s: %u %.300s", added->line, added->answer.status, added->answer.body);
    if (!width)
        return;
    img_probe probe;
    img_error error;
    const img_span answer = { (const uint8_t *)added->answer.body, added->answer.size };
    require(!img_probe_read(&probe, answer, &error) && probe.size.width == width);
    img_probe_clear(&probe);
}

static void add_each_format(load *self)
{
    const img_encoding encodings[] = {
        { IMG_JPEG, .effort = IMG_UNSET }, { IMG_JPEG, .effort = IMG_UNSET, .progressive = true },
        { IMG_PNG, .effort = IMG_UNSET },  { IMG_GIF, .effort = IMG_UNSET },
        { IMG_WEBP, .effort = IMG_UNSET }, { IMG_AVIF, .effort = 0 },
    };
    for (uint32_t i = 0; i < IMG_COUNT(encodings); i++) {
        const img_size size = { 640 - 70 * i, 480 - 53 * i };
        const img_span file = make_file(self, encodings[i], size, encodings[i].format == IMG_PNG);
        add(self, "resize?width=64&effort=0", file, 200, 64);
        add(self, "resize?width=201&format=jpeg", file, 200, 201);
        add(self, "resize?width=90&height=90&fit=cover&format=webp", file, 200, 90);
        add(self, "info", file, 200, 0);
        add(self, "resize?width=64", (img_span){ file.data, file.size / 2 }, 422, 0);
    }
}

static void add_each_feature(load *self, img_span jpeg)
{
    add(self, "transform?width=120&blur=2&sharpen=1&saturation=1.3&format=png", jpeg, 200, 120);
    add(self, "transform?width=80&height=80&fit=cover&gravity=smart", jpeg, 200, 80);
    add(self, "transform?width=100&rotate=12&normalize&radius=9&format=gif", jpeg, 200, 100);
    add(self, "transform?width=300&max-bytes=6K", jpeg, 200, 300);
    add(self, "info?with=blurhash,color", jpeg, 200, 0);
    add(self, "resize?widht=64", jpeg, 400, 0);
    add(self, "resize?crop=9000,9000,5,5", jpeg, 400, 0);
    add(self, "resize?width=60000&height=60000&fit=fill", jpeg, 422, 0);
    add(self, "resize", (img_span){ jpeg.data + 100, 5000 }, 415, 0);
    add(self, "resize", (img_span){ 0 }, 400, 0);
    add(self, "matmul", jpeg, 400, 0);
    add(self, "nothing", jpeg, 404, 0);
}

load *load_create(char *const *arguments, char *const *photos)
{
    load *self = calloc(1, sizeof *self);
    require(self);
    self->address = arguments[0];
    self->server = (pid_t)strtol(arguments[1], NULL, 10);
    add_each_format(self);
    add_each_feature(self, self->cases[0].body);
    for (; *photos; photos++)
        add(self, "resize?width=512", keep(self, test_read_file(*photos)), 200, 512);
    return self;
}

void load_destroy(load *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->cases[i].answer.body);
    for (size_t i = 0; i < self->file_count; i++)
        free(self->files[i].data);
    free(self);
}

void load_check(const load_case *asked, client_reply reply)
{
    const client_reply *answer = &asked->answer;
    if (reply.status != answer->status || reply.size != answer->size ||
        memcmp(reply.body, answer->body, reply.size) != 0)
        fail_msg("%s: a wrong answer of %zu bytes:\n%s%.300s", asked->line, reply.size, reply.head,
                 reply.status == 200 ? "" : reply.body);
    free(reply.body);
}

void load_send_heavy(const load *self, int socket)
{
    client_request(socket, "POST /v1/transform?width=1600&enlarge&median=31", "",
                   self->cases[0].body);
}

double load_metric(const load *self, const char *prefix)
{
    return client_sum_metric(ask(self, "GET /metrics", (img_span){ 0 }), prefix);
}

double load_megabytes(const load *self, const char *field)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", (int)self->server);
    FILE *status = fopen(line, "re");
    require(status);
    while (strncmp(line, field, strlen(field)) != 0)
        require(fgets(line, sizeof line, status));
    fclose(status);
    return strtod(line + strlen(field), NULL) / 1024;
}

void load_await_rest(const load *self)
{
    const double deadline = ce_now() + 60;
    for (; load_metric(self, "imgcl_http_requests_open") > 1; usleep(10000))
        require(ce_now() < deadline);
    require(load_metric(self, "imgcl_memory_used_bytes") == 0);
}
