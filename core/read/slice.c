#include "read/slice.h"

#include "base/bounds.h"
#include "codec/kernels.h"
#include "codec/unpack.h"
#include "read/items.h"

/* What a transform needs to know of the elements before a run. */
typedef struct prelude {
    uint64_t bases[RNT_MAX_ALTERNATIVES + 1]; /* by tag for a switch; otherwise just the first */
    uint64_t cluster_base;                    /* of a tag count */
    uint64_t offset_before;
} prelude;

static rnt_status prepare_offsets(const rnt_slice *slice, size_t run, bool from_start, rnt_gather *gather, prelude *out,
                                  rnt_error *err)
{
    rnt_column *column = slice->column;
    out->bases[0] = out->offset_before = 0;
    if (slice->transform == RNT_TRANSFORM_OFFSETS) {
        RNT_TRY(rnt_items_before(gather->loader, column, run, 0, &gather->holder, &out->bases[0], err));
        out->bases[0] += slice->bases[0];
    }
    if (!from_start || rnt_column_starts_cluster(column, run))
        return RNT_OK;
    if (slice->transform == RNT_TRANSFORM_SIZES)
        return rnt_offset_before(gather->loader, column, run, &gather->holder, &out->offset_before, err);
    /* The page before is only for checking, so it is fetched only where no checksum vouches for the two, and damage
     * to it is not this page's. */
    const rnt_run *before = &column->runs[run - 1];
    bool vouched = before->page && before->page->has_checksum && before[1].page && before[1].page->has_checksum;
    if ((!vouched || atomic_load_explicit(&before->last_offset, memory_order_relaxed)) &&
        rnt_offset_before(gather->loader, column, run, &gather->holder, &out->offset_before, NULL) != RNT_OK)
        out->offset_before = 0;
    return RNT_OK;
}

static rnt_status prepare(const rnt_slice *slice, size_t run, bool from_start, rnt_gather *gather, prelude *out,
                          rnt_error *err)
{
    rnt_column *column = slice->column;
    rnt_loader *loader = gather->loader;
    if (column->series->family == RNT_FAMILY_INDEX)
        return prepare_offsets(slice, run, from_start, gather, out, err);
    if (slice->transform == RNT_TRANSFORM_TAG_COUNT) {
        RNT_TRY(rnt_items_before(loader, column, rnt_cluster_first_run(column, run), slice->alternative,
                                 &gather->holder, &out->cluster_base, err));
        return rnt_items_before(loader, column, run, slice->alternative, &gather->holder, &out->bases[0], err);
    }
    for (unsigned i = 0; slice->transform == RNT_TRANSFORM_INDEXES && i < column->series->n_item_scopes; i++) {
        RNT_TRY(rnt_items_before(loader, column, rnt_cluster_first_run(column, run), i, &gather->holder,
                                 &out->bases[i + 1], err));
        out->bases[i + 1] += slice->bases[i];
    }
    return RNT_OK;
}

static rnt_status put_sizes(uint8_t *out, size_t width, const uint64_t *ends, size_t n, uint64_t start, rnt_error *err)
{
    uint64_t all = ends[0] - start;
    memcpy(out, &all, width);
#define PUT_SIZES(type)                                    \
    for (size_t i = 1; i < n; i++) {                       \
        type size = (type)(ends[i] - ends[i - 1]);         \
        all |= ends[i] - ends[i - 1];                      \
        memcpy(out + i * sizeof size, &size, sizeof size); \
    }
    if (width == sizeof(uint64_t)) {
        PUT_SIZES(uint64_t)
        return RNT_OK;
    }
    PUT_SIZES(uint32_t)
#undef PUT_SIZES
    return all > UINT32_MAX ? rnt_fail(err, RNT_ECORRUPT, "the size of a list does not fit 32 bits") : RNT_OK;
}

static rnt_status put_tag_counts(uint8_t *out, const uint64_t *switches, size_t n, unsigned tag, uint64_t count,
                                 rnt_error *err)
{
    bool in_order = true;
    for (size_t i = 0; i < n; i++) {
        bool match = rnt_switch_tag(switches[i]) == tag;
        in_order &= !match | (rnt_switch_index(switches[i]) == count);
        count += match;
        memcpy(out + i * sizeof count, &count, sizeof count);
    }
    return in_order ? RNT_OK : rnt_fail(err, RNT_EUNSUPPORTED, "the values of a variant are not stored in order");
}

/* Transforms `n` elements of a page, from element `first` of it. */
static rnt_status transform(const rnt_slice *slice, const prelude *before, const uint64_t *page, size_t first, size_t n,
                            uint8_t *out, rnt_error *err)
{
    const uint64_t *in = page + first;
    switch (slice->transform) {
    case RNT_TRANSFORM_OFFSETS:
        rnt_kernels_get()->add(out, in, n, before->bases[0]);
        return RNT_OK;
    case RNT_TRANSFORM_SIZES:
        return put_sizes(out, slice->element_bytes, in, n, first ? in[-1] : before->offset_before, err);
    case RNT_TRANSFORM_TAGS:
        for (size_t i = 0; i < n; i++)
            out[i] = (uint8_t)(rnt_switch_tag(in[i]) - 1);
        return RNT_OK;
    case RNT_TRANSFORM_INDEXES:
        for (size_t i = 0; i < n; i++) {
            unsigned tag = rnt_switch_tag(in[i]);
            uint64_t index = (before->bases[tag] + rnt_switch_index(in[i])) | -(uint64_t)!tag;
            memcpy(out + i * sizeof index, &index, sizeof index);
        }
        return RNT_OK;
    default:
        return put_tag_counts(
            out, in, n, slice->alternative + 1,
            before->bases[0] - before->cluster_base + rnt_count_tags(page, first, slice->alternative + 1), err);
    }
}

/* `bytes` bytes from `offset` of what a page becomes. A read may start and end inside an element. */
static rnt_status transform_bytes(const rnt_slice *slice, const prelude *before, const uint64_t *page, size_t offset,
                                  size_t bytes, uint8_t *out, rnt_error *err)
{
    size_t width = slice->element_bytes;
    while (bytes) {
        size_t skip = offset % width,
               done = skip || bytes < width ? RNT_MIN(width - skip, bytes) : bytes - bytes % width;
        uint8_t one[sizeof(uint64_t)];
        RNT_TRY(
            transform(slice, before, page, offset / width, RNT_MAX(done / width, 1), done < width ? one : out, err));
        if (done < width)
            memcpy(out, one + skip, done);
        out += done;
        offset += done;
        bytes -= done;
    }
    return RNT_OK;
}

/* Zeros become the same `value` throughout, `offset` bytes into which the read starts. */
static void put_zeros(const rnt_slice *slice, uint64_t value, uint64_t offset, size_t bytes, rnt_gather *gather)
{
    uint8_t *out = rnt_gather_extend(gather, bytes);
    if (slice->transform != RNT_TRANSFORM_OFFSETS || !value) {
        memset(out, slice->transform == RNT_TRANSFORM_TAGS || slice->transform == RNT_TRANSFORM_INDEXES ? 0xFF : 0,
               bytes);
        return;
    }
    for (size_t i = 0; i < bytes; i++)
        out[i] = (uint8_t)(value >> (offset + i) % sizeof value * 8);
}

/* Reads `bytes` bytes from `offset` of what run `index` becomes. */
static rnt_status read_run(const rnt_slice *slice, size_t index, size_t last_run, uint64_t offset, size_t bytes,
                           rnt_gather *gather, rnt_error *err)
{
    rnt_column *column = slice->column;
    size_t width = slice->element_bytes;
    prelude before;
    before.bases[0] = before.cluster_base = before.offset_before = 0;
    RNT_TRY(prepare(slice, index, offset < width, gather, &before, err));
    if (!column->runs[index].page) {
        put_zeros(slice, before.bases[0], offset, bytes, gather);
        return RNT_OK;
    }
    rnt_slot *slot;
    RNT_TRY(rnt_loader_pin(gather->loader, column, index, last_run, &gather->holder, &slot, err));
    /* A switch makes two files that are read together, so neither is its last reader. */
    size_t n_completed = column->series->family == RNT_FAMILY_SWITCH ? 0 : (offset + bytes) / width - offset / width;
    bool as_stored =
        slice->transform == RNT_TRANSFORM_NONE || (slice->transform == RNT_TRANSFORM_OFFSETS && !before.bases[0]);
    rnt_status status = rnt_offsets_check_start(slot, before.offset_before, err);
    if (status == RNT_OK && as_stored) {
        rnt_gather_add_page(gather, slot, n_completed, (const uint8_t *)slot->data + offset, bytes);
        return RNT_OK;
    }
    if (status == RNT_OK)
        status = transform_bytes(slice, &before, slot->data, offset, bytes, rnt_gather_extend(gather, bytes), err);
    rnt_gather_unpin(gather, slot, status == RNT_OK ? n_completed : 0);
    if (status != RNT_OK)
        rnt_run_blame(column, &column->runs[index], err);
    return status;
}

/* Eight bools may lie in two pages, so they are read first and packed after. */
static rnt_status read_bits(const rnt_slice *slice, uint64_t offset, size_t bytes, rnt_gather *gather, rnt_error *err)
{
    rnt_slice bools = *slice;
    bools.transform = RNT_TRANSFORM_NONE;
    gather->holder.let_go(&gather->holder);
    uint8_t *out = rnt_gather_extend(gather, bytes);
    for (size_t done = 0, n; done < bytes; done += n) {
        uint64_t groups[4096];
        n = RNT_MIN(bytes - done, RNT_COUNT(groups));
        groups[n - 1] = 0;
        RNT_AUTO_GATHER part;
        rnt_gather_init(&part, gather->loader, groups, false, gather->once);
        uint64_t first = (offset + done) * 8;
        RNT_TRY(rnt_slice_read(&bools, first, RNT_MIN(n * 8, slice->n_elements - first), &part, err));
        for (size_t i = 0; i < n; i++) /* the product has the low bit of byte k at bit 56 + k */
            out[done + i] = (uint8_t)(groups[i] * UINT64_C(0x0102040810204080) >> 56);
    }
    return RNT_OK;
}

rnt_status rnt_slice_read(const rnt_slice *slice, uint64_t offset, size_t bytes, rnt_gather *gather, rnt_error *err)
{
    if (!slice->column) {
        put_zeros(slice, slice->transform == RNT_TRANSFORM_OFFSETS ? slice->bases[0] : 0, offset, bytes, gather);
        return RNT_OK;
    }
    if (slice->transform == RNT_TRANSFORM_BITS)
        return read_bits(slice, offset, bytes, gather, err);
    size_t width = slice->element_bytes;
    uint64_t at = slice->first * width + offset, end = at + bytes;
    size_t last_run = rnt_column_find_run(slice->column, (end - 1) / width);
    for (size_t index = rnt_column_find_run(slice->column, at / width); at < end; index++) {
        const rnt_run *run = &slice->column->runs[index];
        size_t part = RNT_MIN(end, run[1].first * width) - at;
        RNT_TRY(read_run(slice, index, last_run, at - run->first * width, part, gather, err));
        at += part;
    }
    return RNT_OK;
}
