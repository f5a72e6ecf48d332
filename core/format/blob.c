#include "format/blob.h"

#include "base/arith.h"
#include "base/cursor.h"

rnt_status rnt_blob_join(const rnt_range *blob, uint64_t max_key_bytes, rnt_fetch *fetch, void *context, rnt_error *err)
{
    size_t n_keys = rnt_divide_up(blob->bytes, max_key_bytes);
    if (8 * (n_keys - 1) > n_keys * max_key_bytes - blob->bytes)
        n_keys++;
    size_t table_bytes = 8 * (n_keys - 1);
    if (table_bytes > max_key_bytes)
        return rnt_fail(err, RNT_ECORRUPT, "%zu bytes cannot be split into keys of %" PRIu64, blob->bytes,
                        max_key_bytes);
    RNT_TRY(fetch(context, &(rnt_range){blob->offset, max_key_bytes, blob->data}, 1, err));

    RNT_AUTO_FREE rnt_range *ranges = calloc(n_keys, sizeof *ranges);
    RNT_TRY_ALLOC(ranges, err);
    size_t done = max_key_bytes - table_bytes, n_ranges = 0;
    rnt_cursor table = rnt_cursor_over((char *)blob->data + done, table_bytes);
    while (table.left && done < blob->bytes) {
        size_t bytes = RNT_MIN(blob->bytes - done, max_key_bytes);
        ranges[n_ranges++] = (rnt_range){rnt_cursor_le64(&table), bytes, (char *)blob->data + done};
        done += bytes;
    }
    if (done < blob->bytes)
        return rnt_fail(err, RNT_ECORRUPT, "the keys of a split blob do not hold all of it");
    return fetch(context, ranges, n_ranges, err);
}
