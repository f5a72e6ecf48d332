/* An ntuple as an uncompressed Arrow IPC file: the schema, a record batch for each cluster, and a footer.
 *
 * Only the offsets of the batches are kept. The layout of a batch is worked out from metadata when it is read, and
 * the last few are remembered. The length of a list's null items is not in the metadata, so the header of a batch
 * with such lists costs the last page of their offsets.
 *
 * For a mapping or small reads, the kernel goes up to twice its readahead past what it is asked for, and a page that it
 * touches is decoded whole. So a large buffer has that much padding on each side, which spares its neighbours. */
#include "read/items.h"
#include "tree/arrow_schema.h"
#include "tree/flatbuffer.h"
#include "tree/views.h"

enum { ALIGNMENT = 64, VERSION_5 = 4, SCHEMA_MESSAGE = 1, BATCH_MESSAGE = 3, N_LAYOUTS = 16 };
#define MAGIC "ARROW1\0"

/* The data of one field in one batch: a buffer of offsets and one of values, either of which may be absent. */
typedef struct placed_field {
    uint64_t start, offsets_at, values_at;                     /* in the body; padding may follow each of the three */
    uint64_t offsets_first, n_offsets, values_first, n_values; /* elements, counted in the member */
} placed_field;

typedef struct layout {
    size_t cluster;       /* plus 1; 0 while unused */
    placed_field *fields; /* followed by one more, whose start is the size of the body */
} layout;

typedef struct arrow {
    rnt_content content;
    rnt_chain *chain;
    const rnt_arrow_field *fields;
    size_t n_fields, n_buffers;
    size_t header_bytes;     /* of each batch */
    uint64_t *batch_offsets; /* and that of the tail */
    rnt_text head, tail;
    pthread_mutex_t lock; /* guards the layouts, and the arena once the file is made */
    layout layouts[N_LAYOUTS];
} arrow;

static uint64_t offsets_bytes(const rnt_arrow_field *field, const placed_field *placed)
{
    return field->offsets ? (placed->n_offsets + 1) * sizeof(int64_t) : 0;
}

static uint64_t values_bytes(const rnt_arrow_field *field, const placed_field *placed)
{
    if (field->type == RNT_ARROW_BOOL)
        return rnt_divide_up(placed->n_values, 8);
    return field->values ? placed->n_values * rnt_type_describe(field->values->type)->bytes : 0;
}

/* The elements of an array in one cluster of a member. */
static rnt_status find_elements(const rnt_array *array, const rnt_member *member, size_t cluster, uint64_t *first,
                                uint64_t *n, rnt_error *err)
{
    *first = *n = 0;
    const rnt_binding *binding = array ? &array->bindings[member->variety] : NULL;
    if (!binding || !binding->repeat)
        return RNT_OK;
    const uint64_t *starts;
    RNT_TRY_IN(rnt_source_scope_starts(member->source, binding->scope, &starts, err), err, "%s",
               member->source->storage->name);
    starts += cluster - member->first_cluster;
    *first = starts[0] * binding->repeat;
    *n = (starts[1] - starts[0]) * binding->repeat;
    return RNT_OK;
}

/* The end of a body so far. */
typedef struct body_end {
    uint64_t offset;
    bool guarded;
} body_end;

static uint64_t place_buffer(const arrow *self, uint64_t bytes, body_end *end)
{
    uint64_t guard_bytes = bytes >= 4 * self->content.readahead_bytes ? 2 * self->content.readahead_bytes : 0;
    uint64_t at = end->offset + (end->guarded ? 0 : guard_bytes);
    if (bytes)
        *end = (body_end){at + rnt_round_up(bytes, ALIGNMENT) + guard_bytes, guard_bytes != 0};
    return at;
}

static rnt_status lay_out(const arrow *self, size_t cluster, placed_field *out, rnt_error *err)
{
    const rnt_member *member = &self->chain->members[rnt_chain_find_member(self->chain, cluster)];
    body_end end = {0};
    out->start = 0;
    for (const rnt_arrow_field *field = self->fields; field < self->fields + self->n_fields; field++, out++) {
        RNT_TRY(find_elements(field->offsets, member, cluster, &out->offsets_first, &out->n_offsets, err));
        RNT_TRY(find_elements(field->values, member, cluster, &out->values_first, &out->n_values, err));
        out->offsets_at = place_buffer(self, offsets_bytes(field, out), &end);
        out->values_at = place_buffer(self, values_bytes(field, out), &end);
        out[1].start = end.offset;
        if (end.offset > INT64_MAX / 2)
            return rnt_fail(err, RNT_EUNSUPPORTED, "the Arrow file would pass 2^62 bytes");
    }
    return RNT_OK;
}

static rnt_status get_layout_locked(arrow *self, size_t cluster, const placed_field **out, rnt_error *err)
{
    layout *known = &self->layouts[cluster % N_LAYOUTS];
    if (known->cluster != cluster + 1) {
        known->cluster = 0;
        RNT_TRY_ALLOC(known->fields || RNT_ARENA_NEW(&self->content.arena, known->fields, self->n_fields + 1), err);
        RNT_TRY(lay_out(self, cluster, known->fields, err));
        known->cluster = cluster + 1;
    }
    *out = known->fields;
    return RNT_OK;
}

/* Starts a message at the end of `flat` and returns the hole for its header. */
static size_t begin_message(rnt_buf *flat, unsigned type, uint64_t body_bytes)
{
    size_t header = 0;
    rnt_buf_append(flat, "\xFF\xFF\xFF\xFF\0\0\0", 8);
    RNT_FLAT_TABLE(flat, rnt_flat_root(flat), {.bytes = 2, .value = VERSION_5}, {.bytes = 1, .value = type},
                   RNT_FLAT_REFERENCE(&header), {.bytes = 8, .value = body_bytes});
    return header;
}

static void end_message(rnt_buf *flat, size_t start)
{
    rnt_buf_fill(flat, 0, -flat->bytes % ALIGNMENT);
    rnt_flat_put(flat, start + 4, flat->bytes - start - 8, 4);
}

static void put_pair(rnt_buf *flat, size_t *position, uint64_t first, uint64_t second)
{
    rnt_flat_put(flat, *position, first, 8);
    rnt_flat_put(flat, *position + 8, second, 8);
    *position += 16;
}

static void write_batch_header(const arrow *self, uint64_t n_rows, const placed_field *placed, const uint64_t *lengths,
                               rnt_buf *flat)
{
    size_t nodes = 0, buffers = 0;
    RNT_FLAT_TABLE(flat, begin_message(flat, BATCH_MESSAGE, placed[self->n_fields].start),
                   {.bytes = 8, .value = n_rows}, RNT_FLAT_REFERENCE(&nodes), RNT_FLAT_REFERENCE(&buffers));
    nodes = rnt_flat_vector(flat, nodes, self->n_fields, 16);
    buffers = rnt_flat_vector(flat, buffers, self->n_buffers, 16);
    for (size_t i = 0; i < self->n_fields; i++) {
        const rnt_arrow_field *field = &self->fields[i];
        put_pair(flat, &nodes, lengths[i], field->type == RNT_ARROW_NULL ? lengths[i] : 0);
        if (field->type != RNT_ARROW_NULL) /* nothing is null, so there is no validity bitmap */
            put_pair(flat, &buffers, placed[i].offsets_at, 0);
        if (field->offsets)
            put_pair(flat, &buffers, placed[i].offsets_at, offsets_bytes(field, &placed[i]));
        if (field->values)
            put_pair(flat, &buffers, placed[i].values_at, values_bytes(field, &placed[i]));
    }
    end_message(flat, 0);
}

/* The items of a list in one batch. */
static rnt_status count_items(const arrow *self, const rnt_arrow_field *list, size_t cluster,
                              const placed_field *placed, uint64_t *out, rnt_error *err)
{
    size_t index = rnt_chain_find_member(self->chain, cluster);
    const rnt_member *member = &self->chain->members[index];
    uint32_t series = list->offsets->bindings[member->variety].series;
    *out = 0;
    if (series == RNT_NONE || !placed->n_offsets)
        return RNT_OK;
    uint32_t scope = member->source->descriptor.shape->series[series].item_scope + list->alternative;
    if (!rnt_source_is_blind(member->source, scope)) {
        const uint64_t *starts;
        RNT_TRY(rnt_source_scope_starts(member->source, scope, &starts, err));
        *out = starts[cluster - member->first_cluster + 1] - starts[cluster - member->first_cluster];
        return RNT_OK;
    }
    rnt_column *column;
    RNT_TRY(rnt_array_column(list->offsets, index, &column, err));
    return rnt_items_in_cluster(self->chain->context->loader, column,
                                rnt_column_find_run(column, placed->offsets_first), list->alternative, out, err);
}

static rnt_status make_batch_header(const arrow *self, size_t cluster, rnt_buf *out, rnt_error *err)
{
    RNT_AUTO_FREE placed_field *placed = calloc(self->n_fields + 1, sizeof *placed);
    RNT_AUTO_FREE uint64_t *lengths = calloc(self->n_fields + 1, sizeof *lengths);
    RNT_TRY_ALLOC(placed && lengths, err);
    RNT_TRY(lay_out(self, cluster, placed, err));
    uint64_t n_rows = self->chain->info.cluster_bounds[cluster + 1] - self->chain->info.cluster_bounds[cluster];
    for (size_t i = 0; i < self->n_fields; i++) {
        size_t above = self->fields[i].parent;
        if (above == SIZE_MAX)
            lengths[i] = n_rows;
        else if (self->fields[above].offsets)
            RNT_TRY(count_items(self, &self->fields[above], cluster, &placed[above], &lengths[i], err));
        else
            lengths[i] =
                lengths[above] * (self->fields[above].type == RNT_ARROW_FIXED_LIST ? self->fields[above].list_size : 1);
    }
    out->bytes = 0;
    write_batch_header(self, n_rows, placed, lengths, out);
    RNT_TRY_ALLOC(!out->failed, err);
    return RNT_OK;
}

/* The extent at `offset` of a batch's body, without its column. */
static void locate_in_field(const rnt_arrow_field *field, const placed_field *placed, uint64_t offset, rnt_extent *out)
{
    static const uint64_t no_base;
    uint64_t values = placed->values_at, first_end = placed->offsets_at + sizeof(int64_t);
    if (offset >= values && field->values) {
        rnt_transform transform = field->type == RNT_ARROW_BOOL ? RNT_TRANSFORM_BITS : field->values->transform;
        *out = (rnt_extent){.offset = values, .array = field->values};
        out->slice = (rnt_slice){.first = placed->values_first,
                                 .n_elements = placed->n_values,
                                 .transform = transform,
                                 .element_bytes = rnt_type_describe(field->values->type)->bytes};
    } else if (offset >= first_end && field->offsets) {
        bool tags = field->offsets->transform == RNT_TRANSFORM_TAGS;
        *out = (rnt_extent){.offset = first_end, .array = field->offsets};
        out->slice = (rnt_slice){.first = placed->offsets_first,
                                 .n_elements = placed->n_offsets,
                                 .transform = tags ? RNT_TRANSFORM_TAG_COUNT : RNT_TRANSFORM_NONE,
                                 .element_bytes = sizeof(int64_t),
                                 .alternative = field->alternative,
                                 .bases = &no_base};
    } else { /* offsets start with a 0, which is like padding */
        *out = (rnt_extent){.offset = offset, .bytes = (field->offsets ? first_end : values) - offset};
        return;
    }
    out->bytes = rnt_slice_bytes(&out->slice);
    if (offset >= out->offset + out->bytes)
        *out = (rnt_extent){.offset = offset, .bytes = (offset < values ? values : placed[1].start) - offset};
}

static rnt_status locate_in_body(arrow *self, size_t cluster, uint64_t offset, rnt_extent *out, rnt_error *err)
{
    RNT_LOCK(&self->lock);
    const placed_field *placed;
    RNT_TRY(get_layout_locked(self, cluster, &placed, err));
    size_t i = rnt_find_floor(&placed->start, sizeof *placed, self->n_fields, offset);
    locate_in_field(&self->fields[i], &placed[i], offset, out);
    return RNT_OK;
}

static rnt_status locate(rnt_content *content, uint64_t offset, rnt_buf *scratch, rnt_holder *holder, rnt_extent *out,
                         rnt_error *err)
{
    arrow *self = RNT_CONTAINER(content, arrow, content);
    size_t n_clusters = self->chain->info.n_clusters;
    if (offset < self->head.bytes) {
        *out = (rnt_extent){.bytes = self->head.bytes, .literal = self->head.data};
        return RNT_OK;
    }
    size_t cluster = rnt_find_floor(self->batch_offsets, sizeof(uint64_t), n_clusters + 1, offset);
    uint64_t start = self->batch_offsets[cluster], body = start + self->header_bytes;
    if (cluster == n_clusters) {
        *out = (rnt_extent){.offset = start, .bytes = self->tail.bytes, .literal = self->tail.data};
        return RNT_OK;
    }
    if (offset < body) {
        holder->let_go(holder);
        RNT_TRY(make_batch_header(self, cluster, scratch, err));
        *out = (rnt_extent){.offset = start, .bytes = self->header_bytes, .literal = scratch->data};
        return RNT_OK;
    }
    RNT_TRY(locate_in_body(self, cluster, offset - body, out, err));
    out->offset += body;
    if (!out->array)
        return RNT_OK;
    out->member = rnt_chain_find_member(self->chain, cluster);
    RNT_TRY(rnt_array_prepare(out->array, err));
    return rnt_array_column(out->array, out->member, &out->slice.column, err);
}

static rnt_status keep(arrow *self, const rnt_buf *flat, rnt_text *out, rnt_error *err)
{
    RNT_TRY_ALLOC(!flat->failed && (out->data = rnt_arena_copy(&self->content.arena, flat->data, flat->bytes)), err);
    out->bytes = flat->bytes;
    return flat->bytes <= INT32_MAX ? RNT_OK : rnt_fail(err, RNT_EUNSUPPORTED, "Arrow's metadata would pass 2 GiB");
}

static rnt_status make_head(arrow *self, const rnt_buf *fields, rnt_error *err)
{
    RNT_AUTO_BUF flat = {0};
    rnt_buf_append(&flat, MAGIC, sizeof MAGIC);
    rnt_arrow_schema_write(fields, &flat, begin_message(&flat, SCHEMA_MESSAGE, 0));
    end_message(&flat, sizeof MAGIC);
    return keep(self, &flat, &self->head, err);
}

static rnt_status place_batches(arrow *self, rnt_error *err)
{
    size_t n_clusters = self->chain->info.n_clusters;
    RNT_AUTO_FREE placed_field *placed = calloc(self->n_fields + 1, sizeof *placed);
    RNT_AUTO_FREE uint64_t *lengths = calloc(self->n_fields + 1, sizeof *lengths);
    RNT_TRY_ALLOC(placed && lengths && RNT_ARENA_NEW(&self->content.arena, self->batch_offsets, n_clusters + 1), err);
    RNT_AUTO_BUF blank = {0};
    write_batch_header(self, 0, placed, lengths, &blank);
    RNT_TRY_ALLOC(!blank.failed, err);
    self->header_bytes = blank.bytes;
    self->batch_offsets[0] = self->head.bytes;
    for (size_t c = 0; c < n_clusters; c++) {
        RNT_TRY(lay_out(self, c, placed, err));
        self->batch_offsets[c + 1] = self->batch_offsets[c] + self->header_bytes + placed[self->n_fields].start;
        if (self->batch_offsets[c + 1] > INT64_MAX / 2)
            return rnt_fail(err, RNT_EUNSUPPORTED, "the Arrow file would pass 2^62 bytes");
    }
    return RNT_OK;
}

static rnt_status make_tail(arrow *self, const rnt_buf *fields, rnt_error *err)
{
    enum { END_OF_STREAM_BYTES = 8, BLOCK_BYTES = 24 };
    size_t schema = 0, dictionaries = 0, blocks = 0;
    RNT_AUTO_BUF flat = {0};
    rnt_buf_append(&flat, "\xFF\xFF\xFF\xFF\0\0\0", END_OF_STREAM_BYTES);
    RNT_FLAT_TABLE(&flat, rnt_flat_root(&flat), {.bytes = 2, .value = VERSION_5}, RNT_FLAT_REFERENCE(&schema),
                   RNT_FLAT_REFERENCE(&dictionaries), RNT_FLAT_REFERENCE(&blocks));
    rnt_arrow_schema_write(fields, &flat, schema);
    rnt_flat_vector(&flat, dictionaries, 0, BLOCK_BYTES);
    blocks = rnt_flat_vector(&flat, blocks, self->chain->info.n_clusters, BLOCK_BYTES);
    for (size_t c = 0; c < self->chain->info.n_clusters; c++, blocks += 8) {
        put_pair(&flat, &blocks, self->batch_offsets[c], self->header_bytes);
        rnt_flat_put(&flat, blocks, self->batch_offsets[c + 1] - self->batch_offsets[c] - self->header_bytes, 8);
    }
    uint32_t footer_bytes = (uint32_t)(flat.bytes - END_OF_STREAM_BYTES);
    RNT_BUF_PUSH(&flat, footer_bytes);
    rnt_buf_append(&flat, MAGIC, strlen(MAGIC));
    return keep(self, &flat, &self->tail, err);
}

rnt_status rnt_arrow_create(rnt_chain *chain, rnt_content **out, rnt_error *err)
{
    arrow *self = rnt_content_create(sizeof *self, locate);
    RNT_TRY_ALLOC(self, err);
    RNT_AUTO(rnt_content) *content = &self->content;
    RNT_AUTO_BUF fields = {0};
    RNT_TRY(rnt_arrow_fields_list(chain, &fields, err));
    RNT_TRY_ALLOC(self->fields = rnt_arena_copy(&content->arena, fields.data, fields.bytes), err);
    self->n_fields = RNT_BUF_COUNT(&fields, rnt_arrow_field);
    self->chain = chain;
    /* An eighth of a typical column of floats in a batch, between the kernel's default and FUSE's largest request. */
    uint64_t n_rows = chain->info.n_entries / RNT_MAX(chain->info.n_clusters, 1);
    content->readahead_bytes = 128 * RNT_KIB * RNT_MIN(RNT_MAX(n_rows / 2 / (128 * RNT_KIB), 1), 8);
    pthread_mutex_init(&self->lock, NULL);
    for (const rnt_arrow_field *field = self->fields; field < self->fields + self->n_fields; field++) {
        self->n_buffers += (size_t)(field->type != RNT_ARROW_NULL) + !!field->offsets + !!field->values;
        if (field->list_size > INT32_MAX)
            return rnt_fail(err, RNT_EUNSUPPORTED, "Arrow has no arrays of %" PRIu64 " items", field->list_size);
    }
    RNT_TRY(make_head(self, &fields, err));
    RNT_TRY(place_batches(self, err));
    RNT_TRY(make_tail(self, &fields, err));
    content->bytes = self->batch_offsets[chain->info.n_clusters] + self->tail.bytes;
    *out = RNT_MOVE(content);
    return RNT_OK;
}
