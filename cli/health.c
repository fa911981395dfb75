/* A client for /readyz alone, so that a container needs no curl for its health check. */
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/address.h"
#include "cli/commands.h"
#include "server/http/endpoint.h"

enum { TIMEOUT_SECONDS = 5 };

#define REQUEST "GET /readyz HTTP/1.0\r\n\r\n"
#define VERSION "HTTP/1.1 "

typedef struct {
    char text[sizeof VERSION "200"];
} status_line;

/* Returns 0, or an errno. */
static int exchange(const struct addrinfo *address, status_line *out)
{
    const int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    const struct timeval timeout = { .tv_sec = TIMEOUT_SECONDS };
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);

    const bool answered = connect(fd, address->ai_addr, address->ai_addrlen) == 0 &&
                          send(fd, REQUEST, strlen(REQUEST), MSG_NOSIGNAL) >= 0 &&
                          recv(fd, out->text, sizeof out->text - 1, MSG_WAITALL) >= 0;
    const int cause = answered ? 0 : errno;
    close(fd);
    return cause == EAGAIN || cause == EINPROGRESS ? ETIMEDOUT : cause;
}

static img_status ask(const char *address, status_line *out, img_error *error)
{
    srv_endpoint at;
    if (srv_endpoint_read(address, &at, error))
        return error->status;

    /* Every address includes IPv4's loopback, and many containers lack IPv6's. */
    const char *host = *at.host && strcmp(at.host, "::") != 0 ? at.host : "127.0.0.1";
    const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
    struct addrinfo *addresses;
    const int failure = getaddrinfo(host, at.port, &hints, &addresses);
    if (failure)
        return img_fail(error, IMG_INTERNAL, "cannot find %s: %s", host, gai_strerror(failure));

    int cause = EADDRNOTAVAIL;
    for (const struct addrinfo *each = addresses; each && cause; each = each->ai_next)
        cause = exchange(each, out);
    freeaddrinfo(addresses);
    return cause ? img_fail(error, IMG_INTERNAL, "no answer from %s: %s", address, strerror(cause))
                 : IMG_OK;
}

cli_status cli_health(const cli_args *args, cli_process *process)
{
    (void)process;
    cli_address address;
    status_line reply = { 0 };
    img_error error;
    if (cli_address_find(&args->values, &address, &error) || ask(address.text, &reply, &error))
        return cli_report(&error);

    const char *status = reply.text + strlen(VERSION);
    if (strcmp(status, "200") == 0) {
        printf("%s is ready\n", address.text);
        return CLI_OK;
    }
    if (strcmp(status, "503") == 0)
        cli_say("%s is warming up or draining", address.text);
    else
        cli_say("%s does not answer as imgcl does", address.text);
    return CLI_FAILED;
}
