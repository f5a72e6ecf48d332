/* Clocks, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define RNT_SECOND UINT64_C(1000000000)

static inline uint64_t rnt_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * RNT_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t rnt_now(void)
{
    return rnt_clock(CLOCK_MONOTONIC);
}
