#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "server/source/libcurl.h"

enum { EVENTS_A_TURN = 64, IDLE_CONNECTIONS = 128 };

static bool load(srv_libcurl *curl, img_error *error)
{
    static const img_library library = { "libcurl.so.4", SRV_CURL_FUNCTIONS(IMG_LIBRARY_NAME),
                                         "HTTP and S3 sources need libcurl" };
    if (img_library_load(&library, curl, error))
        return false;
    if (curl->global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK)
        return true;
    img_fail(error, IMG_UNSUPPORTED, "%s: it cannot start", library.use);
    return false;
}

/* A socket that cannot be watched leaves its download to time out. An error would end them all. */
void srv_network_watch(const srv_network *network, curl_socket_t socket, int what)
{
    struct epoll_event event = {
        (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0),
        .data.fd = socket,
    };
    if (!event.events)
        epoll_ctl(network->epoll, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(network->epoll, EPOLL_CTL_MOD, socket, &event) != 0)
        epoll_ctl(network->epoll, EPOLL_CTL_ADD, socket, &event);
}

/* The handle may be one of libcurl's own. */
static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *user, void *unused)
{
    const srv_network *network = user;
    char *transfer = NULL;
    (void)unused;
    network->curl.easy_getinfo(easy, CURLINFO_PRIVATE, &transfer);
    if (transfer)
        what = srv_download_note_socket((srv_transfer *)transfer, socket, what);
    srv_network_watch(network, socket, what);
    return 0;
}

static img_status start(srv_network *network, img_error *error)
{
    const srv_libcurl *curl = &network->curl;
    struct epoll_event event = { EPOLLIN, .data.fd = network->wake };
    if ((network->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        (network->wake >= 0 && epoll_ctl(network->epoll, EPOLL_CTL_ADD, network->wake, &event)))
        return img_fail(error, IMG_INTERNAL, "cannot watch sockets: %s", strerror(errno));
    if (!(network->multi = curl->multi_init()))
        return img_fail_no_memory(error);
    curl->multi_setopt(network->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl->multi_setopt(network->multi, CURLMOPT_SOCKETDATA, network);
    curl->multi_setopt(network->multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS);
    return IMG_OK;
}

img_status srv_network_create(srv_network **out, int wake, img_error *error)
{
    srv_libcurl curl;
    *out = NULL;
    if (!load(&curl, error))
        return error->status;
    if (!(*out = malloc(sizeof **out))) {
        curl.global_cleanup();
        return img_fail_no_memory(error);
    }
    **out = (srv_network){ curl, .wake = wake };
    const img_status status = start(*out, error);
    if (status != IMG_OK)
        srv_network_destroy(out);
    return status;
}

void srv_network_destroy(srv_network **handle)
{
    srv_network *network = *handle;
    if (!network)
        return;
    if (network->multi)
        network->curl.multi_cleanup(network->multi);
    network->curl.global_cleanup();
    if (network->epoll >= 0)
        close(network->epoll);
    free(network);
    *handle = NULL;
}

static bool conclude_downloads(srv_network *network)
{
    bool any = false;
    int left;
    for (const CURLMsg *message;
         (message = network->curl.multi_info_read(network->multi, &left));) {
        char *transfer;
        network->curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        srv_download_conclude((srv_transfer *)transfer, message->data.result);
        any = true;
    }
    return any;
}

bool srv_network_turn(srv_network *network, int most_ms)
{
    const srv_libcurl *curl = &network->curl;
    long due_ms = -1;
    curl->multi_timeout(network->multi, &due_ms);
    if (due_ms >= 0 && (most_ms < 0 || due_ms < most_ms))
        most_ms = (int)due_ms;

    struct epoll_event events[EVENTS_A_TURN];
    const int count = epoll_wait(network->epoll, events, EVENTS_A_TURN, most_ms);
    int running;
    for (int i = 0; i < count; i++) {
        const int ready = (events[i].events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
                          (events[i].events & EPOLLOUT ? CURL_CSELECT_OUT : 0) |
                          (events[i].events & EPOLLERR ? CURL_CSELECT_ERR : 0);
        if (events[i].data.fd != network->wake)
            curl->multi_socket_action(network->multi, events[i].data.fd, ready, &running);
    }
    curl->multi_socket_action(network->multi, CURL_SOCKET_TIMEOUT, 0, &running);
    return conclude_downloads(network);
}
