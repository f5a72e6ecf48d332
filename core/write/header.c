/* From a model to the records of its header. Specification: "Mapping of C++ Types to Fields and Columns". */
#include "codec/pack.h"
#include "write/model.h"

rnt_column_format rnt_encoding_format(const rnt_encoding *encoding)
{
    rnt_column_format format = {.type = encoding->type ? rnt_column_type_named(encoding->type) : NULL};
    if (!format.type)
        return format;
    format.bits =
        encoding->bits || format.type->min_bits != format.type->max_bits ? encoding->bits : format.type->max_bits;
    if (format.type->packing == RNT_PACKING_QUANTISED && encoding->has_range) {
        format.has_range = true;
        format.min = encoding->min;
        format.max = encoding->max;
    }
    return format;
}

static rnt_status choose_format(rnt_model *model, rnt_model_field *field, bool split, rnt_error *err)
{
    const rnt_field *declared = field->declared;
    rnt_column_format format = rnt_column_format_default(field->family, field->type, split);
    if (declared->n_encodings == 1 && !declared->cardinality) {
        format = rnt_encoding_format(declared->encodings);
        if (!rnt_pack_supports(&format, field->family, field->type))
            return rnt_fail(err, RNT_EINVAL, "%s: the type, bits or range of the encoding %s do not suit it",
                            rnt_model_field_label(field), rnt_text_of(declared->encodings->type).data);
    }
    RNT_TRY_ALLOC(field->formats = rnt_arena_copy(&model->arena, &format, sizeof format), err);
    field->n_formats = 1;
    return RNT_OK;
}

/* The standard library's name for a field whose children have theirs. ROOT has untyped records and collections. */
static rnt_status compose_type_name(const rnt_model *model, uint32_t index, rnt_buf *name, rnt_error *err)
{
    static const char *const templates[] = {
        [RNT_FIELD_LIST] = "vector",    [RNT_FIELD_OPTIONAL] = "optional", [RNT_FIELD_ARRAY] = "array",
        [RNT_FIELD_WRAPPER] = "atomic", [RNT_FIELD_VARIANT] = "variant",
    };
    const rnt_model_field *field = &model->fields[index];
    if (field->kind == RNT_FIELD_BYTES)
        return rnt_fail(err, RNT_EINVAL, "a streamer field needs the name of its class");
    if (field->kind == RNT_FIELD_LEAF) {
        rnt_buf_printf(name, field->projected && field->declared->cardinality ? "ROOT::RNTupleCardinality<%s>" : "%s",
                       rnt_type_describe(field->type)->type_name);
    } else if (field->kind == RNT_FIELD_STRING) {
        rnt_buf_printf(name, "std::string");
    } else if (field->kind != RNT_FIELD_RECORD && (field->family != RNT_FAMILY_INDEX || *field[1].type_name)) {
        rnt_buf_printf(name, "std::%s", templates[field->kind]);
        RNT_FOR_CHILDREN(model, index, child)
        {
            if (!*model->fields[child].type_name)
                return rnt_fail(
                    err, RNT_EUNSUPPORTED,
                    "ROOT reads a record in an array, atomic or variant only as a class, with all of its members");
            rnt_buf_printf(name, "%c%s", child == index + 1 ? '<' : ',', model->fields[child].type_name);
        }
        if (field->kind == RNT_FIELD_ARRAY)
            rnt_buf_printf(name, ",%" PRIu64, field->declared->array_size);
        rnt_buf_printf(name, ">");
    }
    return RNT_OK;
}

/* Children come first. What holds an altered field is altered too. */
static rnt_status name_types(rnt_model *model, rnt_error *err)
{
    RNT_AUTO_BUF name = {0};
    for (uint32_t i = model->n_fields; i--;) {
        rnt_model_field *field = &model->fields[i];
        field->altered |= field->declared->cardinality && !field->projected;
        if (field->altered && field->parent != RNT_NONE)
            model->fields[field->parent].altered = true;
        field->type_name = field->declared->type_name;
        if (field->type_name && !field->altered)
            continue;
        name.bytes = 0;
        RNT_TRY_IN(compose_type_name(model, i, &name, err), err, "%s", rnt_model_field_label(field));
        RNT_TRY_ALLOC(!name.failed && (field->type_name = rnt_arena_copy(&model->arena, name.data, name.bytes)), err);
    }
    return RNT_OK;
}

static rnt_field_record make_record(const rnt_model *model, const rnt_model_field *field)
{
    static const uint16_t roles[] = {
        [RNT_FIELD_LIST] = RNT_ROLE_COLLECTION, [RNT_FIELD_OPTIONAL] = RNT_ROLE_COLLECTION,
        [RNT_FIELD_BYTES] = RNT_ROLE_STREAMER,  [RNT_FIELD_RECORD] = RNT_ROLE_RECORD,
        [RNT_FIELD_VARIANT] = RNT_ROLE_VARIANT,
    };
    const rnt_field *declared = field->declared;
    rnt_field_record record = {.name = rnt_text_of(field->name),
                               .type_name = rnt_text_of(field->type_name),
                               .description = rnt_text_of(declared->description),
                               .parent = field->parent == RNT_NONE ? field->id : model->fields[field->parent].id,
                               .role = roles[field->kind],
                               .array_size = declared->array_size,
                               .source = field->projected ? model->fields[field->source].id : 0};
    unsigned flags = field->projected ? RNT_FIELD_PROJECTED : 0;
    flags |= field->kind == RNT_FIELD_ARRAY && declared->array_size ? RNT_FIELD_REPETITIVE : 0;
    if (!field->altered) {
        record.type_alias = rnt_text_of(declared->type_alias);
        record.type_version = declared->type_version;
        record.type_checksum = declared->type_checksum;
        flags |= declared->has_type_checksum ? RNT_FIELD_CHECKSUM : 0;
        flags |= declared->struct_of_arrays ? RNT_FIELD_SOA : 0;
    }
    record.flags = (uint16_t)flags;
    return record;
}

/* The stored columns of a field: its own and its implied item's, in turn for each representation. */
typedef struct column_set {
    uint32_t first, stride, n_columns;
} column_set;

static column_set columns_of(const rnt_model *model, uint32_t index)
{
    const rnt_model_field *field = &model->fields[index];
    bool has_item = field->end > index + 1 && field[1].implied;
    column_set set = {.first = index + !field->path, .stride = (uint32_t)(field->path != NULL) + has_item};
    set.n_columns = set.stride ? set.stride * model->fields[set.first].n_formats : 0;
    return set;
}

/* Gives the fields their ids, and counts the records. */
static rnt_status number_fields(rnt_model *model, rnt_schema *draft, rnt_error *err)
{
    for (uint32_t i = 0; i < model->n_fields; i++) {
        rnt_model_field *field = &model->fields[i];
        if (field->projected && field->source == RNT_NONE)
            return rnt_fail(err, RNT_EINVAL, "%s: it is projected from no field of its type and depth",
                            rnt_model_field_label(field));
        field->id = field->implied ? field[-1].id : draft->n_fields++;
        field->first_column = draft->n_columns;
        if (!field->implied)
            *(field->projected ? &draft->n_aliases : &draft->n_columns) +=
                columns_of(model, field->projected ? field->source : i).n_columns;
    }
    return RNT_OK;
}

static void fill_records(rnt_model *model, rnt_schema *draft)
{
    rnt_alias_record *alias = draft->aliases;
    for (uint32_t i = 0; i < model->n_fields; i++) {
        const rnt_model_field *field = &model->fields[i];
        if (field->implied)
            continue;
        draft->fields[field->id] = make_record(model, field);
        uint32_t holder = field->projected ? field->source : i;
        column_set set = columns_of(model, holder);
        for (uint32_t k = 0; set.stride && k < set.n_columns; k++) {
            uint32_t id = model->fields[holder].first_column + k, representation = k / set.stride;
            if (field->projected) {
                *alias++ = (rnt_alias_record){id, field->id};
                continue;
            }
            model->owners[id] = set.first + k % set.stride;
            const rnt_column_format *format =
                &model->fields[model->owners[id]].formats[k % set.stride ? 0 : representation];
            draft->columns[id] = (rnt_column_record){.format = *format,
                                                     .type_id = (uint16_t)rnt_column_type_id(format->type),
                                                     .representation = (uint16_t)representation,
                                                     .field = field->id};
        }
    }
}

static rnt_status build_header(rnt_model *model, rnt_span streamer_info, rnt_error *err)
{
    RNT_AUTO_ARENA scratch = {0};
    rnt_extra_type_info extra = {.content = {streamer_info.data, streamer_info.bytes}};
    const char *writer = rnt_arena_join(&scratch, "librntuple ", rnt_version(), "");
    rnt_schema draft = {.name = rnt_text_of(model->name),
                        .description = rnt_text_of(model->description),
                        .writer = rnt_text_of(writer),
                        .extras = &extra,
                        .n_extras = streamer_info.bytes > 0};
    RNT_TRY(number_fields(model, &draft, err));
    RNT_TRY_ALLOC(writer && RNT_ARENA_NEW(&scratch, draft.fields, draft.n_fields) &&
                      RNT_ARENA_NEW(&scratch, draft.columns, draft.n_columns) &&
                      RNT_ARENA_NEW(&scratch, draft.aliases, draft.n_aliases) &&
                      RNT_ARENA_NEW(&model->arena, model->owners, draft.n_columns),
                  err);
    fill_records(model, &draft);
    rnt_envelope_begin(&model->header);
    rnt_schema_put(&model->header, &draft);
    model->header_checksum = rnt_envelope_end(&model->header, RNT_ENVELOPE_HEADER);
    RNT_TRY_ALLOC(!model->header.failed, err);
    return RNT_OK;
}

/* Reads the header as a reader will, so that no file is written whose type names contradict its fields. */
static rnt_status read_header(rnt_model *model, rnt_error *err)
{
    rnt_envelope envelope;
    RNT_TRY(rnt_envelope_parse(&model->header, RNT_ENVELOPE_HEADER, &envelope, err));
    RNT_TRY(rnt_schema_parse(envelope.payload, rnt_cursor_over("", 0), &model->arena, &model->schema, err));
    RNT_TRY(rnt_shape_build(&model->schema, &model->arena, &model->shape, err));
    for (rnt_model_field *field = model->fields; field < model->fields + model->n_fields; field++) {
        const rnt_field_shape *shape = &model->shape.fields[field->id];
        field->series = field->implied ? shape->item_series : shape->series;
        if (shape->omitted)
            return rnt_fail(err, RNT_EINVAL, "%s: %s", rnt_model_field_label(field), shape->omitted);
        bool lists =
            field->family == RNT_FAMILY_INDEX && (shape->kind == RNT_FIELD_LIST || shape->kind == RNT_FIELD_OPTIONAL);
        if (field->implied)
            continue;
        if ((shape->kind != field->kind && !lists) || (field->kind == RNT_FIELD_LEAF && shape->type != field->type))
            return rnt_fail(err, RNT_EINVAL, "%s: the type name \"%s\" does not suit it", rnt_model_field_label(field),
                            field->type_name);
        field->kind = shape->kind;
    }
    return RNT_OK;
}

static int by_identity(const void *a, const void *b)
{
    const rnt_model_field *first = *(rnt_model_field *const *)a, *second = *(rnt_model_field *const *)b;
    int order = memcmp(first->identity, second->identity, sizeof first->identity);
    return order ? order : (first > second) - (first < second);
}

static bool are_twins(const rnt_model_field *a, const rnt_model_field *b)
{
    bool same = memcmp(a->identity, b->identity, sizeof a->identity) == 0 && a->kind == b->kind && a->type == b->type &&
                a->n_formats == b->n_formats;
    for (uint32_t r = 0; same && r < a->n_formats; r++)
        same = rnt_column_format_equal(&a->formats[r], &b->formats[r]);
    return same;
}

static rnt_status find_twins(rnt_model *model, rnt_error *err)
{
    RNT_AUTO_FREE rnt_model_field **known = calloc(model->n_fields + 1, sizeof *known);
    RNT_TRY_ALLOC(known, err);
    size_t n = 0;
    for (rnt_model_field *field = model->fields; field < model->fields + model->n_fields; field++)
        if (rnt_model_field_is_stored(field) && (field->identity[0] || field->identity[1]))
            known[n++] = field;
    qsort(known, n, sizeof *known, by_identity);
    for (size_t i = 1; i < n; i++)
        if (are_twins(known[i - 1], known[i]))
            known[i]->twin = (uint32_t)(known[i - 1] - model->fields);
    return RNT_OK;
}

rnt_status rnt_model_finish(rnt_model *model, const rnt_write_options *options, rnt_error *err)
{
    for (rnt_model_field *field = model->fields; field < model->fields + model->n_fields; field++)
        if (rnt_model_field_is_stored(field) && !field->n_formats)
            RNT_TRY(choose_format(model, field, options->compression.codec != RNT_CODEC_NONE, err));
    RNT_TRY(name_types(model, err));
    RNT_TRY(build_header(model, options->streamer_info, err));
    RNT_TRY(read_header(model, err));
    return find_twins(model, err);
}
