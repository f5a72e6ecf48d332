/* What every timed reader does with its bytes, and where the random ones read. For C and C++.
 *
 * The sum of a column file is that of its elements, as unsigned integers, modulo 2^64 for those of 8 bytes and 2^32
 * for the others. It does not depend on how the file is cut into reads, and the loops vectorise. */
#ifndef BENCH_SUMS_H
#define BENCH_SUMS_H

#include <stdint.h>
#include <string.h>

static inline uint64_t sum_add(uint64_t sum, uint64_t more, size_t width)
{
    return width == 8 ? sum + more : (uint32_t)(sum + more);
}

static inline uint64_t sum_elements(const void *data, size_t bytes, size_t width)
{
    const unsigned char *at = (const unsigned char *)data;
    uint64_t wide = 0, word;
    uint32_t narrow = 0, half;
    if (width == 8)
        for (size_t i = 0; i < bytes / 8; i++)
            memcpy(&word, at + 8 * i, 8), wide += word;
    else if (width == 4)
        for (size_t i = 0; i < bytes / 4; i++)
            memcpy(&half, at + 4 * i, 4), narrow += half;
    else
        for (size_t i = 0; i < bytes; i++)
            narrow += at[i];
    return wide + narrow;
}

/* Knuth's MMIX generator. */
static inline uint64_t next_block(uint64_t *state, uint64_t n_blocks)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*state >> 24) % n_blocks;
}

#endif
