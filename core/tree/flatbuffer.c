#include "tree/flatbuffer.h"

#include "base/utf8.h"

#include <string.h>

/* Pads until `offset` bytes further on is a multiple of `alignment`. */
static void align(rnt_buf *buf, size_t alignment, size_t offset)
{
    rnt_buf_fill(buf, 0, -(buf->bytes + offset) % alignment);
}

static size_t append(rnt_buf *buf, uint64_t value, size_t bytes)
{
    align(buf, bytes, 0);
    size_t position = buf->bytes;
    rnt_buf_append(buf, &value, bytes);
    return position;
}

void rnt_flat_put(rnt_buf *buf, size_t position, uint64_t value, size_t bytes)
{
    if (!buf->failed)
        memcpy((char *)buf->data + position, &value, bytes);
}

static void fill_hole(rnt_buf *buf, size_t hole, size_t target)
{
    rnt_flat_put(buf, hole, target - hole, 4);
}

size_t rnt_flat_root(rnt_buf *buf)
{
    return append(buf, 0, 4);
}

void rnt_flat_table(rnt_buf *buf, size_t hole, const rnt_flat_field *fields, size_t n_fields)
{
    /* The vtable: its own size, that of the table, and where in the table each field lies. */
    size_t vtable = append(buf, 4 + 2 * n_fields, 2);
    rnt_buf_fill(buf, 0, 2 + 2 * n_fields);
    align(buf, 4, 0);
    size_t table = append(buf, buf->bytes - vtable, 4);
    fill_hole(buf, hole, table);
    for (size_t i = 0; i < n_fields; i++) {
        if (!fields[i].bytes)
            continue;
        size_t position = append(buf, fields[i].value, fields[i].bytes);
        rnt_flat_put(buf, vtable + 4 + 2 * i, position - table, 2);
        if (fields[i].hole)
            *fields[i].hole = position;
    }
    rnt_flat_put(buf, vtable + 2, buf->bytes - table, 2);
}

size_t rnt_flat_vector(rnt_buf *buf, size_t hole, size_t n, size_t item_bytes)
{
    align(buf, 8, 4);
    fill_hole(buf, hole, append(buf, n, 4));
    size_t first = buf->bytes;
    rnt_buf_fill(buf, 0, n * item_bytes);
    return first;
}

void rnt_flat_string(rnt_buf *buf, size_t hole, const char *text)
{
    size_t start = append(buf, 0, 4);
    fill_hole(buf, hole, start);
    rnt_utf8_append(buf, text, strlen(text), RNT_UTF8_ESCAPE);
    rnt_flat_put(buf, start, buf->bytes - start - 4, 4);
    rnt_buf_fill(buf, 0, 1);
}
