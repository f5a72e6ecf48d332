#include "base/arena.h"

#include "base/arith.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct rnt_arena_block {
    struct rnt_arena_block *next;
    uint64_t data[];
};

static char *add_block(rnt_arena *arena, size_t bytes)
{
    struct rnt_arena_block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    arena->total_bytes += bytes;
    return (char *)block->data;
}

void *rnt_arena_alloc(rnt_arena *arena, size_t n, size_t item_bytes)
{
    size_t bytes;
    if (rnt_mul_overflows(n, item_bytes, &bytes) || bytes > SIZE_MAX / 2)
        return NULL;
    bytes = rnt_round_up(RNT_MAX(bytes, 1), 8);
    if (bytes > arena->left_bytes) {
        /* Blocks grow with the arena, so that a chain of many small ones stays small. */
        size_t block_bytes = RNT_MIN(RNT_KIB + arena->total_bytes / 4, RNT_MIB);
        if (bytes > block_bytes / 2)
            return add_block(arena, bytes);
        char *data = add_block(arena, block_bytes);
        if (!data)
            return NULL;
        arena->next = data;
        arena->left_bytes = block_bytes;
    }
    arena->next += bytes;
    arena->left_bytes -= bytes;
    return arena->next - bytes;
}

void *rnt_arena_copy(rnt_arena *arena, const void *data, size_t bytes)
{
    void *copy = rnt_arena_alloc(arena, bytes + 1, 1);
    return copy && bytes ? memcpy(copy, data, bytes) : copy;
}

char *rnt_arena_printf(rnt_arena *arena, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int bytes = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (bytes < 0)
        return NULL;
    char *copy = rnt_arena_copy(arena, text, (size_t)bytes);
    free(text);
    return copy;
}

void rnt_arena_clear(rnt_arena *arena)
{
    for (struct rnt_arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (rnt_arena){0};
}

char *rnt_arena_join(rnt_arena *arena, const char *head, const char *middle, const char *tail)
{
    char *text = rnt_arena_alloc(arena, strlen(head) + strlen(middle) + strlen(tail) + 1, 1);
    if (text)
        stpcpy(stpcpy(stpcpy(text, head), middle), tail);
    return text;
}
