#include "server/http/watch.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "engine/ce.h"
#include "imaging/image.h"
#include "server/http/ticker.h"

enum {
    TICK_MS = 100,
    LOOK_SECONDS = 1, /* between looks for a missed close; an upload gets one every tick */
    DRAIN_POLL_MS = 5,
    REPLY_SECONDS = 10, /* for a reply that was ready only just in time */
    /* Bytes buy an upload time at this rate, and it can save up only so much. */
    UPLOAD_BYTES_A_SECOND = 32 << 10,
    UPLOAD_CREDIT_SECONDS = 3,
};

struct srv_client {
    srv_watch *watch;
    srv_loop *loop;
    struct MHD_Connection *connection;
    int socket;
    void *exchange; /* its HTTP thread's own */
    _Atomic srv_fate fate;
    _Atomic double stalled_at; /* 0 unless it is uploading */

    /* Under the watch's lock. */
    double deadline;
    bool unanswered; /* a request is open, and no byte of its reply has been sent */
    srv_suspension *suspension;
    double suspended_at, next_look;
    bool can_be_probed, probed;
    srv_client *next, **link;
};

struct srv_watch {
    srv_watch_params params;
    srv_ticker *ticker;
    pthread_mutex_t lock;
    srv_client *clients;
    srv_watch_stats stats;
    bool closed;
};

static void send_now(const srv_client *client, const char *text, size_t size)
{
    send(client->socket, text, size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void srv_client_drop(srv_client *client)
{
    static const char body[] =
        "{\"status\":503,\"title\":\"Service Unavailable\",\"code\":\"timeout\",\"detail\":"
        "\"the request came too slowly; send it faster, or raise the timeout setting\"}\n";
    char reply[sizeof body + 160];
    send_now(client, reply,
             snprintf(reply, sizeof reply,
                      "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n"
                      "Content-Type: application/problem+json\r\nContent-Length: %zu\r\n\r\n%s",
                      sizeof body - 1, body));
    shutdown(client->socket, SHUT_RDWR);
}

/* The helpers from here to `patrol` need the lock. */
static void resume(srv_client *client)
{
    client->suspension->client = NULL;
    client->suspension = NULL;
    client->watch->stats.suspended--;
    srv_loop_resume(client->loop, client->connection);
}

/* A client that has only finished sending looks the same as one that has left, until it is sent
 * something. An interim reply, which HTTP/1.1 clients must skip, gets a reset from the latter. */
static bool has_hung_up(srv_client *client)
{
    static const char interim[] = "HTTP/1.1 100 Continue\r\n\r\n";
    struct pollfd state = { .fd = client->socket, .events = POLLRDHUP };
    if (poll(&state, 1, 0) != 1)
        return false;
    if (state.revents & (POLLERR | POLLHUP) || !client->can_be_probed)
        return true;
    if (!client->probed)
        send_now(client, interim, sizeof interim - 1);
    client->probed = true;
    return false;
}

/* libmicrohttpd's epoll is edge-triggered, and misses a close that arrives with the last bytes. The
 * request would then stay until its timeout. Shutting the socket raises a new event. */
static void notice_missed_close(srv_client *client, double now)
{
    if (client->suspension || (now < client->next_look && !client->stalled_at))
        return;
    client->next_look = now + LOOK_SECONDS;
    char byte;
    if (recv(client->socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0)
        shutdown(client->socket, SHUT_RD);
}

static srv_fate judge(srv_client *client, double now, bool memory_is_short)
{
    const double stalled_at = client->stalled_at;
    if (now > client->deadline || (memory_is_short && stalled_at && now > stalled_at))
        return SRV_LATE;
    const bool kept_waiting = client->suspension && now - client->suspended_at > TICK_MS * 1e-3;
    return kept_waiting && has_hung_up(client) ? SRV_GONE : SRV_PRESENT;
}

static void dismiss(srv_client *client, srv_fate fate, double now)
{
    client->fate = fate;
    client->deadline = now + REPLY_SECONDS;
    client->stalled_at = 0;
    const bool unanswered = client->unanswered;
    client->unanswered = false;
    if (client->suspension)
        resume(client);
    else if (unanswered)
        srv_client_drop(client);
    else
        shutdown(client->socket, SHUT_RDWR);
}

static void patrol(void *user)
{
    srv_watch *watch = user;
    const bool memory_is_short = srv_intake_get_stats(watch->params.intake).waiting;
    pthread_mutex_lock(&watch->lock);
    const double now = ce_now();
    for (srv_client *client = watch->clients; client; client = client->next) {
        const srv_fate fate = judge(client, now, memory_is_short);
        if (fate != SRV_PRESENT)
            dismiss(client, fate, now);
        else
            notice_missed_close(client, now);
    }
    pthread_mutex_unlock(&watch->lock);
}

srv_watch *srv_watch_create(const srv_watch_params *params)
{
    srv_watch *watch = malloc(sizeof *watch);
    if (!watch)
        return NULL;
    *watch = (srv_watch){ *params, .lock = PTHREAD_MUTEX_INITIALIZER };
    watch->ticker = srv_ticker_create(TICK_MS, patrol, watch);
    if (!watch->ticker)
        srv_watch_destroy(&watch);
    return watch;
}

void srv_watch_destroy(srv_watch **watch)
{
    if (!*watch)
        return;
    while (srv_watch_get_stats(*watch).open)
        poll(NULL, 0, DRAIN_POLL_MS);
    srv_ticker_destroy(&(*watch)->ticker);
    pthread_mutex_destroy(&(*watch)->lock);
    free(*watch);
    *watch = NULL;
}

srv_watch_stats srv_watch_get_stats(srv_watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    const srv_watch_stats stats = watch->stats;
    pthread_mutex_unlock(&watch->lock);
    return stats;
}

static srv_client *add_client(const srv_gate *gate, struct MHD_Connection *connection)
{
    srv_watch *watch = gate->watch;
    const int socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    srv_client *client = malloc(sizeof *client);
    if (!client) {
        shutdown(socket, SHUT_RDWR);
        return NULL;
    }
    *client = (srv_client){ watch,
                            gate->loop,
                            connection,
                            socket,
                            .deadline = ce_now() + watch->params.idle,
                            .link = &watch->clients };
    pthread_mutex_lock(&watch->lock);
    if ((client->next = watch->clients))
        client->next->link = &client->next;
    watch->clients = client;
    watch->stats.connections++;
    pthread_mutex_unlock(&watch->lock);
    return client;
}

static void remove_client(srv_client *client)
{
    srv_watch *watch = client->watch;
    pthread_mutex_lock(&watch->lock);
    if ((*client->link = client->next))
        client->next->link = client->link;
    watch->stats.connections--;
    pthread_mutex_unlock(&watch->lock);
    free(client);
}

void srv_watch_connection(void *gate, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *context = add_client(gate, connection);
    else if (*context)
        remove_client(*context);
}

srv_client *srv_client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

int srv_client_socket(const srv_client *client)
{
    return client->socket;
}

srv_fate srv_client_fate(const srv_client *client)
{
    return client->fate;
}

void *srv_client_exchange(const srv_client *client)
{
    return client->exchange;
}

srv_watch_stats srv_client_open(srv_client *client, void *exchange)
{
    srv_watch *watch = client->watch;
    client->exchange = exchange;
    pthread_mutex_lock(&watch->lock);
    const srv_watch_stats before = watch->stats;
    watch->stats.open++;
    client->deadline = ce_now() + watch->params.timeout;
    client->unanswered = true;
    client->probed = false;
    pthread_mutex_unlock(&watch->lock);
    return before;
}

void srv_client_begin_upload(srv_client *client)
{
    client->stalled_at = ce_now() + UPLOAD_CREDIT_SECONDS;
}

void srv_client_note_upload(srv_client *client, size_t bytes)
{
    const double most = ce_now() + UPLOAD_CREDIT_SECONDS, before = client->stalled_at;
    const double earned = before + (double)bytes / UPLOAD_BYTES_A_SECOND;
    client->stalled_at = before ? IMG_MIN(earned, most) : most;
}

srv_watch_stats srv_client_begin_reply(srv_client *client)
{
    srv_watch *watch = client->watch;
    const double least = ce_now() + IMG_MIN(watch->params.timeout, REPLY_SECONDS);
    pthread_mutex_lock(&watch->lock);
    client->deadline = IMG_MAX(client->deadline, least);
    client->stalled_at = 0;
    client->unanswered = false;
    const srv_watch_stats stats = watch->stats;
    pthread_mutex_unlock(&watch->lock);
    return stats;
}

void srv_client_end_reply(srv_client *client)
{
    srv_watch *watch = client->watch;
    client->exchange = NULL;
    pthread_mutex_lock(&watch->lock);
    client->deadline = ce_now() + watch->params.idle;
    client->stalled_at = 0;
    client->unanswered = false;
    client->fate = SRV_PRESENT;
    pthread_mutex_unlock(&watch->lock);
}

void srv_watch_close(srv_watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    watch->stats.open--;
    pthread_mutex_unlock(&watch->lock);
}

bool srv_client_suspend(srv_client *client, srv_suspension *suspension, bool speaks_http_1_1)
{
    srv_watch *watch = client->watch;
    pthread_mutex_lock(&watch->lock);
    const bool allowed = !watch->closed;
    if (allowed) {
        suspension->client = client;
        client->suspension = suspension;
        client->suspended_at = ce_now();
        client->can_be_probed = speaks_http_1_1;
        client->stalled_at = 0; /* waiting is not the client's fault */
        watch->stats.suspended++;
        MHD_suspend_connection(client->connection);
    }
    pthread_mutex_unlock(&watch->lock);
    return allowed;
}

void srv_watch_resume(srv_watch *watch, srv_suspension *suspension)
{
    pthread_mutex_lock(&watch->lock);
    if (suspension->client)
        resume(suspension->client);
    pthread_mutex_unlock(&watch->lock);
}

void srv_watch_drain(srv_watch *watch, double patience)
{
    double last_work = ce_now();
    pthread_mutex_lock(&watch->lock);
    watch->stats.draining = true;
    while (watch->stats.open) {
        if (watch->stats.suspended)
            last_work = ce_now();
        else if (ce_now() - last_work > patience)
            break;
        pthread_mutex_unlock(&watch->lock);
        poll(NULL, 0, DRAIN_POLL_MS);
        pthread_mutex_lock(&watch->lock);
    }
    watch->closed = true;
    pthread_mutex_unlock(&watch->lock);
}
