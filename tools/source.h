/* Opening sources, and finding ntuples and files in their tree. */
#pragma once

#include "text.h"

/* Opens `n` sources as `job->tree`, with the shared options. main closes the tree. */
RNT_CHECKED rnt_status source_open(cli_job *job, const char *const *sources, size_t n, rnt_error *err);

/* If they were asked for, and there is a tree. */
void source_print_metrics(const cli_job *job);

bool source_is_folder(rnt_tree *tree);

typedef struct source_find {
    const char *path; /* from the root of the tree */
    rnt_id id;
    bool is_attribute_set;
    const rnt_ntuple *ntuple; /* NULL for an ntuple, file or folder that cannot be read: */
    rnt_status status;
    rnt_error why;
} source_find;

/* What it is given lasts until it returns. A failure ends the walk. */
typedef rnt_status source_visitor(void *context, const source_find *found, rnt_error *err);

/* Visits each ntuple and attribute set, and whatever cannot be read, in the order of their paths. */
RNT_CHECKED rnt_status source_walk(rnt_tree *tree, source_visitor *visit, void *context, rnt_error *err);

/* Finds the directory of the only ntuple. If there are several, the message lists them. */
RNT_CHECKED rnt_status source_only_ntuple(rnt_tree *tree, rnt_id *out, rnt_error *err);

/* Looks up a file, from the root. After a typo, the message has the nearest path. */
RNT_CHECKED rnt_status source_lookup_file(rnt_tree *tree, const char *path, rnt_stat *out, rnt_error *err);
