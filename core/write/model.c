/* Flattens declared fields, and finds the sources of projected ones. */
#include "write/model.h"

#include "base/bounds.h"
#include "format/stem.h"

/* ROOT's limits. It aborts on a file with a longer ntuple name. */
enum { MAX_NTUPLE_NAME_BYTES = 254, MAX_ALTERNATIVES = 125 };

typedef struct flattener {
    rnt_arena *arena;
    rnt_buf fields;
} flattener;

void rnt_model_clear(rnt_model *model)
{
    rnt_arena_clear(&model->arena);
    rnt_buf_clear(&model->header);
}

const char *rnt_model_field_label(const rnt_model_field *field)
{
    const rnt_field *declared = field->declared;
    return declared->path ? declared->path : declared->stem ? declared->stem : field->stem;
}

static rnt_status check_name(const char *name, rnt_error *err)
{
    if (!name || !*name)
        return rnt_fail(err, RNT_EINVAL, "ROOT forbids an empty name");
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c <= ' ' || *c == 0x7F || strchr("./\\", *c))
            return rnt_fail(err, RNT_EINVAL,
                            "ROOT forbids the name \"%s\": it has a dot, slash, backslash, space or control character",
                            name);
    return RNT_OK;
}

static bool has_members(rnt_field_kind kind)
{
    return kind == RNT_FIELD_RECORD || kind == RNT_FIELD_VARIANT;
}

static bool has_offsets(rnt_field_kind kind)
{
    return kind >= RNT_FIELD_LIST && kind <= RNT_FIELD_BYTES;
}

/* The type of an item that is stored as no field, or RNT_TYPE_NONE. */
static rnt_type implied_type(const rnt_field *field)
{
    if (field->kind == RNT_FIELD_ARRAY)
        return field->type_name && strncmp(field->type_name, "std::bitset<", 12) == 0 ? RNT_TYPE_BOOL : RNT_TYPE_NONE;
    return field->kind == RNT_FIELD_STRING  ? RNT_TYPE_CHAR
           : field->kind == RNT_FIELD_BYTES ? RNT_TYPE_BYTE
                                            : RNT_TYPE_NONE;
}

static rnt_status check_field(const rnt_field *field, unsigned depth, rnt_error *err)
{
    rnt_type implied = implied_type(field);
    if (depth > RNT_MAX_DEPTH)
        return rnt_fail(err, RNT_EUNSUPPORTED, "fields nest deeper than the limit of %u", RNT_MAX_DEPTH);
    if ((unsigned)field->kind > RNT_FIELD_VARIANT || (field->kind == RNT_FIELD_LEAF && !rnt_type_describe(field->type)))
        return rnt_fail(err, RNT_EINVAL, "the field has no valid kind or type");
    if (field->kind == RNT_FIELD_VARIANT && (!field->n_children || field->n_children > MAX_ALTERNATIVES))
        return rnt_fail(err, RNT_EINVAL, "a variant has from 1 to %d alternatives", MAX_ALTERNATIVES);
    if (implied && field->n_children && (field->children->kind != RNT_FIELD_LEAF || field->children->type != implied))
        return rnt_fail(err, RNT_EINVAL, "the items must be of type %s", rnt_type_describe(implied)->type_name);
    if (!has_members(field->kind) && field->n_children != (field->kind != RNT_FIELD_LEAF) &&
        !(implied && !field->n_children))
        return rnt_fail(err, RNT_EINVAL, "a field of its kind cannot have %zu children", field->n_children);
    return RNT_OK;
}

/* Fills in the column of a field that has `n_lists` lists above it under its stem. */
static bool describe_column(rnt_arena *arena, rnt_model_field *field, unsigned n_lists)
{
    char room[RNT_OFFSETS_SUFFIX_BYTES];
    const char *suffix;
    field->type = RNT_TYPE_U64;
    if (field->kind == RNT_FIELD_LEAF) {
        field->type = field->declared->type;
        field->family = rnt_type_family(field->type);
        suffix = rnt_type_describe(field->type)->suffix;
    } else if (field->kind == RNT_FIELD_VARIANT) {
        field->family = RNT_FAMILY_SWITCH;
        suffix = "tags";
    } else if (has_offsets(field->kind)) {
        field->family = RNT_FAMILY_INDEX;
        suffix = rnt_offsets_suffix(n_lists, room);
    } else {
        return true;
    }
    return (field->path = rnt_arena_join(arena, field->stem, ".", suffix));
}

/* Names child `position` of `above`, which is NULL at the top. */
static bool name_field(rnt_arena *arena, rnt_model_field *field, const rnt_model_field *above, size_t position)
{
    bool member = !above || above->kind == RNT_FIELD_RECORD;
    const char *name = field->declared->name ? field->declared->name : "";
    field->name = member ? rnt_arena_join(arena, name, "", "") : rnt_arena_printf(arena, "_%zu", position);
    if (!field->name)
        return false;
    if (above && !has_members(above->kind))
        return (field->stem = above->stem);
    return (field->stem = rnt_name_join(arena, above ? above->stem : NULL, rnt_text_of(field->name)));
}

static rnt_status flatten(flattener *state, const rnt_field *declared, uint32_t parent, size_t position,
                          unsigned n_lists, unsigned depth, rnt_error *err)
{
    uint32_t index = (uint32_t)RNT_BUF_COUNT(&state->fields, rnt_model_field);
    if (index >= RNT_MAX_FIELDS)
        return rnt_fail(err, RNT_EUNSUPPORTED, "the fields pass the limit of %u", RNT_MAX_FIELDS);
    const rnt_model_field *above = parent == RNT_NONE ? NULL : (rnt_model_field *)state->fields.data + parent;
    rnt_model_field field = {.declared = declared,
                             .kind = declared->kind,
                             .parent = parent,
                             .counter = RNT_NONE,
                             .source = RNT_NONE,
                             .twin = RNT_NONE,
                             .projected = declared->projected_from};
    if (above) {
        field.counter = above->path || above->kind == RNT_FIELD_ARRAY ? parent : above->counter;
        field.implied = implied_type(above->declared);
        field.projected = above->projected;
    }
    RNT_TRY_ALLOC(name_field(state->arena, &field, above, position), err);
    RNT_TRY_IN(check_name(field.name, err), err, "%s", rnt_model_field_label(&field));
    RNT_TRY_IN(check_field(declared, depth, err), err, "%s", rnt_model_field_label(&field));
    RNT_TRY_ALLOC(describe_column(state->arena, &field, n_lists) && RNT_BUF_PUSH(&state->fields, field), err);

    n_lists = has_members(field.kind) ? 0 : n_lists + has_offsets(field.kind);
    for (size_t i = 0; i < declared->n_children; i++)
        RNT_TRY(flatten(state, &declared->children[i], index, i, n_lists, depth + !implied_type(declared), err));
    if (implied_type(declared) && !declared->n_children) {
        rnt_field *item = rnt_arena_alloc(state->arena, 1, sizeof *item);
        RNT_TRY_ALLOC(item, err);
        item->type = implied_type(declared);
        RNT_TRY(flatten(state, item, index, 0, n_lists, depth, err));
    }
    ((rnt_model_field *)state->fields.data)[index].end = (uint32_t)RNT_BUF_COUNT(&state->fields, rnt_model_field);
    return RNT_OK;
}

static int by_stem(const void *a, const void *b)
{
    const rnt_model_field *first = *(rnt_model_field *const *)a, *second = *(rnt_model_field *const *)b;
    int order = strcmp(first->stem, second->stem);
    return order ? order : (first > second) - (first < second);
}

/* Whether `source` gives the same number of values of the same type, so that `field` can be projected from it. */
static bool fits(const rnt_model *model, const rnt_model_field *field, uint32_t index)
{
    const rnt_model_field *source = &model->fields[index];
    uint32_t counter = field->counter == RNT_NONE ? RNT_NONE : model->fields[field->counter].source;
    if (source->projected || source->implied || source->counter != counter)
        return false;
    if (field->parent != RNT_NONE && model->fields[field->parent].source == index)
        return false;
    if (field->declared->cardinality)
        return source->kind == RNT_FIELD_LIST || source->kind == RNT_FIELD_OPTIONAL;
    return (source->kind == field->kind || (field->kind == RNT_FIELD_LIST && source->kind == RNT_FIELD_OPTIONAL)) &&
           source->type == field->type && implied_type(source->declared) == implied_type(field->declared) &&
           (field->kind != RNT_FIELD_ARRAY || source->declared->array_size == field->declared->array_size) &&
           (field->kind != RNT_FIELD_VARIANT || source->declared->n_children == field->declared->n_children);
}

/* Nested lists share a stem: the source is the outermost field with it that fits. */
static uint32_t find_source(const rnt_model *model, rnt_model_field *const *sorted, const rnt_model_field *field)
{
    if (field->implied) {
        uint32_t above = model->fields[field->parent].source;
        return above == RNT_NONE ? RNT_NONE : above + 1;
    }
    const char *stem = field->declared->projected_from;
    size_t low = 0;
    for (size_t high = stem ? model->n_fields : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(sorted[middle]->stem, stem) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; stem && low < model->n_fields && strcmp(sorted[low]->stem, stem) == 0; low++)
        if (fits(model, field, (uint32_t)(sorted[low] - model->fields)))
            return (uint32_t)(sorted[low] - model->fields);
    return RNT_NONE;
}

static rnt_status link_fields(rnt_model *model, rnt_error *err)
{
    RNT_AUTO_FREE rnt_model_field **sorted = calloc(model->n_fields + 1, sizeof *sorted);
    RNT_TRY_ALLOC(sorted, err);
    for (uint32_t i = 0; i < model->n_fields; i++)
        sorted[i] = &model->fields[i];
    qsort(sorted, model->n_fields, sizeof *sorted, by_stem);
    for (uint32_t i = 1; i < model->n_fields; i++)
        if (sorted[i]->stem != sorted[i - 1]->stem && strcmp(sorted[i]->stem, sorted[i - 1]->stem) == 0)
            return rnt_fail(err, RNT_EINVAL, "%s: two fields have the name %s", rnt_model_field_label(sorted[i]),
                            sorted[i]->name);
    for (rnt_model_field *field = model->fields; field < model->fields + model->n_fields; field++)
        if (field->projected)
            field->source = find_source(model, sorted, field);
    return RNT_OK;
}

static rnt_status flatten_all(rnt_model *model, flattener *state, const rnt_ntuple *schema, rnt_error *err)
{
    for (size_t i = 0; i < schema->n_fields; i++)
        RNT_TRY(flatten(state, &schema->fields[i], RNT_NONE, i, 0, 1, err));
    RNT_TRY_ALLOC(model->fields = rnt_arena_copy(&model->arena, state->fields.data, state->fields.bytes), err);
    model->n_fields = (uint32_t)RNT_BUF_COUNT(&state->fields, rnt_model_field);
    return RNT_OK;
}

rnt_status rnt_model_init(rnt_model *model, const rnt_ntuple *schema, rnt_error *err)
{
    RNT_TRY_IN(check_name(schema->name, err), err, "the name of the ntuple");
    if (strlen(schema->name) > MAX_NTUPLE_NAME_BYTES)
        return rnt_fail(err, RNT_EINVAL, "ROOT forbids an ntuple name of more than %d bytes", MAX_NTUPLE_NAME_BYTES);
    RNT_TRY_ALLOC(model->name = rnt_arena_join(&model->arena, schema->name, "", ""), err);
    model->description = schema->description;
    flattener state = {.arena = &model->arena};
    rnt_status status = flatten_all(model, &state, schema, err);
    rnt_buf_clear(&state.fields);
    return status == RNT_OK ? link_fields(model, err) : status;
}

rnt_status rnt_model_check_projections(rnt_model *model, rnt_projection_test *test, void *context, rnt_error *err)
{
    rnt_model_field *fields = model->fields;
    for (uint32_t top = 0; top < model->n_fields; top = fields[top].end) {
        bool holds = fields[top].projected;
        for (uint32_t i = top; holds && i < fields[top].end; i++) {
            holds = fields[i].source != RNT_NONE;
            if (holds && fields[i].path)
                RNT_TRY(test(context, i, &holds, err));
        }
        for (uint32_t i = top; i < fields[top].end; i++)
            fields[i].projected = holds;
    }
    return RNT_OK;
}
