#include "base/workers.h"

#include "base/arith.h"
#include "base/scope.h"
#include "base/table.h"

#include <sched.h>
#include <signal.h>

struct rnt_workers {
    unsigned max_threads;
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t wake;
    rnt_job *queue;
    unsigned n_queued, n_idle, n_threads;
    bool closing;
    pthread_t threads[];
};

unsigned rnt_cpu_count(void)
{
    cpu_set_t sets[8];
    return sched_getaffinity(0, sizeof sets, sets) == 0 ? (unsigned)CPU_COUNT_S(sizeof sets, sets) : 1;
}

/* The scheduler may leave a new thread waiting behind its creator for milliseconds, longer than a small job takes. So
 * it starts on another CPU, and may then run on any. */
static bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    cpu_set_t allowed = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);
    cpu_set_t others = allowed;
    CPU_CLR((size_t)sched_getcpu(), &others);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    bool steered = CPU_COUNT(&others) && pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0;

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (started && steered)
        pthread_setaffinity_np(*thread, sizeof allowed, &allowed);
    return started;
}

static void *serve(void *argument)
{
    rnt_workers *workers = argument;
    RNT_LOCK(&workers->lock);
    while (workers->queue || !workers->closing) {
        rnt_job *job = workers->queue;
        if (!job) {
            workers->n_idle++;
            pthread_cond_wait(&workers->wake, &workers->lock);
            workers->n_idle--;
            continue;
        }
        DL_DELETE(workers->queue, job);
        workers->n_queued--;
        pthread_mutex_unlock(&workers->lock);
        job->run(job);
        pthread_mutex_lock(&workers->lock);
    }
    return NULL;
}

rnt_workers *rnt_workers_open(unsigned max_threads)
{
    rnt_workers *workers = malloc(sizeof *workers + max_threads * sizeof(pthread_t));
    if (workers)
        *workers = (rnt_workers){
            .max_threads = max_threads, .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
    return workers;
}

bool rnt_workers_submit(rnt_workers *workers, rnt_job *job)
{
    RNT_LOCK(&workers->lock);
    if (workers->closing)
        return false;
    if (workers->n_queued >= workers->n_idle && workers->n_threads < workers->max_threads)
        workers->n_threads += start_thread(&workers->threads[workers->n_threads], serve, workers);
    if (!workers->n_threads)
        return false;
    DL_APPEND(workers->queue, job);
    workers->n_queued++;
    pthread_cond_signal(&workers->wake);
    return true;
}

void rnt_workers_close(rnt_workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->closing = true;
    pthread_cond_broadcast(&workers->wake);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->n_threads; i++)
        pthread_join(workers->threads[i], NULL);
    free(workers);
}

typedef struct loop {
    rnt_task *task;
    void *context;
    pthread_mutex_t lock; /* guards all below */
    size_t next, end;     /* a failure lowers `end` to its index */
    rnt_status status;
    rnt_error *err;
} loop;

static void *run_loop(void *argument)
{
    loop *work = argument;
    RNT_LOCK(&work->lock);
    while (work->next < work->end) {
        size_t index = work->next++;
        rnt_error error;
        pthread_mutex_unlock(&work->lock);
        rnt_status status = work->task(work->context, index, &error);
        pthread_mutex_lock(&work->lock);
        if (status != RNT_OK && index < work->end) {
            work->end = index;
            work->status = rnt_fail(work->err, status, "%s", error.message);
        }
    }
    return NULL;
}

rnt_status rnt_parallel_for(unsigned n_threads, size_t n, rnt_task *task, void *context, rnt_error *err)
{
    loop work = {.task = task, .context = context, .lock = PTHREAD_MUTEX_INITIALIZER, .end = n, .err = err};
    pthread_t helpers[255];
    size_t n_helpers = 0;
    while (n_helpers + 1 < RNT_MIN(n, n_threads) && n_helpers < RNT_COUNT(helpers) &&
           start_thread(&helpers[n_helpers], run_loop, &work))
        n_helpers++;
    run_loop(&work);
    while (n_helpers)
        pthread_join(helpers[--n_helpers], NULL);
    return work.status;
}
