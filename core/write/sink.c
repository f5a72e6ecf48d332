#include "write/sink.h"

#include "base/bounds.h"
#include "base/table.h"
#include "codec/checksum.h"
#include "write/options.h"

/* A page list that passes this size ends its cluster group. */
#define GROUP_BYTES (16 * RNT_MIB)

enum {
    MAX_RATIO = 10,     /* as in ROOT: of a cluster's size before compression to the size to aim for */
    ENVELOPE_LEVEL = 9, /* of zstd: envelopes are small, repetitive, and fetched by every reader */
};

typedef struct rnt_stored_page {
    uint64_t key[2]; /* checksum and size */
    uint64_t offset;
    UT_hash_handle hh;
} rnt_stored_page;

static rnt_status store_envelope(rnt_sink *sink, const rnt_buf *envelope, rnt_link *out, rnt_error *err)
{
    RNT_TRY_ALLOC(!envelope->failed, err);
    if (envelope->bytes > RNT_MAX_ENVELOPE_BYTES)
        return rnt_fail(err, RNT_EUNSUPPORTED, "%zu bytes of metadata pass the limit of %" PRIu64, envelope->bytes,
                        RNT_MAX_ENVELOPE_BYTES);
    rnt_compression compression = sink->output->options.compression;
    if (compression.codec == RNT_CODEC_ZSTD)
        compression.level = RNT_MAX(compression.level, (unsigned)ENVELOPE_LEVEL);
    rnt_buf *block = &sink->scratch;
    block->bytes = 0;
    RNT_TRY(rnt_block_compress(&sink->compressor, compression, envelope->data, envelope->bytes, 1, block, err));
    *out = (rnt_link){.stored_bytes = block->bytes, .length = envelope->bytes};
    return rnt_output_store(sink->output, block->data, block->bytes, &out->offset, err);
}

static void open_cluster(rnt_sink *sink)
{
    uint32_t compression = rnt_compression_setting(sink->output->options.compression);
    for (rnt_sink_column *column = sink->columns; column < sink->columns + sink->model->n_fields; column++) {
        column->pages.bytes = 0;
        *column = (rnt_sink_column){.pages = column->pages,
                                    .first_element = column->first_element + column->n_elements,
                                    .compression = compression};
    }
    size_t bytes = sink->model->shape.n_scopes * sizeof *sink->counts;
    memcpy(sink->last_counts, sink->counts, bytes);
    memset(sink->counts, 0xFF, bytes);
    HASH_CLEAR(hh, sink->stored);
    rnt_arena_clear(&sink->stored_arena);
}

rnt_status rnt_sink_init(rnt_sink *sink, rnt_output *output, const rnt_model *model, rnt_error *err)
{
    *sink = (rnt_sink){
        .output = output, .model = model, .anchor = {.version = {1, 0, 2, 0}, .max_key_bytes = RNT_MAX_KEY_BYTES}};
    RNT_TRY_ALLOC(RNT_ARENA_NEW(&sink->arena, sink->columns, model->n_fields) &&
                      RNT_ARENA_NEW(&sink->arena, sink->counts, model->shape.n_scopes) &&
                      RNT_ARENA_NEW(&sink->arena, sink->last_counts, model->shape.n_scopes) &&
                      RNT_ARENA_NEW(&sink->arena, sink->ranges, model->schema.n_columns) &&
                      RNT_ARENA_NEW(&sink->arena, sink->first_elements, model->schema.n_columns),
                  err);
    open_cluster(sink);
    RNT_TRY(rnt_output_begin_ntuple(output, model->name, err));
    return store_envelope(sink, &model->header, &sink->anchor.header, err);
}

void rnt_sink_clear(rnt_sink *sink)
{
    for (uint32_t i = 0; sink->columns && i < sink->model->n_fields; i++)
        rnt_buf_clear(&sink->columns[i].pages);
    HASH_CLEAR(hh, sink->stored);
    rnt_arena_clear(&sink->stored_arena);
    rnt_arena_clear(&sink->arena);
    rnt_compressor_clear(&sink->compressor);
    rnt_buf_clear(&sink->scratch);
    rnt_page_list_clear(&sink->page_list);
    rnt_buf_clear(&sink->groups);
}

/* An equal checksum only points to a candidate, whose bytes are then read back from the page cache and compared. */
static rnt_status store_once(rnt_sink *sink, rnt_span sealed, uint64_t *offset, rnt_error *err)
{
    uint64_t key[2] = {0, sealed.bytes};
    memcpy(key, (const char *)sealed.data + sealed.bytes - RNT_CHECKSUM_BYTES, RNT_CHECKSUM_BYTES);
    rnt_stored_page *known;
    HASH_FIND(hh, sink->stored, key, sizeof key, known);
    if (known) {
        *offset = known->offset;
        RNT_TRY(rnt_outfile_read(&sink->output->file, known->offset, sealed.bytes, &sink->scratch, err));
        if (memcmp(sink->scratch.data, sealed.data, sealed.bytes) == 0)
            return RNT_OK;
    }
    RNT_TRY(rnt_output_store(sink->output, sealed.data, sealed.bytes, offset, err));
    sink->output->metrics.sz_write_payload += sealed.bytes;
    sink->sealed_bytes += sealed.bytes;
    if (known)
        return RNT_OK;
    RNT_TRY_ALLOC(RNT_ARENA_NEW(&sink->stored_arena, known, 1), err);
    *known = (rnt_stored_page){.key = {key[0], key[1]}, .offset = *offset};
    HASH_ADD(hh, sink->stored, key, sizeof key, known);
    RNT_TRY_ALLOC(RNT_HASH_ADDED(known), err);
    return RNT_OK;
}

static rnt_status list_pages(rnt_sink *sink, uint32_t column, const rnt_page *pages, size_t n_pages,
                             uint64_t n_elements, rnt_error *err)
{
    RNT_TRY_ALLOC(rnt_buf_append(&sink->columns[column].pages, pages, n_pages * sizeof *pages), err);
    sink->columns[column].n_elements += n_elements;
    sink->value_bytes += n_elements * rnt_model_field_element_bytes(&sink->model->fields[column]);
    sink->output->metrics.n_page_committed += n_pages;
    return RNT_OK;
}

rnt_status rnt_sink_add_page(rnt_sink *sink, uint32_t column, rnt_span sealed, uint64_t n_elements, rnt_error *err)
{
    rnt_page page = {.stored_bytes = (uint32_t)(sealed.bytes - RNT_CHECKSUM_BYTES),
                     .n_elements = n_elements & INT32_MAX,
                     .has_checksum = true};
    RNT_TRY(store_once(sink, sealed, &page.offset, err));
    return list_pages(sink, column, &page, 1, n_elements, err);
}

rnt_status rnt_sink_share_pages(rnt_sink *sink, uint32_t column, rnt_error *err)
{
    const rnt_sink_column *twin = &sink->columns[sink->model->fields[column].twin];
    sink->columns[column].representation = twin->representation;
    sink->columns[column].compression = twin->compression;
    return list_pages(sink, column, twin->pages.data, RNT_BUF_COUNT(&twin->pages, rnt_page), twin->n_elements, err);
}

static rnt_status check_counts(rnt_sink *sink, uint64_t n_entries, rnt_error *err)
{
    const rnt_model *model = sink->model;
    if (!rnt_fits(sink->n_entries, n_entries, RNT_MAX_ELEMENTS))
        return rnt_fail(err, RNT_EUNSUPPORTED, "the entries pass the limit of %" PRIu64, RNT_MAX_ELEMENTS);
    sink->counts[0] = n_entries;
    for (uint32_t i = 0; i < model->n_fields; i++) {
        if (!rnt_model_field_is_stored(&model->fields[i]))
            continue;
        const rnt_series *series = &model->shape.series[model->fields[i].series];
        uint64_t *count = &sink->counts[series->scope], n = sink->columns[i].n_elements, expected;
        if (*count == RNT_UNKNOWN && series->repeat)
            *count = n / series->repeat;
        if (rnt_mul_overflows(*count, series->repeat, &expected) || n != expected)
            return rnt_fail(err, RNT_EINVAL, "%s: the cluster has %" PRIu64 " elements of it instead of %" PRIu64,
                            model->fields[i].path, n, expected);
    }
    return RNT_OK;
}

static void list_cluster(rnt_sink *sink, uint64_t n_entries)
{
    const rnt_model *model = sink->model;
    for (uint32_t id = 0; id < model->schema.n_columns; id++) {
        uint32_t owner = model->owners[id];
        const rnt_sink_column *column = &sink->columns[owner];
        /* The characters of a string follow its offsets from one representation to another. */
        bool follows = model->fields[owner].implied && model->fields[owner - 1].path;
        bool active = model->schema.columns[id].representation == sink->columns[owner - follows].representation;
        sink->ranges[id] = (rnt_column_range){.pages = column->pages.data,
                                              .n_pages = active ? (uint32_t)RNT_BUF_COUNT(&column->pages, rnt_page) : 0,
                                              .compression = column->compression & INT32_MAX,
                                              .suppressed = !active};
        sink->first_elements[id] = column->first_element;
    }
    rnt_cluster cluster = {sink->n_entries, n_entries, sink->ranges, model->schema.n_columns};
    rnt_page_list_add(&sink->page_list, &cluster, sink->first_elements);
}

rnt_status rnt_sink_commit_cluster(rnt_sink *sink, uint64_t n_entries, rnt_error *err)
{
    RNT_TRY(check_counts(sink, n_entries, err));
    if (n_entries) /* ROOT refuses an empty cluster */
        list_cluster(sink, n_entries);
    sink->n_entries += n_entries;
    open_cluster(sink);
    return sink->page_list.locations.bytes < GROUP_BYTES ? RNT_OK : rnt_sink_commit_group(sink, err);
}

rnt_status rnt_sink_commit_group(rnt_sink *sink, rnt_error *err)
{
    if (!sink->page_list.n_clusters)
        return RNT_OK;
    rnt_cluster_group group = {.first_entry = sink->group_first_entry,
                               .n_entries = sink->n_entries - sink->group_first_entry,
                               .n_clusters = sink->page_list.n_clusters};
    sink->group_first_entry = sink->n_entries;
    RNT_AUTO_BUF envelope = {0};
    rnt_envelope_begin(&envelope);
    rnt_page_list_put(&envelope, &sink->page_list, sink->model->header_checksum);
    rnt_envelope_end(&envelope, RNT_ENVELOPE_PAGE_LIST);
    RNT_TRY(store_envelope(sink, &envelope, &group.page_list, err));
    RNT_TRY_ALLOC(RNT_BUF_PUSH(&sink->groups, group), err);
    return RNT_OK;
}

rnt_status rnt_sink_commit(rnt_sink *sink, rnt_error *err)
{
    RNT_TRY(rnt_sink_commit_group(sink, err));
    rnt_footer footer = {.header_checksum = sink->model->header_checksum,
                         .groups = sink->groups.data,
                         .n_groups = (uint32_t)RNT_BUF_COUNT(&sink->groups, rnt_cluster_group)};
    RNT_AUTO_BUF envelope = {0};
    rnt_envelope_begin(&envelope);
    rnt_footer_put(&envelope, &footer);
    rnt_envelope_end(&envelope, RNT_ENVELOPE_FOOTER);
    RNT_TRY(store_envelope(sink, &envelope, &sink->anchor.footer, err));
    return rnt_output_end_ntuple(sink->output, &sink->anchor, err);
}

uint64_t rnt_sink_cluster_value_bytes(const rnt_sink *sink)
{
    const rnt_write_options *options = &sink->output->options;
    double ratio = options->compression.codec == RNT_CODEC_NONE ? 1 : 2;
    if (sink->n_entries && sink->sealed_bytes)
        ratio = (double)sink->value_bytes / (double)sink->sealed_bytes;
    return (uint64_t)((double)options->cluster_bytes * RNT_MIN(ratio, MAX_RATIO)) + 1;
}
