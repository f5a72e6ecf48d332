/* A batch: pages of one source that are fetched by one vector read into one buffer. */
#pragma once

#include "base/workers.h"
#include "read/pool.h"
#include "storage/coalesce.h"

#define RNT_MAX_BATCH_RUNS 1024

typedef struct rnt_batch {
    rnt_job job;
    struct rnt_loader *loader;
    rnt_source *source;
    struct rnt_host *host; /* NULL if local */
    rnt_cargo *cargo;
    size_t charge; /* of the cargo, the slots and the storage's copy */
    size_t copy_charge;
    bool parks, started;
    rnt_read_plan plan;
    size_t n_slots;
    rnt_range **wanted; /* the `sealed` of each slot */
    struct rnt_batch *prev, *next;
} rnt_batch;

static inline rnt_slot *rnt_batch_slot(const rnt_batch *batch, size_t index)
{
    return RNT_CONTAINER(batch->wanted[index], rnt_slot, sealed);
}

/* The runs chosen for a batch. */
typedef struct rnt_picks {
    bool parks; /* their pages are not to be decoded yet */
    size_t max_runs, max_sealed_bytes, max_charge;
    size_t n, sealed_bytes, charge;
    struct {
        rnt_column *column;
        rnt_run *run;
    } items[RNT_MAX_BATCH_RUNS];
} rnt_picks;

/* Adds a run that has a sound page and no slot, unless the batch is full. An empty batch takes any. */
bool rnt_picks_add(rnt_picks *picks, rnt_column *column, rnt_run *run);

/* Makes the batch and its slots, which the pool does not know of yet. NULL when out of memory. */
rnt_batch *rnt_batch_create(const rnt_picks *picks);
void rnt_batch_discard(rnt_batch *batch);

/* What a slot is charged once its page is decoded. */
size_t rnt_slot_resting_charge(const rnt_column *column, const rnt_run *run);
/* And until then, unless it is parked. */
size_t rnt_slot_loading_charge(const rnt_column *column, const rnt_run *run);

/* Takes the buffer and fills it; a slot that cannot be filled gets a status and a message. Needs no lock. */
void rnt_batch_fetch(rnt_batch *batch, rnt_buffers *buffers, bool count_clusters);

/* Records why a slot has no data. */
void rnt_slot_fail(rnt_slot *slot, rnt_status status, const rnt_error *cause);
