#include "read/unseal.h"

#include "base/bounds.h"
#include "codec/kernels.h"
#include "codec/unpack.h"
#include "format/blob.h"

#include <sched.h>

size_t rnt_run_scratch_bytes(const rnt_column *column, const rnt_run *run)
{
    const rnt_column_format *format = rnt_run_format(column, run);
    size_t packed_bytes = rnt_packed_bytes(format, run->n_elements);
    return packed_bytes == run->page->stored_bytes || rnt_unpack_is_copy(format, column->series->type) ? 0
                                                                                                       : packed_bytes;
}

bool rnt_run_is_split(const rnt_column *column, const rnt_run *run)
{
    return rnt_blob_is_split(rnt_run_sealed_bytes(run), column->source->descriptor.anchor.max_key_bytes);
}

rnt_status rnt_run_check(const rnt_column *column, const rnt_run *run, rnt_error *err)
{
    size_t bytes = RNT_MAX(rnt_run_decoded_bytes(column, run), (size_t)run->page->stored_bytes);
    if (bytes > RNT_MAX_PAGE_BYTES)
        return rnt_fail(err, RNT_EUNSUPPORTED, "a page of %zu bytes passes the limit of %" PRIu64, bytes,
                        RNT_MAX_PAGE_BYTES);
    uint64_t offset = rnt_run_is_split(column, run) ? 0 : run->page->offset;
    return rnt_storage_check(column->source->storage, offset, rnt_run_sealed_bytes(run), err);
}

static uint64_t items_in_cluster(const uint64_t *starts, uint32_t cluster)
{
    return starts ? starts[cluster + 1] - starts[cluster] : RNT_MAX_ELEMENTS;
}

static rnt_status check_offsets(const rnt_column *column, rnt_run *run, const uint64_t *offsets, rnt_error *err)
{
    if (!rnt_kernels_get()->ascends(offsets, run->n_elements))
        return rnt_fail(err, RNT_ECORRUPT, "the offsets decrease");
    uint64_t last = offsets[run->n_elements - 1], n_items = items_in_cluster(column->item_starts[0], run->cluster);
    bool must_reach_end = column->item_starts[0] && run[1].cluster != run->cluster;
    if (last > n_items || (must_reach_end && last < n_items))
        return rnt_fail(err, RNT_ECORRUPT, "the offsets end at %" PRIu64 ", but there are %" PRIu64 " items", last,
                        n_items);
    atomic_store_explicit(&run->last_offset, last + 1, memory_order_relaxed);
    return RNT_OK;
}

static rnt_status check_switches(const rnt_column *column, const rnt_run *run, const uint64_t *switches, rnt_error *err)
{
    uint64_t limits[256] = {UINT64_MAX}; /* by tag */
    for (uint32_t i = 0; i < column->series->n_item_scopes; i++)
        limits[i + 1] = items_in_cluster(column->item_starts[i], run->cluster);
    for (size_t i = 0; i < run->n_elements; i++)
        if (rnt_switch_index(switches[i]) >= limits[rnt_switch_tag(switches[i])])
            return rnt_fail(err, RNT_ECORRUPT, "variant tag %u with index %" PRIu64 " names no value",
                            rnt_switch_tag(switches[i]), rnt_switch_index(switches[i]));
    return RNT_OK;
}

static rnt_status decode(const rnt_unsealer *with, const rnt_column *column, rnt_run *run, const void *sealed,
                         void *scratch, void *out, rnt_error *err)
{
    const rnt_column_format *format = rnt_run_format(column, run);
    bool is_copy = rnt_unpack_is_copy(format, column->series->type);
    if (is_copy || scratch)
        RNT_TRY(rnt_block_decompress(with->decompressor, sealed, run->page->stored_bytes, is_copy ? out : scratch,
                                     rnt_packed_bytes(format, run->n_elements), with->n_threads, err));
    if (!is_copy)
        RNT_TRY(rnt_unpack(format, scratch ? scratch : sealed, run->n_elements, column->series->type, out, err));
    if (column->series->family == RNT_FAMILY_INDEX)
        return check_offsets(column, run, out, err);
    return column->series->family == RNT_FAMILY_SWITCH ? check_switches(column, run, out, err) : RNT_OK;
}

rnt_status rnt_run_unseal(const rnt_unsealer *with, const rnt_column *column, rnt_run *run, const void *sealed,
                          void **out, rnt_error *err)
{
    rnt_counters *counters = column->source->counters;
    rnt_stopwatch start = rnt_stopwatch_start();
    if (run->page->has_checksum && !rnt_checksum_follows(sealed, run->page->stored_bytes)) {
        rnt_count(counters, RNT_N_CHECKSUM_FAILURE, 1);
        return rnt_fail(err, RNT_ECORRUPT, "page checksum mismatch");
    }
    RNT_TRY(rnt_block_check(sealed, run->page->stored_bytes,
                            rnt_packed_bytes(rnt_run_format(column, run), run->n_elements), err));

    size_t scratch_bytes = rnt_run_scratch_bytes(column, run), bytes = rnt_run_decoded_bytes(column, run);
    void *scratch = scratch_bytes ? rnt_buffer_take(with->buffers, scratch_bytes) : NULL;
    void *data = scratch || !scratch_bytes ? rnt_buffer_take(with->buffers, bytes) : NULL;
    rnt_status status = data ? decode(with, column, run, sealed, scratch, data, err) : rnt_fail_memory(err);
    rnt_buffer_give(with->buffers, scratch, scratch_bytes, sched_getcpu());
    if (status != RNT_OK) {
        rnt_buffer_give(with->buffers, data, bytes, sched_getcpu());
        return status;
    }
    rnt_count(counters, RNT_N_PAGE_POPULATED, 1);
    rnt_count(counters, RNT_SZ_UNZIP, bytes);
    rnt_count_time(counters, RNT_TIME_WALL_UNZIP, RNT_TIME_CPU_UNZIP, start);
    *out = data;
    return RNT_OK;
}
