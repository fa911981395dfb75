#include "server/http/ticker.h"

#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct srv_ticker {
    int milliseconds;
    void (*tick)(void *user);
    void *user;
    int stop;
    pthread_t thread;
};

static void *run(void *user)
{
    const srv_ticker *ticker = user;
    struct pollfd stop = { .fd = ticker->stop, .events = POLLIN };
    for (bool stopping = false; !stopping; ticker->tick(ticker->user))
        stopping = poll(&stop, 1, ticker->milliseconds) == 1;
    return NULL;
}

srv_ticker *srv_ticker_create(int milliseconds, void (*tick)(void *), void *user)
{
    srv_ticker *ticker = malloc(sizeof *ticker);
    if (!ticker)
        return NULL;
    *ticker = (srv_ticker){ milliseconds, tick, user, .stop = eventfd(0, EFD_CLOEXEC) };
    if (ticker->stop >= 0) {
        if (pthread_create(&ticker->thread, NULL, run, ticker) == 0)
            return ticker;
        close(ticker->stop);
    }
    free(ticker);
    return NULL;
}

void srv_ticker_destroy(srv_ticker **ticker)
{
    if (!*ticker)
        return;
    eventfd_write((*ticker)->stop, 1);
    pthread_join((*ticker)->thread, NULL);
    close((*ticker)->stop);
    free(*ticker);
    *ticker = NULL;
}
