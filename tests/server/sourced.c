#include "tests/server/sourced.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int sourced_create(void **state)
{
    void *base;
    fixture_create(&base);
    sourced *self = *state = calloc(1, sizeof *self);
    require(self);
    self->base = base;
    return 0;
}

int sourced_destroy(void **state)
{
    sourced *self = *state;
    fixture_destroy(&(void *){ self->base });
    free(self);
    return 0;
}

int sourced_begin_test(void **state)
{
    sourced *self = *state;
    self->near = origin_start();
    self->far = origin_start();
    origin_serve(self->near, (origin_page){ "/a.jpg", .body = self->base->jpeg });
    snprintf(self->folder, sizeof self->folder, "/tmp/imgcl-sources-XXXXXX");
    require(mkdtemp(self->folder));
    snprintf(self->root, sizeof self->root, "%s/root", self->folder);
    require(mkdir(self->root, 0700) == 0);
    sourced_write(self, "a.jpg", self->base->jpeg);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

int sourced_end_test(void **state)
{
    sourced *self = *state;
    origin_stop(&self->near);
    origin_stop(&self->far);
    fixture_free_workers(self->base);
    if (self->base->server)
        fixture_await_metric(self->base, UPLOAD_BYTES, 0);
    fixture_end_test(&(void *){ self->base });
    return nftw(self->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

sourced *sourced_serve(void **state, srv_params params)
{
    sourced *self = *state;
    srv_source_policy *policy = &params.sources.policy;
    policy->root = self->root;
    policy->http = true;
    policy->max_redirects = 3;
    policy->addresses = policy->addresses ? policy->addresses : SRV_ADDRESS_LOOPBACK;
    fixture_serve(&(void *){ self->base }, params);
    return self;
}

origin_text sourced_path(const sourced *self, const char *name)
{
    origin_text path;
    snprintf(path.text, sizeof path.text, "%s/%s", self->root, name);
    return path;
}

void sourced_write(const sourced *self, const char *name, img_span bytes)
{
    FILE *file = fopen(sourced_path(self, name).text, "wb");
    require(file);
    assert_int_equal(fwrite(bytes.data, 1, bytes.size, file), bytes.size);
    assert_int_equal(fclose(file), 0);
}

int sourced_send(sourced *self, const char *source, const char *headers)
{
    const int socket = fixture_connect(self->base);
    client_print(socket, "GET /v1/resize?width=30&source=%s HTTP/1.1\r\nHost: test\r\n%s\r\n",
                 source, headers);
    return socket;
}

client_reply sourced_get(sourced *self, const char *source, const char *headers)
{
    const client_reply reply = client_read(sourced_send(self, source, headers));
    close(self->base->sockets[--self->base->socket_count]);
    return reply;
}

origin_text sourced_header(const client_reply *reply, const char *name)
{
    origin_text value;
    snprintf(value.text, sizeof value.text, "\r\n%s: ", name);
    const char *start = strstr(reply->head, value.text);
    require(start);
    start += strlen(value.text);
    snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(start, "\r"), start);
    return value;
}
