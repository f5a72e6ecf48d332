#include "copy/extent.h"

#include "base/bounds.h"

static uint64_t count_elements(const rnt_extent *extent, rnt_id file, size_t element_bytes)
{
    return (uint64_t)rnt_flat_files_get(extent->files, file)->stat.st_size / element_bytes;
}

/* The instances that the file of a field has room for. */
static uint64_t count_instances(const rnt_extent *extent, const rnt_model_field *field)
{
    uint64_t n = count_elements(extent, field->declared->file,
                                field->family == RNT_FAMILY_SWITCH ? 1 : rnt_model_field_element_bytes(field));
    return field->family == RNT_FAMILY_INDEX && n ? n - 1 : n;
}

static rnt_status read_offset(rnt_extent *extent, const rnt_model_field *field, uint64_t position, uint64_t *out,
                              rnt_error *err)
{
    RNT_TRY(rnt_flat_files_read(extent->files, field->declared->file, position * sizeof *out, sizeof *out,
                                extent->scratch, err));
    memcpy(out, extent->scratch->data, sizeof *out);
    return RNT_OK;
}

static rnt_status count_items(rnt_extent *extent, uint32_t index, rnt_error *err)
{
    const rnt_model_field *field = &extent->model->fields[index];
    rnt_portion *lists = &extent->portions[index], *items = lists + 1;
    uint64_t end, last;
    RNT_TRY(read_offset(extent, field, lists->first + lists->n, &end, err));
    RNT_TRY(read_offset(extent, field, count_instances(extent, field), &last, err));
    RNT_TRY_IN(rnt_offsets_check((uint64_t[]){end, last}, 2, items->first, false, err), err, "%s",
               field->declared->path);
    items->n = end - items->first;
    return RNT_OK;
}

/* Counts the values of each alternative. If `strict`, also checks that the index is their running count. */
static rnt_status count_alternatives(rnt_extent *extent, uint32_t index, bool strict, rnt_error *err)
{
    const rnt_field *variant = extent->model->fields[index].declared;
    const rnt_portion *portion = &extent->portions[index];
    uint64_t counts[256] = {0}; /* by tag */
    for (uint64_t first = portion->first, end = first + portion->n; first < end; first += RNT_SCAN_ELEMENTS) {
        size_t n = RNT_MIN(end - first, RNT_SCAN_ELEMENTS);
        RNT_TRY(rnt_flat_files_read(extent->files, variant->file, first, n, &extent->scratch[0], err));
        if (strict)
            RNT_TRY(
                rnt_flat_files_read(extent->files, variant->index_file, first * 8, n * 8, &extent->scratch[1], err));
        const uint8_t *tags = extent->scratch[0].data;
        const int64_t *indexes = extent->scratch[1].data;
        for (size_t i = 0; i < n; counts[tags[i++]]++) {
            int64_t expected = tags[i] == UINT8_MAX ? -1 : (int64_t)counts[tags[i]];
            if (tags[i] != UINT8_MAX && tags[i] >= variant->n_children)
                return rnt_fail(err, RNT_ECORRUPT, "%s: the tag %d names no alternative", variant->path,
                                (int8_t)tags[i]);
            if (strict && indexes[i] != expected)
                return rnt_fail(err, RNT_ECORRUPT,
                                "%s: element %" PRIu64 " is %" PRId64 " instead of %" PRId64
                                ": the values of an alternative must be in order",
                                variant->index_path, first + i, indexes[i], expected);
        }
    }
    size_t tag = 0;
    RNT_FOR_CHILDREN(extent->model, index, child)
    extent->portions[child].n = counts[tag++];
    return RNT_OK;
}

/* Sets the instances of the children of a field from its own. */
static rnt_status pass_down(rnt_extent *extent, uint32_t index, bool strict, rnt_error *err)
{
    const rnt_model_field *field = &extent->model->fields[index];
    if (field->family == RNT_FAMILY_INDEX)
        return count_items(extent, index, err);
    if (field->family == RNT_FAMILY_SWITCH)
        return count_alternatives(extent, index, strict, err);
    uint64_t n = extent->portions[index].n;
    if (field->kind == RNT_FIELD_ARRAY &&
        (rnt_mul_overflows(n, field->declared->array_size, &n) || n > RNT_MAX_ELEMENTS))
        return rnt_fail(err, RNT_EUNSUPPORTED, "%s: its elements pass the limit of %" PRIu64,
                        rnt_model_field_label(field), RNT_MAX_ELEMENTS);
    RNT_FOR_CHILDREN(extent->model, index, child)
    extent->portions[child].n = n;
    return RNT_OK;
}

/* The first file outside all lists and variants gives the entries. Returns its path, or NULL if there is none. */
static const char *find_entries(const rnt_extent *extent, uint64_t *n_entries)
{
    const rnt_model_field *fields = extent->model->fields;
    for (uint32_t i = 0; i < extent->model->n_fields;) {
        if (!fields[i].path) {
            i = fields[i].kind == RNT_FIELD_ARRAY && !fields[i].declared->array_size ? fields[i].end : i + 1;
            continue;
        }
        *n_entries = count_instances(extent, &fields[i]);
        for (uint32_t above = fields[i].counter; above != RNT_NONE; above = fields[above].counter)
            *n_entries /= fields[above].declared->array_size;
        return fields[i].declared->path;
    }
    return NULL;
}

static rnt_status check_length(rnt_extent *extent, uint32_t index, const char *witness, rnt_error *err)
{
    const rnt_model_field *fields = extent->model->fields, *field = &fields[index];
    const rnt_field *declared = field->declared;
    uint64_t n = count_instances(extent, field), first = 0;
    if (field->family == RNT_FAMILY_INDEX && count_elements(extent, declared->file, 1))
        RNT_TRY(read_offset(extent, field, 0, &first, err));
    if (field->family == RNT_FAMILY_INDEX && (first || !count_elements(extent, declared->file, 1)))
        return rnt_fail(err, RNT_ECORRUPT, "%s: offsets must start with 0", declared->path);
    if (field->family == RNT_FAMILY_SWITCH && count_elements(extent, declared->index_file, sizeof(int64_t)) != n)
        return rnt_fail(err, RNT_ECORRUPT, "%s: its length is not that of %s", declared->index_path, declared->path);
    if (n == extent->portions[index].n)
        return RNT_OK;
    uint32_t above = field->counter;
    while (above != RNT_NONE && !fields[above].path)
        above = fields[above].counter;
    witness = above != RNT_NONE                      ? fields[above].declared->path
              : witness && witness != declared->path ? witness
                                                     : "the size of its array";
    return rnt_fail(err, RNT_ECORRUPT, "%s: it has %" PRIu64 " %s, but %s calls for %" PRIu64, declared->path, n,
                    field->family == RNT_FAMILY_INDEX ? "lists" : "values", witness, extent->portions[index].n);
}

rnt_status rnt_extent_init(rnt_extent *extent, uint64_t *n_entries, rnt_error *err)
{
    const rnt_model *model = extent->model;
    RNT_TRY_ALLOC(extent->portions = calloc(model->n_fields + 1, sizeof *extent->portions), err);
    const char *witness = find_entries(extent, n_entries);
    for (uint32_t i = 0; i < model->n_fields; i++) {
        if (model->fields[i].parent == RNT_NONE)
            extent->portions[i].n = *n_entries;
        if (model->fields[i].path)
            RNT_TRY(check_length(extent, i, witness, err));
        RNT_TRY(pass_down(extent, i, true, err));
    }
    return RNT_OK;
}

void rnt_extent_clear(rnt_extent *extent)
{
    free(extent->portions);
    rnt_buf_clear(&extent->scratch[0]);
    rnt_buf_clear(&extent->scratch[1]);
}

rnt_status rnt_extent_measure(rnt_extent *extent, uint64_t n_entries, rnt_error *err)
{
    const rnt_model *model = extent->model;
    extent->value_bytes = 0;
    for (uint32_t i = 0; i < model->n_fields; i++) {
        const rnt_model_field *field = &model->fields[i];
        if (field->projected)
            continue;
        if (field->parent == RNT_NONE)
            extent->portions[i].n = n_entries;
        if (field->path)
            extent->value_bytes += extent->portions[i].n * rnt_model_field_element_bytes(field);
        RNT_TRY(pass_down(extent, i, false, err));
    }
    return RNT_OK;
}

void rnt_extent_advance(rnt_extent *extent)
{
    for (uint32_t i = 0; i < extent->model->n_fields; i++)
        extent->portions[i] = (rnt_portion){.first = extent->portions[i].first + extent->portions[i].n};
}
