#include "server/http/reply.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/text.h"

static srv_body *hold_body(srv_body *body)
{
    if (body)
        atomic_fetch_add(&body->references, 1);
    return body;
}

static void release_body(void *user)
{
    srv_body *body = user;
    if (!body || atomic_fetch_sub(&body->references, 1) > 1)
        return;
    if (body->release)
        body->release(body->owner);
    free(body);
}

void srv_reply_clear(srv_reply *reply)
{
    release_body(reply->body);
    free(reply->headers);
    *reply = (srv_reply){ 0 };
}

static void append_to_headers(srv_reply *reply, const char *bytes, size_t size)
{
    char *headers = realloc(reply->headers, reply->headers_size + size);
    reply->broken |= !headers;
    if (!headers)
        return;
    memcpy(headers + reply->headers_size, bytes, size);
    reply->headers = headers;
    reply->headers_size += size;
}

void srv_reply_add_header(srv_reply *reply, const char *name, const char *value)
{
    if (!*value || strpbrk(value, "\r\n"))
        return;
    append_to_headers(reply, name, strlen(name) + 1);
    append_to_headers(reply, value, strlen(value) + 1);
}

void srv_reply_add_number(srv_reply *reply, const char *name, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, value);
    srv_reply_add_header(reply, name, text);
}

bool srv_reply_next_header(const srv_reply *reply, srv_header_place *at)
{
    if (reply->broken || at->end == reply->headers_size)
        return false;
    at->name = reply->headers + at->end;
    at->value = strchr(at->name, '\0') + 1;
    at->end = strchr(at->value, '\0') + 1 - reply->headers;
    return true;
}

const char *srv_reply_header(const srv_reply *reply, const char *name)
{
    for (srv_header_place each = { 0 }; srv_reply_next_header(reply, &each);) {
        if (strcasecmp(each.name, name) == 0)
            return each.value;
    }
    return NULL;
}

void srv_reply_remove_header(srv_reply *reply, const char *name)
{
    for (srv_header_place each = { 0 }; srv_reply_next_header(reply, &each);) {
        if (strcasecmp(each.name, name) != 0)
            continue;
        const size_t start = each.name - reply->headers;
        memmove(reply->headers + start, reply->headers + each.end, reply->headers_size - each.end);
        reply->headers_size -= each.end - start;
        each.end = start;
    }
}

srv_reply srv_reply_share(const srv_reply *reply)
{
    srv_reply copy = { reply->status, reply->broken, .body = hold_body(reply->body) };
    if (reply->headers_size)
        append_to_headers(&copy, reply->headers, reply->headers_size);
    return copy;
}

srv_reply srv_reply_pieces(const char *media_type, const struct MHD_IoVec *pieces, unsigned count,
                           void (*release)(void *), void *owner)
{
    srv_body *body = malloc(sizeof *body + count * sizeof *pieces);
    srv_reply reply = { MHD_HTTP_OK, .broken = !body, .body = body };
    if (!body) {
        if (release)
            release(owner);
        return reply;
    }
    *body = (srv_body){ 1, release, owner, .count = count };
    for (unsigned i = 0; i < count; i++) {
        body->pieces[i] = pieces[i];
        body->size += pieces[i].iov_len;
    }
    srv_reply_add_header(&reply, MHD_HTTP_HEADER_CONTENT_TYPE, media_type);
    srv_reply_add_header(&reply, "X-Content-Type-Options", "nosniff");
    return reply;
}

srv_reply srv_reply_bytes(const char *media_type, img_span bytes, void (*release)(void *),
                          void *owner)
{
    const struct MHD_IoVec piece = { bytes.data, bytes.size };
    return srv_reply_pieces(media_type, &piece, 1, release, owner);
}

srv_reply srv_reply_text(unsigned status, const char *media_type, char *text)
{
    if (!text)
        return (srv_reply){ status, .broken = true };
    const img_span bytes = { (const uint8_t *)text, strlen(text) };
    srv_reply reply = srv_reply_bytes(media_type, bytes, free, text);
    reply.status = status;
    return reply;
}

srv_reply srv_reply_json(unsigned status, const char *media_type, json_t *json)
{
    const size_t size = json ? json_dumpb(json, NULL, 0, SRV_JSON_FLAGS) : 0;
    char *text = size ? malloc(size + sizeof "\n") : NULL;
    if (text) {
        json_dumpb(json, text, size, SRV_JSON_FLAGS);
        memcpy(text + size, "\n", sizeof "\n");
    }
    json_decref(json);
    return srv_reply_text(status, media_type, text);
}

enum MHD_Result srv_reply_send(const srv_reply *reply, struct MHD_Connection *connection)
{
    if (reply->broken)
        return MHD_NO;
    srv_body *body = hold_body(reply->body);
    struct MHD_Response *response = MHD_create_response_from_iovec(
        body ? body->pieces : NULL, body ? body->count : 0, release_body, body);
    if (!response) {
        release_body(body);
        return MHD_NO;
    }
    enum MHD_Result result = MHD_YES;
    for (srv_header_place each = { 0 }; result == MHD_YES && srv_reply_next_header(reply, &each);)
        result = MHD_add_response_header(response, each.name, each.value);
    if (result == MHD_YES)
        result = MHD_queue_response(connection, reply->status, response);
    MHD_destroy_response(response);
    return result;
}
