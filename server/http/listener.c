#include "server/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/http/endpoint.h"

enum { MAX_PORT = 6, RETRY_MS = 50 };

struct srv_listener {
    srv_listener_params params;
    int socket;
    pthread_t thread;
    atomic_bool stopping;
    char address[SRV_MAX_HOST + MAX_PORT + sizeof "[]:"];
};

static void set_option(int socket, int level, int name, int value)
{
    setsockopt(socket, level, name, &value, sizeof value);
}

/* Returns -1 and sets errno if it fails. */
static int listen_at(const struct addrinfo *address)
{
    const int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1); /* connections inherit it */
    if (address->ai_family == AF_INET6)
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;

    const int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

/* Tries the preferred family first, and the others only if this machine lacks that one. */
static int listen_at_best(const struct addrinfo *addresses, int preferred)
{
    for (int pass = 0; pass < 2; pass++) {
        for (const struct addrinfo *each = addresses; each; each = each->ai_next) {
            if ((each->ai_family == preferred) != (pass == 0))
                continue;
            const int fd = listen_at(each);
            if (fd >= 0 || (errno != EAFNOSUPPORT && errno != EADDRNOTAVAIL))
                return fd;
        }
    }
    return -1;
}

static const char *explain(int cause)
{
    switch (cause) {
    case EADDRINUSE: return "another program has that port; stop it, or change listen";
    case EADDRNOTAVAIL: return "this machine has no such address; change listen";
    case EACCES: return "permission denied; set listen to a port from 1024 up";
    default: return strerror(cause);
    }
}

static img_status open_socket(const char *text, int *out, img_error *error)
{
    srv_endpoint at;
    if (srv_endpoint_read(text, &at, error))
        return error->status;

    const struct addrinfo hints = { .ai_flags = AI_PASSIVE | AI_NUMERICSERV,
                                    .ai_socktype = SOCK_STREAM };
    struct addrinfo *addresses;
    const int failure = getaddrinfo(*at.host ? at.host : NULL, at.port, &hints, &addresses);
    if (failure)
        return img_fail(error, IMG_BAD_OPTION, "cannot listen on %s: %s", text,
                        gai_strerror(failure));

    /* IPv6's wildcard takes IPv4 as well. For a name, IPv4 is what most clients try. */
    *out = listen_at_best(addresses, *at.host ? AF_INET : AF_INET6);
    const int cause = errno;
    freeaddrinfo(addresses);
    if (*out < 0)
        return img_fail(error, IMG_INTERNAL, "cannot listen on %s: %s", text, explain(cause));
    return IMG_OK;
}

static void name_address(srv_listener *listener)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[SRV_MAX_HOST] = "", port[MAX_PORT] = "";
    if (getsockname(listener->socket, (struct sockaddr *)&bound, &size) == 0)
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(listener->address, sizeof listener->address, strchr(host, ':') ? "[%s]:%s" : "%s:%s",
             host, port);
}

static void *accept_connections(void *user)
{
    srv_listener *listener = user;
    const srv_listener_params *params = &listener->params;
    bool warned = false;
    while (!atomic_load(&listener->stopping)) {
        const int fd = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0) {
            params->accepted(params->user, fd);
        } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
            if (params->log && !warned)
                params->log(params->log_user, CE_LOG_WARNING,
                            "connections are waiting for file descriptors; raise ulimit -n");
            warned = true;
            poll(NULL, 0, RETRY_MS);
        }
    }
    return NULL;
}

img_status srv_listener_create(srv_listener **out, const srv_listener_params *params,
                               img_error *error)
{
    srv_listener *listener = calloc(1, sizeof *listener);
    *out = NULL;
    if (!listener)
        return img_fail_no_memory(error);
    listener->params = *params;

    img_status status = open_socket(params->listen, &listener->socket, error);
    if (status == IMG_OK) {
        name_address(listener);
        if (pthread_create(&listener->thread, NULL, accept_connections, listener) == 0) {
            *out = listener;
            return IMG_OK;
        }
        close(listener->socket);
        status = img_fail(error, IMG_INTERNAL, "cannot start a thread to accept connections");
    }
    free(listener);
    return status;
}

void srv_listener_destroy(srv_listener **handle)
{
    srv_listener *listener = *handle;
    if (!listener)
        return;
    atomic_store(&listener->stopping, true);
    shutdown(listener->socket, SHUT_RDWR); /* wakes accept4 */
    pthread_join(listener->thread, NULL);
    close(listener->socket);
    free(listener);
    *handle = NULL;
}

const char *srv_listener_address(const srv_listener *listener)
{
    return listener->address;
}
