#include "base/counters.h"

void rnt_count(rnt_counters *counters, rnt_counter counter, uint64_t amount)
{
    for (; counters; counters = counters->parent)
        atomic_fetch_add_explicit(&counters->values[counter], amount, memory_order_relaxed);
}

uint64_t rnt_counters_get(const rnt_counters *counters, rnt_counter counter)
{
    return atomic_load_explicit(&counters->values[counter], memory_order_relaxed);
}

void rnt_counters_reset(rnt_counters *counters)
{
    for (int i = 0; i < RNT_N_COUNTERS; i++)
        atomic_store_explicit(&counters->values[i], 0, memory_order_relaxed);
}

rnt_stopwatch rnt_stopwatch_start(void)
{
    return (rnt_stopwatch){.wall = rnt_now(), .cpu = rnt_clock(CLOCK_THREAD_CPUTIME_ID)};
}

rnt_stopwatch rnt_stopwatch_elapsed(rnt_stopwatch start)
{
    rnt_stopwatch now = rnt_stopwatch_start();
    return (rnt_stopwatch){.wall = now.wall - start.wall, .cpu = now.cpu - start.cpu};
}

void rnt_count_time(rnt_counters *counters, rnt_counter wall, rnt_counter cpu, rnt_stopwatch start)
{
    rnt_stopwatch elapsed = rnt_stopwatch_elapsed(start);
    rnt_count(counters, wall, elapsed.wall);
    rnt_count(counters, cpu, elapsed.cpu);
}
