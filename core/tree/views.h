/* The virtual files other than column files. */
#pragma once

#include "tree/content.h"

/* The fixed arrays directly above a leaf, from the inside out. */
typedef struct rnt_dimension {
    uint64_t size;
    const struct rnt_dimension *outer;
} rnt_dimension;

RNT_CHECKED rnt_status rnt_npy_create(rnt_array *array, const rnt_dimension *dimensions, rnt_content **out,
                                      rnt_error *err);
RNT_CHECKED rnt_status rnt_arrow_create(rnt_chain *chain, rnt_content **out, rnt_error *err);

/* The chain must have been completed. */
RNT_CHECKED rnt_status rnt_schema_json_create(const rnt_ntuple *ntuple, rnt_content **out, rnt_error *err);

/* A snapshot, always of the same size. With a loader, it has the gauges of the pool too. */
RNT_CHECKED rnt_status rnt_metrics_create(const rnt_counters *counters, uint64_t source_bytes, rnt_loader *loader,
                                          rnt_content **out, rnt_error *err);
