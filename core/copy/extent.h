/* Which elements of each column file belong to a run of entries. */
#pragma once

#include "copy/copy.h"
#include "copy/files.h"

typedef struct rnt_extent {
    const rnt_flat_files *files; /* borrowed, as is the model, whose declared fields name the files */
    const rnt_model *model;
    rnt_portion *portions; /* by the model's field: its instances. The first of offsets is the file's second. */
    uint64_t value_bytes;  /* of all stored columns */
    rnt_buf scratch[2];
} rnt_extent;

/* `extent` starts with its files and model, and must be cleared after a failure too. Finds the number of entries, or
 * keeps `*n_entries` if no file tells. Checks that all lengths agree, and the tags and indexes of variants. */
RNT_CHECKED rnt_status rnt_extent_init(rnt_extent *extent, uint64_t *n_entries, rnt_error *err);
void rnt_extent_clear(rnt_extent *extent);

/* Covers the next `n_entries` entries, which stay the next until rnt_extent_advance. */
RNT_CHECKED rnt_status rnt_extent_measure(rnt_extent *extent, uint64_t n_entries, rnt_error *err);
void rnt_extent_advance(rnt_extent *extent);

/* Checks of whole files go through this many elements at a time. */
#define RNT_SCAN_ELEMENTS ((uint64_t)1 << 15)
