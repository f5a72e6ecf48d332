/* The Arrow types of an ntuple's fields. */
#pragma once

#include "tree/array.h"

/* The ids of Arrow's Schema.fbs. */
typedef enum rnt_arrow_type {
    RNT_ARROW_NULL = 1,
    RNT_ARROW_INT = 2,
    RNT_ARROW_FLOAT = 3,
    RNT_ARROW_BOOL = 6,
    RNT_ARROW_STRUCT = 13,
    RNT_ARROW_FIXED_LIST = 16,
    RNT_ARROW_LARGE_BINARY = 19,
    RNT_ARROW_LARGE_STRING = 20,
    RNT_ARROW_LARGE_LIST = 21,
} rnt_arrow_type;

/* One Arrow field. A schema lists them depth first, as a record batch does. */
typedef struct rnt_arrow_field {
    const char *name;
    rnt_arrow_type type;
    size_t parent; /* SIZE_MAX at the top */
    size_t n_children;
    uint64_t list_size;
    rnt_array *values;  /* of a number, bool or string */
    rnt_array *offsets; /* of a list or string; the tags, if the list stands for an alternative */
    unsigned alternative;
} rnt_arrow_field;

/* Appends the rnt_arrow_fields of a chain to `out`. */
RNT_CHECKED rnt_status rnt_arrow_fields_list(const rnt_chain *chain, rnt_buf *out, rnt_error *err);

/* Writes the Schema table of such a list into a FlatBuffer. */
void rnt_arrow_schema_write(const rnt_buf *fields, rnt_buf *flat, size_t hole);
