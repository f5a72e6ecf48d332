#include "read/items.h"

#include "codec/unpack.h"

uint64_t rnt_count_tags(const uint64_t *switches, size_t n, unsigned tag)
{
    uint64_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += rnt_switch_tag(switches[i]) == tag;
    return count;
}

size_t rnt_cluster_first_run(const rnt_column *column, size_t run)
{
    size_t low = 0;
    for (size_t high = run; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (column->runs[middle].cluster < column->runs[run].cluster)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static rnt_status last_offset(rnt_loader *loader, rnt_column *column, size_t index, rnt_holder *holder, uint64_t *out,
                              rnt_error *err)
{
    rnt_run *run = &column->runs[index];
    if (run->page && !atomic_load_explicit(&run->last_offset, memory_order_relaxed)) {
        rnt_slot *slot;
        RNT_TRY(rnt_loader_pin(loader, column, index, index, holder, &slot, err));
        rnt_loader_unpin(loader, slot, 0);
    }
    *out = run->page ? atomic_load_explicit(&run->last_offset, memory_order_relaxed) - 1 : 0;
    return RNT_OK;
}

rnt_status rnt_offset_before(rnt_loader *loader, rnt_column *column, size_t run, rnt_holder *holder, uint64_t *out,
                             rnt_error *err)
{
    *out = 0;
    return rnt_column_starts_cluster(column, run) ? RNT_OK : last_offset(loader, column, run - 1, holder, out, err);
}

/* What run `index` adds to the count. */
static rnt_status count_run(rnt_loader *loader, rnt_column *column, size_t index, unsigned alternative,
                            rnt_holder *holder, uint64_t *out, rnt_error *err)
{
    const rnt_run *run = &column->runs[index];
    *out = 0;
    if (column->series->family == RNT_FAMILY_INDEX)
        return run[1].cluster == run->cluster ? RNT_OK : last_offset(loader, column, index, holder, out, err);
    if (!run->page)
        return RNT_OK;
    rnt_slot *slot;
    RNT_TRY(rnt_loader_pin(loader, column, index, index, holder, &slot, err));
    *out = rnt_count_tags(slot->data, run->n_elements, alternative + 1);
    rnt_loader_unpin(loader, slot, 0);
    return RNT_OK;
}

rnt_status rnt_items_in_cluster(rnt_loader *loader, rnt_column *column, size_t run, unsigned alternative, uint64_t *out,
                                rnt_error *err)
{
    *out = 0;
    for (size_t at = run; column->runs[at].cluster == column->runs[run].cluster; at++) {
        uint64_t count;
        RNT_TRY(count_run(loader, column, at, alternative, NULL, &count, err));
        *out += count;
    }
    return RNT_OK;
}

/* Where the count before a run is noted, plus 1. */
static _Atomic uint64_t *note_of(const rnt_column *column, size_t run, unsigned alternative)
{
    return &column->items_before[run * column->series->n_item_scopes + alternative];
}

static bool is_known(const rnt_column *column, size_t run, unsigned alternative, uint64_t *out)
{
    const uint64_t *starts = column->item_starts[alternative];
    if (starts && (column->series->family == RNT_FAMILY_INDEX || rnt_column_starts_cluster(column, run)))
        *out = starts[column->runs[run].cluster];
    else
        *out = run ? atomic_load_explicit(note_of(column, run, alternative), memory_order_relaxed) - 1 : 0;
    return *out != UINT64_MAX;
}

rnt_status rnt_items_before(rnt_loader *loader, rnt_column *column, size_t run, unsigned alternative,
                            rnt_holder *holder, uint64_t *out, rnt_error *err)
{
    size_t at = run;
    while (!is_known(column, at, alternative, out))
        at--;
    while (at < run) {
        uint64_t count;
        RNT_TRY(count_run(loader, column, at++, alternative, holder, &count, err));
        if (rnt_add_overflows(*out, count, out) || *out > INT64_MAX)
            return rnt_fail(err, RNT_ECORRUPT, "%s: a list has more than 2^63 items", column->source->storage->name);
        atomic_store_explicit(note_of(column, at, alternative), *out + 1, memory_order_relaxed);
    }
    return RNT_OK;
}
