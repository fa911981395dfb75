#include "server/server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>

#include "server/exchange.h"
#include "server/http/listener.h"
#include "server/request.h"
#include "server/source/fetcher.h"

enum {
    MAX_THREADS = 32,
    MAX_CONNECTIONS = 10000,
    SOURCE_FILES = 4096, /* for downloads and their name look-ups, where the limit allows */
    OTHER_FILES = 384,   /* left for drivers, daemons and lingering sockets */
    /* Bodies arrive in pieces of half a connection's memory, and large pieces are quicker. */
    LEAST_CONNECTION_MEMORY = 64 << 10,
    MOST_CONNECTION_MEMORY = 256 << 10,
    AMPLE_UPLOAD_MEMORY = 1 << 30,
    DEFAULT_IDLE_SECONDS = 75, /* load balancers often use 60, and should be the ones to close */
    DRAIN_SECONDS = 20,        /* orchestrators often kill after 30 */
};

/* The threads of libmicrohttpd's own pool race to accept, and one can win most of a burst. So each
 * thread here is a daemon of its own, and connections are dealt to them in turn. */
struct srv_server {
    srv_service service;
    srv_listener *listener;
    srv_gate gates[MAX_THREADS];
    unsigned gate_count, next_gate;
};

/* One body may take three quarters of the memory for all, so that others can pass a slow one. */
static size_t largest_body(const srv_params *params)
{
    return IMG_MIN(params->max_body, params->upload_memory - params->upload_memory / 4);
}

size_t srv_upload_memory(size_t memory, size_t max_body)
{
    const size_t body = IMG_MIN(max_body ? max_body : SRV_DEFAULT_MAX_BODY, memory / 2);
    const size_t usual = IMG_MIN(memory / 4, AMPLE_UPLOAD_MEMORY);
    return IMG_MIN(IMG_MAX(usual, body + img_div_up(body, 3)), memory / 2);
}

static srv_params with_defaults(srv_params params)
{
    if (!params.listen)
        params.listen = SRV_DEFAULT_LISTEN;
    if (!params.max_body)
        params.max_body = SRV_DEFAULT_MAX_BODY;
    if (!params.max_outputs)
        params.max_outputs = SRV_DEFAULT_MAX_OUTPUTS;
    if (!params.upload_memory)
        params.upload_memory = srv_upload_memory(SIZE_MAX, params.max_body);
    if (!params.queue)
        params.queue = IMG_DEFAULT_QUEUE;
    if (params.timeout == 0)
        params.timeout = SRV_DEFAULT_TIMEOUT;
    if (params.idle_seconds == 0)
        params.idle_seconds = DEFAULT_IDLE_SECONDS;
    return params;
}

/* Raises the limit on open files, since the usual 1024 is less than a full queue. */
static unsigned connection_limit(void)
{
    const rlim_t wanted = MAX_CONNECTIONS + SOURCE_FILES + OTHER_FILES;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= wanted)
        return MAX_CONNECTIONS;

    const struct rlimit raised = { IMG_MIN(wanted, files.rlim_max), files.rlim_max };
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0)
        files = raised;
    const rlim_t room = files.rlim_cur - IMG_MIN(OTHER_FILES, files.rlim_cur / 2);
    return IMG_MIN(room, MAX_CONNECTIONS);
}

/* A NUL would cut a path or a value short unseen. Left escaped, it is refused like any nonsense. */
static size_t unescape(void *user, struct MHD_Connection *connection, char *text)
{
    (void)user;
    (void)connection;
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

static img_status start_daemons(srv_server *server, img_error *error)
{
    srv_service *service = &server->service;
    const unsigned count = IMG_MIN(ce_worker_count(service->params.engine), MAX_THREADS);
    const unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME;
    struct MHD_OptionItem sizes[] = {
        { MHD_OPTION_CONNECTION_LIMIT, img_div_up(connection_limit(), count), NULL },
        { MHD_OPTION_CONNECTION_MEMORY_LIMIT,
          service->params.upload_memory < AMPLE_UPLOAD_MEMORY ? LEAST_CONNECTION_MEMORY
                                                              : MOST_CONNECTION_MEMORY,
          NULL },
        { MHD_OPTION_END, 0, NULL },
    };
    for (; server->gate_count < count; server->gate_count++) {
        srv_gate *gate = &server->gates[server->gate_count];
        struct MHD_Daemon *daemon = MHD_start_daemon(
            flags, 0, NULL, NULL, srv_exchange_step, service, MHD_OPTION_ARRAY, sizes,
            MHD_OPTION_URI_LOG_CALLBACK, srv_exchange_open, service, MHD_OPTION_NOTIFY_COMPLETED,
            srv_exchange_close, service, MHD_OPTION_NOTIFY_CONNECTION, srv_exchange_connection,
            gate, MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL, MHD_OPTION_END);
        *gate = (srv_gate){ service->watch, daemon ? srv_loop_create(daemon) : NULL };
        if (!gate->loop)
            return img_fail(error, IMG_INTERNAL, "cannot start an HTTP thread: %s",
                            strerror(errno));
    }
    return IMG_OK;
}

static void deal(void *user, int socket)
{
    srv_server *server = user;
    srv_loop_add(server->gates[server->next_gate].loop, socket);
    server->next_gate = (server->next_gate + 1) % server->gate_count;
}

static img_status start_service(srv_service *service, img_error *error)
{
    const srv_params *params = &service->params;
    uint64_t first_id; /* so that replicas' ids do not meet */
    if (getrandom(&first_id, sizeof first_id, 0) == sizeof first_id)
        service->next_id = first_id;
    if (!(service->intake = srv_intake_create(params->upload_memory, largest_body(params))) ||
        !(service->tally = srv_tally_create()) || !(service->fetcher = srv_fetcher_create()) ||
        !(service->cache = srv_cache_create(&params->cache)) ||
        ce_matmul_create(&service->matmul, params->engine, NULL, NULL))
        return img_fail_no_memory(error);

    const char *keys = params->sources.signing_keys;
    if (keys && srv_keyring_create(&service->keyring, keys, error))
        return error->status;

    const srv_watch_params watch = { params->timeout, params->idle_seconds, service->intake };
    if (!(service->watch = srv_watch_create(&watch)) || !(service->linger = srv_linger_create()) ||
        (params->access_log &&
         !(service->access_log = srv_access_log_create(params->access_log, params->log_format))))
        return img_fail(error, IMG_INTERNAL, "cannot start a thread: %s", strerror(errno));
    return IMG_OK;
}

static void stop_service(srv_service *service)
{
    srv_watch_destroy(&service->watch);
    srv_fetcher_destroy(&service->fetcher);
    srv_keyring_destroy(&service->keyring);
    srv_cache_destroy(&service->cache);
    srv_access_log_destroy(&service->access_log);
    srv_linger_destroy(&service->linger);
    ce_matmul_destroy(&service->matmul);
    srv_tally_destroy(&service->tally);
    srv_intake_destroy(&service->intake);
}

static img_status start(srv_server *server, img_error *error)
{
    const srv_params *params = &server->service.params;
    if (start_service(&server->service, error) || start_daemons(server, error))
        return error->status;
    const srv_listener_params listener = { params->listen, deal, server, params->log,
                                           params->log_user };
    return srv_listener_create(&server->listener, &listener, error);
}

img_status srv_start(srv_server **out, const srv_params *params, img_error *error)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return img_fail_no_memory(error);
    (*out)->service.params = with_defaults(*params);
    const img_status status = start(*out, error);
    if (status != IMG_OK)
        srv_stop(out);
    return status;
}

const char *srv_address(const srv_server *server)
{
    return srv_listener_address(server->listener);
}

void srv_set_ready(srv_server *server)
{
    atomic_store(&server->service.ready, true);
}

void srv_stop(srv_server **handle)
{
    srv_server *server = *handle;
    if (!server)
        return;
    srv_service *service = &server->service;
    srv_listener_destroy(&server->listener);
    if (service->watch)
        srv_watch_drain(service->watch, IMG_MIN(service->params.idle_seconds, DRAIN_SECONDS));
    for (unsigned i = 0; i < server->gate_count; i++)
        srv_loop_destroy(&server->gates[i].loop);
    stop_service(service);
    free(server);
    *handle = NULL;
}
