/* All the metadata of one ntuple in one file. It never changes once loaded, so any thread may read it. */
#pragma once

#include "format/page_list.h"
#include "format/shape.h"

/* Holds each distinct schema of a data set once. Thread-safe. It must outlive the descriptors loaded through it. */
typedef struct rnt_schemas {
    pthread_mutex_t lock; /* guards all below */
    struct rnt_known_schema *known;
    rnt_arena arena;
} rnt_schemas;

#define RNT_SCHEMAS_INIT ((rnt_schemas){.lock = PTHREAD_MUTEX_INITIALIZER})
void rnt_schemas_clear(rnt_schemas *schemas);

typedef struct rnt_descriptor {
    rnt_arena arena;
    rnt_anchor anchor;
    const rnt_schema *schema; /* the same pointer for equal schemas */
    const rnt_shape *shape;
    rnt_cluster *clusters; /* in entry order, without gaps, none empty */
    uint32_t n_clusters;
    uint64_t n_entries;
    const rnt_attribute_set *attribute_sets;
    uint32_t n_attribute_sets;
} rnt_descriptor;

/* `out` starts zeroed, and must be cleared after a failure too. */
RNT_CHECKED rnt_status rnt_descriptor_load(rnt_meta *meta, const rnt_anchor_place *place, rnt_schemas *schemas,
                                           rnt_descriptor *out, rnt_error *err);
void rnt_descriptor_clear(rnt_descriptor *descriptor);

/* The range that holds a series in one cluster, and its column. NULL if no representation is active there. */
const rnt_column_range *rnt_cluster_find_range(const rnt_cluster *cluster, const rnt_series *series, uint32_t *column);
