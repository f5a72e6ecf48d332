/* The column types of the format, as one table. Specification: "Column Description". */
#pragma once

#include "rntuple.h"

/* What the elements of a column mean. */
typedef enum rnt_family {
    RNT_FAMILY_INTEGER, /* bits and characters too */
    RNT_FAMILY_REAL,
    RNT_FAMILY_BYTE,
    RNT_FAMILY_INDEX,
    RNT_FAMILY_SWITCH,
} rnt_family;

/* How the elements lie in a page. */
typedef enum rnt_packing {
    RNT_PACKING_PLAIN,
    RNT_PACKING_SPLIT,
    RNT_PACKING_ZIGZAG, /* and split */
    RNT_PACKING_DELTA,  /* and split */
    RNT_PACKING_BIT,
    RNT_PACKING_TRUNCATED,
    RNT_PACKING_QUANTISED,
    RNT_PACKING_SWITCH,
} rnt_packing;

typedef struct rnt_column_type {
    const char *name;
    rnt_family family;
    rnt_packing packing;
    uint8_t min_bits, max_bits;
    rnt_type type; /* that holds an element as it is once unpacked; RNT_TYPE_NONE if it needs converting */
} rnt_column_type;

/* NULL for an id that the format does not define. Ids count from 0 without gaps. */
const rnt_column_type *rnt_column_type_find(unsigned id);

unsigned rnt_column_type_id(const rnt_column_type *type);

/* NULL for a name that the format does not define. */
const rnt_column_type *rnt_column_type_named(const char *name);

static inline bool rnt_column_type_is_split(const rnt_column_type *type)
{
    return type->packing == RNT_PACKING_SPLIT || type->packing == RNT_PACKING_ZIGZAG ||
           type->packing == RNT_PACKING_DELTA;
}

/* All that it takes to unpack the pages of a column. */
typedef struct rnt_column_format {
    const rnt_column_type *type; /* NULL if unknown */
    unsigned bits;
    bool has_range;
    double min, max;
} rnt_column_format;

bool rnt_column_format_equal(const rnt_column_format *a, const rnt_column_format *b);

/* The format that holds every value of `type` in `family`: a split one if `split` and there is one. */
rnt_column_format rnt_column_format_default(rnt_family family, rnt_type type, bool split);

/* The uncompressed size of a page. */
static inline uint64_t rnt_packed_bytes(const rnt_column_format *format, uint64_t n_elements)
{
    return (n_elements * format->bits + 7) / 8;
}

/* The family of the columns that a field of `type` can be stored in. */
rnt_family rnt_type_family(rnt_type type);
