/* Writes chains as ntuples by copying their sealed pages. Clusters stay as they are.
 *
 * A column whose encoding differs between clusters or files gets a representation for each. The zeros of deferred and
 * missing columns become pages. A column is decoded only where its pages cannot stand in the result: a cardinality
 * without its list, and a truncated or quantised column that has other encodings or zeros beside it. */
#include "copy/copy.h"
#include "format/blob.h"
#include "read/unseal.h"
#include "storage/coalesce.h"
#include "tree/array.h"
#include "tree/unit.h"

/* Threads that mostly wait for a server. */
enum { REMOTE_THREADS = 16 };

typedef struct merger {
    const rnt_chain *chain;
    bool recompress;
    rnt_output *output; /* borrowed */
    rnt_model model;
    rnt_pipeline pipeline;
    rnt_portion *portions; /* by the model's field, as is the next */
    rnt_file **decoded;    /* the column file to take values from, or NULL to copy pages */
} merger;

static void merger_clear(merger *self)
{
    rnt_pipeline_clear(&self->pipeline);
    for (uint32_t i = 0; self->decoded && i < self->model.n_fields; i++)
        rnt_file_close(self->decoded[i]);
    rnt_model_clear(&self->model);
}

static const rnt_array *array_of(const merger *self, uint32_t index)
{
    return self->model.fields[index].declared->detail->array;
}

static rnt_status read_ranges(void *context, const rnt_range *ranges, size_t n_ranges, rnt_error *err)
{
    const rnt_source *source = context;
    for (size_t i = 0; i < n_ranges; i++) {
        RNT_TRY(rnt_storage_check(source->storage, ranges[i].offset, ranges[i].bytes, err));
        rnt_count(source->counters, RNT_SZ_READ_PAYLOAD, ranges[i].bytes);
    }
    rnt_count(source->counters, RNT_N_READ_V, 1);
    rnt_count(source->counters, RNT_N_READ, n_ranges);
    return source->storage->ops->read(source->storage, ranges, n_ranges, source->counters, err);
}

/* A step that copies a page has its column as `origin` and its run as `part`. */
static bool is_fetched(const rnt_step *step)
{
    return step->part && !rnt_run_is_split(step->origin, step->part);
}

static rnt_status fetch_pages(void *context, rnt_page_batch *batch, rnt_error *err)
{
    (void)context;
    RNT_AUTO_FREE rnt_range *ranges = calloc(2 * batch->n_steps, sizeof *ranges);
    RNT_AUTO_FREE rnt_range **wanted = calloc(batch->n_steps, sizeof *wanted);
    RNT_TRY_ALLOC(ranges && wanted, err);
    rnt_source *source = NULL;
    size_t n = 0;
    for (size_t i = 0; i < batch->n_steps; i++) {
        if (!is_fetched(&batch->steps[i]))
            continue;
        const rnt_run *run = batch->steps[i].part;
        source = ((const rnt_column *)batch->steps[i].origin)->source;
        ranges[i] = (rnt_range){.offset = run->page->offset, .bytes = rnt_run_sealed_bytes(run)};
        wanted[n++] = &ranges[i];
    }
    if (!source)
        return RNT_OK;
    rnt_read_plan plan = {.reads = ranges + batch->n_steps};
    rnt_read_plan_make(&plan, wanted, n, 0);
    RNT_TRY_ALLOC(rnt_buf_reuse(&batch->held, plan.total_bytes), err);
    rnt_read_plan_place(&plan, wanted, n, batch->held.data);
    RNT_TRY_IN(read_ranges(source, plan.reads, plan.n_reads, err), err, "%s", source->storage->name);
    for (size_t i = 0; i < batch->n_steps; i++)
        batch->steps[i].sealed = (rnt_span){ranges[i].data, ranges[i].bytes};
    return RNT_OK;
}

static rnt_status copy_page(const merger *self, rnt_sealer *sealer, rnt_step *step, rnt_buf *out, rnt_error *err)
{
    const rnt_column *column = step->origin;
    const rnt_run *run = step->part;
    const rnt_column_format *format = rnt_run_format(column, run);
    const void *sealed = step->sealed.data;
    if (!is_fetched(step)) {
        rnt_range blob = {run->page->offset, rnt_run_sealed_bytes(run),
                          rnt_buf_reuse(&sealer->values, rnt_run_sealed_bytes(run))};
        RNT_TRY_ALLOC(sealed = blob.data, err);
        RNT_TRY(
            rnt_blob_join(&blob, column->source->descriptor.anchor.max_key_bytes, read_ranges, column->source, err));
    }
    size_t bytes = run->page->stored_bytes, start = out->bytes;
    RNT_TRY(rnt_sealed_check(format, sealed, bytes, run->page->has_checksum, step->n, err));
    if (self->recompress) {
        void *packed = rnt_buf_reuse(&sealer->packed, rnt_packed_bytes(format, step->n));
        RNT_TRY_ALLOC(packed, err);
        RNT_TRY(rnt_block_decompress(&sealer->decompressor, sealed, bytes, packed, sealer->packed.bytes, 1, err));
        return rnt_seal_packed(sealer, format, self->output->options.compression, packed, step->n, out, err);
    }
    if (!run->page->has_checksum || !is_fetched(step))
        RNT_TRY_ALLOC(rnt_buf_append(out, sealed, bytes) && rnt_checksum_append(out, start), err);
    return RNT_OK;
}

static rnt_status seal_page(void *context, rnt_sealer *sealer, rnt_step *step, rnt_buf *out, rnt_error *err)
{
    const merger *self = context;
    if (step->part) {
        rnt_status status = copy_page(self, sealer, step, out, err);
        if (status != RNT_OK)
            rnt_run_blame(step->origin, step->part, err);
        return status;
    }
    const rnt_model_field *field = &self->model.fields[step->column];
    const rnt_column_format *format = &field->formats[step->representation];
    rnt_compression compression =
        self->recompress ? self->output->options.compression : rnt_compression_of_setting(step->compression);
    size_t element_bytes = rnt_model_field_element_bytes(field);
    size_t bytes = self->decoded[step->column] ? step->n * element_bytes : rnt_packed_bytes(format, step->n);
    void *data = rnt_buf_reuse(&sealer->values, bytes);
    RNT_TRY_ALLOC(data, err);
    if (!self->decoded[step->column])
        return rnt_seal_packed(sealer, format, compression, memset(data, 0, bytes), step->n, out, err);
    RNT_TRY(rnt_file_read(self->decoded[step->column], step->first * element_bytes, data, bytes, &bytes, err));
    return rnt_seal_values(sealer, format, compression, &(rnt_values){field->type, data, step->n, 0}, out, err);
}

static uint32_t find_format(const rnt_column_format *formats, size_t n, const rnt_column_format *format)
{
    uint32_t r = 0;
    while (r < n && !rnt_column_format_equal(&formats[r], format))
        r++;
    return r;
}

/* Lists the formats of a column's pages, and says whether it has zeros without pages. */
static rnt_status survey(const merger *self, const rnt_array *array, rnt_buf *formats, bool *has_zeros, rnt_error *err)
{
    enum { MAX_FORMATS = 32 }; /* only ranges and bits make more, and then the column is decoded anyway */
    for (size_t m = 0; m < self->chain->n_members; m++) {
        rnt_column *column;
        RNT_TRY(rnt_array_column(array, m, &column, err));
        *has_zeros |= !column;
        for (size_t i = 0; column && i < column->n_runs; i++) {
            const rnt_column_format *format = rnt_run_format(column, &column->runs[i]);
            size_t n = RNT_BUF_COUNT(formats, rnt_column_format);
            *has_zeros |= !column->runs[i].page;
            if (column->runs[i].page && n < MAX_FORMATS && find_format(formats->data, n, format) == n)
                RNT_TRY_ALLOC(RNT_BUF_PUSH(formats, *format), err);
        }
    }
    return RNT_OK;
}

static rnt_status plan_column(merger *self, uint32_t index, rnt_error *err)
{
    rnt_model_field *field = &self->model.fields[index];
    RNT_AUTO_BUF list = {0};
    bool has_zeros = false;
    RNT_TRY(survey(self, array_of(self, index), &list, &has_zeros, err));
    const rnt_column_format *formats = list.data;
    size_t n = RNT_BUF_COUNT(&list, rnt_column_format);
    bool decode = field->declared->cardinality || (field->implied && n > 1);
    for (size_t r = 0; r < n; r++) /* ROOT knows one width and one range for a field */
        decode |=
            formats[r].type->min_bits < formats[r].type->max_bits && (n > 1 || (has_zeros && formats[r].has_range));
    rnt_column_format fallback = rnt_column_format_default(field->family, field->type,
                                                           self->output->options.compression.codec != RNT_CODEC_NONE);
    bool copies = n && !decode;
    field->n_formats = copies ? (uint32_t)n : 1;
    field->identity[0] = (uintptr_t)array_of(self, index)->link;
    RNT_TRY_ALLOC(field->formats = rnt_arena_copy(&self->model.arena, copies ? formats : &fallback,
                                                  field->n_formats * sizeof fallback),
                  err);
    if (!decode)
        return RNT_OK;
    return rnt_file_open(self->chain->dataset->unit->tree, field->declared->file, RNT_FILE_SEQUENTIAL | RNT_FILE_ONCE,
                         &self->decoded[index], err);
}

/* A field stays projected only if it is so in every file. */
static rnt_status test_projection(void *context, uint32_t index, bool *holds, rnt_error *err)
{
    (void)err;
    const merger *self = context;
    const rnt_array *own = array_of(self, index), *source = array_of(self, self->model.fields[index].source);
    for (uint32_t v = 0; v < self->chain->n_varieties; v++)
        *holds &= own->bindings[v].series == source->bindings[v].series;
    return RNT_OK;
}

/* A record that has lost members to the selection, or gained some from other files, is no longer its class. */
static rnt_status mark_altered(const merger *self, rnt_model_field *field, rnt_error *err)
{
    const uint32_t *ids = field->declared->detail->ids;
    if (!ids)
        return rnt_fail(err, RNT_EINVAL, "%s: the selection must keep all alternatives of a variant, or none",
                        field->stem);
    uint32_t v = 0;
    while (ids[v] == RNT_NONE)
        v++;
    const rnt_field_record *record = &self->chain->varieties[v]->descriptor.schema->fields[ids[v]];
    field->altered = *record->type_name.data && record->children.n != field->declared->n_children;
    for (size_t i = 0; i < field->declared->n_children; i++)
        field->altered |= *record->type_name.data && field->declared->children[i].detail->ids[v] == RNT_NONE;
    return RNT_OK;
}

/* ROOT takes one description of the classes in streamer fields. */
static rnt_status find_streamer_info(const rnt_chain *chain, rnt_span *out, rnt_error *err)
{
    rnt_text found = {0};
    for (uint32_t v = 0; v < chain->n_varieties; v++) {
        const rnt_schema *schema = chain->varieties[v]->descriptor.schema;
        rnt_text own = {0};
        for (uint32_t i = 0; i < schema->n_extras; i++)
            own = schema->extras[i].content.bytes ? schema->extras[i].content : own;
        if (found.bytes && own.bytes && rnt_text_compare(found, own) != 0)
            return rnt_fail(err, RNT_EUNSUPPORTED,
                            "%s: the classes of its streamer fields differ from those of the files before it",
                            chain->varieties[v]->storage->name);
        found = own.bytes ? own : found;
    }
    *out = (rnt_span){found.data, found.bytes};
    return RNT_OK;
}

static rnt_status build_model(merger *self, const char *name, rnt_error *err)
{
    rnt_model *model = &self->model;
    rnt_ntuple schema = self->chain->info;
    schema.name = name ? name : schema.name;
    RNT_TRY(rnt_model_init(model, &schema, err));
    RNT_TRY_ALLOC(RNT_ARENA_NEW(&model->arena, self->portions, model->n_fields) &&
                      RNT_ARENA_NEW(&model->arena, self->decoded, model->n_fields),
                  err);
    RNT_TRY(rnt_model_check_projections(model, test_projection, self, err));
    rnt_write_options options = self->output->options;
    options.streamer_info = (rnt_span){0};
    for (uint32_t i = 0; i < model->n_fields; i++) {
        if (model->fields[i].kind == RNT_FIELD_RECORD)
            RNT_TRY(mark_altered(self, &model->fields[i], err));
        if (model->fields[i].kind == RNT_FIELD_BYTES && !options.streamer_info.bytes)
            RNT_TRY(find_streamer_info(self->chain, &options.streamer_info, err));
        if (rnt_model_field_is_stored(&model->fields[i]))
            RNT_TRY(plan_column(self, i, err));
    }
    return rnt_model_finish(model, &options, err);
}

static rnt_status queue_runs(merger *self, const rnt_column *column, uint64_t first, uint32_t c, rnt_step step,
                             rnt_error *err)
{
    const rnt_model_field *field = &self->model.fields[step.column];
    const rnt_run *run = &column->runs[rnt_column_find_run(column, first)];
    uint32_t r = find_format(field->formats, field->n_formats, rnt_run_format(column, run));
    step.representation = r < field->n_formats ? r : 0;
    const rnt_cluster *cluster = &column->source->descriptor.clusters[c];
    if (!self->recompress && run->column_id < cluster->n_ranges && cluster->ranges[run->column_id].n_pages)
        step.compression = cluster->ranges[run->column_id].compression;
    for (; run->cluster == c; run++) {
        step.n = run->n_elements;
        if (!run->page) {
            RNT_TRY(rnt_pipeline_push_pages(&self->pipeline, step, err));
            continue;
        }
        rnt_status status = rnt_run_check(column, run, err);
        if (status != RNT_OK) {
            rnt_run_blame(column, run, err);
            return status;
        }
        step.origin = column;
        step.part = run;
        step.work_bytes = self->recompress ? rnt_run_decoded_bytes(column, run) : rnt_run_sealed_bytes(run);
        RNT_TRY(rnt_pipeline_push(&self->pipeline, step, err));
    }
    return RNT_OK;
}

static rnt_status queue_column(merger *self, uint32_t index, size_t member, uint32_t c, rnt_error *err)
{
    const rnt_member *owner = &self->chain->members[member];
    const rnt_binding *binding = &array_of(self, index)->bindings[owner->variety];
    rnt_portion *portion = &self->portions[index];
    *portion = (rnt_portion){.first = portion->first + portion->n};
    if (!binding->repeat)
        return RNT_OK;
    const uint64_t *starts;
    RNT_TRY_IN(rnt_source_scope_starts(owner->source, binding->scope, &starts, err), err, "%s",
               owner->source->storage->name);
    portion->n = (starts[c + 1] - starts[c]) * binding->repeat;
    if (rnt_copy_has_twin(&self->model, self->portions, index))
        return rnt_pipeline_push(&self->pipeline, (rnt_step){.kind = RNT_STEP_TWIN, .column = index}, err);
    rnt_step step = {.column = index,
                     .compression = rnt_compression_setting(self->output->options.compression),
                     .first = portion->first,
                     .n = portion->n};
    rnt_column *column;
    RNT_TRY(rnt_array_column(array_of(self, index), member, &column, err));
    if (!column || !step.n || self->decoded[index])
        return rnt_pipeline_push_pages(&self->pipeline, step, err);
    return queue_runs(self, column, starts[c] * binding->repeat, c, step, err);
}

static rnt_status merge_chain(const rnt_chain *chain, rnt_output *output, const rnt_copy_options *options,
                              rnt_error *err)
{
    __attribute__((cleanup(merger_clear)))
    merger self = {.chain = chain, .recompress = options->write.compression.codec, .output = output};
    self.pipeline = (rnt_pipeline){.context = &self, .seal = seal_page, .fetch = fetch_pages};
    if (!self.recompress && chain->info.n_compressions)
        output->options.compression =
            rnt_compression_of_setting(chain->info.compressions[chain->info.n_compressions - 1]);
    RNT_TRY_IN(build_model(&self, options->name, err), err, "%s", chain->info.name);
    RNT_TRY(rnt_outfile_restrict(&output->file, chain->dataset->access, err));
    RNT_TRY(rnt_pipeline_init(&self.pipeline, output, &self.model, err));
    for (size_t m = 0; m < chain->n_members; m++) {
        const rnt_descriptor *descriptor = &chain->members[m].source->descriptor;
        for (uint32_t c = 0; c < descriptor->n_clusters; c++) {
            for (uint32_t i = 0; i < self.model.n_fields; i++)
                if (rnt_model_field_is_stored(&self.model.fields[i]))
                    RNT_TRY(queue_column(&self, i, m, c, err));
            RNT_TRY(rnt_pipeline_push(
                &self.pipeline, (rnt_step){.kind = RNT_STEP_CLUSTER, .n = descriptor->clusters[c].n_entries}, err));
        }
    }
    RNT_TRY(rnt_pipeline_run(&self.pipeline, err));
    return rnt_sink_commit(&self.pipeline.sink, err);
}

static rnt_status check_complete(const rnt_ntuple *ntuple, const rnt_copy_options *options, rnt_error *err)
{
    if (ntuple->n_omitted)
        return rnt_fail(err, RNT_EUNSUPPORTED, "%s: %s would be lost: %s", ntuple->name, ntuple->omitted->name,
                        ntuple->omitted->reason);
    return rnt_copy_check_attributes(options, ntuple->n_attribute_sets, ntuple->name, err);
}

rnt_status rnt_merge(const rnt_ntuple *const *ntuples, size_t n, const char *path, const rnt_copy_options *options,
                     rnt_error *err)
{
    static const rnt_copy_options defaults;
    options = options ? options : &defaults;
    if (!n || (options->name && n > 1))
        return rnt_fail(err, RNT_EINVAL, n ? "several ntuples cannot take one name" : "there is no ntuple to merge");
    rnt_write_options write = options->write;
    for (size_t i = 0; i < n; i++) {
        RNT_TRY(check_complete(ntuples[i], options, err));
        if (!write.threads && rnt_chain_of(ntuples[i])->members->source->storage->host)
            write.threads = REMOTE_THREADS;
    }
    if (!write.compression.codec && ntuples[0]->n_compressions) /* for the header of the file */
        write.compression = rnt_compression_of_setting(*ntuples[0]->compressions);
    RNT_AUTO(rnt_output) *output = NULL;
    RNT_TRY(rnt_output_open(path, &write, &output, err));
    for (size_t i = 0; i < n; i++)
        RNT_TRY(merge_chain(rnt_chain_of(ntuples[i]), output, options, err));
    const rnt_dataset *dataset = rnt_chain_of(*ntuples)->dataset;
    for (const rnt_input *input = dataset->inputs; input < dataset->inputs + dataset->n_inputs; input++)
        if (input->has_ttree)
            rnt_copy_warn(options, "%s: its TTrees are not copied", input->storage->name);
    return rnt_copy_commit(output, options, err);
}
