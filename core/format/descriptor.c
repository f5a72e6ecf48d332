#include "format/descriptor.h"

#include "base/bounds.h"
#include "base/table.h"
#include "codec/checksum.h"

/* Page lists are fetched this many, or this much, at a time. */
enum { BATCH_LISTS = 256, BATCH_BYTES = 16 << 20 };

typedef struct rnt_known_schema {
    uint64_t key; /* the checksum of the header's checksum and the extension's */
    rnt_schema schema;
    rnt_shape shape;
    UT_hash_handle hh;
} rnt_known_schema;

typedef struct envelopes {
    rnt_buf bytes[BATCH_LISTS];
} envelopes;

static void envelopes_clear(envelopes *held)
{
    for (size_t i = 0; i < BATCH_LISTS; i++)
        rnt_buf_clear(&held->bytes[i]);
}
#define AUTO_ENVELOPES __attribute__((cleanup(envelopes_clear))) envelopes

void rnt_schemas_clear(rnt_schemas *schemas)
{
    HASH_CLEAR(hh, schemas->known);
    rnt_arena_clear(&schemas->arena);
}

void rnt_descriptor_clear(rnt_descriptor *descriptor)
{
    rnt_arena_clear(&descriptor->arena);
}

static rnt_status intern_schema(rnt_schemas *schemas, const rnt_envelope *header, rnt_cursor extension,
                                rnt_descriptor *out, rnt_error *err)
{
    uint64_t parts[2] = {header->checksum, rnt_checksum(extension.at, extension.left)};
    uint64_t key = rnt_checksum(parts, sizeof parts);
    RNT_LOCK(&schemas->lock);
    rnt_known_schema *known;
    HASH_FIND(hh, schemas->known, &key, sizeof key, known);
    if (!known) {
        RNT_TRY_ALLOC(RNT_ARENA_NEW(&schemas->arena, known, 1), err);
        RNT_TRY(rnt_schema_parse(header->payload, extension, &schemas->arena, &known->schema, err));
        RNT_TRY(rnt_shape_build(&known->schema, &schemas->arena, &known->shape, err));
        known->key = key;
        HASH_ADD(hh, schemas->known, key, sizeof key, known);
        RNT_TRY_ALLOC(RNT_HASH_ADDED(known), err);
    }
    out->schema = &known->schema;
    out->shape = &known->shape;
    return RNT_OK;
}

static rnt_status load_schema(rnt_meta *meta, rnt_schemas *schemas, rnt_descriptor *out, rnt_footer *footer,
                              rnt_error *err)
{
    AUTO_ENVELOPES held = {0};
    const rnt_link links[] = {out->anchor.header, out->anchor.footer};
    RNT_TRY_IN(rnt_meta_load(meta, links, 2, out->anchor.max_key_bytes, held.bytes, err), err, "header or footer");
    rnt_envelope header, envelope;
    RNT_TRY_IN(rnt_envelope_parse(&held.bytes[0], RNT_ENVELOPE_HEADER, &header, err), err, "header");
    /* A feature that the header announces may have changed the footer too. */
    rnt_cursor flags = header.payload;
    RNT_TRY(rnt_feature_flags_parse(&flags, err));
    RNT_TRY_IN(rnt_envelope_parse(&held.bytes[1], RNT_ENVELOPE_FOOTER, &envelope, err), err, "footer");
    RNT_TRY_IN(rnt_footer_parse(envelope.payload, &out->arena, footer, err), err, "footer");
    if (footer->header_checksum != header.checksum)
        return rnt_fail(err, RNT_ECORRUPT, "the footer belongs to another header");
    return intern_schema(schemas, &header, footer->extension, out, err);
}

static rnt_status check_page_list_sizes(const rnt_footer *footer, const rnt_storage *storage, rnt_error *err)
{
    uint64_t stored_bytes = 0, length = 0;
    for (uint32_t i = 0; i < footer->n_groups; i++) {
        const rnt_link *link = &footer->groups[i].page_list;
        if (!rnt_fits(stored_bytes, link->stored_bytes, storage->bytes))
            return rnt_fail(err, RNT_ECORRUPT, "the page lists are larger than the file");
        if (!rnt_fits(length, link->length, RNT_MAX_PAGE_LIST_BYTES))
            return rnt_fail(err, RNT_EUNSUPPORTED, "the page lists pass the limit of %" PRIu64 " bytes",
                            RNT_MAX_PAGE_LIST_BYTES);
        stored_bytes += link->stored_bytes;
        length += link->length;
    }
    return RNT_OK;
}

static rnt_status load_page_lists(rnt_meta *meta, const rnt_footer *footer, rnt_descriptor *out, rnt_buf *clusters,
                                  rnt_error *err)
{
    RNT_TRY(check_page_list_sizes(footer, meta->storage, err));
    for (uint32_t first = 0, n = 0; first < footer->n_groups; first += n) {
        AUTO_ENVELOPES held = {0};
        rnt_link links[BATCH_LISTS];
        uint64_t bytes = 0;
        for (n = 0; n < BATCH_LISTS && bytes < BATCH_BYTES && first + n < footer->n_groups; n++) {
            links[n] = footer->groups[first + n].page_list;
            bytes += links[n].length;
        }
        RNT_TRY_IN(rnt_meta_load(meta, links, n, out->anchor.max_key_bytes, held.bytes, err), err, "page list");
        for (uint32_t i = 0; i < n; i++) {
            rnt_envelope envelope;
            RNT_TRY_IN(rnt_envelope_parse(&held.bytes[i], RNT_ENVELOPE_PAGE_LIST, &envelope, err), err, "page list %u",
                       first + i);
            RNT_TRY_IN(rnt_page_list_parse(envelope.payload, &footer->groups[first + i], footer->header_checksum,
                                           out->schema->n_columns, &out->arena, clusters, err),
                       err, "page list %u", first + i);
        }
    }
    return RNT_OK;
}

static int by_first_entry(const void *a, const void *b)
{
    uint64_t first = ((const rnt_cluster *)a)->first_entry, second = ((const rnt_cluster *)b)->first_entry;
    return (first > second) - (first < second);
}

static rnt_status order_clusters(const rnt_buf *clusters, rnt_descriptor *out, rnt_error *err)
{
    RNT_TRY_ALLOC(out->clusters = rnt_arena_copy(&out->arena, clusters->data, clusters->bytes), err);
    out->n_clusters = (uint32_t)RNT_BUF_COUNT(clusters, rnt_cluster);
    qsort(out->clusters, out->n_clusters, sizeof *out->clusters, by_first_entry);
    for (uint32_t i = 0; i < out->n_clusters; i++) {
        if (out->clusters[i].first_entry != out->n_entries)
            return rnt_fail(err, RNT_ECORRUPT, "the clusters leave a gap or overlap at entry %" PRIu64, out->n_entries);
        out->n_entries += out->clusters[i].n_entries;
        if (out->n_entries > RNT_MAX_ELEMENTS)
            return rnt_fail(err, RNT_EUNSUPPORTED, "the entries pass the limit of %" PRIu64, RNT_MAX_ELEMENTS);
    }
    return RNT_OK;
}

rnt_status rnt_descriptor_load(rnt_meta *meta, const rnt_anchor_place *place, rnt_schemas *schemas, rnt_descriptor *out,
                               rnt_error *err)
{
    rnt_footer footer;
    RNT_AUTO_BUF clusters = {0};
    RNT_TRY(rnt_anchor_load(meta, place, &out->anchor, err));
    RNT_TRY(load_schema(meta, schemas, out, &footer, err));
    RNT_TRY(load_page_lists(meta, &footer, out, &clusters, err));
    out->attribute_sets = footer.attribute_sets;
    out->n_attribute_sets = footer.n_attribute_sets;
    return order_clusters(&clusters, out, err);
}

const rnt_column_range *rnt_cluster_find_range(const rnt_cluster *cluster, const rnt_series *series, uint32_t *column)
{
    for (uint32_t r = 0; r < series->n_representations; r++) {
        *column = rnt_series_column(series, r);
        if (*column < cluster->n_ranges && !cluster->ranges[*column].suppressed)
            return &cluster->ranges[*column];
    }
    *column = series->columns[0];
    return NULL;
}
