#include "read/batch.h"

#include "format/blob.h"
#include "read/unseal.h"

/* Reading this much for nothing from a remote source takes less time than the requests that it saves. */
#define FREE_REMOTE_GAP_BYTES (256 * RNT_KIB)

size_t rnt_slot_resting_charge(const rnt_column *column, const rnt_run *run)
{
    return sizeof(rnt_slot) + rnt_buffer_capacity(rnt_run_decoded_bytes(column, run));
}

size_t rnt_slot_loading_charge(const rnt_column *column, const rnt_run *run)
{
    return rnt_slot_resting_charge(column, run) + rnt_buffer_capacity(rnt_run_scratch_bytes(column, run));
}

static size_t first_charge(const rnt_picks *picks, const rnt_column *column, const rnt_run *run)
{
    return picks->parks ? sizeof(rnt_slot) : rnt_slot_loading_charge(column, run);
}

bool rnt_picks_add(rnt_picks *picks, rnt_column *column, rnt_run *run)
{
    size_t sealed_bytes = rnt_run_sealed_bytes(run), charge = sealed_bytes + first_charge(picks, column, run);
    bool alone = rnt_run_is_split(column, run);
    if (picks->n && (alone || picks->n >= picks->max_runs || picks->charge + charge > picks->max_charge ||
                     picks->sealed_bytes + sealed_bytes > picks->max_sealed_bytes))
        return false;
    picks->items[picks->n].column = column;
    picks->items[picks->n++].run = run;
    picks->sealed_bytes += sealed_bytes;
    picks->charge += charge;
    if (alone)
        picks->max_runs = 1;
    return true;
}

void rnt_batch_discard(rnt_batch *batch)
{
    for (size_t i = 0; i < batch->n_slots; i++)
        free(rnt_batch_slot(batch, i));
    free(batch->cargo);
    free(batch);
}

rnt_batch *rnt_batch_create(const rnt_picks *picks)
{
    rnt_batch *batch = calloc(1, sizeof *batch + picks->n * (sizeof(rnt_range) + sizeof(rnt_range *)));
    if (!batch || !(batch->cargo = malloc(sizeof *batch->cargo))) {
        free(batch);
        return NULL;
    }
    batch->parks = picks->parks;
    batch->source = picks->items[0].column->source;
    batch->plan.reads = (rnt_range *)(batch + 1);
    batch->wanted = (rnt_range **)(batch->plan.reads + picks->n);
    for (size_t i = 0; i < picks->n; i++) {
        rnt_slot *slot = malloc(sizeof *slot);
        if (!slot) {
            rnt_batch_discard(batch);
            return NULL;
        }
        *slot = (rnt_slot){.column = picks->items[i].column,
                           .run = picks->items[i].run,
                           .n_pins = 1,
                           .batch = batch,
                           .cargo = batch->cargo};
        slot->sealed = (rnt_range){.offset = slot->run->page->offset, .bytes = rnt_run_sealed_bytes(slot->run)};
        slot->charge = first_charge(picks, slot->column, slot->run);
        batch->charge += slot->charge;
        batch->wanted[batch->n_slots++] = &slot->sealed;
    }
    rnt_read_plan_make(&batch->plan, batch->wanted, batch->n_slots,
                       batch->source->storage->host ? RNT_MIN(FREE_REMOTE_GAP_BYTES * picks->n, picks->max_charge) : 0);
    *batch->cargo = (rnt_cargo){.bytes = batch->plan.total_bytes, .n_slots = batch->n_slots};
    size_t capacity = rnt_buffer_capacity(batch->plan.total_bytes);
    batch->copy_charge = batch->source->storage->copies ? capacity : 0;
    batch->charge += capacity + batch->copy_charge;
    return batch;
}

void rnt_slot_fail(rnt_slot *slot, rnt_status status, const rnt_error *cause)
{
    rnt_error error = *cause;
    rnt_run_blame(slot->column, slot->run, &error);
    slot->status = status;
    slot->message = strdup(error.message);
}

/* Every read of pages passes through here, and is counted. */
static rnt_status fetch(void *context, const rnt_range *ranges, size_t n_ranges, rnt_error *err)
{
    rnt_source *source = context;
    rnt_counters *counters = source->counters;
    for (size_t i = 0; i < n_ranges; i++) {
        RNT_TRY(rnt_storage_check(source->storage, ranges[i].offset, ranges[i].bytes, err));
        uint64_t start = ranges[i].offset, before = atomic_exchange(&source->read_end, start + ranges[i].bytes);
        rnt_count(counters, RNT_SZ_SKIP, !before ? 0 : start > before ? start - before : before - start);
    }
    rnt_stopwatch start = rnt_stopwatch_start();
    rnt_status status = source->storage->ops->read(source->storage, ranges, n_ranges, counters, err);
    rnt_count_time(counters, RNT_TIME_WALL_READ, RNT_TIME_CPU_READ, start);
    rnt_count(counters, RNT_N_READ_V, 1);
    rnt_count(counters, RNT_N_READ, n_ranges);
    return status;
}

static rnt_status fetch_all(rnt_batch *batch, rnt_error *err)
{
    RNT_TRY_ALLOC(batch->cargo->buffer, err);
    rnt_source *source = batch->source;
    const rnt_slot *first = rnt_batch_slot(batch, 0);
    rnt_read_plan_place(&batch->plan, batch->wanted, batch->n_slots, batch->cargo->buffer);
    if (rnt_run_is_split(first->column, first->run))
        RNT_TRY(rnt_blob_join(&first->sealed, source->descriptor.anchor.max_key_bytes, fetch, source, err));
    else
        RNT_TRY(fetch(source, batch->plan.reads, batch->plan.n_reads, err));
    rnt_count(source->counters, RNT_SZ_READ_PAYLOAD, batch->plan.payload_bytes);
    rnt_count(source->counters, RNT_SZ_READ_OVERHEAD, batch->plan.total_bytes - batch->plan.payload_bytes);
    rnt_count(source->counters, RNT_N_PAGE_LOADED, batch->n_slots);
    return RNT_OK;
}

/* A cluster counts as loaded when the first page of some of its columns is. */
static size_t count_clusters_begun(const rnt_batch *batch)
{
    size_t n = 0;
    for (size_t i = 0, counted = SIZE_MAX; i < batch->n_slots; i++) {
        const rnt_slot *slot = rnt_batch_slot(batch, i);
        const rnt_run *run = slot->run;
        if (run->cluster != counted &&
            (rnt_column_starts_cluster(slot->column, (size_t)(run - slot->column->runs)) || !run[-1].page)) {
            counted = run->cluster;
            n++;
        }
    }
    return n;
}

void rnt_batch_fetch(rnt_batch *batch, rnt_buffers *buffers, bool count_clusters)
{
    rnt_error error;
    rnt_source *source = batch->source;
    batch->cargo->buffer = rnt_buffer_take(buffers, batch->plan.total_bytes);
    rnt_status status = fetch_all(batch, &error);
    if (status == RNT_OK) {
        rnt_count(source->counters, RNT_N_CLUSTER_LOADED, count_clusters ? count_clusters_begun(batch) : 0);
        return;
    }
    /* A bad spot on a disk must not fail the pages around it. */
    bool try_each = status == RNT_EIO && batch->n_slots > 1 && !source->storage->host;
    for (size_t i = 0; i < batch->n_slots; i++) {
        if (try_each && (status = fetch(source, batch->wanted[i], 1, &error)) == RNT_OK) {
            rnt_count(source->counters, RNT_SZ_READ_PAYLOAD, batch->wanted[i]->bytes);
            rnt_count(source->counters, RNT_N_PAGE_LOADED, 1);
        } else {
            rnt_slot_fail(rnt_batch_slot(batch, i), status, &error);
        }
    }
}
