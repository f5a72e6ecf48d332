/* One ntuple in one file, ready to have its pages read. Thread-safe once open. */
#pragma once

#include "format/descriptor.h"

typedef struct rnt_source {
    rnt_storage *storage; /* borrowed */
    rnt_descriptor descriptor;
    uint64_t *scope_totals;    /* how many things each scope holds; 0 for a blind one */
    rnt_counters *counters;    /* borrowed; its owner sets it before the first read */
    _Atomic uint64_t read_end; /* of the last read of pages; 0 before the first */

    pthread_mutex_t lock; /* guards the next three, which fill on first use */
    rnt_arena arena;
    struct rnt_column **columns; /* by series */
    uint64_t **scope_starts;     /* by scope */

    struct rnt_column *active; /* the columns that wish for more pages; guarded by the pool's lock */
} rnt_source;

/* `out` starts zeroed, and must be cleared after a failure too. */
RNT_CHECKED rnt_status rnt_source_open(rnt_meta *meta, const rnt_anchor_place *place, rnt_schemas *schemas,
                                       rnt_source *out, rnt_error *err);

/* The loader must have forgotten the source first. */
void rnt_source_clear(rnt_source *source);

static inline bool rnt_source_is_blind(const rnt_source *source, uint32_t scope)
{
    return scope && source->descriptor.shape->scope_series[scope] == RNT_NONE;
}

/* For each cluster, and for the end, how many things of a scope that is not blind come before it. Fails if the
 * scope's columns disagree on that. */
RNT_CHECKED rnt_status rnt_source_scope_starts(rnt_source *source, uint32_t scope, const uint64_t **out,
                                               rnt_error *err);

/* The size of a series' pages in the file, with shared pages counted each time. */
uint64_t rnt_source_stored_bytes(const rnt_source *source, const rnt_series *series);
