#include "read/column.h"

#include "base/bounds.h"

static void blame_field(const rnt_source *source, uint32_t column_id, rnt_error *err)
{
    const rnt_schema *schema = source->descriptor.schema;
    char path[512] = "";
    size_t start = sizeof path - 1;
    for (uint32_t id = schema->columns[column_id].field, child = RNT_NONE; id != child;
         child = id, id = schema->fields[id].parent) {
        size_t bytes = RNT_MIN(strlen(schema->fields[id].name.data), (size_t)100);
        if (bytes >= start)
            break;
        start -= bytes + 1;
        path[start] = '.';
        memcpy(path + start + 1, schema->fields[id].name.data, bytes);
    }
    rnt_error_prefix(err, "%s: %.100s: field %s, column %u", source->storage->name, schema->name.data, path + start + 1,
                     column_id);
}

void rnt_run_blame(const rnt_column *column, const rnt_run *run, rnt_error *err)
{
    const rnt_cluster *cluster = &column->source->descriptor.clusters[run->cluster];
    if (run->page)
        rnt_error_prefix(err, "cluster %u, page %td", run->cluster, run->page - cluster->ranges[run->column_id].pages);
    blame_field(column->source, run->column_id, err);
}

/* A deferred column has zeros in front of its pages, for the entries from before it was added. */
static bool may_fall_short(const rnt_descriptor *descriptor, const rnt_series *series, uint32_t c, uint32_t column_id)
{
    const rnt_column_record *columns = descriptor->schema->columns;
    return columns[series->columns[0]].first_element || columns[column_id].first_element > 0 ||
           column_id >= descriptor->clusters[c].n_ranges;
}

static rnt_status add_cluster(const rnt_column *column, uint32_t c, uint64_t first, uint64_t n_elements, rnt_buf *runs,
                              rnt_error *err)
{
    const rnt_descriptor *descriptor = &column->source->descriptor;
    rnt_run run = {.first = first, .cluster = c};
    const rnt_column_range *range = rnt_cluster_find_range(&descriptor->clusters[c], column->series, &run.column_id);
    uint64_t n_stored = range ? rnt_column_range_elements(range) : 0;
    if (n_stored > n_elements ||
        (n_stored < n_elements && !may_fall_short(descriptor, column->series, c, run.column_id)))
        return rnt_fail(err, RNT_ECORRUPT, "cluster %u: its pages hold %" PRIu64 " elements instead of %" PRIu64, c,
                        n_stored, n_elements);
    const uint64_t *items = column->series->family == RNT_FAMILY_INDEX ? column->item_starts[0] : NULL;
    if (!n_stored && items && items[c + 1] > items[c])
        return rnt_fail(err, RNT_ECORRUPT, "cluster %u has items but no offsets", c);

    run.n_elements = n_elements - n_stored;
    RNT_TRY_ALLOC(!run.n_elements || RNT_BUF_PUSH(runs, run), err);
    for (uint32_t i = 0; range && i < range->n_pages; i++) {
        run.first += run.n_elements;
        run.page = &range->pages[i];
        run.n_elements = run.page->n_elements;
        RNT_TRY_ALLOC(!run.n_elements || RNT_BUF_PUSH(runs, run), err);
    }
    return RNT_OK;
}

static rnt_status find_runs(rnt_column *column, rnt_buf *runs, rnt_error *err)
{
    rnt_source *source = column->source;
    const rnt_series *series = column->series;
    uint32_t n_clusters = source->descriptor.n_clusters;
    for (uint32_t i = 0; i < series->n_item_scopes; i++)
        if (!rnt_source_is_blind(source, series->item_scope + i))
            RNT_TRY(rnt_source_scope_starts(source, series->item_scope + i, &column->item_starts[i], err));

    rnt_run end = {.cluster = n_clusters};
    if (rnt_mul_overflows(source->scope_totals[series->scope], series->repeat, &end.first) ||
        end.first > RNT_MAX_ELEMENTS)
        return rnt_fail(err, RNT_EUNSUPPORTED, "its elements pass the limit of %" PRIu64, RNT_MAX_ELEMENTS);
    const uint64_t *starts;
    RNT_TRY(rnt_source_scope_starts(source, series->scope, &starts, err));
    for (uint32_t c = 0; c < n_clusters; c++)
        RNT_TRY(add_cluster(column, c, starts[c] * series->repeat, (starts[c + 1] - starts[c]) * series->repeat, runs,
                            err));
    RNT_TRY_ALLOC(RNT_BUF_PUSH(runs, end), err);
    column->n_runs = RNT_BUF_COUNT(runs, rnt_run) - 1;
    return RNT_OK;
}

/* Copies `draft` into the source, unless another thread was first. */
static rnt_column *keep(const rnt_column *draft, const rnt_buf *runs, uint32_t id)
{
    rnt_source *source = draft->source;
    size_t n_scopes = draft->series->n_item_scopes;
    RNT_LOCK(&source->lock);
    if (!source->columns && !RNT_ARENA_NEW(&source->arena, source->columns, source->descriptor.shape->n_series))
        return NULL;
    if (source->columns[id])
        return source->columns[id];
    rnt_column *column = rnt_arena_copy(&source->arena, draft, sizeof *draft);
    if (!column || !(column->runs = rnt_arena_copy(&source->arena, runs->data, runs->bytes)) ||
        !(column->item_starts = rnt_arena_copy(&source->arena, draft->item_starts, n_scopes * sizeof(void *))) ||
        !RNT_ARENA_NEW(&source->arena, column->items_before, (column->n_runs + 1) * n_scopes))
        return NULL;
    return source->columns[id] = column;
}

rnt_status rnt_column_get(rnt_source *source, uint32_t series, rnt_column **out, rnt_error *err)
{
    pthread_mutex_lock(&source->lock);
    *out = source->columns ? source->columns[series] : NULL;
    pthread_mutex_unlock(&source->lock);
    if (*out)
        return RNT_OK;

    const uint64_t *item_starts[RNT_MAX_ALTERNATIVES] = {NULL};
    rnt_column draft = {
        .source = source, .series = &source->descriptor.shape->series[series], .item_starts = item_starts};
    draft.element_bytes = rnt_type_describe(draft.series->type)->bytes;
    RNT_AUTO_BUF runs = {0};
    rnt_status status = find_runs(&draft, &runs, err);
    if (status != RNT_OK) {
        blame_field(source, draft.series->columns[0], err);
        return status;
    }
    RNT_TRY_ALLOC(*out = keep(&draft, &runs, series), err);
    return RNT_OK;
}

static uint64_t stored_elements(const rnt_column_range *range)
{
    return range ? rnt_column_range_elements(range) : 0;
}

static bool same_counts(const rnt_source *source, const rnt_series *a, const rnt_series *b)
{
    const uint64_t *totals = source->scope_totals;
    if (a->type != b->type || a->n_item_scopes != b->n_item_scopes ||
        totals[a->scope] * a->repeat != totals[b->scope] * b->repeat)
        return false;
    for (uint32_t i = 0; i < a->n_item_scopes; i++)
        if (totals[a->item_scope + i] != totals[b->item_scope + i])
            return false;
    return true;
}

bool rnt_series_same_pages(const rnt_source *source, uint32_t first, uint32_t second)
{
    const rnt_descriptor *descriptor = &source->descriptor;
    const rnt_series *a = &descriptor->shape->series[first], *b = &descriptor->shape->series[second];
    if (a == b || !same_counts(source, a, b))
        return a == b;
    uint64_t n_stored = 0;
    for (uint32_t c = 0, column_a, column_b; c < descriptor->n_clusters; c++) {
        const rnt_column_range *range_a = rnt_cluster_find_range(&descriptor->clusters[c], a, &column_a);
        const rnt_column_range *range_b = rnt_cluster_find_range(&descriptor->clusters[c], b, &column_b);
        if (!stored_elements(range_a) && !stored_elements(range_b))
            continue;
        if (!range_a || !range_b || range_a->n_pages != range_b->n_pages ||
            memcmp(range_a->pages, range_b->pages, range_a->n_pages * sizeof(rnt_page)) != 0 ||
            !rnt_column_format_equal(&descriptor->schema->columns[column_a].format,
                                     &descriptor->schema->columns[column_b].format))
            return false;
        n_stored += stored_elements(range_a);
    }
    /* Zeros in front of the pages lie in the same places only if the two are counted alike. */
    return (a->scope == b->scope && a->repeat == b->repeat) || n_stored == source->scope_totals[a->scope] * a->repeat;
}

uint64_t rnt_series_hash_pages(const rnt_source *source, uint32_t series)
{
    const rnt_descriptor *descriptor = &source->descriptor;
    uint64_t hash = 0;
    for (uint32_t c = 0, column; c < descriptor->n_clusters; c++) {
        const rnt_column_range *range =
            rnt_cluster_find_range(&descriptor->clusters[c], &descriptor->shape->series[series], &column);
        for (uint32_t i = 0; range && i < range->n_pages; i++)
            hash = range->pages[i].n_elements ? rnt_hash_mix(hash, range->pages[i].offset) : hash;
    }
    return hash;
}
