/* Turns an array of a field's type into the uncompressed bytes of a page: the inverse of unpack.h. */
#pragma once

#include "base/error.h"
#include "codec/column_type.h"

/* The elements of one page, as rnt_unpack gives them. */
typedef struct rnt_values {
    rnt_type type;
    const void *data; /* aligned for the type */
    size_t n;
    uint64_t base; /* to take off offsets, which ascend from there */
} rnt_values;

static inline uint64_t rnt_switch_make(unsigned tag, uint64_t index)
{
    return index << 8 | tag;
}

/* Whether rnt_pack can store `type` in `format`: its own type, or a narrower real or index. */
bool rnt_pack_supports(const rnt_column_format *format, rnt_family family, rnt_type type);

/* Fills rnt_packed_bytes bytes. Fails on a bool that is neither 0 nor 1, an offset that needs more bits, and a value
 * outside a quantised column's range. */
RNT_CHECKED rnt_status rnt_pack(const rnt_column_format *format, const rnt_values *values, uint8_t *out,
                                rnt_error *err);

/* Checks that the ends of `n` lists ascend from `previous`, by one at most if `optional`, and stay within the limit
 * that readers have. */
RNT_CHECKED rnt_status rnt_offsets_check(const uint64_t *ends, size_t n, uint64_t previous, bool optional,
                                         rnt_error *err);
