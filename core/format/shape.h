/* What a schema means: the kind of each field and the arrays that hold its data. Specification: "Mapping of C++
 * Types to Fields and Columns".
 *
 * A *series* is one column of a field over all its representations, decoded to one type. Projected fields share the
 * series of their sources. A *scope* is a set of things that are counted together: scope 0 is the entries, and the
 * items of each list and the values of each alternative of a variant form another. In every cluster, a series has
 * `repeat` elements for each thing in its scope. */
#pragma once

#include "format/schema.h"

#define RNT_NONE UINT32_MAX

typedef struct rnt_series {
    const uint32_t *columns; /* of representation r at [r * stride] */
    uint32_t n_representations, stride;
    rnt_family family;
    rnt_type type;
    uint32_t scope;
    uint64_t repeat;
    uint32_t item_scope, n_item_scopes; /* what an index or switch counts: one scope, or one for each alternative */
    uint32_t next_in_scope;             /* or RNT_NONE */
} rnt_series;

static inline uint32_t rnt_series_column(const rnt_series *series, uint32_t representation)
{
    return series->columns[(size_t)representation * series->stride];
}

/* What .schema.json calls a kind. It shows a wrapper as what it holds. */
static inline const char *rnt_field_kind_name(rnt_field_kind kind)
{
    static const char *const names[] = {
        [RNT_FIELD_LEAF] = "leaf",       [RNT_FIELD_LIST] = "list",     [RNT_FIELD_OPTIONAL] = "optional",
        [RNT_FIELD_STRING] = "string",   [RNT_FIELD_BYTES] = "bytes",   [RNT_FIELD_ARRAY] = "array",
        [RNT_FIELD_WRAPPER] = "wrapper", [RNT_FIELD_RECORD] = "record", [RNT_FIELD_VARIANT] = "variant",
    };
    return names[kind];
}

typedef struct rnt_field_shape {
    rnt_field_kind kind;
    rnt_type type; /* of a leaf */
    bool cardinality;
    uint32_t series;      /* of a leaf, list or variant; else RNT_NONE */
    uint32_t item_series; /* of a string, streamer field or bitset, whose item is no field; else RNT_NONE */
    uint32_t scope;
    uint64_t repeat;
    const char *omitted; /* of a top-level field: why it cannot be read, which voids all the rest; or NULL */
} rnt_field_shape;

typedef struct rnt_shape {
    rnt_field_shape *fields; /* by field id */
    rnt_series *series;
    uint32_t *column_series; /* by column id; RNT_NONE for the columns of omitted fields */
    /* By scope: the first of its series with elements. With none, RNT_NONE, the scope is *blind*: only the offsets or
     * tags above it tell how much it holds. */
    uint32_t *scope_series;
    uint32_t n_series, n_scopes;
} rnt_shape;

RNT_CHECKED rnt_status rnt_shape_build(const rnt_schema *schema, rnt_arena *arena, rnt_shape *out, rnt_error *err);
