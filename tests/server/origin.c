#include "tests/server/origin.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/server/certificate.h"

enum { CHUNK = 50000, POLL_MS = 2, PATIENCE_MS = 60000 };

typedef struct page {
    origin_page is;
    char path[512], headers[1024], location[512], etag[128];
    struct page *next;
} page;

typedef struct visitor {
    origin *host;
    pthread_t thread;
    int socket;
    SSL *tls;
    struct visitor *next;
} visitor;

struct origin {
    int listener;
    unsigned port;
    SSL_CTX *tls;
    pthread_t acceptor;
    visitor *visitors; /* the acceptor's */
    atomic_uint releases;
    pthread_mutex_t lock;
    page *pages; /* the newest first; none changes or goes until the end */
    origin_stats stats;
    origin_text last;
};

static bool put(const visitor *self, const void *bytes, size_t size)
{
    return !size || (self->tls ? SSL_write(self->tls, bytes, (int)size)
                               : write(self->socket, bytes, size)) == (ssize_t)size;
}

static bool put_text(const visitor *self, const char *text)
{
    return put(self, text, strlen(text));
}

static bool read_head(const visitor *self, origin_text *head)
{
    *head = (origin_text){ "" };
    for (size_t size = 0; !strstr(head->text, "\r\n\r\n");) {
        const size_t room = sizeof head->text - 1 - size;
        const ssize_t got = self->tls ? SSL_read(self->tls, head->text + size, (int)room)
                                      : read(self->socket, head->text + size, room);
        if (got <= 0)
            return false;
        size += got;
    }
    return true;
}

static void count_held(origin *host, int change)
{
    pthread_mutex_lock(&host->lock);
    host->stats.held += change;
    pthread_mutex_unlock(&host->lock);
}

/* False if the client leaves first. */
static bool hold(const visitor *self)
{
    origin *host = self->host;
    const unsigned releases = host->releases;
    struct pollfd state = { self->socket, .events = POLLRDHUP };
    count_held(host, 1);
    while (host->releases == releases && poll(&state, 1, POLL_MS) == 0)
        continue;
    count_held(host, -1);
    return !state.revents;
}

static bool put_part(const visitor *self, const page *found, size_t from, size_t to)
{
    if (found->is.framing != ORIGIN_CHUNKED)
        return from == to || put(self, found->is.body.data + from, to - from);
    for (; from < to; from += CHUNK) {
        const size_t size = IMG_MIN(to - from, CHUNK);
        char line[24];
        snprintf(line, sizeof line, "%zx\r\n", size);
        if (!put_text(self, line) || !put(self, found->is.body.data + from, size) ||
            !put_text(self, "\r\n"))
            return false;
    }
    return true;
}

static bool put_head(const visitor *self, const page *found, unsigned status)
{
    char head[2048], *end = head;
    end += sprintf(end, "HTTP/1.1 %u Whatever\r\n%s", status, found->headers);
    if (*found->location)
        end += sprintf(end, "Location: %s\r\n", found->location);
    if (*found->etag)
        end += sprintf(end, "ETag: %s\r\n", found->etag);
    if (found->is.framing == ORIGIN_SIZED)
        sprintf(end, "Content-Length: %zu\r\n\r\n", found->is.body.size);
    else
        sprintf(end, "%s\r\n\r\n",
                found->is.framing == ORIGIN_CHUNKED ? "Transfer-Encoding: chunked"
                                                    : "Connection: close");
    return found->is.framing == ORIGIN_NOT_HTTP || put_text(self, head);
}

/* False if the connection is to close. */
static bool answer(const visitor *self, const page *found, const char *request)
{
    const origin_page *is = &found->is;
    const char *condition = strcasestr(request, "\r\nIf-None-Match:");
    if (is->pace == ORIGIN_HOLDS_HEAD && !hold(self))
        return false;
    if (*found->etag && condition && strstr(condition, found->etag))
        return put_head(self, found, 304);
    const unsigned usual = *found->location ? 302 : 200;
    return put_head(self, found, is->status ? is->status : usual) &&
           put_part(self, found, 0, is->body.size / 2) && !is->cut_short &&
           (is->pace != ORIGIN_HOLDS_HALF || hold(self)) &&
           put_part(self, found, is->body.size / 2, is->body.size) &&
           (is->framing == ORIGIN_CHUNKED ? put_text(self, "0\r\n\r\n")
                                          : is->framing == ORIGIN_SIZED);
}

static const page *look_up(origin *host, const origin_text *head)
{
    static const page missing = { .is = { .status = 404 } };
    char path[sizeof missing.path] = "";
    sscanf(head->text, "%*s %511s", path);
    pthread_mutex_lock(&host->lock);
    const page *found = host->pages;
    while (found && strcmp(found->path, path) != 0)
        found = found->next;
    host->last = *head;
    host->stats.requests++;
    pthread_mutex_unlock(&host->lock);
    return found ? found : &missing;
}

static void *converse(void *user)
{
    visitor *self = user;
    bool open = true;
    if (self->host->tls) {
        self->tls = SSL_new(self->host->tls);
        open = self->tls && SSL_set_fd(self->tls, self->socket) && SSL_accept(self->tls) == 1;
    }
    for (origin_text head; open && read_head(self, &head);)
        open = answer(self, look_up(self->host, &head), head.text);
    SSL_free(self->tls);
    shutdown(self->socket, SHUT_RDWR);
    return NULL;
}

static void *welcome(void *user)
{
    origin *host = user;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    for (int socket; (socket = accept4(host->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        visitor *guest = malloc(sizeof *guest);
        if (!guest)
            abort();
        *guest = (visitor){ host, .socket = socket, .next = host->visitors };
        host->visitors = guest;
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
        pthread_mutex_lock(&host->lock);
        host->stats.connections++;
        pthread_mutex_unlock(&host->lock);
        if (pthread_create(&guest->thread, NULL, converse, guest) != 0)
            abort();
    }
    return NULL;
}

static origin *start(SSL_CTX *tls)
{
    origin *host = malloc(sizeof *host);
    require(host);
    *host = (origin){ socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), .tls = tls,
                      .lock = PTHREAD_MUTEX_INITIALIZER };
    struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    require(host->listener >= 0 && bind(host->listener, (struct sockaddr *)&address, size) == 0 &&
            listen(host->listener, 256) == 0 &&
            getsockname(host->listener, (struct sockaddr *)&address, &size) == 0);
    host->port = ntohs(address.sin_port);
    require(pthread_create(&host->acceptor, NULL, welcome, host) == 0);
    return host;
}

origin *origin_start(void)
{
    return start(NULL);
}

origin *origin_start_tls(const char *ca_file)
{
    return start(certificate_for_loopback(ca_file));
}

void origin_stop(origin **handle)
{
    origin *host = *handle;
    if (!host)
        return;
    shutdown(host->listener, SHUT_RDWR);
    pthread_join(host->acceptor, NULL);
    close(host->listener);
    for (visitor *guest; (guest = host->visitors); free(guest)) {
        host->visitors = guest->next;
        shutdown(guest->socket, SHUT_RDWR);
        pthread_join(guest->thread, NULL);
        close(guest->socket);
    }
    for (page *each; (each = host->pages); free(each))
        host->pages = each->next;
    SSL_CTX_free(host->tls);
    free(host);
    *handle = NULL;
}

static void copy(char *to, size_t room, const char *text)
{
    require((size_t)snprintf(to, room, "%s", text ? text : "") < room);
}

void origin_serve(origin *host, origin_page is)
{
    page *added = malloc(sizeof *added);
    require(added);
    added->is = is;
    copy(added->path, sizeof added->path, is.path);
    copy(added->headers, sizeof added->headers, is.headers);
    copy(added->location, sizeof added->location, is.location);
    copy(added->etag, sizeof added->etag, is.etag);
    pthread_mutex_lock(&host->lock);
    added->next = host->pages;
    host->pages = added;
    pthread_mutex_unlock(&host->lock);
}

void origin_release(origin *host)
{
    host->releases++;
}

origin_text origin_url(const origin *host, const char *path)
{
    origin_text url;
    snprintf(url.text, sizeof url.text, "http%s://127.0.0.1:%u%s", host->tls ? "s" : "", host->port,
             path);
    return url;
}

origin_text origin_last_request(origin *host)
{
    pthread_mutex_lock(&host->lock);
    const origin_text last = host->last;
    pthread_mutex_unlock(&host->lock);
    return last;
}

origin_stats origin_get_stats(origin *host)
{
    pthread_mutex_lock(&host->lock);
    const origin_stats stats = host->stats;
    pthread_mutex_unlock(&host->lock);
    return stats;
}

void origin_await_held(origin *host, unsigned count)
{
    for (int waited = 0; origin_get_stats(host).held != count; waited += POLL_MS) {
        require(waited < PATIENCE_MS);
        poll(NULL, 0, POLL_MS);
    }
}
