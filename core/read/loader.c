#include "read/loader.h"

#include "base/table.h"
#include "read/batch.h"
#include "read/hosts.h"
#include "read/spill.h"
#include "read/unseal.h"

#include <sched.h>

#define DEFAULT_POOL_BYTES (256 * RNT_MIB)
#define LOCAL_BATCH_BYTES (2 * RNT_MIB) /* stays in the cache between fetching and decoding */
#define REMOTE_BATCH_BYTES (4 * RNT_MIB)
#define LOCAL_WINDOW_BYTES (3 * RNT_MIB) /* for each thread: 2 leaves a mount's worker idle, and 4 is no faster */
#define REMOTE_WINDOW_BYTES (128 * RNT_MIB)
#define REMOTE_STORED_BYTES (64 * RNT_MIB) /* of that window: as much as a host may have in flight */
/* A window is topped up in this many parts. */
#define LOCAL_REFILLS 4U
#define REMOTE_REFILLS 16U
#define MAX_REMOTE_THREADS 128U
#define MAX_WISHED_RUNS ((size_t)2048) /* bounds the work of one wish where pages are tiny */
/* The kernel repeats a failed read for each 4 KiB of it, so a failure stands for a while before it is tried again. */
#define FAILURE_STANDS RNT_SECOND
#define WISH_STANDS RNT_SECOND

/* A worker's job: to work until there is nothing left. */
typedef struct shift {
    rnt_job job;
    rnt_loader *loader;
    struct shift *next;
} shift;

typedef struct spare_decompressor {
    rnt_decompressor decompressor;
    struct spare_decompressor *next;
} spare_decompressor;

struct rnt_loader {
    unsigned n_threads;
    bool page_by_page;
    uint64_t deadline; /* of a remote fetch, in nanoseconds */
    rnt_workers *decoders, *fetchers;
    atomic_int n_readers;
    rnt_pool pool;      /* its lock guards all below */
    rnt_batch *waiting; /* local ones that nobody has started */
    rnt_host *hosts;
    rnt_slot *sealed;
    spare_decompressor *decompressors;
    shift *free_shifts;
    shift shifts[];
};

static void finish_locked(rnt_loader *loader, rnt_slot *slot)
{
    rnt_pool *pool = &loader->pool;
    rnt_pool_leave_cargo(pool, slot);
    size_t charge = slot->data ? rnt_slot_resting_charge(slot->column, slot->run) : sizeof *slot;
    charge /= slot->spilled ? RNT_SPILL_RATIO : 1;
    rnt_pool_release(pool, slot->charge - charge, slot->account);
    slot->charge = charge;
    slot->state = RNT_SLOT_DONE;
    slot->done_at = rnt_now();
    rnt_pool_unpin(pool, slot);
}

static void spill(rnt_pool *pool, rnt_slot *slot)
{
    size_t bytes = rnt_run_decoded_bytes(slot->column, slot->run);
    void *mapping = bytes >= RNT_MIN_SPILLED_BYTES && bytes / RNT_SPILL_RATIO <= pool->limit / 2
                        ? rnt_spill(slot->data, bytes)
                        : NULL;
    if (!mapping)
        return;
    rnt_buffer_give(&pool->buffers, slot->data, bytes, slot->cpu);
    slot->data = mapping;
    slot->spilled = true;
}

static void decode_locked(rnt_loader *loader, rnt_slot *slot)
{
    bool keeps_coming_back = slot->run->n_decodes == RNT_DECODES_BEFORE_SPILL;
    slot->run->n_decodes += !keeps_coming_back;
    DL_DELETE(loader->sealed, slot);
    slot->state = RNT_SLOT_DECODING;
    slot->cpu = sched_getcpu();
    spare_decompressor *spare = loader->decompressors;
    if (spare)
        LL_DELETE(loader->decompressors, spare);
    pthread_mutex_unlock(&loader->pool.lock);

    rnt_error error;
    spare = spare ? spare : calloc(1, sizeof *spare);
    rnt_unsealer with = {spare ? &spare->decompressor : NULL, &loader->pool.buffers, loader->n_threads};
    rnt_status status = spare ? rnt_run_unseal(&with, slot->column, slot->run, slot->sealed.data, &slot->data, &error)
                              : rnt_fail_memory(&error);
    if (status != RNT_OK)
        rnt_slot_fail(slot, status, &error);
    else if (keeps_coming_back)
        spill(&loader->pool, slot);

    pthread_mutex_lock(&loader->pool.lock);
    if (spare)
        LL_PREPEND(loader->decompressors, spare);
    finish_locked(loader, slot);
}

static void call_workers_locked(rnt_loader *loader, size_t n)
{
    for (; n && loader->free_shifts; n--) {
        shift *next = loader->free_shifts;
        if (!rnt_workers_submit(loader->decoders, &next->job))
            return; /* the readers do the work */
        LL_DELETE(loader->free_shifts, next);
    }
}

static void queue_locked(rnt_loader *loader, rnt_slot *slot)
{
    slot->state = RNT_SLOT_SEALED;
    DL_APPEND(loader->sealed, slot);
}

/* Has a parked page decoded. False if there is no room for that just now. */
static bool unpark_locked(rnt_loader *loader, rnt_slot *slot, rnt_account account)
{
    rnt_pool *pool = &loader->pool;
    size_t charge = rnt_slot_loading_charge(slot->column, slot->run);
    rnt_pool_hold(pool, slot);
    if (!rnt_pool_reserve(pool, charge, &account)) {
        rnt_pool_unpin(pool, slot);
        return false;
    }
    rnt_pool_release(pool, slot->charge, slot->account);
    slot->charge = charge;
    slot->account = account;
    queue_locked(loader, slot);
    return true;
}

static void grant_wishes_locked(rnt_loader *loader, rnt_source *source, uint64_t now);

/* Frees the batch. */
static void fetch_locked(rnt_loader *loader, rnt_batch *batch)
{
    rnt_host *remote = batch->host;
    if (!remote)
        DL_DELETE(loader->waiting, batch);
    batch->started = true;
    batch->cargo->cpu = sched_getcpu();
    pthread_mutex_unlock(&loader->pool.lock);
    uint64_t start = rnt_now();
    rnt_batch_fetch(batch, &loader->pool.buffers, !loader->page_by_page);
    uint64_t now = rnt_now();
    pthread_mutex_lock(&loader->pool.lock);
    rnt_pool_release(&loader->pool, batch->copy_charge, batch->cargo->account);
    if (remote)
        rnt_host_end(remote, batch->plan.total_bytes, batch->charge, now - start);
    if (remote && rnt_batch_slot(batch, 0)->status == RNT_OK)
        grant_wishes_locked(loader, batch->source, now);

    for (size_t i = 0; i < batch->n_slots; i++) {
        rnt_slot *slot = rnt_batch_slot(batch, i);
        slot->batch = NULL;
        if (slot->status != RNT_OK) {
            finish_locked(loader, slot);
        } else if (batch->parks) {
            slot->state = RNT_SLOT_PARKED;
            slot->done_at = now;
            rnt_pool_unpin(&loader->pool, slot);
        } else {
            queue_locked(loader, slot);
        }
    }
    /* Whoever fetched pages to decode goes on to decode one. */
    call_workers_locked(loader, batch->parks ? 0 : batch->n_slots - 1);
    pthread_cond_broadcast(&loader->pool.changed);
    free(batch);
}

/* The page to decode next. One that another CPU has just fetched is left to it while there is a batch to fetch. */
static rnt_slot *choose_sealed_locked(const rnt_loader *loader)
{
    enum { MAX_PASSED = 16 };
    int cpu = sched_getcpu(), n_passed = 0;
    for (rnt_slot *slot = loader->sealed; slot; slot = slot->next) {
        if (slot->cargo->cpu == cpu || slot->column->source->storage->host)
            return slot;
        if (++n_passed > MAX_PASSED)
            return loader->sealed;
    }
    return loader->waiting ? NULL : loader->sealed;
}

/* Does one piece of anybody's work. False if there is none. */
static bool work_locked(rnt_loader *loader)
{
    rnt_slot *slot = choose_sealed_locked(loader);
    if (slot)
        decode_locked(loader, slot);
    else if (loader->waiting)
        fetch_locked(loader, loader->waiting);
    else
        return false;
    return true;
}

static void work_or_wait_locked(rnt_loader *loader)
{
    if (!work_locked(loader))
        pthread_cond_wait(&loader->pool.changed, &loader->pool.lock);
}

static void run_shift(rnt_job *job)
{
    shift *self = RNT_CONTAINER(job, shift, job);
    rnt_loader *loader = self->loader;
    RNT_LOCK(&loader->pool.lock);
    while (work_locked(loader))
        continue;
    LL_PREPEND(loader->free_shifts, self);
}

static void run_remote_fetch(rnt_job *job)
{
    rnt_batch *batch = RNT_CONTAINER(job, rnt_batch, job);
    rnt_loader *loader = batch->loader;
    RNT_LOCK(&loader->pool.lock);
    fetch_locked(loader, batch);
}

typedef enum launch_result { LAUNCHED, NO_ROOM, NO_MEMORY } launch_result;

static launch_result launch_locked(rnt_loader *loader, const rnt_picks *picks, rnt_account account)
{
    rnt_batch *batch = rnt_batch_create(picks);
    if (!batch)
        return NO_MEMORY;
    const void *key = batch->source->storage->host;
    rnt_host *host = batch->host = key ? rnt_hosts_get(&loader->hosts, batch->source->storage, loader->deadline) : NULL;
    bool ahead = account == RNT_ACCOUNT_AHEAD;
    bool crowded = host && !rnt_host_has_room(host, batch->plan.total_bytes, batch->charge, loader->pool.limit / 2);
    if (host && !ahead)
        host->reader_waits = crowded;
    if (crowded || (key && !host) || !rnt_pool_reserve(&loader->pool, batch->charge, &account)) {
        rnt_batch_discard(batch);
        return key && !host ? NO_MEMORY : NO_ROOM;
    }
    batch->loader = loader;
    batch->cargo->account = account;
    for (size_t i = 0; i < batch->n_slots; i++) {
        rnt_slot *slot = rnt_batch_slot(batch, i);
        slot->account = account;
        slot->run->slot = slot;
    }
    if (host) {
        rnt_host_begin(host, batch->plan.total_bytes, batch->charge);
        batch->job.run = run_remote_fetch;
        batch->started = ahead && rnt_workers_submit(loader->fetchers, &batch->job);
    } else {
        DL_APPEND(loader->waiting, batch);
        call_workers_locked(loader, ahead);
    }
    return LAUNCHED;
}

/* Returns whether a host, if there is one, can spare room for the largest batch that this allows. */
static bool start_picks_locked(rnt_loader *loader, const rnt_source *source, bool ahead, rnt_picks *picks)
{
    picks->max_runs = loader->page_by_page ? 1 : RNT_MAX_BATCH_RUNS;
    const rnt_host *host =
        source->storage->host ? rnt_hosts_get(&loader->hosts, source->storage, loader->deadline) : NULL;
    picks->parks = host && ahead;
    picks->max_sealed_bytes = host ? RNT_MIN(host->allowed_bytes / 2, REMOTE_BATCH_BYTES) : LOCAL_BATCH_BYTES;
    picks->max_charge = RNT_MIN(loader->pool.limit / 8, 4 * picks->max_sealed_bytes);
    picks->n = picks->sealed_bytes = picks->charge = 0;
    return !host ||
           (!host->reader_waits && rnt_host_has_room(host, picks->max_sealed_bytes, 0, loader->pool.limit / 2));
}

static bool needs_loading_locked(const rnt_column *column, const rnt_run *run)
{
    return run->page && !run->slot && (!run->spent || column->reread) && rnt_run_check(column, run, NULL) == RNT_OK;
}

static void set_wish_locked(rnt_column *column, struct rnt_wish wish)
{
    if (!column->wish.n_runs && wish.n_runs)
        DL_APPEND(column->source->active, column);
    if (column->wish.n_runs && !wish.n_runs)
        DL_DELETE(column->source->active, column);
    column->wish = wish;
}

/* Moves the next run that `column` wishes for into `picks`. False if they are full. */
static bool pick_wished_locked(rnt_column *column, rnt_picks *picks, uint64_t now)
{
    struct rnt_wish wish = column->wish;
    if (now > wish.time + WISH_STANDS)
        wish.n_runs = 0;
    bool picked = false, full = false;
    while (wish.n_runs && !picked && !full) {
        rnt_run *run = &column->runs[wish.next];
        if (needs_loading_locked(column, run)) {
            picked = rnt_picks_add(picks, column, run);
            full = !picked;
        }
        wish.next += full ? 0 : wish.backward ? SIZE_MAX : 1;
        wish.n_runs -= !full;
    }
    set_wish_locked(column, (struct rnt_wish){0});
    set_wish_locked(column, wish); /* at the back: the columns take turns, so a batch keeps to one part of the file */
    return !full;
}

static void grant_wishes_locked(rnt_loader *loader, rnt_source *source, uint64_t now)
{
    rnt_picks picks;
    while (start_picks_locked(loader, source, true, &picks)) {
        while (source->active && pick_wished_locked(source->active, &picks, now))
            continue;
        if (!picks.n || launch_locked(loader, &picks, RNT_ACCOUNT_AHEAD) != LAUNCHED)
            return;
    }
}

/* The decoded bytes that each sequential reader may have ahead of it, from `total` bytes of the pool. */
static size_t share_of(const rnt_loader *loader, size_t total, size_t most)
{
    int n_readers = atomic_load_explicit(&loader->n_readers, memory_order_relaxed);
    return RNT_MIN(total / (size_t)RNT_MAX(n_readers, 1), most);
}

static size_t decoding_window(const rnt_loader *loader)
{
    return share_of(loader, loader->pool.limit / 4, LOCAL_WINDOW_BYTES * loader->n_threads);
}

/* Has the parked pages decoded that the reader is about to reach. */
static void unpark_near_locked(rnt_loader *loader, rnt_column *column, size_t first, size_t n_runs, size_t step,
                               uint64_t nearer_bytes)
{
    size_t window = decoding_window(loader);
    for (size_t i = 0; i < n_runs && nearer_bytes < window; i++) {
        const rnt_run *run = &column->runs[first + i * step];
        if (run->slot && run->slot->state == RNT_SLOT_PARKED) {
            if (!unpark_locked(loader, run->slot, RNT_ACCOUNT_AHEAD))
                return;
            call_workers_locked(loader, 1);
        }
        nearer_bytes += i ? rnt_run_decoded_bytes(column, run) : 0; /* the reader may be at the very end of the first */
    }
}

/* How many of the runs, at least one, a remote window has room for. */
static size_t count_affordable(const rnt_column *column, size_t first, size_t n_runs, size_t step)
{
    size_t n = 0;
    for (size_t bytes = 0; n < n_runs && bytes < REMOTE_STORED_BYTES; n++) {
        const rnt_run *run = &column->runs[first + n * step];
        bytes += run->page ? rnt_run_sealed_bytes(run) : 0;
    }
    return n;
}

void rnt_loader_wish(rnt_loader *loader, rnt_column *column, uint64_t first_element, uint64_t n_elements,
                     uint64_t nearer_bytes, bool backward)
{
    size_t low = rnt_column_find_run(column, first_element);
    size_t high = rnt_column_find_run(column, first_element + n_elements - 1);
    size_t first = backward ? high : low, n_runs = RNT_MIN(high - low + 1, MAX_WISHED_RUNS);
    uint64_t now = rnt_now();
    size_t step = backward ? SIZE_MAX : 1, n_ready = 0;
    bool remote = column->source->storage->host;
    if (remote)
        n_runs = count_affordable(column, first, n_runs, step);
    RNT_LOCK(&loader->pool.lock);
    while (n_ready < n_runs && !needs_loading_locked(column, &column->runs[first + n_ready * step]))
        n_ready++;
    if (remote)
        unpark_near_locked(loader, column, first, n_ready, step, nearer_bytes);
    set_wish_locked(column, (struct rnt_wish){first + n_ready * step, n_runs - n_ready, backward, now});
    if (n_ready < n_runs && (n_runs - n_ready) * (remote ? REMOTE_REFILLS : LOCAL_REFILLS) >= n_runs)
        grant_wishes_locked(loader, column->source, now);
}

static launch_result demand_locked(rnt_loader *loader, rnt_column *column, size_t run, size_t last_run)
{
    rnt_picks picks;
    start_picks_locked(loader, column->source, false, &picks);
    column->reread |= column->runs[run].spent;
    for (size_t i = run; i <= last_run; i++)
        if (needs_loading_locked(column, &column->runs[i]) && !rnt_picks_add(&picks, column, &column->runs[i]))
            break;
    return launch_locked(loader, &picks, RNT_ACCOUNT_DEMAND);
}

/* Returns with the lock held again, but anything may have happened. */
static void let_go_locked(rnt_loader *loader, rnt_holder **holder)
{
    pthread_mutex_unlock(&loader->pool.lock);
    (*holder)->let_go(*holder);
    *holder = NULL;
    pthread_mutex_lock(&loader->pool.lock);
}

/* Takes a step towards the run's having a slot that needs no more memory, or waits until one may be possible. */
static rnt_status approach_locked(rnt_loader *loader, rnt_column *column, size_t index, size_t last_run,
                                  rnt_holder **holder, rnt_error *err)
{
    rnt_slot *slot = column->runs[index].slot;
    if (slot && slot->state == RNT_SLOT_PARKED) {
        if (unpark_locked(loader, slot, RNT_ACCOUNT_DEMAND))
            return RNT_OK;
        if (!*holder) {
            rnt_pool_drop(&loader->pool, slot); /* its own stored bytes may be what is in the way */
            return RNT_OK;
        }
    } else if (slot && !slot->batch->started && !*holder) {
        fetch_locked(loader, slot->batch);
        return RNT_OK;
    } else if (!slot) {
        RNT_TRY(rnt_run_check(column, &column->runs[index], err));
        launch_result result = demand_locked(loader, column, index, last_run);
        if (result != NO_ROOM)
            return result == LAUNCHED ? RNT_OK : rnt_fail_memory(err);
    }
    if (*holder)
        let_go_locked(loader, holder);
    else
        work_or_wait_locked(loader);
    return RNT_OK;
}

static bool has_its_memory(const rnt_slot *slot)
{
    return slot && slot->state != RNT_SLOT_PARKED && !(slot->batch && slot->batch->parks);
}

static rnt_status find_slot_locked(rnt_loader *loader, rnt_column *column, size_t index, size_t last_run,
                                   rnt_holder **holder, rnt_error *err)
{
    const rnt_run *run = &column->runs[index];
    rnt_slot *slot = run->slot;
    if (slot && !slot->n_pins && slot->status != RNT_OK && rnt_now() - slot->done_at > FAILURE_STANDS)
        rnt_pool_drop(&loader->pool, slot);
    bool hit = run->slot && run->slot->state == RNT_SLOT_DONE;
    rnt_count(column->source->counters, hit ? RNT_N_PAGE_HIT : RNT_N_PAGE_MISS, 1);
    rnt_status status = RNT_OK;
    while (!has_its_memory(run->slot) && status == RNT_OK)
        status = approach_locked(loader, column, index, last_run, holder, err);
    if (status != RNT_OK)
        rnt_run_blame(column, run, err);
    return status;
}

rnt_status rnt_loader_pin(rnt_loader *loader, rnt_column *column, size_t run, size_t last_run, rnt_holder *holder,
                          rnt_slot **out, rnt_error *err)
{
    RNT_LOCK(&loader->pool.lock);
    RNT_TRY(find_slot_locked(loader, column, run, last_run, &holder, err));
    rnt_slot *slot = column->runs[run].slot;
    rnt_pool_pin(&loader->pool, slot);
    while (slot->state != RNT_SLOT_DONE) {
        if (slot->state == RNT_SLOT_SEALED)
            decode_locked(loader, slot);
        else if (slot->state == RNT_SLOT_FETCHING && column->source->storage->host && holder)
            let_go_locked(loader, &holder);
        else if (slot->state == RNT_SLOT_FETCHING && !slot->batch->started)
            fetch_locked(loader, slot->batch);
        else
            work_or_wait_locked(loader);
    }
    if (slot->data) {
        *out = slot;
        return RNT_OK;
    }
    rnt_pool_unpin(&loader->pool, slot);
    return rnt_fail(err, slot->status, "%s", slot->message ? slot->message : "out of memory");
}

void rnt_loader_unpin(rnt_loader *loader, rnt_slot *slot, size_t n_served)
{
    RNT_LOCK(&loader->pool.lock);
    rnt_pool_unpin(&loader->pool, slot);
    slot->n_served += n_served;
    if (!slot->n_pins && slot->n_served >= slot->run->n_elements && !slot->column->reread) {
        slot->run->spent = true;
        rnt_pool_drop(&loader->pool, slot);
    }
}

static void forget_run_locked(rnt_loader *loader, const rnt_run *run)
{
    while (run->slot && run->slot->n_pins) {
        rnt_slot *slot = run->slot;
        if (slot->state == RNT_SLOT_SEALED) {
            DL_DELETE(loader->sealed, slot);
            finish_locked(loader, slot);
        } else if (slot->state == RNT_SLOT_FETCHING && !slot->batch->started) {
            fetch_locked(loader, slot->batch);
        } else {
            pthread_cond_wait(&loader->pool.changed, &loader->pool.lock);
        }
    }
    if (run->slot)
        rnt_pool_drop(&loader->pool, run->slot);
}

void rnt_loader_forget(rnt_loader *loader, rnt_source *source)
{
    if (!source->columns)
        return;
    RNT_LOCK(&loader->pool.lock);
    while (source->active)
        set_wish_locked(source->active, (struct rnt_wish){0});
    for (uint32_t i = 0; i < source->descriptor.shape->n_series; i++)
        for (size_t run = 0; source->columns[i] && run < source->columns[i]->n_runs; run++)
            forget_run_locked(loader, &source->columns[i]->runs[run]);
}

rnt_loader *rnt_loader_open(const rnt_options *options)
{
    unsigned n_threads = options->threads ? options->threads : rnt_cpu_count();
    rnt_loader *loader = calloc(1, sizeof *loader + n_threads * sizeof(shift));
    if (!loader)
        return NULL;
    loader->n_threads = n_threads;
    loader->page_by_page = options->page_by_page;
    loader->deadline = rnt_timeout_seconds(options) * RNT_SECOND;
    rnt_pool_init(&loader->pool, options->pool_bytes ? options->pool_bytes : DEFAULT_POOL_BYTES);
    for (unsigned i = 1; i < n_threads; i++) {
        loader->shifts[i] = (shift){.job.run = run_shift, .loader = loader};
        LL_PREPEND(loader->free_shifts, &loader->shifts[i]);
    }
    loader->decoders = rnt_workers_open(n_threads - 1);
    loader->fetchers = rnt_workers_open(MAX_REMOTE_THREADS);
    if (loader->decoders && loader->fetchers)
        return loader;
    rnt_loader_close(loader);
    return NULL;
}

void rnt_loader_close(rnt_loader *loader)
{
    if (!loader)
        return;
    rnt_workers_close(loader->fetchers);
    rnt_workers_close(loader->decoders);
    spare_decompressor *spare, *next;
    LL_FOREACH_SAFE(loader->decompressors, spare, next) {
        rnt_decompressor_clear(&spare->decompressor);
        free(spare);
    }
    rnt_hosts_clear(&loader->hosts);
    rnt_pool_clear(&loader->pool);
    free(loader);
}

void rnt_loader_count_reader(rnt_loader *loader, int change)
{
    atomic_fetch_add_explicit(&loader->n_readers, change, memory_order_relaxed);
}

size_t rnt_loader_window(const rnt_loader *loader, const rnt_source *source, uint64_t streak_bytes)
{
    bool remote = source->storage->host;
    size_t most = remote ? share_of(loader, loader->pool.limit / 2, REMOTE_WINDOW_BYTES) : decoding_window(loader);
    /* The window grows with the evidence, and faster where a miss costs a round trip. */
    return RNT_MIN(most, RNT_MIN(streak_bytes, most) * (remote ? 256 : 8));
}

unsigned rnt_loader_threads(const rnt_loader *loader)
{
    return loader->n_threads;
}

void rnt_loader_gauges(rnt_loader *loader, uint64_t *used_bytes, uint64_t *limit_bytes)
{
    RNT_LOCK(&loader->pool.lock);
    const size_t *used = loader->pool.used;
    *used_bytes = used[RNT_ACCOUNT_DEMAND] + used[RNT_ACCOUNT_AHEAD] + used[RNT_ACCOUNT_GUEST];
    *limit_bytes = loader->pool.limit;
}
