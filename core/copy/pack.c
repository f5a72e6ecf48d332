/* Writes a directory of column files as an ntuple. A page is read, packed, compressed and summed by one thread. */
#include "copy/directory.h"
#include "copy/precision.h"

#include <fcntl.h>

typedef struct packer {
    const char *directory;
    const rnt_copy_options *options;
    rnt_flat_files files;
    rnt_model model;
    rnt_extent extent;
    rnt_output *output;
    rnt_pipeline pipeline;
    uint64_t n_entries;
} packer;

static void packer_clear(packer *self)
{
    rnt_pipeline_clear(&self->pipeline);
    rnt_output_close(self->output);
    rnt_extent_clear(&self->extent);
    rnt_model_clear(&self->model);
    rnt_flat_files_clear(&self->files);
}

/* Turns the indexes of a variant, in `sealer->values`, into switches that count from the start of the cluster. */
static rnt_status load_switches(const packer *self, rnt_sealer *sealer, const rnt_step *step, rnt_error *err)
{
    const rnt_field *variant = self->model.fields[step->column].declared;
    RNT_TRY(rnt_flat_files_read(&self->files, variant->file, step->first, step->n, &sealer->packed, err));
    RNT_TRY(rnt_flat_files_read(&self->files, variant->index_file, step->first * 8, step->n * 8, &sealer->values, err));
    uint64_t bases[256] = {0}, *switches = sealer->values.data;
    size_t tag = 0;
    RNT_FOR_CHILDREN(&self->model, step->column, child)
    bases[tag++] = self->extent.portions[child].first;
    const uint8_t *tags = sealer->packed.data;
    for (size_t i = 0; i < step->n; i++)
        switches[i] = tags[i] == UINT8_MAX ? 0 : rnt_switch_make(tags[i] + 1U, switches[i] - bases[tags[i]]);
    return RNT_OK;
}

static rnt_status seal_file_page(const packer *self, rnt_sealer *sealer, const rnt_step *step, rnt_buf *out,
                                 rnt_error *err)
{
    const rnt_model_field *field = &self->model.fields[step->column];
    size_t element_bytes = rnt_model_field_element_bytes(field), n_before = field->family == RNT_FAMILY_INDEX;
    if (field->family == RNT_FAMILY_SWITCH)
        RNT_TRY(load_switches(self, sealer, step, err));
    else
        RNT_TRY(rnt_flat_files_read(&self->files, field->declared->file, step->first * element_bytes,
                                    (step->n + n_before) * element_bytes, &sealer->values, err));
    const uint64_t *offsets = sealer->values.data;
    rnt_values values = {field->type, offsets + n_before, step->n,
                         n_before ? self->extent.portions[step->column + 1].first : 0};
    if (n_before)
        RNT_TRY_IN(rnt_offsets_check(offsets + 1, step->n, *offsets, field->kind == RNT_FIELD_OPTIONAL, err), err, "%s",
                   field->declared->path);
    RNT_TRY_IN(rnt_seal_values(sealer, field->formats, self->output->options.compression, &values, out, err), err, "%s",
               field->declared->path);
    return RNT_OK;
}

static rnt_status seal_page(void *context, rnt_sealer *sealer, rnt_step *step, rnt_buf *out, rnt_error *err)
{
    const packer *self = context;
    RNT_TRY_IN(seal_file_page(self, sealer, step, out, err), err, "%s", self->directory);
    return RNT_OK;
}

static bool sizes_match(const void *sizes, size_t size_bytes, const uint64_t *offsets, size_t n)
{
    uint64_t differences = 0;
    for (size_t i = 0; i < n; i++)
        differences |= (offsets[i + 1] - offsets[i]) ^
                       (size_bytes == 4 ? ((const uint32_t *)sizes)[i] : ((const uint64_t *)sizes)[i]);
    return !differences;
}

/* The tags of a variant determine its index, which has been checked. */
static rnt_status test_projection(void *context, uint32_t index, bool *holds, rnt_error *err)
{
    packer *self = context;
    const rnt_model_field *field = &self->model.fields[index];
    rnt_id own = field->declared->file, source = self->model.fields[field->source].declared->file;
    const struct stat *a = &rnt_flat_files_get(&self->files, own)->stat,
                      *b = &rnt_flat_files_get(&self->files, source)->stat;
    bool sizes = field->declared->cardinality;
    size_t unit = sizes ? rnt_model_field_element_bytes(field) : 1;
    uint64_t end = (uint64_t)a->st_size / unit, stride = sizes ? RNT_SCAN_ELEMENTS : 8 * RNT_SCAN_ELEMENTS;
    *holds = self->extent.portions[index].n == self->extent.portions[field->source].n;
    if (!sizes && a->st_dev == b->st_dev && a->st_ino == b->st_ino)
        return RNT_OK;
    rnt_buf *bytes = self->extent.scratch;
    for (uint64_t first = 0; first < end && *holds; first += stride) {
        size_t n = RNT_MIN(end - first, stride);
        RNT_TRY(rnt_flat_files_read(&self->files, own, first * unit, n * unit, &bytes[0], err));
        RNT_TRY(rnt_flat_files_read(&self->files, source, sizes ? first * 8 : first, sizes ? (n + 1) * 8 : n, &bytes[1],
                                    err));
        *holds =
            sizes ? sizes_match(bytes[0].data, unit, bytes[1].data, n) : memcmp(bytes[0].data, bytes[1].data, n) == 0;
    }
    return RNT_OK;
}

static rnt_status choose_name(packer *self, const rnt_hints *hints, const char **out, rnt_error *err)
{
    *out = self->options->name ? self->options->name : hints->ntuple.name;
    if (*out)
        return RNT_OK;
    RNT_AUTO_FREE char *path = realpath(self->directory, NULL);
    if (!path)
        return rnt_fail_errno(err, errno, "its name");
    RNT_TRY_ALLOC(*out = rnt_arena_join(&self->files.arena, basename(path), "", ""), err);
    return RNT_OK;
}

static void warn_of_changes(const packer *self, const rnt_hints *hints)
{
    if (hints->ntuple.n_entries && hints->ntuple.n_entries != self->n_entries)
        rnt_copy_warn(self->options, "%s: the files have %" PRIu64 " entries, not the %" PRIu64 " of .schema.json",
                      self->directory, self->n_entries, hints->ntuple.n_entries);
    for (size_t i = 0; i < hints->ntuple.n_omitted; i++)
        rnt_copy_warn(self->options, "%s: %s has no files, as .schema.json says, and is not packed", self->directory,
                      rnt_text_of(hints->ntuple.omitted[i].name).data);
}

static rnt_status build_model(packer *self, rnt_error *err)
{
    rnt_model *model = &self->model;
    rnt_hints hints;
    RNT_TRY(rnt_copy_check_attributes(self->options, faccessat(self->files.directory_fd, ".attributes", F_OK, 0) == 0,
                                      ".attributes", err));
    RNT_TRY(rnt_hints_load(&self->files, &hints, err));
    rnt_ntuple schema = {.description = hints.ntuple.description};
    RNT_TRY(rnt_directory_read(&self->files, &hints, &schema, err));
    RNT_TRY(choose_name(self, &hints, &schema.name, err));
    RNT_TRY(rnt_model_init(model, &schema, err));
    self->extent = (rnt_extent){.files = &self->files, .model = model};
    self->n_entries = hints.ntuple.n_entries;
    RNT_TRY(rnt_extent_init(&self->extent, &self->n_entries, err));
    warn_of_changes(self, &hints);
    RNT_TRY(rnt_model_check_projections(model, test_projection, self, err));
    RNT_TRY(rnt_precision_choose(model, &self->extent, self->options, &self->output->options, err));
    for (rnt_model_field *field = model->fields; field < model->fields + model->n_fields; field++) {
        if (!field->path)
            continue;
        const struct stat *status = &rnt_flat_files_get(&self->files, field->declared->file)->stat;
        field->identity[0] = status->st_dev;
        field->identity[1] = status->st_ino;
        RNT_TRY(rnt_outfile_restrict(&self->output->file, (rnt_access){status->st_uid, status->st_gid, status->st_mode},
                                     err));
    }
    RNT_TRY(rnt_model_finish(model, &self->output->options, err));
    return rnt_extent_measure(&self->extent, self->n_entries, err);
}

/* Measures the next cluster: as many entries as fill one on average, or fewer where they are much larger. */
static rnt_status measure_cluster(packer *self, uint64_t entries_left, uint64_t bytes_left, uint64_t *n_entries,
                                  rnt_error *err)
{
    double wanted_bytes = (double)rnt_sink_cluster_value_bytes(&self->pipeline.sink), bytes = (double)bytes_left;
    *n_entries = entries_left;
    do {
        if (bytes > wanted_bytes)
            *n_entries = RNT_MAX((uint64_t)((double)*n_entries * wanted_bytes / bytes), 1U);
        RNT_TRY(rnt_extent_measure(&self->extent, *n_entries, err));
        bytes = (double)self->extent.value_bytes;
    } while (*n_entries > 1 && bytes > 1.1 * wanted_bytes);
    return RNT_OK;
}

static rnt_status write_cluster(packer *self, uint64_t n_entries, rnt_error *err)
{
    const rnt_portion *portions = self->extent.portions;
    rnt_step step = {.compression = rnt_compression_setting(self->output->options.compression)};
    for (; step.column < self->model.n_fields; step.column++) {
        step.first = portions[step.column].first;
        step.n = portions[step.column].n;
        if (rnt_copy_has_twin(&self->model, portions, step.column))
            RNT_TRY(rnt_pipeline_push(&self->pipeline, (rnt_step){.kind = RNT_STEP_TWIN, .column = step.column}, err));
        else if (rnt_model_field_is_stored(&self->model.fields[step.column]))
            RNT_TRY(rnt_pipeline_push_pages(&self->pipeline, step, err));
    }
    RNT_TRY(rnt_pipeline_run(&self->pipeline, err));
    return rnt_sink_commit_cluster(&self->pipeline.sink, n_entries, err);
}

rnt_status rnt_pack_directory(const char *directory, const char *path, const rnt_copy_options *options, rnt_error *err)
{
    static const rnt_copy_options defaults;
    __attribute__((cleanup(packer_clear)))
    packer self = {.directory = directory, .options = options ? options : &defaults};
    self.pipeline = (rnt_pipeline){.context = &self, .seal = seal_page};
    RNT_TRY(rnt_flat_files_init(&self.files, directory, err));
    RNT_TRY(rnt_output_open(path, &self.options->write, &self.output, err));
    RNT_TRY_IN(build_model(&self, err), err, "%s", directory);
    RNT_TRY(rnt_pipeline_init(&self.pipeline, self.output, &self.model, err));
    uint64_t bytes_left = self.extent.value_bytes;
    for (uint64_t left = self.n_entries, n; left; left -= n) {
        RNT_TRY_IN(measure_cluster(&self, left, bytes_left, &n, err), err, "%s", directory);
        RNT_TRY(write_cluster(&self, n, err));
        bytes_left -= self.extent.value_bytes;
        rnt_extent_advance(&self.extent);
    }
    RNT_TRY_IN(rnt_flat_files_check(&self.files, err), err, "%s", directory);
    RNT_TRY(rnt_sink_commit(&self.pipeline.sink, err));
    return rnt_copy_commit(self.output, self.options, err);
}
