/* The public writer. It holds the elements of a cluster, or of a page if unbuffered, and then runs them through the
 * pipeline column by column. */
#include "base/table.h"
#include "codec/checksum.h"
#include "write/options.h"
#include "write/pipeline.h"

typedef struct pending {
    rnt_buf data;                  /* the elements and sealed pages that wait, each piece aligned to 8 bytes */
    rnt_buf pieces;                /* of rnt_step, whose `first` is a position in `data` */
    size_t n_open;                 /* elements at the end of `data` that are in no piece yet */
    bool has_appended, has_sealed; /* in the open cluster */
    bool ends_sealed;
    uint64_t base, last; /* of offsets: where the cluster starts, and the last so far */
    const char *path;
    UT_hash_handle hh;
} pending;

struct rnt_writer {
    rnt_output *output;
    rnt_model model;
    rnt_pipeline pipeline;
    pending *columns; /* by the model's field */
    pending *by_path;
    uint64_t *n_values;     /* by scope: those that the tags of the open cluster give an alternative */
    uint64_t cluster_bytes; /* of the values of the open cluster */
    rnt_status status;      /* of the first failure */
    bool committed;
};

RNT_DEFINE_AUTO(rnt_writer, rnt_writer_close)

static rnt_status seal_piece(void *context, rnt_sealer *sealer, rnt_step *step, rnt_buf *out, rnt_error *err)
{
    const rnt_writer *writer = context;
    const rnt_model_field *field = &writer->model.fields[step->column];
    const char *data = (const char *)writer->columns[step->column].data.data + step->first;
    if (step->sealed.bytes) {
        step->sealed.data = data;
        return RNT_OK;
    }
    rnt_values values = {field->type, data, step->n, writer->columns[step->column].base};
    RNT_TRY_IN(rnt_seal_values(sealer, field->formats, writer->output->options.compression, &values, out, err), err,
               "%s", field->path);
    return RNT_OK;
}

static rnt_status index_columns(rnt_writer *writer, rnt_error *err)
{
    rnt_model *model = &writer->model;
    RNT_TRY_ALLOC(RNT_ARENA_NEW(&model->arena, writer->columns, model->n_fields) &&
                      RNT_ARENA_NEW(&model->arena, writer->n_values, model->shape.n_scopes),
                  err);
    for (uint32_t i = 0; i < model->n_fields; i++) {
        pending *column = &writer->columns[i];
        if (!(column->path = model->fields[i].path))
            continue;
        HASH_ADD_KEYPTR(hh, writer->by_path, column->path, strlen(column->path), column);
        RNT_TRY_ALLOC(RNT_HASH_ADDED(column), err);
    }
    return RNT_OK;
}

rnt_status rnt_writer_open(const char *path, const rnt_ntuple *schema, const rnt_write_options *options,
                           rnt_writer **out, rnt_error *err)
{
    RNT_AUTO(rnt_writer) *writer = calloc(1, sizeof *writer);
    RNT_TRY_ALLOC(writer, err);
    writer->pipeline = (rnt_pipeline){.context = writer, .seal = seal_piece};
    RNT_TRY(rnt_model_init(&writer->model, schema, err));
    RNT_TRY(rnt_output_open(path, options, &writer->output, err));
    rnt_write_options *settled = &writer->output->options;
    settled->threads = settled->unbuffered ? 1 : settled->threads;
    RNT_TRY(rnt_model_finish(&writer->model, settled, err));
    RNT_TRY(index_columns(writer, err));
    RNT_TRY(rnt_pipeline_init(&writer->pipeline, writer->output, &writer->model, err));
    *out = RNT_MOVE(writer);
    return RNT_OK;
}

void rnt_writer_close(rnt_writer *writer)
{
    if (!writer)
        return;
    HASH_CLEAR(hh, writer->by_path);
    for (uint32_t i = 0; writer->columns && i < writer->model.n_fields; i++) {
        rnt_buf_clear(&writer->columns[i].data);
        rnt_buf_clear(&writer->columns[i].pieces);
    }
    rnt_pipeline_clear(&writer->pipeline);
    rnt_model_clear(&writer->model);
    rnt_output_close(writer->output);
    free(writer);
}

rnt_status rnt_writer_find_column(const rnt_writer *writer, const char *path, uint32_t *column, rnt_error *err)
{
    const pending *found;
    HASH_FIND_STR(writer->by_path, path, found);
    if (!found)
        return rnt_fail(err, RNT_ENOENT, "%s: the schema has no such column", path);
    if (writer->model.fields[found - writer->columns].projected)
        return rnt_fail(err, RNT_EINVAL, "%s: a projected field takes no data", path);
    *column = (uint32_t)(found - writer->columns);
    return RNT_OK;
}

static rnt_status check_usable(const rnt_writer *writer, rnt_error *err)
{
    if (writer->status != RNT_OK)
        return rnt_fail(err, writer->status, "an earlier call to the writer has failed");
    return writer->committed ? rnt_fail(err, RNT_EINVAL, "the data set is committed already") : RNT_OK;
}

/* The body of a public function, whose failure lasts. */
#define GUARDED(writer, err, call)      \
    RNT_TRY(check_usable(writer, err)); \
    return (writer)->status = (call)

static rnt_status check_column(const rnt_writer *writer, uint32_t index, rnt_error *err)
{
    if (index >= writer->model.n_fields || !rnt_model_field_is_stored(&writer->model.fields[index]))
        return rnt_fail(err, RNT_EINVAL, "%u is not a column", index);
    return RNT_OK;
}

/* Queues the pieces of a column. Its data must stay until the pipeline has run. */
static rnt_status queue_pieces(rnt_writer *writer, pending *column, rnt_error *err)
{
    for (size_t i = 0; i < RNT_BUF_COUNT(&column->pieces, rnt_step); i++)
        RNT_TRY(rnt_pipeline_push(&writer->pipeline, ((const rnt_step *)column->pieces.data)[i], err));
    column->pieces.bytes = column->data.bytes = 0;
    return RNT_OK;
}

/* Makes a piece of the last `work_bytes` bytes of a column. */
static rnt_status add_piece(rnt_writer *writer, rnt_step piece, rnt_error *err)
{
    pending *column = &writer->columns[piece.column];
    piece.first = column->data.bytes - piece.work_bytes;
    piece.compression = rnt_compression_setting(writer->output->options.compression);
    RNT_TRY_ALLOC(RNT_BUF_PUSH(&column->pieces, piece) && rnt_buf_fill(&column->data, 0, -column->data.bytes % 8), err);
    if (!writer->output->options.unbuffered)
        return RNT_OK;
    RNT_TRY(queue_pieces(writer, column, err));
    return rnt_pipeline_run(&writer->pipeline, err);
}

static rnt_status end_page(rnt_writer *writer, uint32_t index, rnt_error *err)
{
    RNT_TRY(check_column(writer, index, err));
    size_t n = writer->columns[index].n_open, bytes = n * rnt_model_field_element_bytes(&writer->model.fields[index]);
    writer->columns[index].n_open = 0;
    return n ? add_piece(writer, (rnt_step){.column = index, .n = n, .work_bytes = bytes}, err) : RNT_OK;
}

static rnt_status take_tags(rnt_writer *writer, const rnt_model_field *field, const int8_t *tags, size_t n,
                            uint64_t *out, rnt_error *err)
{
    const rnt_series *series = &writer->model.shape.series[field->series];
    uint64_t *n_values = writer->n_values + series->item_scope;
    for (size_t i = 0; i < n; i++) {
        if (tags[i] < -1 || tags[i] >= (int)series->n_item_scopes)
            return rnt_fail(err, RNT_ECORRUPT, "the tag %d names no alternative", tags[i]);
        out[i] = tags[i] < 0 ? 0 : rnt_switch_make((unsigned)tags[i] + 1, n_values[tags[i]]++);
    }
    return RNT_OK;
}

/* Adds `n` elements, at least one, to the open page. */
static rnt_status take_elements(rnt_writer *writer, uint32_t index, const void *elements, size_t n, rnt_error *err)
{
    const rnt_model_field *field = &writer->model.fields[index];
    pending *column = &writer->columns[index];
    size_t bytes = n * rnt_model_field_element_bytes(field);
    void *room = rnt_buf_extend(&column->data, bytes);
    RNT_TRY_ALLOC(room, err);
    column->n_open += n;
    column->has_appended = true;
    column->ends_sealed = false;
    writer->cluster_bytes += bytes;
    if (field->family == RNT_FAMILY_SWITCH)
        return take_tags(writer, field, elements, n, room, err);
    memcpy(room, elements, bytes);
    if (field->family == RNT_FAMILY_INDEX) {
        RNT_TRY(rnt_offsets_check(room, n, column->last, field->kind == RNT_FIELD_OPTIONAL, err));
        column->last = ((const uint64_t *)room)[n - 1];
    }
    return RNT_OK;
}

static rnt_status append(rnt_writer *writer, uint32_t index, const char *elements, size_t n, rnt_error *err)
{
    RNT_TRY(check_column(writer, index, err));
    const rnt_model_field *field = &writer->model.fields[index];
    size_t page_elements = rnt_sink_page_elements(&writer->pipeline.sink, index);
    size_t element_bytes = field->family == RNT_FAMILY_SWITCH ? 1 : rnt_model_field_element_bytes(field);
    for (size_t done = 0, part; done < n; done += part) {
        part = RNT_MIN(n - done, page_elements - writer->columns[index].n_open);
        RNT_TRY_IN(take_elements(writer, index, elements + done * element_bytes, part, err), err, "%s", field->path);
        if (writer->columns[index].n_open == page_elements)
            RNT_TRY(end_page(writer, index, err));
    }
    return RNT_OK;
}

static rnt_status add_sealed_page(rnt_writer *writer, const rnt_sealed_page *page, rnt_error *err)
{
    RNT_TRY(end_page(writer, page->column, err));
    const rnt_model_field *field = &writer->model.fields[page->column];
    pending *column = &writer->columns[page->column];
    size_t bytes = page->bytes.bytes - (page->has_checksum ? RNT_CHECKSUM_BYTES : 0), start = column->data.bytes;
    if (!page->n_elements || page->n_elements > INT32_MAX || !bytes || bytes > RNT_MAX_KEY_BYTES)
        return rnt_fail(err, RNT_EINVAL, "%s: a sealed page is empty or too large", field->path);
    RNT_TRY_IN(rnt_sealed_check(field->formats, page->bytes.data, bytes, page->has_checksum, page->n_elements, err),
               err, "%s", field->path);
    RNT_TRY_ALLOC(rnt_buf_append(&column->data, page->bytes.data, page->bytes.bytes) &&
                      (page->has_checksum || rnt_checksum_append(&column->data, start)),
                  err);
    column->has_sealed = column->ends_sealed = true;
    writer->cluster_bytes += page->n_elements * rnt_model_field_element_bytes(field);
    bytes += RNT_CHECKSUM_BYTES;
    return add_piece(
        writer, (rnt_step){.column = page->column, .n = page->n_elements, .work_bytes = bytes, .sealed.bytes = bytes},
        err);
}

static rnt_status add_sealed_pages(rnt_writer *writer, const rnt_sealed_page *pages, size_t n_pages, rnt_error *err)
{
    for (size_t i = 0; i < n_pages; i++)
        RNT_TRY(add_sealed_page(writer, &pages[i], err));
    return RNT_OK;
}

/* Tells the sink how many items the offsets or tags of a column call for, unless they are sealed. */
static rnt_status announce_items(rnt_writer *writer, uint32_t index, rnt_error *err)
{
    const rnt_model_field *field = &writer->model.fields[index];
    const pending *column = &writer->columns[index];
    const rnt_series *series = &writer->model.shape.series[field->series];
    if (field->family == RNT_FAMILY_SWITCH && column->has_appended && column->has_sealed)
        return rnt_fail(err, RNT_EINVAL, "%s: the cluster has both tags and sealed pages", field->path);
    for (uint32_t scope = series->item_scope;
         !column->ends_sealed && scope < series->item_scope + series->n_item_scopes; scope++)
        writer->pipeline.sink.counts[scope] =
            field->family == RNT_FAMILY_INDEX ? column->last - column->base : writer->n_values[scope];
    return RNT_OK;
}

static void start_cluster(rnt_writer *writer)
{
    const rnt_model *model = &writer->model;
    for (uint32_t i = 0; i < model->n_fields; i++) {
        pending *column = &writer->columns[i];
        if (rnt_model_field_is_stored(&model->fields[i]) && model->fields[i].family == RNT_FAMILY_INDEX) {
            uint64_t n_items =
                writer->pipeline.sink.last_counts[model->shape.series[model->fields[i].series].item_scope];
            column->base = column->last = n_items == RNT_UNKNOWN ? column->last : column->base + n_items;
        }
        column->has_appended = column->has_sealed = column->ends_sealed = false;
    }
    memset(writer->n_values, 0, model->shape.n_scopes * sizeof *writer->n_values);
    writer->cluster_bytes = 0;
}

static rnt_status commit_cluster(rnt_writer *writer, uint64_t n_entries, rnt_error *err)
{
    for (uint32_t i = 0; i < writer->model.n_fields; i++) {
        if (!rnt_model_field_is_stored(&writer->model.fields[i]))
            continue;
        RNT_TRY(end_page(writer, i, err));
        RNT_TRY(announce_items(writer, i, err));
        RNT_TRY(queue_pieces(writer, &writer->columns[i], err));
    }
    RNT_TRY(rnt_pipeline_run(&writer->pipeline, err));
    RNT_TRY(rnt_sink_commit_cluster(&writer->pipeline.sink, n_entries, err));
    start_cluster(writer);
    return RNT_OK;
}

static rnt_status commit(rnt_writer *writer, rnt_error *err)
{
    if (writer->cluster_bytes)
        return rnt_fail(err, RNT_EINVAL, "the last cluster has not been committed");
    RNT_TRY(rnt_sink_commit(&writer->pipeline.sink, err));
    writer->committed = true;
    return rnt_output_commit(writer->output, err);
}

rnt_status rnt_writer_append(rnt_writer *writer, uint32_t column, const void *elements, size_t n, rnt_error *err)
{
    GUARDED(writer, err, append(writer, column, elements, n, err));
}

rnt_status rnt_writer_commit_page(rnt_writer *writer, uint32_t column, rnt_error *err)
{
    GUARDED(writer, err, end_page(writer, column, err));
}

rnt_status rnt_writer_commit_sealed_page(rnt_writer *writer, const rnt_sealed_page *page, rnt_error *err)
{
    GUARDED(writer, err, add_sealed_page(writer, page, err));
}

rnt_status rnt_writer_commit_sealed_pages(rnt_writer *writer, const rnt_sealed_page *pages, size_t n_pages,
                                          rnt_error *err)
{
    GUARDED(writer, err, add_sealed_pages(writer, pages, n_pages, err));
}

rnt_status rnt_writer_commit_cluster(rnt_writer *writer, uint64_t n_entries, rnt_error *err)
{
    GUARDED(writer, err, commit_cluster(writer, n_entries, err));
}

rnt_status rnt_writer_commit_cluster_group(rnt_writer *writer, rnt_error *err)
{
    GUARDED(writer, err, rnt_sink_commit_group(&writer->pipeline.sink, err));
}

rnt_status rnt_writer_commit(rnt_writer *writer, rnt_error *err)
{
    GUARDED(writer, err, commit(writer, err));
}

bool rnt_writer_cluster_is_full(const rnt_writer *writer)
{
    return writer->cluster_bytes >= rnt_sink_cluster_value_bytes(&writer->pipeline.sink);
}

rnt_write_metrics rnt_writer_metrics(const rnt_writer *writer)
{
    return writer->output->metrics;
}
