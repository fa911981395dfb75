#include "server/source/fetcher.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "server/source/local.h"
#include "server/source/network.h"

enum { PATROL_MS = 25 }; /* for deadlines, and for requests that were abandoned */

struct srv_fetcher {
    int wake;
    atomic_bool woken;
    pthread_mutex_t lock;
    pthread_t thread;
    bool started, stopping;
    srv_transfer *arrivals, **last_arrival;

    /* The thread's own. */
    srv_network *network;
    srv_transfer *transfers;
};

static void wake(srv_fetcher *fetcher)
{
    if (!atomic_exchange(&fetcher->woken, true))
        eventfd_write(fetcher->wake, 1);
}

static void memory_granted(void *user)
{
    srv_transfer *transfer = user;
    srv_fetcher *fetcher = transfer->fetcher;
    transfer->granted = true;
    wake(fetcher);
}

static void begin(srv_fetcher *fetcher, srv_transfer *transfer)
{
    img_error error;
    transfer->next = fetcher->transfers;
    fetcher->transfers = transfer;
    transfer->deadline = ce_now() + transfer->policy.timeout;
    transfer->spool.ticket.granted = memory_granted;
    transfer->spool.ticket.user = transfer;
    if (transfer->url.scheme == SRV_LOCAL)
        srv_transfer_wait(transfer);
    else if (fetcher->network || !srv_network_create(&fetcher->network, fetcher->wake, &error))
        srv_download_start(fetcher->network, transfer);
    else
        srv_transfer_fail(transfer, SRV_SOURCE_UNREACHABLE, "%s", error.text);
}

/* False once the fetcher is to stop. */
static bool take_arrivals(srv_fetcher *fetcher)
{
    pthread_mutex_lock(&fetcher->lock);
    srv_transfer *arrivals = fetcher->arrivals;
    fetcher->arrivals = NULL;
    fetcher->last_arrival = &fetcher->arrivals;
    const bool stopping = fetcher->stopping;
    pthread_mutex_unlock(&fetcher->lock);
    while (arrivals) {
        srv_transfer *transfer = arrivals;
        arrivals = transfer->next;
        begin(fetcher, transfer);
    }
    return !stopping;
}

/* True if the fetcher is done with it. Waiting for memory does not count against the origin. */
static bool attend(srv_transfer *transfer, double now)
{
    if (transfer->request && transfer->request->abandoned)
        srv_transfer_fail(transfer, SRV_SOURCE_BUSY, "the request was given up");
    if (!transfer->source.failure && atomic_exchange(&transfer->granted, false)) {
        transfer->deadline += now - transfer->waiting_since;
        transfer->waiting_since = 0;
        if (transfer->url.scheme == SRV_LOCAL)
            return true;
        srv_download_go_on(transfer);
    }
    if (!transfer->downloaded && !transfer->waiting_since && now > transfer->deadline)
        srv_transfer_fail(transfer, SRV_SOURCE_TIMED_OUT,
                          "%s took longer than source-timeout, which is %g s", transfer->url.host,
                          transfer->policy.timeout);
    return transfer->downloaded || transfer->source.failure;
}

static void let_go(srv_transfer *transfer)
{
    srv_download_stop(transfer);
    if (transfer->url.scheme == SRV_LOCAL && !transfer->source.failure) {
        transfer->may_wait = false; /* it holds memory now, even if the file has grown meanwhile */
        srv_local_start(transfer);
    } else {
        srv_transfer_end(transfer);
    }
}

static void patrol(srv_fetcher *fetcher, double now)
{
    for (srv_transfer **link = &fetcher->transfers; *link;) {
        srv_transfer *transfer = *link;
        if (attend(transfer, now)) {
            *link = transfer->next;
            let_go(transfer);
        } else {
            link = &transfer->next;
        }
    }
}

/* True if a download has ended. */
static bool wait_for_news(srv_fetcher *fetcher)
{
    const int most_ms = fetcher->transfers ? PATROL_MS : -1;
    if (fetcher->network)
        return srv_network_turn(fetcher->network, most_ms);
    poll(&(struct pollfd){ fetcher->wake, .events = POLLIN }, 1, most_ms);
    return false;
}

static void *run(void *user)
{
    srv_fetcher *fetcher = user;
    double next_patrol = 0;
    for (bool running = true; running;) {
        bool news = wait_for_news(fetcher);
        eventfd_t count;
        if (fetcher->woken && eventfd_read(fetcher->wake, &count) == 0) {
            fetcher->woken = false;
            running = take_arrivals(fetcher);
            news = true;
        }
        const double now = ce_now();
        if (news || now >= next_patrol) {
            patrol(fetcher, now);
            next_patrol = now + PATROL_MS * 1e-3;
        }
    }
    srv_network_destroy(&fetcher->network);
    return NULL;
}

srv_fetcher *srv_fetcher_create(void)
{
    srv_fetcher *fetcher = malloc(sizeof *fetcher);
    if (!fetcher)
        return NULL;
    *fetcher =
        (srv_fetcher){ eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .lock = PTHREAD_MUTEX_INITIALIZER,
                       .last_arrival = &fetcher->arrivals };
    if (fetcher->wake < 0)
        srv_fetcher_destroy(&fetcher);
    return fetcher;
}

void srv_fetcher_destroy(srv_fetcher **handle)
{
    srv_fetcher *fetcher = *handle;
    if (!fetcher)
        return;
    pthread_mutex_lock(&fetcher->lock);
    fetcher->stopping = true;
    const bool started = fetcher->started;
    pthread_mutex_unlock(&fetcher->lock);
    if (started) {
        wake(fetcher);
        pthread_join(fetcher->thread, NULL);
    }
    if (fetcher->wake >= 0)
        close(fetcher->wake);
    pthread_mutex_destroy(&fetcher->lock);
    free(fetcher);
    *handle = NULL;
}

/* It takes no signals: not SIGPIPE from TLS, nor those meant for a main thread that has yet to
 * block them. */
static bool start_thread(srv_fetcher *fetcher)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    fetcher->started = pthread_create(&fetcher->thread, NULL, run, fetcher) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return fetcher->started;
}

/* Wakes under the lock, since the transfer may end, and the fetcher with it, as soon as that is
 * released. */
void srv_fetcher_add(srv_fetcher *fetcher, srv_transfer *transfer)
{
    pthread_mutex_lock(&fetcher->lock);
    const bool running = fetcher->started || start_thread(fetcher);
    if (running) {
        transfer->next = NULL;
        *fetcher->last_arrival = transfer;
        fetcher->last_arrival = &transfer->next;
        wake(fetcher);
    }
    pthread_mutex_unlock(&fetcher->lock);
    if (running)
        return;
    srv_transfer_fail(transfer, SRV_SOURCE_BUSY, "cannot start a thread for sources");
    srv_transfer_end(transfer);
}
