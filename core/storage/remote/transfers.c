#include "storage/remote/transfers.h"

#include "base/workers.h"

#include <limits.h>
#include <sys/resource.h>

#define MAX_PER_HOST 32u
#define MAX_SHARED 256u

typedef struct transfer {
    rnt_transfer_batch *batch;
    CURL *easy;
    void *state;
    struct transfer *prev, *next;
} transfer;

struct rnt_transfers {
    rnt_job job;
    rnt_workers *thread;
    CURLM *multi;
    /* Any host may take one of the shared connections. The rest, up to the total, go one each to hosts that have none,
     * so that silent hosts cannot starve a live one. */
    unsigned max_per_host, max_shared, max_total;
    transfer *running; /* for the thread alone, like the count */
    unsigned n_running;
    pthread_mutex_t lock; /* guards all below, and the private part of the batches */
    pthread_cond_t batch_over;
    rnt_transfer_batch *batches; /* oldest first */
    bool closing;
};

static void end_transfer_locked(rnt_transfers *transfers, transfer *item)
{
    rnt_transfer_batch *batch = item->batch;
    rnt_curl.multi_remove_handle(transfers->multi, item->easy);
    rnt_curl.easy_cleanup(item->easy);
    if (item->state)
        batch->release(item->state);
    DL_DELETE(transfers->running, item);
    transfers->n_running--;
    batch->call->source->host->n_transfers--;
    batch->n_running--;
    free(item);
}

static bool start_transfer_locked(rnt_transfers *transfers, rnt_transfer_batch *batch)
{
    transfer *item = malloc(sizeof *item);
    if (!item)
        return false;
    *item = (transfer){.batch = batch, .easy = rnt_curl.easy_init()};
    DL_APPEND(transfers->running, item);
    transfers->n_running++;
    batch->call->source->host->n_transfers++;
    batch->n_running++;
    rnt_count(batch->call->counters, RNT_N_TRANSACTION, 1);
    return item->easy && (item->state = batch->prepare(batch, batch->n_started++, item->easy)) &&
           rnt_curl.easy_setopt(item->easy, CURLOPT_PRIVATE, item) == CURLE_OK &&
           rnt_curl.multi_add_handle(transfers->multi, item->easy) == CURLM_OK;
}

static bool may_start_locked(const rnt_transfers *transfers, const rnt_transfer_batch *batch)
{
    unsigned n_for_host = batch->call->source->host->n_transfers;
    return !batch->dropped && batch->n_started < batch->n_transfers && n_for_host < transfers->max_per_host &&
           transfers->n_running < (n_for_host ? transfers->max_shared : transfers->max_total);
}

/* Starts transfers, oldest batch first, until each batch has `quota` running or no connection is left. */
static void start_transfers_locked(rnt_transfers *transfers, size_t quota)
{
    for (rnt_transfer_batch *batch = transfers->batches; batch; batch = batch->next) {
        while (batch->n_running < quota && may_start_locked(transfers, batch)) {
            if (start_transfer_locked(transfers, batch))
                continue;
            batch->dropped = batch->out_of_memory = true;
            rnt_curl.multi_wakeup(transfers->multi);
        }
    }
}

static void collect_transfers_locked(rnt_transfers *transfers)
{
    int n_left;
    for (CURLMsg *message; (message = rnt_curl.multi_info_read(transfers->multi, &n_left));) {
        transfer *item;
        rnt_curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &item);
        rnt_transfer_batch *batch = item->batch;
        batch->dropped = batch->dropped || !batch->finish(batch, item->state, message->data.result);
        end_transfer_locked(transfers, item);
    }
    transfer *item, *next;
    DL_FOREACH_SAFE(transfers->running, item, next)
        if (item->batch->dropped)
            end_transfer_locked(transfers, item);
}

static void collect_batches_locked(rnt_transfers *transfers)
{
    rnt_transfer_batch *batch, *next;
    DL_FOREACH_SAFE(transfers->batches, batch, next) {
        if (batch->n_running || (!batch->dropped && batch->n_started < batch->n_transfers))
            continue;
        DL_DELETE(transfers->batches, batch);
        batch->over = true;
        rnt_call_wake(batch->call);
        pthread_cond_broadcast(&transfers->batch_over);
    }
}

static bool schedule(rnt_transfers *transfers)
{
    RNT_LOCK(&transfers->lock);
    collect_transfers_locked(transfers);
    collect_batches_locked(transfers);
    /* A small read does not wait for the whole of a large one that came before it. */
    start_transfers_locked(transfers, 1);
    start_transfers_locked(transfers, SIZE_MAX);
    return !transfers->closing;
}

static void serve(rnt_job *job)
{
    rnt_transfers *transfers = RNT_CONTAINER(job, rnt_transfers, job);
    while (schedule(transfers)) {
        int n_active;
        rnt_curl.multi_poll(transfers->multi, NULL, 0, INT_MAX, NULL); /* libcurl's own timers cut this short */
        rnt_curl.multi_perform(transfers->multi, &n_active);
    }
}

RNT_DEFINE_AUTO(rnt_transfers, rnt_transfers_close)

rnt_status rnt_transfers_open(rnt_transfers **out, rnt_error *err)
{
    struct rlimit limit = {.rlim_cur = 64};
    getrlimit(RLIMIT_NOFILE, &limit);
    unsigned max_shared = (unsigned)RNT_MAX(RNT_MIN(limit.rlim_cur / 4, MAX_SHARED), 2);
    RNT_AUTO(rnt_transfers) *transfers = malloc(sizeof *transfers);
    RNT_TRY_ALLOC(transfers, err);
    *transfers = (rnt_transfers){.job.run = serve,
                                 .thread = rnt_workers_open(1),
                                 .multi = rnt_curl.multi_init(),
                                 .max_per_host = RNT_MIN(max_shared / 2, MAX_PER_HOST),
                                 .max_shared = max_shared,
                                 .max_total = max_shared + max_shared / 2,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .batch_over = PTHREAD_COND_INITIALIZER};
    RNT_TRY_ALLOC(transfers->thread && transfers->multi, err);
    /* These two count idle connections as well. */
    rnt_curl.multi_setopt(transfers->multi, CURLMOPT_MAXCONNECTS, (long)transfers->max_total);
    rnt_curl.multi_setopt(transfers->multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, (long)transfers->max_total);
    if (rnt_curl.multi_wakeup(transfers->multi) != CURLM_OK || !rnt_workers_submit(transfers->thread, &transfers->job))
        return rnt_fail(err, RNT_EIO, "cannot start the network thread: out of threads or file descriptors");
    *out = RNT_MOVE(transfers);
    return RNT_OK;
}

void rnt_transfers_close(rnt_transfers *transfers)
{
    if (!transfers)
        return;
    pthread_mutex_lock(&transfers->lock);
    transfers->closing = true;
    pthread_mutex_unlock(&transfers->lock);
    rnt_curl.multi_wakeup(transfers->multi);
    rnt_workers_close(transfers->thread);
    rnt_curl.multi_cleanup(transfers->multi);
    free(transfers);
}

rnt_status rnt_transfers_run(rnt_transfers *transfers, rnt_transfer_batch *batch, rnt_call *call, rnt_error *err)
{
    batch->call = call;
    pthread_mutex_lock(&transfers->lock);
    DL_APPEND(transfers->batches, batch);
    pthread_mutex_unlock(&transfers->lock);
    rnt_curl.multi_wakeup(transfers->multi);

    rnt_status status = rnt_call_wait(call, err);
    if (status == RNT_OK)
        return batch->out_of_memory ? rnt_fail_memory(err) : RNT_OK;

    /* The thread may be writing to the caller's memory. */
    RNT_LOCK(&transfers->lock);
    batch->dropped = true;
    rnt_curl.multi_wakeup(transfers->multi);
    while (!batch->over)
        pthread_cond_wait(&transfers->batch_over, &transfers->lock);
    return status;
}
