/* Collects the bytes of one read, in order: in the caller's buffer or, where it may, as spans of pinned pages. It
 * copies those into the buffer and lets go of them whenever holding them might keep somebody waiting. */
#pragma once

#include "read/loader.h"

typedef struct rnt_gather {
    rnt_holder holder;
    rnt_loader *loader;
    uint8_t *buffer;
    size_t bytes; /* collected so far */
    bool borrow;
    bool once; /* the reader will not want these bytes again */
    size_t n_spans;
    rnt_span spans[RNT_MAX_SPANS];
    struct {
        rnt_slot *slot; /* NULL for a span of the buffer */
        size_t n_elements;
    } pins[RNT_MAX_SPANS];
} rnt_gather;

void rnt_gather_init(rnt_gather *gather, rnt_loader *loader, void *buffer, bool borrow, bool once);

/* Unpins all pages; the spans are then void. */
void rnt_gather_clear(rnt_gather *gather);
#define RNT_AUTO_GATHER __attribute__((cleanup(rnt_gather_clear))) rnt_gather

/* Adds `bytes` bytes that the caller writes to the result. */
void *rnt_gather_extend(rnt_gather *gather, size_t bytes);

/* Adds `bytes` bytes at `data`, which complete `n_elements` elements of a pinned page, and takes over the pin. */
void rnt_gather_add_page(rnt_gather *gather, rnt_slot *slot, size_t n_elements, const void *data, size_t bytes);

/* Unpins a page of which `n_elements` elements have gone into the read. */
void rnt_gather_unpin(const rnt_gather *gather, rnt_slot *slot, size_t n_elements);
