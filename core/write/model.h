/* The fields of an ntuple that is about to be written, in depth-first order. A field has one column at most, and a
 * column goes by the index of its field: the characters of a string count as a field here, although they are stored
 * as none. Between rnt_model_init and rnt_model_finish, the owner may set the members that say so. */
#pragma once

#include "format/shape.h"

typedef struct rnt_model_field {
    const rnt_field *declared; /* borrowed until the model is finished */
    const char *name, *stem;
    const char *path; /* of its column's file, or NULL if it has none */
    rnt_field_kind kind;
    rnt_family family;
    rnt_type type;    /* of its column's elements, unpacked */
    uint32_t parent;  /* RNT_NONE at the top */
    uint32_t end;     /* of its descendants, so its next sibling */
    uint32_t counter; /* the nearest list, array or variant above it, or RNT_NONE */
    bool implied;     /* by its parent: the item of a string, streamer field or bitset */
    bool projected;
    uint32_t source; /* if so, from which field; RNT_NONE if none fits */

    /* For the owner to set. */
    bool altered;                     /* it is no longer what its type name says */
    const rnt_column_format *formats; /* one for each representation; else its encoding, or the default */
    uint32_t n_formats;
    uint64_t identity[2]; /* the same for columns that are read from the same place; 0 if unknown */

    /* Set by rnt_model_finish. */
    const char *type_name;
    uint32_t id, first_column, series; /* as stored */
    uint32_t twin;                     /* an earlier column with its identity, kind and formats, or RNT_NONE */
} rnt_model_field;

typedef struct rnt_model {
    rnt_arena arena;
    const char *name, *description;
    rnt_model_field *fields;
    uint32_t n_fields;

    /* Set by rnt_model_finish. */
    rnt_buf header; /* the envelope */
    uint64_t header_checksum;
    rnt_schema schema;
    rnt_shape shape;
    uint32_t *owners; /* the field of each stored column */
} rnt_model;

/* `model` starts zeroed, and must be cleared after a failure too. Refuses names that ROOT forbids. */
RNT_CHECKED rnt_status rnt_model_init(rnt_model *model, const rnt_ntuple *schema, rnt_error *err);
void rnt_model_clear(rnt_model *model);

/* Says whether a projected field has the data of its source. */
typedef rnt_status rnt_projection_test(void *context, uint32_t field, bool *holds, rnt_error *err);

/* Gives columns of its own to each top-level field with a projection that lacks a source or fails `test`. */
RNT_CHECKED rnt_status rnt_model_check_projections(rnt_model *model, rnt_projection_test *test, void *context,
                                                   rnt_error *err);

/* Settles type names and formats, and builds the header. `options` are settled. */
RNT_CHECKED rnt_status rnt_model_finish(rnt_model *model, const rnt_write_options *options, rnt_error *err);

/* Its type is NULL for an unknown name. */
rnt_column_format rnt_encoding_format(const rnt_encoding *encoding);

/* What messages call a field, while its declaration lasts. */
const char *rnt_model_field_label(const rnt_model_field *field);

static inline bool rnt_model_field_is_stored(const rnt_model_field *field)
{
    return field->path && !field->projected;
}

static inline size_t rnt_model_field_element_bytes(const rnt_model_field *field)
{
    return rnt_type_describe(field->type)->bytes;
}

/* Steps `child` over the children of the field `index`. */
#define RNT_FOR_CHILDREN(model, index, child) \
    for (uint32_t child = (index) + 1; (child) < (model)->fields[index].end; (child) = (model)->fields[child].end)
