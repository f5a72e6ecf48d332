/* Pages and envelopes that exceed the anchor's maximum key size. The first key holds the start of such a blob and
 * then the little-endian offsets of the other keys' data. Specification: "Anchor schema". */
#pragma once

#include "storage/storage.h"

/* `bytes` includes a page's checksum. */
static inline bool rnt_blob_is_split(uint64_t bytes, uint64_t max_key_bytes)
{
    return max_key_bytes && bytes > max_key_bytes;
}

/* Fills `ranges`, after checking that they lie inside the source. */
typedef rnt_status rnt_fetch(void *context, const rnt_range *ranges, size_t n_ranges, rnt_error *err);

/* Fills `blob` from its keys, in two fetches. */
RNT_CHECKED rnt_status rnt_blob_join(const rnt_range *blob, uint64_t max_key_bytes, rnt_fetch *fetch, void *context,
                                     rnt_error *err);
