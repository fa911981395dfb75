#include "server/report/access_log.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "imaging/image.h"
#include "server/http/ticker.h"
#include "server/report/redact.h"

enum { FLUSH_MS = 50, BUFFER_BYTES = 1 << 20, MAX_TARGET = 2000 };

struct srv_access_log {
    int file;
    srv_log_format format;
    srv_ticker *ticker;
    pthread_mutex_t lock;
    uint64_t dropped;
    size_t size;
    char *lines, *spare;
    char buffers[2][BUFFER_BYTES];
};

srv_timestamp srv_timestamp_now(void)
{
    struct timespec now;
    struct tm parts;
    srv_timestamp stamp;
    clock_gettime(CLOCK_REALTIME, &now);
    const size_t size =
        strftime(stamp.text, sizeof stamp.text, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    snprintf(stamp.text + size, sizeof stamp.text - size, ".%03ldZ", now.tv_nsec / 1000000);
    return stamp;
}

static const char *name_peer(const struct sockaddr *peer, char text[INET6_ADDRSTRLEN])
{
    if (peer->sa_family == AF_INET)
        return inet_ntop(AF_INET, &((const struct sockaddr_in *)peer)->sin_addr, text,
                         INET6_ADDRSTRLEN);
    const struct in6_addr *address = &((const struct sockaddr_in6 *)peer)->sin6_addr;
    return IN6_IS_ADDR_V4MAPPED(address)
               ? inet_ntop(AF_INET, address->s6_addr + 12, text, INET6_ADDRSTRLEN)
               : inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
}

#define TEXT_LINE "%s %s %s %s %s %u %" PRIu64 " %" PRIu64 " %.1fms%s\n"
#define JSON_LINE                                                                           \
    "{\"time\":\"%s\",\"id\":\"%s\",\"client\":\"%s\",\"method\":\"%s\",\"target\":\"%s\"," \
    "\"status\":%u,\"bytes_in\":%" PRIu64 ",\"bytes_out\":%" PRIu64 ",\"duration_ms\":%.1f%s}\n"

void srv_access_log_add(srv_access_log *log, const srv_visit *visit)
{
    char method[64], target[MAX_TARGET], peer[INET6_ADDRSTRLEN], line[PIPE_BUF];
    srv_redact(method, sizeof method, visit->method);
    srv_redact(target, sizeof target, visit->target);
    const bool json = log->format == SRV_LOG_JSON;
    const char *cut_short = json ? ",\"cut_short\":true" : " cut-short";
    const size_t size = snprintf(line, sizeof line, json ? JSON_LINE : TEXT_LINE,
                                 srv_timestamp_now().text, visit->id, name_peer(visit->peer, peer),
                                 method, target, visit->status, visit->received, visit->sent,
                                 visit->seconds * 1e3, visit->cut_short ? cut_short : "");

    pthread_mutex_lock(&log->lock);
    if (size <= BUFFER_BYTES - log->size) {
        memcpy(log->lines + log->size, line, size);
        log->size += size;
    } else {
        log->dropped++;
    }
    pthread_mutex_unlock(&log->lock);
}

/* Whole lines, as many as a pipe takes without blocking or mixing them with another writer's.
 * Returns how many bytes went. */
static size_t write_some(int file, const char *lines, size_t size)
{
    const char *last = memrchr(lines, '\n', IMG_MIN(size, PIPE_BUF));
    if (poll(&(struct pollfd){ .fd = file, .events = POLLOUT }, 1, 10 * FLUSH_MS) != 1)
        return 0;
    const ssize_t written = write(file, lines, last + 1 - lines);
    return written > 0 ? written : 0;
}

static void flush(void *user)
{
    srv_access_log *log = user;
    pthread_mutex_lock(&log->lock);
    char *lines = log->lines;
    const char *const end = lines + log->size;
    log->lines = log->spare;
    log->spare = lines;
    log->size = 0;
    pthread_mutex_unlock(&log->lock);

    for (size_t written = 1; lines < end && written; lines += written)
        written = write_some(log->file, lines, end - lines);

    uint64_t left = 0;
    for (; lines < end; lines++)
        left += *lines == '\n';
    pthread_mutex_lock(&log->lock);
    log->dropped += left;
    pthread_mutex_unlock(&log->lock);
}

srv_access_log *srv_access_log_create(int file, srv_log_format format)
{
    srv_access_log *log = calloc(1, sizeof *log);
    if (!log)
        return NULL;
    log->file = file;
    log->format = format;
    log->lines = log->buffers[0];
    log->spare = log->buffers[1];
    pthread_mutex_init(&log->lock, NULL);
    log->ticker = srv_ticker_create(FLUSH_MS, flush, log);
    if (!log->ticker)
        srv_access_log_destroy(&log);
    return log;
}

void srv_access_log_destroy(srv_access_log **log)
{
    if (!*log)
        return;
    srv_ticker_destroy(&(*log)->ticker);
    pthread_mutex_destroy(&(*log)->lock);
    free(*log);
    *log = NULL;
}

uint64_t srv_access_log_dropped(srv_access_log *log)
{
    pthread_mutex_lock(&log->lock);
    const uint64_t dropped = log->dropped;
    pthread_mutex_unlock(&log->lock);
    return dropped;
}
