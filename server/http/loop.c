#include "server/http/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "imaging/image.h"

enum { NO_SOCKET = -1, SOCKETS_A_TURN = 256 };

struct srv_loop {
    struct MHD_Daemon *daemon;
    int pipe[2]; /* carries sockets to the thread; closing it ends the thread */
    pthread_t thread;
};

static void add_connection(struct MHD_Daemon *daemon, int socket)
{
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    if (getpeername(socket, (struct sockaddr *)&peer, &size) == 0)
        MHD_add_connection(daemon, socket, (struct sockaddr *)&peer, size);
    else
        close(socket);
}

/* False once the pipe is closed. */
static bool take_sockets(const srv_loop *loop)
{
    int sockets[SOCKETS_A_TURN];
    const ssize_t bytes = read(loop->pipe[0], sockets, sizeof sockets);
    for (ssize_t i = 0; i < bytes / (ssize_t)sizeof *sockets; i++) {
        if (sockets[i] != NO_SOCKET)
            add_connection(loop->daemon, sockets[i]);
    }
    return bytes != 0;
}

static int patience_ms(struct MHD_Daemon *daemon)
{
    MHD_UNSIGNED_LONG_LONG most;
    return MHD_get_timeout(daemon, &most) == MHD_YES ? (int)IMG_MIN(most, INT_MAX) : -1;
}

static void *run(void *user)
{
    const srv_loop *loop = user;
    struct pollfd watched[] = {
        { loop->pipe[0], .events = POLLIN },
        { MHD_get_daemon_info(loop->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, .events = POLLIN },
    };
    for (;;) {
        if (poll(watched, IMG_COUNT(watched), patience_ms(loop->daemon)) > 0 && watched->revents &&
            !take_sockets(loop))
            return NULL;
        MHD_run(loop->daemon);
    }
}

srv_loop *srv_loop_create(struct MHD_Daemon *daemon)
{
    srv_loop *loop = malloc(sizeof *loop);
    if (loop && pipe2(loop->pipe, O_CLOEXEC | O_NONBLOCK) == 0) {
        loop->daemon = daemon;
        if ((errno = pthread_create(&loop->thread, NULL, run, loop)) == 0)
            return loop;
        close(loop->pipe[0]);
        close(loop->pipe[1]);
    }
    const int cause = errno;
    free(loop);
    MHD_stop_daemon(daemon);
    errno = cause;
    return NULL;
}

void srv_loop_destroy(srv_loop **loop)
{
    if (!*loop)
        return;
    close((*loop)->pipe[1]);
    pthread_join((*loop)->thread, NULL);
    close((*loop)->pipe[0]);
    MHD_stop_daemon((*loop)->daemon);
    free(*loop);
    *loop = NULL;
}

static bool post(const srv_loop *loop, int socket)
{
    return write(loop->pipe[1], &socket, sizeof socket) == sizeof socket;
}

void srv_loop_add(srv_loop *loop, int socket)
{
    if (!post(loop, socket))
        close(socket);
}

/* Before 1.0, MHD_run can swallow the daemon's own signal and leave the connection for next time.
 */
void srv_loop_resume(srv_loop *loop, struct MHD_Connection *connection)
{
    MHD_resume_connection(connection);
    post(loop, NO_SOCKET);
}
