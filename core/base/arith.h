/* Arithmetic on numbers that a file supplies, and the small helpers that C lacks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RNT_KIB ((size_t)1 << 10)
#define RNT_MIB ((size_t)1 << 20)
#define RNT_GIB ((uint64_t)1 << 30)

#define RNT_COUNT(array) (sizeof(array) / sizeof(array)[0])
#define RNT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RNT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define RNT_CONTAINER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define rnt_add_overflows(a, b, sum) __builtin_add_overflow(a, b, sum)
#define rnt_mul_overflows(a, b, product) __builtin_mul_overflow(a, b, product)

/* Whether `bytes` bytes at `offset` end at or before `limit`. */
static inline bool rnt_fits(uint64_t offset, uint64_t bytes, uint64_t limit)
{
    return offset <= limit && bytes <= limit - offset;
}

static inline uint64_t rnt_divide_up(uint64_t value, uint64_t unit)
{
    return value / unit + (value % unit != 0);
}

static inline uint64_t rnt_round_up(uint64_t value, uint64_t unit)
{
    return rnt_divide_up(value, unit) * unit;
}

/* The last of `n` ascending keys, `stride` bytes apart, that is at most `value`. The first must be. */
static inline size_t rnt_find_floor(const uint64_t *keys, size_t stride, size_t n, uint64_t value)
{
    size_t low = 0;
    while (n > 1) {
        size_t half = n / 2;
        if (*(const uint64_t *)(const void *)((const char *)keys + (low + half) * stride) <= value)
            low += half;
        n -= half;
    }
    return low;
}

/* Folds `value` into a hash, for tables that compare in full afterwards. */
static inline uint64_t rnt_hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}
