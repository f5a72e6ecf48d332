/* Seals pages on several threads and hands them to a sink in order.
 *
 * The owner queues steps. Running them cuts the queue into batches of about a page's worth. Each thread takes the next
 * batch and seals it into one of a few slots, whose buffers are reused; then, unless another thread is at it, it stores
 * the batches that are next in line. So writing overlaps with compression, the file is the same on any number of
 * threads, and memory does not grow with the cluster. */
#pragma once

#include "write/sealer.h"
#include "write/sink.h"

typedef enum rnt_step_kind {
    RNT_STEP_PAGE,
    RNT_STEP_TWIN,    /* the column shares all pages of its twin */
    RNT_STEP_CLUSTER, /* of `n` entries ends */
} rnt_step_kind;

typedef struct rnt_step {
    rnt_step_kind kind;
    uint32_t column, representation;
    uint32_t compression;      /* the setting for the page list */
    uint64_t first, n;         /* elements */
    size_t work_bytes;         /* roughly, to size batches by */
    const void *origin, *part; /* the owner's */
    rnt_span sealed; /* the result, with its checksum. Without `data`, it is the next bytes of the batch's `out`. */
} rnt_step;

/* Pages of one cluster. */
typedef struct rnt_page_batch {
    rnt_step *steps;
    size_t n_steps;
    rnt_buf held; /* for the owner to read into; it lasts until the pages are stored */
    rnt_buf out;
    bool ready;
} rnt_page_batch;

/* Seals one page: appends it to `out`, or else sets `step->sealed`. */
typedef rnt_status rnt_step_sealer(void *context, rnt_sealer *sealer, rnt_step *step, rnt_buf *out, rnt_error *err);
typedef rnt_status rnt_batch_fetcher(void *context, rnt_page_batch *batch, rnt_error *err);

typedef struct rnt_pipeline {
    /* For the owner to set. The functions are called from several threads at once. */
    void *context;
    rnt_step_sealer *seal;
    rnt_batch_fetcher *fetch; /* if any, before the pages of a batch are sealed */

    rnt_sink sink;
    rnt_buf steps;
    unsigned n_threads, n_slots;
    rnt_sealer *sealers;
    rnt_page_batch *slots;
} rnt_pipeline;

/* The rest of `pipeline` starts zeroed, and it must be cleared after a failure too. */
RNT_CHECKED rnt_status rnt_pipeline_init(rnt_pipeline *pipeline, rnt_output *output, const rnt_model *model,
                                         rnt_error *err);
void rnt_pipeline_clear(rnt_pipeline *pipeline);

/* Queues a step, and runs a long queue. */
RNT_CHECKED rnt_status rnt_pipeline_push(rnt_pipeline *pipeline, rnt_step step, rnt_error *err);
/* Likewise for any number of elements, cut into pages. */
RNT_CHECKED rnt_status rnt_pipeline_push_pages(rnt_pipeline *pipeline, rnt_step step, rnt_error *err);

/* Runs and empties the queue. Of several failures, the first in its order is the result. */
RNT_CHECKED rnt_status rnt_pipeline_run(rnt_pipeline *pipeline, rnt_error *err);
