/* Reads a whole tree through the public interface, for tests that compare or provoke. */
#pragma once

#include "base/buf.h"

typedef struct walk {
    size_t max_file_bytes; /* read of each file, from its start and from its end; 0 for all */
    size_t read_bytes;     /* of one read; 0 for 1 MiB */
    unsigned file_flags;
    /* Gets each file that could be read, with the bytes that were. May be NULL. */
    void (*visit)(void *context, const char *path, const rnt_stat *status, const rnt_buf *bytes);
    void *context;
    /* Results. A failure does not end the walk. */
    size_t n_files, n_failures;
    rnt_status first_status;
    rnt_error first_error;
} walk;

void walk_tree(rnt_tree *tree, walk *how);

/* Opens the sources, walks their tree and closes it. A failure to open counts like any other. */
void walk_sources(const char *const *sources, size_t n_sources, const rnt_options *options, walk *how);

/* The number in a .metrics file. */
uint64_t read_metric(rnt_tree *tree, const char *path, const char *name);

/* These two end the process if they fail. */
void load_file(const char *path, rnt_buf *out);
void save_file(const char *path, const void *data, size_t bytes);
