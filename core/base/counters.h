/* The counters behind .metrics. A set passes each count on to its parent, so totals outlive their parts. */
#pragma once

#include "base/clock.h"

#include <stdatomic.h>

typedef enum rnt_counter {
    RNT_N_READ_V,
    RNT_N_READ,
    RNT_SZ_READ_PAYLOAD,
    RNT_SZ_READ_OVERHEAD,
    RNT_N_CLUSTER_LOADED,
    RNT_N_PAGE_LOADED,
    RNT_TIME_WALL_READ,
    RNT_TIME_CPU_READ,
    RNT_SZ_UNZIP,
    RNT_N_PAGE_POPULATED,
    RNT_TIME_WALL_UNZIP,
    RNT_TIME_CPU_UNZIP,
    RNT_SZ_SKIP,
    RNT_N_TRANSACTION,
    RNT_N_READ_META,
    RNT_SZ_READ_META,
    RNT_SZ_SERVED,
    RNT_N_PAGE_HIT,
    RNT_N_PAGE_MISS,
    RNT_N_PAGE_EVICTED,
    RNT_N_PAGE_PREFETCH_UNUSED,
    RNT_N_CHECKSUM_FAILURE,
    RNT_N_RETRY,
    RNT_N_COUNTERS
} rnt_counter;

typedef struct rnt_counters {
    struct rnt_counters *parent; /* borrowed, or NULL */
    _Atomic uint64_t values[RNT_N_COUNTERS];
} rnt_counters;

/* `counters` may be NULL. */
void rnt_count(rnt_counters *counters, rnt_counter counter, uint64_t amount);
uint64_t rnt_counters_get(const rnt_counters *counters, rnt_counter counter);
/* Zeroes this set alone. */
void rnt_counters_reset(rnt_counters *counters);

/* Wall time, and the CPU time of the calling thread. */
typedef struct rnt_stopwatch {
    uint64_t wall, cpu;
} rnt_stopwatch;

rnt_stopwatch rnt_stopwatch_start(void);
rnt_stopwatch rnt_stopwatch_elapsed(rnt_stopwatch start);
void rnt_count_time(rnt_counters *counters, rnt_counter wall, rnt_counter cpu, rnt_stopwatch start);
