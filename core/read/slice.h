/* A range of a column under a transform: what the virtual files are made of. The pool holds offsets and variant
 * indexes relative to their cluster, as they are stored. */
#pragma once

#include "read/gather.h"

typedef enum rnt_transform {
    RNT_TRANSFORM_NONE,
    RNT_TRANSFORM_OFFSETS,   /* int64 ends of lists, counted over the source and from `bases[0]` */
    RNT_TRANSFORM_SIZES,     /* the sizes of lists, as unsigned numbers */
    RNT_TRANSFORM_TAGS,      /* int8 alternatives from 0, or -1 */
    RNT_TRANSFORM_INDEXES,   /* int64 positions among an alternative's values, from `bases[alternative]`; or -1 */
    RNT_TRANSFORM_TAG_COUNT, /* int64: the values of `alternative` in the cluster, up to and with each element */
    RNT_TRANSFORM_BITS,      /* bools packed 8 to a byte, the first in the lowest bit */
} rnt_transform;

typedef struct rnt_slice {
    rnt_column *column; /* NULL for the zeros of a field that a chained file lacks */
    uint64_t first, n_elements;
    rnt_transform transform;
    unsigned element_bytes; /* after the transform; 1 for bits */
    unsigned alternative;
    const uint64_t *bases;
} rnt_slice;

static inline uint64_t rnt_slice_bytes(const rnt_slice *slice)
{
    return slice->transform == RNT_TRANSFORM_BITS ? (slice->n_elements + 7) / 8
                                                  : slice->n_elements * slice->element_bytes;
}

/* Checks that a pinned page of offsets does not start below `offset_before`, where the page before it ends. Any page
 * passes if that is 0. */
static inline RNT_CHECKED rnt_status rnt_offsets_check_start(const rnt_slot *slot, uint64_t offset_before,
                                                             rnt_error *err)
{
    if (offset_before && *(const uint64_t *)slot->data < offset_before)
        return rnt_fail(err, RNT_ECORRUPT, "the offsets decrease");
    return RNT_OK;
}

/* Adds `bytes` bytes, from `offset` in the slice, to `gather`. */
RNT_CHECKED rnt_status rnt_slice_read(const rnt_slice *slice, uint64_t offset, size_t bytes, rnt_gather *gather,
                                      rnt_error *err);
