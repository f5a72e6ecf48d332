/* The elements of one column file, over all the members of a chain. Thread-safe. */
#pragma once

#include "tree/chain.h"

typedef struct rnt_array {
    rnt_chain *chain;
    const rnt_binding *bindings; /* by variety */
    rnt_transform transform;
    rnt_type type;
    unsigned n_bases;       /* scopes that the transform counts across members */
    uint64_t n_elements;    /* without the 0 that offsets start with */
    struct rnt_array *link; /* what to read instead: itself, or an earlier array that is the same */
    struct rnt_array *next;
    uint32_t node, npy_node;      /* of its files, if it is its own link */
    _Atomic uint64_t swept_bytes; /* what a sweep has read up to its start, until a reader takes that up */

    pthread_mutex_t lock; /* guards all below, which fill on first use; never taken with a page pinned */
    uint64_t *starts;     /* the first element of each member, and the end */
    uint64_t *bases;      /* `n_bases` for each member, known for the first `n_based` */
    atomic_size_t n_based;
} rnt_array;

void rnt_array_clear(rnt_array *array);

/* Sums the elements over the members. False if they pass the limit. */
RNT_CHECKED bool rnt_array_count(rnt_array *array);

/* Must succeed once before any function below is used. */
RNT_CHECKED rnt_status rnt_array_prepare(rnt_array *array, rnt_error *err);

/* The member that holds an element. */
size_t rnt_array_find_member(const rnt_array *array, uint64_t element);

/* NULL where the member lacks the field. */
RNT_CHECKED rnt_status rnt_array_column(const rnt_array *array, size_t member, rnt_column **out, rnt_error *err);

/* All of one member's part. May let go of the pins of `holder`. */
RNT_CHECKED rnt_status rnt_array_slice(rnt_array *array, size_t member, rnt_holder *holder, rnt_slice *out,
                                       rnt_error *err);

/* Has elements `first` to `end` loaded ahead, in that order or backward, for a reader that first has `nearer_bytes` of
 * others to read. */
void rnt_array_wish(const rnt_array *array, uint64_t first, uint64_t end, uint64_t nearer_bytes, bool backward);
