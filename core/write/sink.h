/* The page sink: stores the sealed pages of one ntuple, identical ones of a cluster once, and the envelopes that say
 * where they are. For one thread at a time. */
#pragma once

#include "format/page_list.h"
#include "write/model.h"
#include "write/output.h"

/* What a column has in the open cluster. */
typedef struct rnt_sink_column {
    rnt_buf pages; /* of rnt_page */
    uint64_t first_element, n_elements;
    uint32_t representation, compression;
} rnt_sink_column;

typedef struct rnt_sink {
    rnt_output *output;     /* borrowed */
    const rnt_model *model; /* borrowed, and finished */
    rnt_arena arena;
    rnt_compressor compressor;
    rnt_anchor anchor;
    rnt_sink_column *columns; /* by the model's field */
    uint64_t *counts;         /* by scope: what the open cluster holds, or RNT_UNKNOWN */
    uint64_t *last_counts;    /* those of the last cluster */
    rnt_column_range *ranges; /* by stored column: room for the next two */
    uint64_t *first_elements;
    struct rnt_stored_page *stored; /* the pages of the open cluster, by checksum */
    rnt_arena stored_arena;
    rnt_buf scratch;
    rnt_page_list page_list;
    rnt_buf groups; /* of rnt_cluster_group */
    uint64_t n_entries, group_first_entry;
    uint64_t value_bytes, sealed_bytes; /* of all pages so far, before packing and as stored */
} rnt_sink;

#define RNT_UNKNOWN UINT64_MAX

/* `sink` starts zeroed, and must be cleared after a failure too. */
RNT_CHECKED rnt_status rnt_sink_init(rnt_sink *sink, rnt_output *output, const rnt_model *model, rnt_error *err);
void rnt_sink_clear(rnt_sink *sink);

/* `sealed` ends in its checksum. */
RNT_CHECKED rnt_status rnt_sink_add_page(rnt_sink *sink, uint32_t column, rnt_span sealed, uint64_t n_elements,
                                         rnt_error *err);

/* Gives a column the pages that its twin has in the open cluster. */
RNT_CHECKED rnt_status rnt_sink_share_pages(rnt_sink *sink, uint32_t column, rnt_error *err);

/* Checks that the columns agree with each other and with any `counts` that the caller has set. */
RNT_CHECKED rnt_status rnt_sink_commit_cluster(rnt_sink *sink, uint64_t n_entries, rnt_error *err);
RNT_CHECKED rnt_status rnt_sink_commit_group(rnt_sink *sink, rnt_error *err);
/* Writes the footer and the anchor. The output's own commit makes them last. */
RNT_CHECKED rnt_status rnt_sink_commit(rnt_sink *sink, rnt_error *err);

/* The bytes of values that will make a cluster of the size to aim for, going by the pages so far. */
uint64_t rnt_sink_cluster_value_bytes(const rnt_sink *sink);

/* The elements of a full page. */
static inline size_t rnt_sink_page_elements(const rnt_sink *sink, uint32_t column)
{
    size_t n = sink->output->options.page_bytes / rnt_model_field_element_bytes(&sink->model->fields[column]);
    return n ? n : 1;
}
