#include "cli/process.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli/cache.h"
#include "cli/message.h"

struct cli_process {
    cli_cache cache;
    sigset_t awaited;
    pthread_t watcher;
    bool drains;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned holds;
    void (*stop)(void *user);
    void *stop_user;
    bool stop_asked, dying, finished;
};

/* The command may be stuck on a pipe, or in an encoder. */
static void let_command_stop(cli_process *process)
{
    process->stop(process->stop_user);
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec++;
    while (!process->finished &&
           pthread_cond_clockwait(&process->changed, &process->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
}

/* Dying by the signal itself tells a shell to stop its loop too. */
static _Noreturn void die(cli_process *process, int number)
{
    if (process->stop)
        let_command_stop(process);
    process->dying = true;
    while (process->holds)
        pthread_cond_wait(&process->changed, &process->lock);
    cli_cache_close(&process->cache);
    if (!process->finished && cli_is_interactive())
        fputc('\n', stderr);
    signal(number, SIG_DFL);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    pthread_sigmask(SIG_UNBLOCK, &fatal, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process is immune to its own signals */
}

static void *watch(void *user)
{
    cli_process *process = user;
    for (bool finished = false; !finished;) {
        int number;
        sigwait(&process->awaited, &number);
        pthread_mutex_lock(&process->lock);
        finished = process->finished;
        /* Supervisors repeat SIGTERM, so only a second Ctrl-C cuts a drain short. */
        if (!finished && (!process->drains || (process->stop_asked && number == SIGINT)))
            die(process, number);
        process->stop_asked = true;
        pthread_cond_broadcast(&process->changed);
        pthread_mutex_unlock(&process->lock);
    }
    return NULL;
}

/* LLVM, inside PoCL, installs handlers for these signals. Blocked in every thread, they reach only
 * sigwait. */
static void block_signals(sigset_t *awaited)
{
    sigemptyset(awaited);
    sigaddset(awaited, SIGINT);
    sigaddset(awaited, SIGTERM);
    sigaddset(awaited, SIGHUP);
    sigset_t blocked = *awaited;
    /* These two become errors from write. */
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGPIPE, SIG_IGN);

    struct sigaction inherited;
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN)
        sigdelset(awaited, SIGHUP); /* under nohup */
}

static void configure_pocl(void)
{
    /* Its handler would skip a division by zero anywhere in the process. */
    setenv("POCL_SIGFPE_HANDLER", "0", false);

    /* It counts the machine's CPUs, whatever the quota. The variable was renamed in version 4. */
    const unsigned allowed = ce_cpu_count();
    if (allowed < sysconf(_SC_NPROCESSORS_ONLN) && !getenv("POCL_MAX_PTHREAD_COUNT") &&
        !getenv("POCL_CPU_MAX_CU_COUNT")) {
        char count[16];
        snprintf(count, sizeof count, "%u", allowed);
        setenv("POCL_MAX_PTHREAD_COUNT", count, true);
        setenv("POCL_CPU_MAX_CU_COUNT", count, true);
    }
}

/* With one hardware queue for kernels, where it would make eight, NVIDIA's driver opens and closes
 * sooner and does more. But a short band then waits for a long one, which a server must avoid. */
static void configure_nvidia(const cli_args *args)
{
    if (args->command & (CLI_CONVERT | CLI_BENCH))
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
}

img_status cli_process_create(cli_process **out, cli_args *args, img_error *error)
{
    cli_process *process = malloc(sizeof *process);
    if (!process)
        return img_fail_no_memory(error);
    *process = (cli_process){ .drains = args->command == CLI_SERVE,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER };
    block_signals(&process->awaited);
    if (args->command == CLI_INFO ? args->values.with != NULL : args->command & CLI_RUNS_ENGINE) {
        configure_pocl();
        configure_nvidia(args);
        if (cli_cache_open(&process->cache, args->values.cache_dir, error))
            goto fail;
        args->values.cache_dir = *process->cache.path ? process->cache.path : NULL;
    }
    if (pthread_create(&process->watcher, NULL, watch, process) != 0) {
        img_fail(error, IMG_NO_MEMORY, "cannot start a thread");
        goto fail;
    }
    *out = process;
    return IMG_OK;

fail:
    cli_cache_close(&process->cache);
    free(process);
    return error->status;
}

void cli_process_destroy(cli_process **handle)
{
    cli_process *process = *handle;
    if (!process)
        return;
    pthread_mutex_lock(&process->lock);
    process->finished = true;
    pthread_cond_broadcast(&process->changed);
    pthread_kill(process->watcher, SIGINT);
    pthread_mutex_unlock(&process->lock);
    pthread_join(process->watcher, NULL);
    cli_cache_close(&process->cache);
    free(process);
    *handle = NULL;
}

void cli_process_wait_for_stop(cli_process *process)
{
    pthread_mutex_lock(&process->lock);
    while (!process->stop_asked)
        pthread_cond_wait(&process->changed, &process->lock);
    pthread_mutex_unlock(&process->lock);
}

void cli_process_on_stop(cli_process *process, void (*stop)(void *user), void *user)
{
    pthread_mutex_lock(&process->lock);
    process->stop = stop;
    process->stop_user = user;
    pthread_mutex_unlock(&process->lock);
}

void cli_process_hold(cli_process *process)
{
    pthread_mutex_lock(&process->lock);
    while (process->dying)
        pthread_cond_wait(&process->changed, &process->lock);
    process->holds++;
    pthread_mutex_unlock(&process->lock);
}

void cli_process_release(cli_process *process)
{
    pthread_mutex_lock(&process->lock);
    process->holds--;
    pthread_cond_broadcast(&process->changed);
    pthread_mutex_unlock(&process->lock);
}
