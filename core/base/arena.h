/* An arena: memory that is freed all at once. A zeroed arena is empty. Not thread-safe. */
#pragma once

#include "base/error.h"

typedef struct rnt_arena {
    struct rnt_arena_block *blocks;
    char *next;
    size_t left_bytes;
    size_t total_bytes;
} rnt_arena;

/* Zeroed room for `n` items, aligned to 8 bytes; NULL only when out of memory. */
void *rnt_arena_alloc(rnt_arena *arena, size_t n, size_t item_bytes);

/* Points `pointer` at `n` new items and yields it. */
#define RNT_ARENA_NEW(arena, pointer, n) ((pointer) = rnt_arena_alloc(arena, n, sizeof *(pointer)))

/* A copy of `bytes` bytes with a NUL after them. */
void *rnt_arena_copy(rnt_arena *arena, const void *data, size_t bytes);
RNT_PRINTF(2) char *rnt_arena_printf(rnt_arena *arena, const char *format, ...);
char *rnt_arena_join(rnt_arena *arena, const char *head, const char *middle, const char *tail);

void rnt_arena_clear(rnt_arena *arena);
#define RNT_AUTO_ARENA __attribute__((cleanup(rnt_arena_clear))) rnt_arena
