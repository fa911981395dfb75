#include "tests/server/client.h"

#include <errno.h>
#include <jansson.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int client_connect(const char *address)
{
    const char *port = strrchr(address, ':') + 1;
    const int bracketed = address[0] == '[';
    char host[64];
    snprintf(host, sizeof host, "%.*s", (int)(port - 1 - address) - 2 * bracketed,
             address + bracketed);
    const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM };
    struct addrinfo *peer;
    require(getaddrinfo(host, port, &hints, &peer) == 0);

    int fd = socket(peer->ai_family, SOCK_STREAM, 0);
    const struct timeval patience = { .tv_sec = 120 }; /* a first request may compile kernels */
    require(fd >= 0);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(fd, peer->ai_addr, peer->ai_addrlen) != 0) {
        close(fd);
        fd = -1;
    }
    freeaddrinfo(peer);
    return fd;
}

void client_send(int socket, const void *bytes, size_t size)
{
    assert_int_equal(send(socket, bytes, size, MSG_NOSIGNAL), size);
}

void client_print(int socket, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    const size_t size = vsnprintf(text, sizeof text, format, args);
    va_end(args);
    require(size < sizeof text);
    client_send(socket, text, size);
}

void client_send_head(int socket, const char *line, const char *headers)
{
    client_print(socket, "%s HTTP/1.1\r\nHost: test\r\n%s\r\n", line, headers);
}

void client_announce(int socket, const char *line, const char *headers, size_t body_size)
{
    char all[512];
    snprintf(all, sizeof all, "%sContent-Length: %zu\r\n", headers, body_size);
    client_send_head(socket, line, all);
}

void client_request(int socket, const char *line, const char *headers, img_span body)
{
    client_announce(socket, line, headers, body.size);
    if (body.size)
        client_send(socket, body.data, body.size);
}

void client_send_chunks(int socket, img_span bytes, size_t chunk_size)
{
    for (size_t at = 0; at < bytes.size; at += chunk_size) {
        const size_t size = IMG_MIN(chunk_size, bytes.size - at);
        client_print(socket, "%zx\r\n", size);
        client_send(socket, bytes.data + at, size);
        client_print(socket, "\r\n");
    }
}

void client_end_chunks(int socket)
{
    client_print(socket, "0\r\n\r\n");
}

client_reply client_read_head(int socket)
{
    client_reply reply = { 0 };
    for (size_t size = 0; !strstr(reply.head, "\r\n\r\n"); size++)
        require(size + 1 < sizeof reply.head && recv(socket, reply.head + size, 1, 0) == 1);
    reply.status = strtoul(reply.head + strlen("HTTP/1.1 "), NULL, 10);
    return reply;
}

client_reply client_read(int socket)
{
    client_reply reply = client_read_head(socket);
    const char *length = strstr(reply.head, "\r\nContent-Length:");
    require(length || reply.status == 204);
    reply.size = length ? strtoul(strchr(length, ':') + 1, NULL, 10) : 0;
    reply.body = calloc(reply.size + 1, 1);
    require(reply.body);
    if (reply.size)
        assert_int_equal(recv(socket, reply.body, reply.size, MSG_WAITALL), reply.size);
    return reply;
}

bool client_is_closed(int socket)
{
    char byte;
    const ssize_t got = recv(socket, &byte, 1, 0);
    return got == 0 || (got < 0 && errno == ECONNRESET);
}

double client_sum_metric(client_reply reply, const char *prefix)
{
    double sum = 0;
    unsigned lines = 0;
    for (char *rest = reply.body, *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, prefix, strlen(prefix)) == 0) {
            sum += strtod(strrchr(line, ' '), NULL);
            lines++;
        }
    }
    free(reply.body);
    if (!lines)
        fail_msg("there is no metric %s", prefix);
    return sum;
}

void assert_header(const client_reply *reply, const char *line)
{
    char whole[256];
    snprintf(whole, sizeof whole, "\r\n%s\r\n", line);
    if (!strcasestr(reply->head, whole))
        fail_msg("no \"%s\" in:\n%s", line, reply->head);
}

void assert_body(client_reply reply, img_span body)
{
    if (reply.status != 200)
        fail_msg("%s", reply.body);
    assert_int_equal(reply.size, body.size);
    assert_memory_equal(reply.body, body.data, body.size);
    free(reply.body);
}

void assert_text(client_reply reply, const char *fragment)
{
    if (reply.status != 200 || !strstr(reply.body, fragment))
        fail_msg("status %u, wanted \"%s\" in: %s", reply.status, fragment, reply.body);
    free(reply.body);
}

void assert_problem(client_reply reply, unsigned status, const char *code, const char *in_detail)
{
    assert_header(&reply, "Content-Type: application/problem+json");
    if (status == 503)
        assert_header(&reply, "Retry-After: 1");

    json_t *problem = json_loadb(reply.body, reply.size, 0, NULL);
    const char *title, *its_code, *detail;
    int its_status;
    require(json_unpack(problem, "{s:i, s:s, s:s, s:s}", "status", &its_status, "title", &title,
                        "code", &its_code, "detail", &detail) == 0);
    if (reply.status != status || its_status != (int)status || !*title ||
        strcmp(its_code, code) != 0 || !strstr(detail, in_detail))
        fail_msg("wanted %u %s \"%s\", got %u %s", status, code, in_detail, reply.status,
                 reply.body);
    json_decref(problem);
    free(reply.body);
}
