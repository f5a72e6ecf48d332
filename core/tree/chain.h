/* One ntuple over all the files of a data set, of which there may be just one. */
#pragma once

#include "read/slice.h"
#include "tree/input.h"

typedef struct rnt_member {
    rnt_source *source;
    uint32_t variety;     /* which of the chain's distinct schemas it has */
    size_t first_cluster; /* in the chain */
} rnt_member;

typedef struct rnt_chain {
    rnt_ntuple info;
    struct rnt_dataset *dataset;
    rnt_context *context;
    rnt_counters counters;
    rnt_member *members;
    size_t n_members;
    const rnt_source **varieties; /* the first member with each distinct schema */
    uint32_t n_varieties;
    struct rnt_array *arrays; /* one for each column file, in the order of the fields */
    struct rnt_chain *next;   /* in its data set */
    bool complete;            /* guarded by the lock of the data set */
} rnt_chain;

/* Where the data of a field lies in the members of one variety. */
typedef struct rnt_binding {
    uint32_t series; /* RNT_NONE if they lack the field */
    uint32_t scope;
    uint64_t repeat;
} rnt_binding;

/* What the public header does not show of a field. */
typedef struct rnt_field_detail {
    struct rnt_array *array;   /* of `file` */
    struct rnt_array *indexes; /* of `index_file` */
    const uint32_t *ids;       /* by variety: the stored field, or RNT_NONE */
    size_t name_bytes;         /* a name may hold a NUL */
} rnt_field_detail;

/* Builds a chain in `arena` over `n` readable ntuples, with the fields that `selection` keeps. `omitted` holds
 * rnt_omissions to list besides its own. Its files get their ids later, from the nodes. */
RNT_CHECKED rnt_status rnt_chain_build(rnt_context *context, rnt_input_ntuple *const *ntuples, size_t n,
                                       const rnt_selection *selection, const rnt_buf *omitted, rnt_arena *arena,
                                       rnt_chain **out, rnt_error *err);

/* The member that holds a cluster of the chain. */
size_t rnt_chain_find_member(const rnt_chain *chain, size_t cluster);

/* Fills in the fields, the arrays and, as rnt_omissions, what is left out. */
RNT_CHECKED rnt_status rnt_chain_merge_fields(rnt_chain *chain, const rnt_selection *selection, rnt_arena *arena,
                                              rnt_buf *omitted, rnt_error *err);

/* Points each array at the first one that has the same bytes for the same reason. */
RNT_CHECKED rnt_status rnt_chain_find_links(rnt_chain *chain, rnt_error *err);

static inline rnt_chain *rnt_chain_of(const rnt_ntuple *ntuple)
{
    return RNT_CONTAINER(ntuple, rnt_chain, info);
}
