/* libcurl, loaded when it is first needed: it brings many libraries, and linking them would slow
 * the start of every command. */
#ifndef SRV_SOURCE_LIBCURL_H
#define SRV_SOURCE_LIBCURL_H

#include <curl/curl.h>

#include "server/source/network.h"

#define SRV_CURL_FUNCTIONS(X) \
    X(global_init)            \
    X(global_cleanup)         \
    X(easy_init)              \
    X(easy_setopt)            \
    X(easy_getinfo)           \
    X(easy_pause)             \
    X(easy_strerror)          \
    X(easy_cleanup)           \
    X(slist_append)           \
    X(slist_free_all)         \
    X(multi_init)             \
    X(multi_setopt)           \
    X(multi_add_handle)       \
    X(multi_remove_handle)    \
    X(multi_socket_action)    \
    X(multi_timeout)          \
    X(multi_info_read)        \
    X(multi_cleanup)

typedef struct {
#define SRV_CURL_POINTER(name) __typeof__(curl_##name) *(name);
    SRV_CURL_FUNCTIONS(SRV_CURL_POINTER)
#undef SRV_CURL_POINTER
} srv_libcurl;

struct srv_network {
    srv_libcurl curl;
    CURLM *multi;
    int epoll, wake;
};

/* One request of a download has ended. After a redirect it goes on with another. */
void srv_download_conclude(srv_transfer *, CURLcode);

#endif
