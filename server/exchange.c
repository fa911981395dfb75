#include "server/exchange.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/guard.h"
#include "server/native/routes.h"

enum {
    /* libmicrohttpd cannot answer in mid-body, so this much of a refused one is dropped. */
    MAX_EXCESS = 1 << 30,
    CLIENT_CLOSED_REQUEST = 499, /* only ever logged, as nginx does */
};

typedef struct {
    srv_request request;
    srv_client *client;
    enum { OPENED, ADMITTING, RECEIVING } phase;
    srv_watch_stats load; /* when it was opened */
    uint64_t announced;   /* a chunked body announces nothing */
    bool framed_twice;    /* a proxy may disagree on where it ends, so nothing may follow it */
    srv_visit visit;
    char target[];
} exchange;

/* Replying */

static enum MHD_Result send_reply(exchange *self, srv_reply *reply)
{
    const srv_request *request = &self->request;
    if (srv_client_begin_reply(self->client).draining || self->framed_twice)
        srv_reply_add_header(reply, MHD_HTTP_HEADER_CONNECTION, "close");
    if (reply->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        srv_reply_add_header(reply, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    srv_reply_add_header(reply, "X-Request-Id", request->id);
    if (request->api->decorate)
        request->api->decorate(request, reply);
    srv_guard_add_cors(request, reply);

    self->visit.status = reply->status;
    const bool bare =
        strcmp(request->method, "HEAD") == 0 || reply->status == MHD_HTTP_NOT_MODIFIED;
    self->visit.sent = reply->body && !bare ? reply->body->size : 0;
    const enum MHD_Result result = srv_reply_send(reply, request->connection);
    srv_reply_clear(reply);
    return result;
}

/* libmicrohttpd closes the connection after such a reply. */
static enum MHD_Result send_before_body(exchange *self, srv_reply *reply)
{
    srv_linger_add(self->request.service->linger, srv_client_socket(self->client));
    return send_reply(self, reply);
}

/* Another thread may still be at work on the request, so its own reply is left alone. */
static enum MHD_Result give_up(exchange *self, bool in_mid_body)
{
    srv_request *request = &self->request;
    srv_request_abandon(request);
    if (srv_client_fate(self->client) == SRV_GONE)
        return MHD_NO;
    if (in_mid_body) {
        srv_client_drop(self->client);
        return MHD_NO;
    }
    const srv_problem late =
        srv_problem_make(MHD_HTTP_SERVICE_UNAVAILABLE, "timeout",
                         "the request ran out of time; try again, or raise timeout, which is %g s",
                         request->service->params.timeout);
    srv_reply reply = request->api->explain(request->api, &late);
    return self->phase == RECEIVING ? send_reply(self, &reply) : send_before_body(self, &reply);
}

/* The body */

static bool wants_body(const srv_request *request)
{
    return !request->reply.status && strcmp(request->route->method, "POST") == 0;
}

static void refuse_body(exchange *self, srv_spool_status status, uint64_t size)
{
    srv_request *request = &self->request;
    const size_t max_body = request->service->params.max_body;
    srv_spool_clear(&request->upload);
    if (status == SRV_SPOOL_NO_MEMORY)
        srv_request_fail_no_memory(request);
    else if (size > max_body)
        srv_request_refuse(
            request, srv_problem_make(MHD_HTTP_CONTENT_TOO_LARGE, "body_too_large",
                                      "the body is over max-body, which is %zu bytes", max_body));
    else
        srv_request_refuse(
            request,
            srv_problem_make(
                MHD_HTTP_CONTENT_TOO_LARGE, "body_too_large",
                "the body is over the %zu bytes that the memory setting leaves for one upload",
                srv_intake_largest(request->service->intake)));
}

static void memory_granted(void *user)
{
    srv_request *request = user;
    srv_watch_resume(request->service->watch, &request->suspension);
}

static enum MHD_Result wait_for_memory(exchange *self)
{
    srv_request *request = &self->request;
    if (!srv_client_suspend(self->client, &request->suspension, request->speaks_http_1_1))
        return MHD_NO;
    srv_intake_wait(request->service->intake, &request->upload.ticket);
    return MHD_YES;
}

static enum MHD_Result receive(exchange *self, const char *piece, size_t *size)
{
    srv_request *request = &self->request;
    const uint64_t total = self->visit.received + *size;
    if (wants_body(request)) {
        const img_span bytes = { (const uint8_t *)piece, *size };
        const srv_spool_status status = srv_spool_append(&request->upload, bytes);
        if (status == SRV_SPOOL_FULL)
            return wait_for_memory(self);
        if (status != SRV_SPOOL_OK)
            refuse_body(self, status, total);
    }
    srv_client_note_upload(self->client, *size);
    self->visit.received = total;
    *size = 0;
    return total > request->service->params.max_body + MAX_EXCESS ? MHD_NO : MHD_YES;
}

/* Runs again if it has to wait for memory, and the client's "100 Continue" waits with it. A refusal
 * is kept until the body has gone by, to keep the connection, unless the client offers to hold the
 * body back. */
static enum MHD_Result admit(exchange *self)
{
    srv_request *request = &self->request;
    if (wants_body(request)) {
        const srv_spool_status status = srv_spool_expect(&request->upload, self->announced);
        if (status == SRV_SPOOL_FULL)
            return wait_for_memory(self);
        if (status != SRV_SPOOL_OK)
            refuse_body(self, status, self->announced);
        srv_client_begin_upload(self->client);
    }
    self->phase = RECEIVING;
    if (request->reply.status && srv_request_header(request, MHD_HTTP_HEADER_EXPECT))
        return send_before_body(self, &request->reply);
    return MHD_YES;
}

/* The headers */

/* False, with a reply, if the body is not worth reading even to keep the connection. */
static bool read_framing(exchange *self)
{
    srv_request *request = &self->request;
    const char *encoding = srv_request_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    const char *length = srv_request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    self->announced = length && !encoding ? strtoull(length, NULL, 10) : 0;
    self->framed_twice = length && encoding;
    if (encoding && strcasecmp(encoding, "chunked") != 0)
        srv_request_refuse(request,
                           srv_problem_make(MHD_HTTP_NOT_IMPLEMENTED, "bad_transfer_encoding",
                                            "Transfer-Encoding can only be \"chunked\""));
    else if (self->announced > srv_intake_largest(request->service->intake))
        refuse_body(self, SRV_SPOOL_TOO_LARGE, self->announced);
    else
        return true;
    return false;
}

static void prepare(exchange *self)
{
    srv_request *request = &self->request;
    const unsigned queue = request->service->params.queue;
    if (self->load.draining) {
        srv_request_refuse(request, srv_problem_draining());
    } else if (self->load.suspended >= queue) {
        img_error error;
        img_fail_busy(&error, queue);
        srv_request_refuse(request, srv_problem_of(&error));
    } else {
        request->route->prepare(request);
    }
}

static enum MHD_Result begin(exchange *self, const char *method, const char *path,
                             const char *version)
{
    srv_request *request = &self->request;
    snprintf(request->method, sizeof request->method, "%s", method);
    request->speaks_http_1_1 = strcmp(version, MHD_HTTP_VERSION_1_0) != 0;
    request->api = srv_api_for(&request->service->params, path);
    srv_guard_name(request);
    if (!srv_guard_preflight(request)) {
        request->route = request->api->find(request, path);
        srv_guard_check_token(request, path);
    }
    self->phase = ADMITTING;
    if (!read_framing(self))
        return send_before_body(self, &request->reply);
    if (!request->reply.status && request->route->prepare)
        prepare(self);
    return admit(self);
}

static enum MHD_Result answer(exchange *self)
{
    srv_request *request = &self->request;
    request->suspended = false;
    if (!request->reply.status) {
        request->body = srv_spool_finish(&request->upload);
        if (!srv_cache_consult(request))
            request->route->handle(request);
        if (request->suspended)
            return MHD_YES;
    }
    srv_spool_clear(&request->upload);
    srv_cache_publish(request);
    if (request->api->amend)
        request->api->amend(request);
    if (request->suspended)
        return MHD_YES;
    srv_cache_revalidate(request);
    return send_reply(self, &request->reply);
}

void *srv_exchange_open(void *user, const char *target, struct MHD_Connection *connection)
{
    srv_service *service = user;
    srv_client *client = srv_client_of(connection);
    const size_t size = strlen(target) + 1;
    exchange *self = client ? malloc(sizeof *self + size) : NULL;
    if (!self)
        return NULL;
    *self = (exchange){
        .request = { service, .target = self->target, .connection = connection, .references = 1 },
        .client = client,
        .load = srv_client_open(client, self),
        .visit.start = ce_now(),
    };
    self->request.upload = (srv_spool){ service->intake, service->params.engine,
                                        .ticket = { memory_granted, .user = self } };
    memcpy(self->target, target, size);
    return self;
}

enum MHD_Result srv_exchange_step(void *service, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *piece_size, void **state)
{
    exchange *self = *state;
    (void)service;
    (void)connection;
    if (!self)
        return MHD_NO;
    if (self->phase == OPENED)
        return begin(self, method, path, version);
    if (srv_client_fate(self->client) != SRV_PRESENT)
        return give_up(self, *piece_size);
    if (self->phase == ADMITTING)
        return admit(self);
    return *piece_size ? receive(self, piece, piece_size) : answer(self);
}

static void report(exchange *self, bool completed)
{
    const srv_request *request = &self->request;
    const srv_service *service = request->service;
    srv_visit *visit = &self->visit;
    if (!visit->status)
        visit->status = srv_client_fate(self->client) == SRV_LATE ? MHD_HTTP_SERVICE_UNAVAILABLE
                                                                  : CLIENT_CLOSED_REQUEST;
    visit->cut_short = !completed;
    visit->seconds = ce_now() - visit->start;
    visit->id = request->id;
    visit->method = request->method;
    visit->target = request->target;
    visit->peer = MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
                      ->client_addr;
    srv_tally_add(service->tally, request->route ? request->route->path : NULL, visit->status,
                  visit->seconds);
    if (service->access_log)
        srv_access_log_add(service->access_log, visit);
}

void srv_exchange_close(void *service, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode cause)
{
    exchange *self = *state;
    (void)service;
    (void)connection;
    if (!self)
        return;
    if (self->phase != OPENED)
        report(self, cause == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    if (self->request.suspended)
        srv_request_abandon(&self->request);
    srv_client_end_reply(self->client);
    srv_request_release(&self->request);
    *state = NULL;
}

/* After some errors of its own, libmicrohttpd drops a connection and never ends its request. */
void srv_exchange_connection(void *gate, struct MHD_Connection *connection, void **client,
                             enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_CLOSED && *client) {
        void *forgotten = srv_client_exchange(*client);
        srv_exchange_close(NULL, connection, &forgotten, MHD_REQUEST_TERMINATED_WITH_ERROR);
    }
    srv_watch_connection(gate, connection, client, event);
}
