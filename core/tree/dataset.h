/* One file, or a chain of files, as a tree of nodes. It does not change once open, so any thread may use it. */
#pragma once

#include "tree/nodes.h"

typedef struct rnt_dataset {
    rnt_context *context;
    struct rnt_unit *unit; /* its owner's */
    rnt_arena arena;
    rnt_schemas schemas;
    rnt_input *inputs;
    size_t n_inputs;
    rnt_chain *chains; /* attribute sets too */
    rnt_nodes nodes;
    rnt_counters counters;
    uint64_t source_bytes;
    rnt_access access;
    struct timespec mtime;
    pthread_mutex_t lock; /* guards the completion of its chains */
} rnt_dataset;

/* A file of a folder may lack ntuples, or all that the options select; any other data set may not. */
RNT_CHECKED rnt_status rnt_dataset_open(rnt_context *context, const char *const *sources, size_t n_sources,
                                        rnt_id root_id, bool in_folder, rnt_dataset **out, rnt_error *err);
void rnt_dataset_close(rnt_dataset *dataset);
RNT_DEFINE_AUTO(rnt_dataset, rnt_dataset_close)

/* What its metadata takes in memory, roughly. */
size_t rnt_dataset_memory_bytes(const rnt_dataset *dataset);

/* The content of a file. That of .metrics is new, and the caller's; any other lasts as long as the data set. */
RNT_CHECKED rnt_status rnt_dataset_content(rnt_dataset *dataset, rnt_node *node, rnt_content **out, rnt_error *err);

/* Fills in the parts of `chain->info` that take a pass over all pages: sizes, encodings and compression settings. */
RNT_CHECKED rnt_status rnt_chain_complete(rnt_chain *chain, rnt_error *err);
