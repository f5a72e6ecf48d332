/* Watches the reads of one open file, and tells the loader what its readers will want next. Thread-safe. */
#pragma once

#include "read/stream.h"
#include "tree/sweep.h"

/* A long read goes in steps, each of which has the next ones loaded ahead. */
#define RNT_STEP_BYTES (2 * RNT_MIB)

/* Start from the first three members and RNT_STREAMS_INIT. */
typedef struct rnt_lookout {
    rnt_loader *loader;
    rnt_content *content;
    bool sequential; /* by the reader's word */
    rnt_streams streams;
    atomic_bool counted; /* among the loader's sequential readers */
    rnt_sweep sweep;
    _Atomic uint64_t wished_end; /* in a sequential file that interleaves arrays */
} rnt_lookout;

void rnt_lookout_clear(rnt_lookout *lookout);

typedef struct rnt_read {
    rnt_lookout *lookout;
    uint64_t offset, end;
    uint64_t streak_bytes; /* 0 for a random read */
    bool backward;
} rnt_read;

/* A read inside the file is about to start. The caller has no page pinned. */
rnt_read rnt_lookout_begin(rnt_lookout *lookout, uint64_t offset, uint64_t end);

/* It is about to take `bytes` bytes at offset `at` from the array of `extent`. May let go of the pins of `holder`. */
void rnt_lookout_step(const rnt_read *read, const rnt_extent *extent, uint64_t at, size_t bytes, rnt_holder *holder);

/* As rnt_file_prefetch. */
void rnt_lookout_prefetch(const rnt_lookout *lookout, uint64_t offset, uint64_t bytes);
