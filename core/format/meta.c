#include "format/meta.h"

#include "base/bounds.h"
#include "format/blob.h"

#include <string.h>

rnt_meta rnt_meta_over(rnt_storage *storage)
{
    rnt_meta meta = {.storage = storage};
    for (size_t i = 0; i < 2; i++) {
        meta.ends[i] = storage->ends[i];
        storage->ends[i] = (rnt_range){0};
        meta.n_reads += meta.ends[i].bytes > 0;
        meta.read_bytes += meta.ends[i].bytes;
    }
    return meta;
}

void rnt_meta_clear(rnt_meta *meta)
{
    free(meta->ends[0].data);
    free(meta->ends[1].data);
    rnt_decompressor_clear(&meta->decompressor);
}

static rnt_status read_counted(rnt_meta *meta, const rnt_range *ranges, size_t n_ranges, rnt_error *err)
{
    if (!n_ranges)
        return RNT_OK;
    rnt_counters counters = {0};
    uint64_t start = rnt_now(), bytes = 0;
    RNT_TRY(meta->storage->ops->read(meta->storage, ranges, n_ranges, &counters, err));
    meta->n_retries += rnt_counters_get(&counters, RNT_N_RETRY);
    meta->n_reads += n_ranges;
    for (size_t i = 0; i < n_ranges; i++)
        bytes += ranges[i].bytes;
    meta->read_bytes += bytes;
    rnt_storage_note_rate(meta->storage, bytes, start);
    return RNT_OK;
}

static rnt_status fetch_ends(rnt_meta *meta, rnt_error *err)
{
    size_t first = meta->ends[0].data != NULL;
    RNT_TRY(rnt_storage_place_ends(meta->storage, meta->ends, err));
    return read_counted(meta, meta->ends + first, (meta->ends[1].bytes ? 2 : 1) - first, err);
}

/* Copies what the two ends hold of the start of `range`, and returns the rest. */
static rnt_range take_from_ends(const rnt_meta *meta, rnt_range range)
{
    for (const rnt_range *end = meta->ends; end < meta->ends + 2; end++) {
        if (range.offset < end->offset || range.offset >= end->offset + end->bytes)
            continue;
        size_t bytes = RNT_MIN(range.bytes, end->offset + end->bytes - range.offset);
        memcpy(range.data, (const char *)end->data + (range.offset - end->offset), bytes);
        range = (rnt_range){range.offset + bytes, range.bytes - bytes, (char *)range.data + bytes};
    }
    return range;
}

static rnt_status fetch(void *context, const rnt_range *ranges, size_t n_ranges, rnt_error *err)
{
    rnt_meta *meta = context;
    if (meta->storage->host && meta->storage->bytes && !meta->ends[1].data) {
        rnt_status status = fetch_ends(meta, err);
        if (status != RNT_OK) {
            meta->ends[0].bytes = meta->ends[1].bytes = 0;
            return status;
        }
    }
    RNT_AUTO_BUF missing = {0};
    for (size_t i = 0; i < n_ranges; i++) {
        RNT_TRY(rnt_storage_check(meta->storage, ranges[i].offset, ranges[i].bytes, err));
        rnt_range rest = take_from_ends(meta, ranges[i]);
        RNT_TRY_ALLOC(!rest.bytes || RNT_BUF_PUSH(&missing, rest), err);
    }
    return read_counted(meta, missing.data, RNT_BUF_COUNT(&missing, rnt_range), err);
}

static rnt_status expand(rnt_meta *meta, rnt_buf *block, uint64_t length, rnt_error *err)
{
    if (block->bytes == length)
        return RNT_OK;
    RNT_TRY(rnt_block_check(block->data, block->bytes, length, err));
    RNT_AUTO_BUF stored = *block;
    *block = (rnt_buf){0};
    RNT_TRY_ALLOC(rnt_buf_extend(block, length), err);
    return rnt_block_decompress(&meta->decompressor, stored.data, stored.bytes, block->data, length, 1, err);
}

rnt_status rnt_meta_load(rnt_meta *meta, const rnt_link *links, size_t n, uint64_t max_key_bytes, rnt_buf *out,
                         rnt_error *err)
{
    RNT_AUTO_BUF whole = {0};
    for (size_t i = 0; i < n; i++) {
        bool split = rnt_blob_is_split(links[i].stored_bytes, max_key_bytes);
        RNT_TRY(rnt_storage_check(meta->storage, split ? 0 : links[i].offset, links[i].stored_bytes, err));
        uint64_t bytes = RNT_MAX(links[i].length, links[i].stored_bytes);
        if (bytes > RNT_MAX_ENVELOPE_BYTES)
            return rnt_fail(err, RNT_EUNSUPPORTED, "%" PRIu64 " bytes of metadata pass the limit of %" PRIu64, bytes,
                            RNT_MAX_ENVELOPE_BYTES);
        out[i].bytes = 0;
        rnt_range range = {links[i].offset, links[i].stored_bytes, rnt_buf_extend(&out[i], links[i].stored_bytes)};
        RNT_TRY_ALLOC(range.data && (split || RNT_BUF_PUSH(&whole, range)), err);
        if (split)
            RNT_TRY(rnt_blob_join(&range, max_key_bytes, fetch, meta, err));
    }
    RNT_TRY(fetch(meta, whole.data, RNT_BUF_COUNT(&whole, rnt_range), err));
    for (size_t i = 0; i < n; i++)
        RNT_TRY(expand(meta, &out[i], links[i].length, err));
    return RNT_OK;
}

rnt_status rnt_meta_peek(rnt_meta *meta, uint64_t offset, size_t bytes, rnt_buf *out, rnt_error *err)
{
    RNT_TRY(rnt_storage_check(meta->storage, offset, 0, err));
    bytes = RNT_MIN(bytes, meta->storage->bytes - offset);
    return rnt_meta_load(meta, &(rnt_link){offset, bytes, bytes}, 1, 0, out, err);
}
