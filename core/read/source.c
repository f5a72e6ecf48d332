#include "read/source.h"

#include "base/bounds.h"

/* The things of its scope that a range has elements for. */
static uint64_t count_things(const rnt_column_range *range, const rnt_series *series)
{
    uint64_t n_elements = range && !range->suppressed && series->repeat ? rnt_column_range_elements(range) : 0;
    return series->repeat > 1 ? rnt_divide_up(n_elements, series->repeat) : n_elements;
}

/* In a cluster, a scope holds as much as its longest column says. This visits only the columns that a cluster lists,
 * so it takes as long as parsing did. */
static rnt_status count_scopes(rnt_source *source, rnt_error *err)
{
    const rnt_descriptor *descriptor = &source->descriptor;
    const rnt_shape *shape = descriptor->shape;
    RNT_AUTO_FREE struct {
        uint64_t count;
        uint32_t cluster;
    } *longest = calloc(shape->n_scopes, sizeof *longest);
    RNT_TRY_ALLOC(longest && RNT_ARENA_NEW(&source->descriptor.arena, source->scope_totals, shape->n_scopes), err);
    for (uint32_t c = 0; c < descriptor->n_clusters; c++) {
        for (uint32_t column = 0; column < descriptor->clusters[c].n_ranges; column++) {
            if (shape->column_series[column] == RNT_NONE)
                continue;
            const rnt_series *series = &shape->series[shape->column_series[column]];
            if (!series->scope)
                continue;
            uint64_t count = count_things(&descriptor->clusters[c].ranges[column], series);
            uint64_t before = longest[series->scope].cluster == c ? longest[series->scope].count : 0;
            if (count > before) {
                source->scope_totals[series->scope] += count - before;
                longest[series->scope].count = count;
                longest[series->scope].cluster = c;
            }
        }
    }
    source->scope_totals[0] = descriptor->n_entries;
    return RNT_OK;
}

rnt_status rnt_source_open(rnt_meta *meta, const rnt_anchor_place *place, rnt_schemas *schemas, rnt_source *out,
                           rnt_error *err)
{
    *out = (rnt_source){.storage = meta->storage, .lock = PTHREAD_MUTEX_INITIALIZER};
    RNT_TRY(rnt_descriptor_load(meta, place, schemas, &out->descriptor, err));
    return count_scopes(out, err);
}

void rnt_source_clear(rnt_source *source)
{
    rnt_arena_clear(&source->arena);
    rnt_descriptor_clear(&source->descriptor);
}

static rnt_status count_in_cluster(const rnt_descriptor *descriptor, uint32_t scope, uint32_t c, uint64_t *out,
                                   rnt_error *err)
{
    const rnt_shape *shape = descriptor->shape;
    uint64_t most = 0, least = UINT64_MAX;
    for (uint32_t id = shape->scope_series[scope]; id != RNT_NONE; id = shape->series[id].next_in_scope) {
        uint32_t column;
        const rnt_column_range *range = rnt_cluster_find_range(&descriptor->clusters[c], &shape->series[id], &column);
        uint64_t count = count_things(range, &shape->series[id]);
        most = RNT_MAX(most, count);
        if (range && !descriptor->schema->columns[column].first_element)
            least = RNT_MIN(least, count);
    }
    if (least < most)
        return rnt_fail(err, RNT_ECORRUPT,
                        "cluster %u: the columns of one collection hold %" PRIu64 " and %" PRIu64 " items", c, least,
                        most);
    *out = most;
    return RNT_OK;
}

rnt_status rnt_source_scope_starts(rnt_source *source, uint32_t scope, const uint64_t **out, rnt_error *err)
{
    const rnt_descriptor *descriptor = &source->descriptor;
    RNT_LOCK(&source->lock);
    RNT_TRY_ALLOC(
        source->scope_starts || RNT_ARENA_NEW(&source->arena, source->scope_starts, descriptor->shape->n_scopes), err);
    if (!source->scope_starts[scope]) {
        size_t bytes = (descriptor->n_clusters + (size_t)1) * sizeof(uint64_t);
        RNT_AUTO_FREE uint64_t *starts = calloc(1, bytes);
        RNT_TRY_ALLOC(starts, err);
        for (uint32_t c = 0; c < descriptor->n_clusters; c++) {
            uint64_t count = descriptor->clusters[c].n_entries;
            if (scope)
                RNT_TRY(count_in_cluster(descriptor, scope, c, &count, err));
            starts[c + 1] = starts[c] + count;
        }
        if (starts[descriptor->n_clusters] != source->scope_totals[scope])
            return rnt_fail(err, RNT_ECORRUPT, "two representations of a field are active in one cluster");
        RNT_TRY_ALLOC(source->scope_starts[scope] = rnt_arena_copy(&source->arena, starts, bytes), err);
    }
    *out = source->scope_starts[scope];
    return RNT_OK;
}

uint64_t rnt_source_stored_bytes(const rnt_source *source, const rnt_series *series)
{
    uint64_t bytes = 0;
    for (uint32_t c = 0, column; c < source->descriptor.n_clusters; c++) {
        const rnt_column_range *range = rnt_cluster_find_range(&source->descriptor.clusters[c], series, &column);
        for (uint32_t i = 0; range && i < range->n_pages; i++)
            bytes += range->pages[i].stored_bytes;
    }
    return bytes;
}
