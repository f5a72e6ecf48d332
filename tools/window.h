/* A bounded buffer that slides over a column file, for one thread that reads its elements mostly in order. */
#pragma once

#include "cli.h"

typedef struct window {
    rnt_file *file; /* borrowed */
    const char *path;
    size_t element_bytes, max_elements;
    uint64_t end_hint; /* no element from here on is read before it is asked for */
    uint64_t first;
    size_t n_elements, capacity;
    char *data;
} window;

/* Says that the elements from `first` up to `end` come next, and has them loaded. */
void window_expect(window *self, uint64_t first, uint64_t end);

/* Moves the window to start at `index`, and to hold at least `n` elements, which must be few. */
RNT_CHECKED rnt_status window_move(window *self, uint64_t index, size_t n, rnt_error *err);

static inline bool window_holds(const window *self, uint64_t index, size_t n)
{
    return index - self->first < self->n_elements && n <= self->n_elements - (index - self->first);
}
