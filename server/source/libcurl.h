/* The functions of libcurl that we call. */
#ifndef SRV_SOURCE_LIBCURL_H
#define SRV_SOURCE_LIBCURL_H

#include <curl/curl.h>

#include "imaging/library.h"
#include "server/source/network.h"

#define SRV_CURL_FUNCTIONS(X)     \
    X(curl_, global_init)         \
    X(curl_, global_cleanup)      \
    X(curl_, easy_init)           \
    X(curl_, easy_setopt)         \
    X(curl_, easy_getinfo)        \
    X(curl_, easy_pause)          \
    X(curl_, easy_strerror)       \
    X(curl_, easy_cleanup)        \
    X(curl_, slist_append)        \
    X(curl_, slist_free_all)      \
    X(curl_, multi_init)          \
    X(curl_, multi_setopt)        \
    X(curl_, multi_add_handle)    \
    X(curl_, multi_remove_handle) \
    X(curl_, multi_socket_action) \
    X(curl_, multi_timeout)       \
    X(curl_, multi_info_read)     \
    X(curl_, multi_cleanup)

typedef struct {
    SRV_CURL_FUNCTIONS(IMG_LIBRARY_POINTER)
} srv_libcurl;

struct srv_network {
    srv_libcurl curl;
    CURLM *multi;
    int epoll, wake;
};

/* `what` is one of the CURL_POLL_ values. */
void srv_network_watch(const srv_network *, curl_socket_t, int what);

/* libcurl wants that of a download's socket. Gives what to watch it for. */
int srv_download_note_socket(srv_transfer *, curl_socket_t, int what);

/* One request of a download has ended. After a redirect it goes on with another. */
void srv_download_conclude(srv_transfer *, CURLcode);

#endif
