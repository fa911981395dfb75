/* A small HTTP client on a bare socket, so that tests choose every byte and when it is sent. */
#ifndef TEST_CLIENT_H
#define TEST_CLIENT_H

#include "tests/support/support.h"

typedef struct {
    unsigned status;
    char head[2048];
    char *body; /* with a NUL after it */
    size_t size;
} client_reply;

/* `address` is as srv_address gives it. Returns -1 if nothing listens there. */
int client_connect(const char *address);

void client_send(int socket, const void *bytes, size_t size);
void client_print(int socket, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* `line` is like "POST /path", and each of `headers` ends in CR LF. */
void client_send_head(int socket, const char *line, const char *headers);
void client_announce(int socket, const char *line, const char *headers, size_t body_size);
void client_request(int socket, const char *line, const char *headers, img_span body);
void client_send_chunks(int socket, img_span bytes, size_t chunk_size);
void client_end_chunks(int socket);

client_reply client_read_head(int socket);
client_reply client_read(int socket);
bool client_is_closed(int socket); /* waits for that, or for a byte */

/* The sum of the lines of /metrics that start with `prefix`, of which there must be some. Frees
 * the reply. */
double client_sum_metric(client_reply, const char *prefix);

void assert_header(const client_reply *, const char *line);

/* Each of these checks a reply and frees it. */
void assert_body(client_reply, img_span body);
void assert_text(client_reply, const char *fragment);
void assert_problem(client_reply, unsigned status, const char *code, const char *in_detail);

#endif
