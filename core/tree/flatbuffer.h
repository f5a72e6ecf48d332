/* Just enough of FlatBuffers for Arrow's metadata. It writes front to back: a table first, with holes for what it
 * refers to, and then those things, each of which fills its hole. Positions count from the start of the buffer, which
 * must lie on a multiple of 8 in the file. After a failed allocation nothing more is written. */
#pragma once

#include "base/buf.h"

/* A field of a table. One of 0 bytes is absent. */
typedef struct rnt_flat_field {
    unsigned bytes;
    uint64_t value;
    size_t *hole; /* of a reference: receives its position */
} rnt_flat_field;

#define RNT_FLAT_REFERENCE(position) ((rnt_flat_field){.bytes = 4, .hole = (position)})

/* Writes the hole for the root table. */
size_t rnt_flat_root(rnt_buf *buf);

/* `fields` are in the order of their ids. */
void rnt_flat_table(rnt_buf *buf, size_t hole, const rnt_flat_field *fields, size_t n_fields);
#define RNT_FLAT_TABLE(buf, hole, ...)                         \
    rnt_flat_table(buf, hole, (rnt_flat_field[]){__VA_ARGS__}, \
                   sizeof(rnt_flat_field[]){__VA_ARGS__} / sizeof(rnt_flat_field))

/* Writes a vector of `n` zeroed items, aligned to 8, and returns the position of the first. */
size_t rnt_flat_vector(rnt_buf *buf, size_t hole, size_t n, size_t item_bytes);

/* A string must be UTF-8, so a byte that is not becomes %XX. */
void rnt_flat_string(rnt_buf *buf, size_t hole, const char *text);

/* Overwrites `bytes` bytes at `position` with a little-endian number. */
void rnt_flat_put(rnt_buf *buf, size_t position, uint64_t value, size_t bytes);
