/* Turns the uncompressed bytes of a page into an array of its field's type. */
#pragma once

#include "base/error.h"
#include "codec/column_type.h"

/* Index and Switch columns unpack to RNT_TYPE_U64, a switch with its tag in the lowest byte. Tag 0 is no value. */
static inline unsigned rnt_switch_tag(uint64_t element)
{
    return element & 0xFF;
}

static inline uint64_t rnt_switch_index(uint64_t element)
{
    return element >> 8;
}

/* Whether a page is such an array already. */
bool rnt_unpack_is_copy(const rnt_column_format *format, rnt_type type);

/* `type` must suit the column's family, and `out` be aligned for it. Fails on a value that the type cannot hold. */
RNT_CHECKED rnt_status rnt_unpack(const rnt_column_format *format, const uint8_t *packed, size_t n_elements,
                                  rnt_type type, void *out, rnt_error *err);
