#include "format/page_list.h"

#include "base/arith.h"

enum {
    CLUSTER_SHARDED = 1,
    MIN_SUMMARY_BYTES = 24,
    MIN_LIST_BYTES = 12,
    MIN_RANGE_BYTES = 20,
    MIN_PAGE_BYTES = 16,
};

/* Fills `range` and puts its pages at `*room`. */
static rnt_status parse_range(rnt_cursor *columns, rnt_column_range *range, rnt_page **room, rnt_error *err)
{
    rnt_cursor cur = rnt_list_frame_parse(columns, MIN_PAGE_BYTES, &range->n_pages);
    range->pages = *room;
    for (uint32_t i = 0; i < range->n_pages; i++) {
        uint32_t count = rnt_cursor_le32(&cur);
        bool has_checksum = count > INT32_MAX;
        rnt_link link;
        RNT_TRY(rnt_locator_parse(&cur, &link, err));
        *(*room)++ = (rnt_page){.offset = link.offset,
                                .stored_bytes = (uint32_t)RNT_MIN(link.stored_bytes, UINT32_MAX),
                                .n_elements = (has_checksum ? -count : count) & INT32_MAX,
                                .has_checksum = has_checksum};
    }
    range->suppressed = rnt_cursor_le64(&cur) > INT64_MAX;
    range->compression = (range->suppressed ? 0 : rnt_cursor_le32(&cur)) & INT32_MAX;
    return rnt_cursor_check(&cur, "list of pages", err);
}

static rnt_status parse_ranges(rnt_cursor *locations, uint32_t n_columns, rnt_arena *arena, rnt_cluster *cluster,
                               rnt_error *err)
{
    rnt_cursor cur = rnt_list_frame_parse(locations, MIN_RANGE_BYTES, &cluster->n_ranges);
    RNT_TRY(rnt_cursor_check(&cur, "list of columns", err));
    if (cluster->n_ranges > n_columns)
        return rnt_fail(err, RNT_ECORRUPT, "%u columns are listed, but the schema has %u", cluster->n_ranges,
                        n_columns);
    size_t n_pages = 0;
    rnt_cursor ahead = cur;
    for (uint32_t i = 0, n; i < cluster->n_ranges; i++, n_pages += n)
        rnt_list_frame_parse(&ahead, MIN_PAGE_BYTES, &n);

    rnt_column_range *ranges = rnt_arena_alloc(arena, cluster->n_ranges, sizeof *ranges);
    rnt_page *room = rnt_arena_alloc(arena, n_pages, sizeof *room);
    RNT_TRY_ALLOC(ranges && room, err);
    for (uint32_t i = 0; i < cluster->n_ranges; i++)
        RNT_TRY_IN(parse_range(&cur, &ranges[i], &room, err), err, "column %u", i);
    cluster->ranges = ranges;
    return RNT_OK;
}

rnt_status rnt_page_list_parse(rnt_cursor payload, const rnt_cluster_group *group, uint64_t header_checksum,
                               uint32_t n_columns, rnt_arena *arena, rnt_buf *clusters, rnt_error *err)
{
    uint32_t n_summaries, n_locations;
    uint64_t checksum = rnt_cursor_le64(&payload);
    rnt_cursor summaries = rnt_list_frame_parse(&payload, MIN_SUMMARY_BYTES, &n_summaries);
    rnt_cursor locations = rnt_list_frame_parse(&payload, MIN_LIST_BYTES, &n_locations);
    RNT_TRY(rnt_cursor_check(&payload, "envelope", err));
    if (checksum != header_checksum)
        return rnt_fail(err, RNT_ECORRUPT, "it belongs to another header");
    if (n_summaries != group->n_clusters || n_locations != group->n_clusters)
        return rnt_fail(err, RNT_ECORRUPT, "it does not have the %u clusters of its group", group->n_clusters);

    for (uint32_t i = 0; i < n_summaries; i++) {
        rnt_cursor summary = rnt_record_frame_parse(&summaries);
        rnt_cluster cluster = {.first_entry = rnt_cursor_le64(&summary)};
        uint64_t entries_and_flags = rnt_cursor_le64(&summary);
        RNT_TRY(rnt_cursor_check(&summary, "cluster summary", err));
        if (entries_and_flags >> 56 & CLUSTER_SHARDED)
            return rnt_fail(err, RNT_EUNSUPPORTED, "sharded clusters are not supported");
        cluster.n_entries = entries_and_flags & UINT64_MAX >> 8;
        RNT_TRY_IN(parse_ranges(&locations, n_columns, arena, &cluster, err), err, "cluster %u", i);
        RNT_TRY_ALLOC(!cluster.n_entries || RNT_BUF_PUSH(clusters, cluster), err);
    }
    return RNT_OK;
}

static void put_range(rnt_buf *buf, const rnt_column_range *range, uint64_t first_element)
{
    size_t frame = rnt_list_frame_begin(buf, range->n_pages);
    for (uint32_t i = 0; i < range->n_pages; i++) {
        const rnt_page *page = &range->pages[i];
        uint32_t count = page->n_elements;
        rnt_put_le32(buf, page->has_checksum ? -count : count);
        rnt_locator_put(buf, page->offset, page->stored_bytes);
    }
    rnt_put_le64(buf, range->suppressed ? (uint64_t)INT64_MIN : first_element);
    if (!range->suppressed)
        rnt_put_le32(buf, range->compression);
    rnt_list_frame_end(buf, frame);
}

void rnt_page_list_add(rnt_page_list *list, const rnt_cluster *cluster, const uint64_t *first_elements)
{
    size_t summary = rnt_record_frame_begin(&list->summaries);
    rnt_put_le64(&list->summaries, cluster->first_entry);
    rnt_put_le64(&list->summaries, cluster->n_entries);
    rnt_record_frame_end(&list->summaries, summary);

    size_t columns = rnt_list_frame_begin(&list->locations, cluster->n_ranges);
    for (uint32_t i = 0; i < cluster->n_ranges; i++)
        put_range(&list->locations, &cluster->ranges[i], first_elements[i]);
    rnt_list_frame_end(&list->locations, columns);
    list->n_clusters++;
}

static void put_items(rnt_buf *buf, rnt_buf *items, uint32_t n_items)
{
    size_t frame = rnt_list_frame_begin(buf, n_items);
    rnt_buf_append(buf, items->data, items->bytes);
    rnt_list_frame_end(buf, frame);
    buf->failed |= items->failed;
    items->bytes = 0;
}

void rnt_page_list_put(rnt_buf *buf, rnt_page_list *list, uint64_t header_checksum)
{
    rnt_put_le64(buf, header_checksum);
    put_items(buf, &list->summaries, list->n_clusters);
    put_items(buf, &list->locations, list->n_clusters);
    list->n_clusters = 0;
}

void rnt_page_list_clear(rnt_page_list *list)
{
    rnt_buf_clear(&list->summaries);
    rnt_buf_clear(&list->locations);
}
