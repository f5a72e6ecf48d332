#include "loop.h"

#include "log.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_THREADS = 1024, MAX_STEADY_THREADS = 16, TICK_NANOSECONDS = 4000000 };

typedef struct loop {
    struct fuse_session *session;
    unsigned n_steady, max_threads;
    atomic_uint n_running, n_listening;
    atomic_ulong n_requests;
    atomic_bool watched; /* the main thread is looking out for a standstill */
    atomic_bool over;
    atomic_int failure;
} loop;

/* What a signal handler may touch. */
static sem_t attention;
static atomic_int n_signals;

static _Thread_local struct {
    void *data;
    size_t bytes;
} scratch;

static void drop_scratch(void)
{
    free(scratch.data);
    scratch.data = NULL;
}

void *loop_scratch(size_t bytes)
{
    if (bytes > scratch.bytes || !scratch.data) {
        free(scratch.data);
        scratch.data = malloc(bytes + 1);
        scratch.bytes = bytes;
    }
    return scratch.data;
}

static void on_signal(int number)
{
    (void)number;
    n_signals++;
    sem_post(&attention); /* NOLINT(bugprone-signal-handler): POSIX allows it */
}

void loop_catch_signals(void)
{
    sem_init(&attention, 0, 0);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaction(SIGHUP, &action, NULL);
}

static void *serve(void *argument)
{
    loop *state = argument;
    /* A thread that a request wakes should not push aside the reader that made it, which is busy with the one before.
     */
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    struct fuse_buf buffer = {0};
    for (;;) {
        int result = fuse_session_receive_buf(state->session, &buffer);
        if (result == -EINTR)
            continue;
        if (result <= 0) {
            if (result < 0 && result != -ECONNABORTED) /* that is an unmount which overtook a request */
                state->failure = -result;
            state->over = true;
            break;
        }
        state->n_requests++;
        if (!--state->n_listening && !atomic_exchange(&state->watched, true))
            sem_post(&attention);
        fuse_session_process_buf(state->session, &buffer);
        if (state->n_running > state->n_steady) /* a crowd of threads that mostly wait must not each keep a buffer */
            drop_scratch();
        if (state->n_listening++ >= state->n_steady) { /* one of the extra threads has done its part */
            state->n_listening--;
            break;
        }
    }
    free(buffer.mem);
    drop_scratch();
    state->n_running--;
    sem_post(&attention);
    return NULL;
}

/* Signals are for the main thread. ThreadSanitizer would hold one back from a thread that waits for a request. */
static bool start_thread(loop *state)
{
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, serve, state) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}

static bool start_server(loop *state)
{
    state->n_listening++;
    if (state->n_running++ < state->max_threads && start_thread(state))
        return true;
    state->n_running--;
    state->n_listening--;
    return false;
}

/* Waits a tick, and adds threads if none was free to take a request in that time. */
static void watch(loop *state)
{
    unsigned long n_before = state->n_requests;
    nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);
    if (state->n_requests != n_before)
        return;
    if (!state->n_listening) {
        for (unsigned i = 0; i < state->n_steady; i++)
            start_server(state);
        return;
    }
    state->watched = false;
    if (!state->n_listening)
        state->watched = true;
}

static unsigned count_steady_threads(void)
{
    cpu_set_t cpus;
    int n = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : MAX_STEADY_THREADS;
    return n < MAX_STEADY_THREADS ? (unsigned)n : MAX_STEADY_THREADS;
}

bool loop_run(struct fuse_session *session, const mount_point *point, rnt_tree *tree, unsigned max_threads)
{
    static loop state;
    state.session = session;
    state.max_threads = max_threads ? max_threads : MAX_THREADS;
    state.n_steady = count_steady_threads();
    if (!start_server(&state)) {
        log_line("cannot start a thread");
        return false;
    }
    for (unsigned i = 1; i < state.n_steady; i++)
        start_server(&state);

    for (bool detached = false; state.n_running;) {
        if (state.watched && !state.over)
            watch(&state);
        else
            sem_timedwait(&attention, &(struct timespec){.tv_sec = time(NULL) + 2});
        /* The filesystem holds nothing to save, and the kernel fails what is pending when the process goes. */
        if (n_signals > 1 || (n_signals && !detached && !(detached = mount_detach(point))))
            _exit(EXIT_SUCCESS);
        if (state.failure) { /* the other threads may never hear of it */
            log_line("cannot read requests: %s", strerror(state.failure));
            mount_detach(point);
            _exit(EXIT_FAILURE);
        }
        if (state.over)
            rnt_tree_cancel(tree);
    }
    return true;
}
