/* From a page as it is stored to its elements: checksum, decompression, unpacking, and a check of the values. */
#pragma once

#include "base/buffers.h"
#include "codec/checksum.h"
#include "read/column.h"

/* The size of a run's page in the file, with its checksum. */
static inline size_t rnt_run_sealed_bytes(const rnt_run *run)
{
    return (size_t)run->page->stored_bytes + (run->page->has_checksum ? RNT_CHECKSUM_BYTES : 0);
}

static inline size_t rnt_run_decoded_bytes(const rnt_column *column, const rnt_run *run)
{
    return run->n_elements * column->element_bytes;
}

/* The memory that unsealing needs besides its input and output. */
size_t rnt_run_scratch_bytes(const rnt_column *column, const rnt_run *run);

/* Whether a run's page lies in several keys. */
bool rnt_run_is_split(const rnt_column *column, const rnt_run *run);

/* What can be checked before the page is fetched. The rest of this header relies on it. */
RNT_CHECKED rnt_status rnt_run_check(const rnt_column *column, const rnt_run *run, rnt_error *err);

typedef struct rnt_unsealer {
    rnt_decompressor *decompressor;
    rnt_buffers *buffers;
    unsigned n_threads; /* for a page of several chunks */
} rnt_unsealer;

/* `*out` is a buffer of the run's decoded size. Offsets ascend and stay within their items, and variant tags and
 * indexes name values that exist. */
RNT_CHECKED rnt_status rnt_run_unseal(const rnt_unsealer *with, const rnt_column *column, rnt_run *run,
                                      const void *sealed, void **out, rnt_error *err);
