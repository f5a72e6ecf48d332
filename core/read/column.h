/* A series of one source as a single array: a list of runs, each a page or the zeros of a deferred column. */
#pragma once

#include "base/arith.h"
#include "read/source.h"

typedef struct rnt_run {
    uint64_t first, n_elements; /* counted over the whole source; a run is never empty */
    const rnt_page *page;       /* NULL for zeros */
    uint32_t cluster, column_id;
    _Atomic uint64_t last_offset; /* of an index page, plus 1; 0 until it has been decoded once */
    /* Guarded by the pool's lock. */
    struct rnt_slot *slot;
    bool spent;        /* read once to its end, and dropped */
    uint8_t n_decodes; /* stops counting once the page is spilled */
} rnt_run;

typedef struct rnt_column {
    rnt_source *source;
    const rnt_series *series;
    size_t element_bytes; /* decoded */
    rnt_run *runs;        /* followed by one more, whose `first` and `cluster` are the ends */
    size_t n_runs;
    const uint64_t **item_starts;   /* for each scope that an index or switch counts; NULL for a blind one */
    _Atomic uint64_t *items_before; /* what items.c has worked out */

    /* Guarded by the pool's lock. */
    bool reread; /* a spent run was wanted again, so pages stay from now on */
    struct rnt_wish {
        size_t next, n_runs; /* to load ahead; the column is in its source's active list while there are any */
        bool backward;
        uint64_t time;
    } wish;
    struct rnt_column *prev, *next;
} rnt_column;

/* The column of a series, which lasts as long as the source. Fails if its page lists contradict the others. */
RNT_CHECKED rnt_status rnt_column_get(rnt_source *source, uint32_t series, rnt_column **out, rnt_error *err);

/* The run that holds `element`; `n_runs` for the end. */
static inline size_t rnt_column_find_run(const rnt_column *column, uint64_t element)
{
    return rnt_find_floor(&column->runs->first, sizeof *column->runs, column->n_runs + 1, element);
}

static inline bool rnt_column_starts_cluster(const rnt_column *column, size_t run)
{
    return !run || column->runs[run].cluster != column->runs[run - 1].cluster;
}

static inline const rnt_column_format *rnt_run_format(const rnt_column *column, const rnt_run *run)
{
    return &column->source->descriptor.schema->columns[run->column_id].format;
}

/* Puts the file, ntuple, field, column, cluster and page of a run in front of the message. */
void rnt_run_blame(const rnt_column *column, const rnt_run *run, rnt_error *err);

/* Whether two series of a source decode the same stored pages in the same way, and a hash that agrees with that. */
bool rnt_series_same_pages(const rnt_source *source, uint32_t first, uint32_t second);
uint64_t rnt_series_hash_pages(const rnt_source *source, uint32_t series);
