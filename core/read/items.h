/* What an index or switch column has counted before a given run. Metadata answers where it can; otherwise earlier
 * pages are read, once. The caller must hold no pins but those of `holder`, which may be NULL. */
#pragma once

#include "read/loader.h"

/* Of an index column: the items in the clusters before that of `run`. Of a switch column: the values of
 * `alternative` in all runs before `run`. `run` may be the end. */
RNT_CHECKED rnt_status rnt_items_before(rnt_loader *loader, rnt_column *column, size_t run, unsigned alternative,
                                        rnt_holder *holder, uint64_t *out, rnt_error *err);

/* The items, or the values of `alternative`, in the cluster that starts with `run`, counted from its pages. */
RNT_CHECKED rnt_status rnt_items_in_cluster(rnt_loader *loader, rnt_column *column, size_t run, unsigned alternative,
                                            uint64_t *out, rnt_error *err);

/* The offset, within its cluster, at which the first list of `run` starts. */
RNT_CHECKED rnt_status rnt_offset_before(rnt_loader *loader, rnt_column *column, size_t run, rnt_holder *holder,
                                         uint64_t *out, rnt_error *err);

/* The first run of the cluster that `run` is in. */
size_t rnt_cluster_first_run(const rnt_column *column, size_t run);

/* How many of `n` switches have `tag`. */
uint64_t rnt_count_tags(const uint64_t *switches, size_t n, unsigned tag);
