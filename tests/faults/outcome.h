/* The promise under test: whatever goes wrong, a file has the bytes that it has when nothing does, or gives an error.
 * Other suites compare those bytes with ROOT's. */
#pragma once

#include "walk.h"

typedef struct outcome {
    struct {
        uint64_t path_hash, bytes_hash;
    } files[512];
    size_t n_files;
    bool learnt;
    bool names_may_change; /* those of directories and Arrow files, which are then not compared */
    char wrong[1024];      /* the path of a file with other bytes, or empty */
} outcome;

/* The first walk learns what the files hold; each later one is compared with that. Allocates nothing of its own. */
walk outcome_walk(outcome *known, const char *const *sources, size_t n_sources, const rnt_options *options);
