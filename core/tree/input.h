/* One file of a data set, with the metadata of the ntuples in it. */
#pragma once

#include "tree/context.h"
#include "tree/name.h"

typedef struct rnt_input_ntuple {
    const char *path; /* escaped, through the directories of the file */
    rnt_source source;
    rnt_status status; /* if it cannot be read, `message` says why */
    const char *message;
    uint64_t n_meta_reads, meta_bytes, n_retries;
    struct rnt_input_ntuple *attribute_sets; /* each with its escaped name as its path */
    size_t n_attribute_sets;
} rnt_input_ntuple;

typedef struct rnt_input {
    rnt_arena arena;
    rnt_storage *storage;
    rnt_input_ntuple *ntuples; /* those selected, sorted by path */
    size_t n_ntuples;
    bool has_ntuples; /* selected or not */
    bool has_ttree;
} rnt_input;

/* `out` starts zeroed, and must be cleared after a failure too. An ntuple that cannot be read is no failure. */
RNT_CHECKED rnt_status rnt_input_open(rnt_context *context, const char *source, rnt_schemas *schemas,
                                      bool with_attribute_sets, rnt_input *out, rnt_error *err);
void rnt_input_clear(rnt_input *input, rnt_loader *loader);

/* NULL if the file has no such ntuple. */
rnt_input_ntuple *rnt_input_find(const rnt_input *input, const char *path);

/* What its metadata takes in memory, roughly. */
size_t rnt_input_memory_bytes(const rnt_input *input);
