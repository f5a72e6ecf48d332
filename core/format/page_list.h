/* Specification: "Page List Envelope". The element offsets of a page list are not kept: ROOT's merger writes ones
 * that contradict the counts, so positions are derived from the counts alone. */
#pragma once

#include "format/footer.h"

typedef struct rnt_page {
    uint64_t offset;
    uint32_t stored_bytes; /* without the checksum; UINT32_MAX stands for more, which no page may have */
    uint32_t n_elements : 31;
    uint32_t has_checksum : 1;
} rnt_page;

/* The pages of one column in one cluster. */
typedef struct rnt_column_range {
    const rnt_page *pages;
    uint32_t n_pages;
    uint32_t compression : 31;
    uint32_t suppressed : 1;
} rnt_column_range;

static inline uint64_t rnt_column_range_elements(const rnt_column_range *range)
{
    uint64_t n_elements = 0;
    for (uint32_t i = 0; i < range->n_pages; i++)
        n_elements += range->pages[i].n_elements;
    return n_elements;
}

typedef struct rnt_cluster {
    uint64_t first_entry, n_entries;
    const rnt_column_range *ranges; /* by column id */
    uint32_t n_ranges;              /* fewer than there are columns, if the schema grew later */
} rnt_cluster;

/* Appends the clusters of `group` that have entries to `clusters`; their ranges and pages go into `arena`. */
RNT_CHECKED rnt_status rnt_page_list_parse(rnt_cursor payload, const rnt_cluster_group *group, uint64_t header_checksum,
                                           uint32_t n_columns, rnt_arena *arena, rnt_buf *clusters, rnt_error *err);

/* A page list that grows by a cluster at a time. A zeroed one is empty. */
typedef struct rnt_page_list {
    rnt_buf summaries, locations;
    uint32_t n_clusters;
} rnt_page_list;

/* `first_elements` has, for each column, the number of elements in earlier clusters. */
void rnt_page_list_add(rnt_page_list *list, const rnt_cluster *cluster, const uint64_t *first_elements);

/* Appends the payload of the envelope, and empties the list. */
void rnt_page_list_put(rnt_buf *buf, rnt_page_list *list, uint64_t header_checksum);
void rnt_page_list_clear(rnt_page_list *list);
