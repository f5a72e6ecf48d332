/* The inside of a row_writer: the elements that it reads through its windows, and the text that it has so far. */
#pragma once

#include "row_layout.h"

enum { TEXT_BYTES = 16 << 20 }; /* at which a writer hands over its text */

/* A failure is sticky: elements then read as zeros, and the line in hand is dropped. */
struct row_writer {
    const row_layout *layout;
    row_sink *sink;
    void *context;
    window *windows;
    text out;
    size_t n_flushes;
    rnt_status status;
    rnt_error error;
};

/* `n` elements, of at most 16 bytes together. */
static inline const char *elements(row_writer *self, size_t column, uint64_t index, size_t n)
{
    static const char zeros[16];
    window *from = &self->windows[column];
    if (!window_holds(from, index, n) &&
        (self->status != RNT_OK || (self->status = window_move(from, index, n, &self->error)) != RNT_OK))
        return zeros;
    return from->data + (index - from->first) * from->element_bytes;
}

#define LOAD(type, pointer)                      \
    ({                                           \
        type loaded_;                            \
        memcpy(&loaded_, pointer, sizeof(type)); \
        loaded_;                                 \
    })

typedef struct range {
    uint64_t first, end;
} range;

void fail_damaged(row_writer *self, const node *at, const char *what);

/* The items of one instance of a list or array. */
static inline range items_of(row_writer *self, const node *at, uint64_t index)
{
    if (at->field->kind == RNT_FIELD_ARRAY)
        return (range){index * at->field->array_size, (index + 1) * at->field->array_size};
    range items = LOAD(range, elements(self, at->column, index, 2));
    if (items.first <= items.end)
        return items;
    fail_damaged(self, at, "the offsets decrease");
    return (range){0};
}

/* The alternative that a variant holds, and its instance; NULL for no value. */
static inline const node *alternative_of(row_writer *self, const node *at, uint64_t index, uint64_t *instance)
{
    uint8_t tag = (uint8_t)*elements(self, at->column, index, 1);
    *instance = LOAD(uint64_t, elements(self, at->index_column, index, 1));
    if (tag != UINT8_MAX && tag >= at->field->n_children)
        fail_damaged(self, at, "a tag names no alternative");
    return tag < at->field->n_children && self->status == RNT_OK ? &at->children[tag] : NULL;
}

/* Tells the windows how far the entries `wanted` reach. */
void bound_windows(row_writer *self, range wanted);

static inline void put(row_writer *self, char c)
{
    *text_room(&self->out, 1) = c;
    self->out.bytes++;
}

/* Whether to go on. */
static inline bool flush_if_long(row_writer *self)
{
    if (self->out.bytes >= TEXT_BYTES && self->status == RNT_OK) {
        self->status = self->sink(self->context, &self->out, &self->error);
        self->n_flushes++;
    }
    return self->status == RNT_OK;
}
