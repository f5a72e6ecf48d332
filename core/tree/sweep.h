/* A sweep reads whole columns in the order of the fields, as a loop over the members of a list does. From a remote
 * source each would start with a round trip, so from the second on, or from the offsets of a list, the next ones are
 * fetched ahead too. A wrong guess costs at most a quarter of what the sweep has read. */
#pragma once

#include "tree/content.h"

/* One open column file's part in a sweep. Starts as zero. Thread-safe. */
typedef struct rnt_sweep {
    _Atomic uint64_t earlier_bytes, own_bytes;
} rnt_sweep;

/* Tells of a read of `bytes` bytes in `extent`, after which `left_bytes` of the file remain. May let go of the pins of
 * `holder`. */
void rnt_sweep_note(rnt_sweep *sweep, const rnt_extent *extent, uint64_t bytes, uint64_t left_bytes,
                    rnt_holder *holder);
