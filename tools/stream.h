/* Reading whole files of the tree, one after another. */
#pragma once

#include "cli.h"

/* Receives one piece of a file. It must not read from the tree. */
typedef rnt_status stream_sink(void *context, const void *data, size_t bytes, rnt_error *err);

/* Passes a whole file to `sink` without copying it, in whole elements. One thread at a time may call this. */
RNT_CHECKED rnt_status stream_file(rnt_tree *tree, rnt_id id, stream_sink *sink, void *context, rnt_error *err);

/* Files that will be streamed in the order in which they were added. Start from {.tree}. */
typedef struct stream_queue {
    rnt_tree *tree;
    rnt_stat *files;
    size_t n_files, n_passed, n_announced;
    uint64_t announced_bytes; /* of the files between those two */
} stream_queue;

void stream_queue_add(stream_queue *self, const rnt_stat *file);
/* Returns the next file, of which there must be one. If it is small, those after it load meanwhile. */
const rnt_stat *stream_queue_take(stream_queue *self);
void stream_queue_clear(stream_queue *self);
