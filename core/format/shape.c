#include "format/shape.h"

#include "base/bounds.h"

typedef struct builder {
    const rnt_schema *schema;
    rnt_shape *shape;
    rnt_error why; /* the top-level field in hand is omitted */
} builder;

/* Where a field stands. */
typedef struct context {
    uint32_t scope;
    uint64_t repeat;
    unsigned depth;
} context;

#define omit(state, ...) rnt_fail(&(state)->why, RNT_EUNSUPPORTED, __VA_ARGS__)

static bool starts_with(rnt_text text, const char *prefix)
{
    return strncmp(text.data, prefix, strlen(prefix)) == 0;
}

static rnt_status check_column(builder *state, const rnt_column_record *column, const rnt_series *series,
                               uint32_t representation)
{
    const rnt_column_format *format = &column->format;
    if (!format->type)
        return omit(state, "unknown column type 0x%02X, from a newer format", column->type_id);
    if (format->type->family != series->family || column->representation != representation)
        return omit(state, "a %s column does not suit the field", format->type->name);
    if (format->bits < format->type->min_bits || format->bits > format->type->max_bits)
        return omit(state, "a %s column has %u bits", format->type->name, format->bits);
    if (format->type->packing == RNT_PACKING_QUANTISED && !(format->has_range && format->min <= format->max))
        return omit(state, "a %s column has no valid range", format->type->name);
    return RNT_OK;
}

/* A projected field's series is that of its source, if they agree in all but the name. */
static rnt_status share_series(builder *state, const rnt_series *wanted, uint32_t *out)
{
    *out = state->shape->column_series[wanted->columns[0]];
    if (*out == RNT_NONE)
        return omit(state, "it is projected from a field that is left out");
    const rnt_series *source = &state->shape->series[*out];
    if (source->scope != wanted->scope || source->repeat != wanted->repeat || source->type != wanted->type ||
        source->n_item_scopes != wanted->n_item_scopes)
        return omit(state, "it is projected from a field of another type or depth");
    return RNT_OK;
}

/* Gives column `index` of the field's `series.stride` a series with the family, type and item count of `series`. */
static rnt_status add_series(builder *state, uint32_t id, uint32_t index, rnt_series series, context at, uint32_t *out)
{
    const rnt_schema *schema = state->schema;
    const rnt_id_list *columns = &schema->fields[id].columns;
    if (!columns->n || columns->n % series.stride)
        return omit(state, "the field has %u columns", columns->n);
    series.columns = columns->ids + index;
    series.n_representations = columns->n / series.stride;
    series.scope = at.scope;
    series.repeat = at.repeat;
    bool projected = schema->columns[series.columns[0]].field != id;
    for (uint32_t r = 0; r < series.n_representations; r++) {
        const rnt_column_record *column = &schema->columns[rnt_series_column(&series, r)];
        RNT_TRY(check_column(state, column, &series, r));
        if ((column->field != id) != projected)
            return omit(state, "the field has both columns and aliases");
    }
    if (projected)
        return share_series(state, &series, out);

    rnt_shape *shape = state->shape;
    for (uint32_t r = 0; r < series.n_representations; r++) {
        if (shape->column_series[rnt_series_column(&series, r)] != RNT_NONE)
            return omit(state, "the field has an alias to its own column");
    }
    series.item_scope = shape->n_scopes;
    shape->n_scopes += series.n_item_scopes;
    *out = shape->n_series++;
    shape->series[*out] = series;
    for (uint32_t r = 0; r < series.n_representations; r++)
        shape->column_series[rnt_series_column(&series, r)] = *out;
    return RNT_OK;
}

static rnt_series values_of(rnt_type type, uint32_t stride)
{
    return (rnt_series){.stride = stride, .family = rnt_type_family(type), .type = type};
}

static rnt_series offsets_of(uint32_t stride)
{
    return (rnt_series){.stride = stride, .family = RNT_FAMILY_INDEX, .type = RNT_TYPE_U64, .n_item_scopes = 1};
}

static context inside(const builder *state, uint32_t series, uint32_t alternative, context at)
{
    return (context){state->shape->series[series].item_scope + alternative, 1, at.depth};
}

static rnt_status walk(builder *state, uint32_t id, context at);

static rnt_status walk_only_child(builder *state, const rnt_field_record *field, context at)
{
    if (field->children.n != 1)
        return omit(state, "type %s has %u subfields", field->type_name.data, field->children.n);
    return walk(state, field->children.ids[0], at);
}

static rnt_status walk_text(builder *state, uint32_t id, rnt_field_kind kind, rnt_type type, context at)
{
    rnt_field_shape *shape = &state->shape->fields[id];
    shape->kind = kind;
    RNT_TRY(add_series(state, id, 0, offsets_of(2), at, &shape->series));
    return add_series(state, id, 1, values_of(type, 2), inside(state, shape->series, 0, at), &shape->item_series);
}

static rnt_status walk_leaf(builder *state, uint32_t id, context at)
{
    rnt_text name = state->schema->fields[id].type_name;
    rnt_field_shape *shape = &state->shape->fields[id];
    for (shape->type = RNT_TYPE_BOOL; rnt_type_describe(shape->type); shape->type++)
        if (rnt_text_is(name, rnt_type_describe(shape->type)->type_name))
            return add_series(state, id, 0, values_of(shape->type, 1), at, &shape->series);
    shape->type = RNT_TYPE_NONE;
    if (rnt_text_is(name, "std::string"))
        return walk_text(state, id, RNT_FIELD_STRING, RNT_TYPE_CHAR, at);
    if (strstr(name.data, "RNTupleCardinality<std::uint32_t>"))
        shape->type = RNT_TYPE_U32;
    else if (strstr(name.data, "RNTupleCardinality<std::uint64_t>"))
        shape->type = RNT_TYPE_U64;
    else
        return omit(state, "unknown type %s, from a newer format", name.data);
    shape->cardinality = true;
    return add_series(state, id, 0, offsets_of(1), at, &shape->series);
}

static rnt_status walk_plain(builder *state, uint32_t id, context at)
{
    const rnt_field_record *field = &state->schema->fields[id];
    rnt_field_shape *shape = &state->shape->fields[id];
    /* ROOT leaves the flag off for a size of 0. */
    if (field->flags & RNT_FIELD_REPETITIVE || starts_with(field->type_name, "std::array<") ||
        starts_with(field->type_name, "std::bitset<")) {
        shape->kind = RNT_FIELD_ARRAY;
        if (rnt_mul_overflows(at.repeat, field->array_size, &at.repeat) || at.repeat > RNT_MAX_ELEMENTS)
            return omit(state, "its arrays pass the limit of %" PRIu64 " elements", RNT_MAX_ELEMENTS);
        if (!field->children.n)
            return add_series(state, id, 0, values_of(RNT_TYPE_BOOL, 1), at, &shape->item_series);
    } else if (field->children.n) {
        shape->kind = RNT_FIELD_WRAPPER;
    } else {
        return walk_leaf(state, id, at);
    }
    return walk_only_child(state, field, at);
}

static rnt_status walk_variant(builder *state, uint32_t id, context at)
{
    const rnt_id_list *children = &state->schema->fields[id].children;
    rnt_field_shape *shape = &state->shape->fields[id];
    shape->kind = RNT_FIELD_VARIANT;
    if (children->n > RNT_MAX_ALTERNATIVES)
        return omit(state, "%u alternatives pass the limit of %u", children->n, RNT_MAX_ALTERNATIVES);
    rnt_series tags = {.stride = 1, .family = RNT_FAMILY_SWITCH, .type = RNT_TYPE_U64, .n_item_scopes = children->n};
    RNT_TRY(add_series(state, id, 0, tags, at, &shape->series));
    for (uint32_t i = 0; i < children->n; i++)
        RNT_TRY(walk(state, children->ids[i], inside(state, shape->series, i, at)));
    return RNT_OK;
}

static rnt_status walk(builder *state, uint32_t id, context at)
{
    const rnt_field_record *field = &state->schema->fields[id];
    rnt_field_shape *shape = &state->shape->fields[id];
    *shape = (rnt_field_shape){.series = RNT_NONE, .item_series = RNT_NONE, .scope = at.scope, .repeat = at.repeat};
    if (++at.depth > RNT_MAX_DEPTH)
        return omit(state, "its fields nest deeper than the limit of %u", RNT_MAX_DEPTH);
    if (field->field_version)
        return omit(state, "unknown field version %u, from a newer format", field->field_version);
    if (field->flags & RNT_FIELD_REPETITIVE && field->role != RNT_ROLE_PLAIN)
        return omit(state, "a repetitive field has structural role %u", field->role);
    switch (field->role) {
    case RNT_ROLE_PLAIN:
        return walk_plain(state, id, at);
    case RNT_ROLE_COLLECTION:
        shape->kind =
            starts_with(field->type_name, "std::optional<") || starts_with(field->type_name, "std::unique_ptr<")
                ? RNT_FIELD_OPTIONAL
                : RNT_FIELD_LIST;
        RNT_TRY(add_series(state, id, 0, offsets_of(1), at, &shape->series));
        return walk_only_child(state, field, inside(state, shape->series, 0, at));
    case RNT_ROLE_RECORD:
        shape->kind = RNT_FIELD_RECORD;
        for (uint32_t i = 0; i < field->children.n; i++)
            RNT_TRY(walk(state, field->children.ids[i], at));
        return RNT_OK;
    case RNT_ROLE_VARIANT:
        return walk_variant(state, id, at);
    case RNT_ROLE_STREAMER:
        return walk_text(state, id, RNT_FIELD_BYTES, RNT_TYPE_BYTE, at);
    default:
        return omit(state, "unknown structural role %u, from a newer format", field->role);
    }
}

/* One unknown part voids its whole top-level field. */
static rnt_status walk_top(builder *state, uint32_t id, rnt_arena *arena, rnt_error *err)
{
    rnt_shape *shape = state->shape;
    uint32_t n_series = shape->n_series, n_scopes = shape->n_scopes;
    if (walk(state, id, (context){.repeat = 1}) == RNT_OK)
        return RNT_OK;
    while (shape->n_series > n_series) {
        const rnt_series *series = &shape->series[--shape->n_series];
        for (uint32_t r = 0; r < series->n_representations; r++)
            shape->column_series[rnt_series_column(series, r)] = RNT_NONE;
    }
    shape->n_scopes = n_scopes;
    RNT_TRY_ALLOC(shape->fields[id].omitted = rnt_arena_printf(arena, "%s", state->why.message), err);
    return RNT_OK;
}

/* Fields on a ring of parents hang from no top-level field. Parents come first in every file that ROOT reads. */
static rnt_status check_parents(const rnt_schema *schema, rnt_error *err)
{
    for (uint32_t i = 0; i < schema->n_fields; i++)
        if (schema->fields[i].parent > i)
            return rnt_fail(err, RNT_ECORRUPT, "field %u comes before its parent", i);
    return RNT_OK;
}

rnt_status rnt_shape_build(const rnt_schema *schema, rnt_arena *arena, rnt_shape *out, rnt_error *err)
{
    RNT_TRY(check_parents(schema, err));
    *out = (rnt_shape){.n_scopes = 1};
    RNT_TRY_ALLOC(RNT_ARENA_NEW(arena, out->fields, schema->n_fields) &&
                      RNT_ARENA_NEW(arena, out->series, schema->n_columns) &&
                      RNT_ARENA_NEW(arena, out->column_series, schema->n_columns),
                  err);
    memset(out->column_series, 0xFF, schema->n_columns * sizeof *out->column_series);

    builder state = {.schema = schema, .shape = out};
    for (int projected = 0; projected < 2; projected++)
        for (uint32_t i = 0; i < schema->top_fields.n; i++) {
            uint32_t id = schema->top_fields.ids[i];
            if (!!(schema->fields[id].flags & RNT_FIELD_PROJECTED) == projected)
                RNT_TRY(walk_top(&state, id, arena, err));
        }

    RNT_TRY_ALLOC(RNT_ARENA_NEW(arena, out->scope_series, out->n_scopes), err);
    memset(out->scope_series, 0xFF, out->n_scopes * sizeof *out->scope_series);
    for (uint32_t i = out->n_series; i--;) {
        rnt_series *series = &out->series[i];
        series->next_in_scope = out->scope_series[series->scope];
        if (series->repeat)
            out->scope_series[series->scope] = i;
    }
    return RNT_OK;
}
