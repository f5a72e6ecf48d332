/* Makes one tree of fields out of the schemas of a chain. Fields are matched by name, and agree if they give the same
 * files: a vector and an RVec do, a float and a double do not. A member of a record is left out alone; anything else
 * takes the nearest member above it along. */
#include "base/bounds.h"
#include "tree/array.h"

typedef struct merger {
    rnt_chain *chain;
    const rnt_selection *selection;
    rnt_arena *arena;
    rnt_buf *omitted;
    rnt_array **last_array;
    rnt_error why; /* after RNT_EUNSUPPORTED: why the field in hand is left out */
} merger;

/* One field in each variety. Where it is absent, `places` still says how many zeros stand for it. */
typedef struct spot {
    const char *stem; /* NULL above the top-level fields */
    uint32_t *ids;
    rnt_binding *places;
    unsigned n_lists; /* that share the stem so far */
    bool selected;
} spot;

#define leave_out(state, ...) rnt_fail(&(state)->why, RNT_EUNSUPPORTED, __VA_ARGS__)

static const rnt_field_record *record_of(const merger *state, const spot *at, uint32_t variety)
{
    return &state->chain->varieties[variety]->descriptor.schema->fields[at->ids[variety]];
}

static const rnt_field_shape *shape_of(const merger *state, const spot *at, uint32_t variety)
{
    return &state->chain->varieties[variety]->descriptor.shape->fields[at->ids[variety]];
}

static const char *file_of(const merger *state, uint32_t variety)
{
    return state->chain->varieties[variety]->storage->name;
}

static uint32_t first_present(const spot *at)
{
    uint32_t variety = 0;
    while (at->ids[variety] == RNT_NONE)
        variety++;
    return variety;
}

/* A spot below `above`, with every id absent and the same counts. */
static rnt_status make_spot(const merger *state, const spot *above, spot *out)
{
    size_t n = state->chain->n_varieties;
    *out = *above;
    RNT_TRY_ALLOC(RNT_ARENA_NEW(state->arena, out->ids, n) && RNT_ARENA_NEW(state->arena, out->places, n), NULL);
    for (size_t v = 0; v < n; v++) {
        out->ids[v] = RNT_NONE;
        out->places[v] = above->places ? above->places[v] : (rnt_binding){.repeat = 1};
        out->places[v].series = RNT_NONE;
    }
    return RNT_OK;
}

static void bind(const merger *state, const spot *at, uint32_t variety, uint32_t series)
{
    const rnt_series *stored = &state->chain->varieties[variety]->descriptor.shape->series[series];
    at->places[variety] = (rnt_binding){series, stored->scope, stored->repeat};
}

/* Checks that the varieties agree on the field, and binds it to their series. */
static rnt_status settle(merger *state, const spot *at)
{
    uint32_t first = first_present(at);
    const rnt_field_record *record = record_of(state, at, first);
    const rnt_field_shape *shape = shape_of(state, at, first);
    for (uint32_t v = first; v < state->chain->n_varieties; v++) {
        if (at->ids[v] == RNT_NONE)
            continue;
        const rnt_field_record *other_record = record_of(state, at, v);
        const rnt_field_shape *other = shape_of(state, at, v);
        if (other->omitted)
            return state->chain->n_members > 1 ? leave_out(state, "in %s: %s", file_of(state, v), other->omitted)
                                               : leave_out(state, "%s", other->omitted);
        if (other->kind != shape->kind || other->type != shape->type || other->cardinality != shape->cardinality ||
            other_record->array_size != record->array_size ||
            (shape->kind != RNT_FIELD_RECORD && other_record->children.n != record->children.n))
            return leave_out(state, "it has type %s in %s, but %s in %s", record->type_name.data, file_of(state, first),
                             other_record->type_name.data, file_of(state, v));
        at->places[v] = (rnt_binding){RNT_NONE, other->scope, other->repeat};
        if (other->series != RNT_NONE)
            bind(state, at, v, other->series);
    }
    return RNT_OK;
}

static rnt_status add_array(merger *state, const spot *at, rnt_array draft, const char *suffix, rnt_array **out,
                            const char **path)
{
    draft.chain = state->chain;
    draft.bindings = at->places;
    if (!rnt_array_count(&draft))
        return leave_out(state, "its elements pass the limit of %" PRIu64, RNT_MAX_ELEMENTS);
    RNT_TRY_ALLOC((*out = rnt_arena_copy(state->arena, &draft, sizeof draft)) &&
                      (*path = rnt_arena_join(state->arena, at->stem, ".", suffix)),
                  NULL);
    pthread_mutex_init(&(*out)->lock, NULL);
    *state->last_array = *out;
    state->last_array = &(*out)->next;
    return RNT_OK;
}

static rnt_status add_files(merger *state, const spot *at, size_t name_bytes, rnt_field *field)
{
    rnt_field_detail *detail = rnt_arena_alloc(state->arena, 1, sizeof *detail);
    RNT_TRY_ALLOC(field->detail = detail, NULL);
    detail->ids = at->ids;
    detail->name_bytes = name_bytes;
    rnt_array draft = {.transform = RNT_TRANSFORM_OFFSETS, .type = RNT_TYPE_I64, .n_bases = 1};
    char room[RNT_OFFSETS_SUFFIX_BYTES];
    const char *suffix;
    switch (field->kind) {
    case RNT_FIELD_ARRAY:
    case RNT_FIELD_WRAPPER:
    case RNT_FIELD_RECORD:
        return RNT_OK;
    case RNT_FIELD_LEAF:
        draft = (rnt_array){.transform = field->cardinality ? RNT_TRANSFORM_SIZES : RNT_TRANSFORM_NONE,
                            .type = field->type};
        suffix = rnt_type_describe(field->type)->suffix;
        break;
    case RNT_FIELD_VARIANT:
        draft.transform = RNT_TRANSFORM_INDEXES;
        draft.n_bases = record_of(state, at, first_present(at))->children.n;
        RNT_TRY(add_array(state, at, draft, "index", &detail->indexes, &field->index_path));
        draft = (rnt_array){.transform = RNT_TRANSFORM_TAGS, .type = RNT_TYPE_I8};
        suffix = "tags";
        break;
    default:
        suffix = rnt_offsets_suffix(at->n_lists, room);
    }
    RNT_TRY(add_array(state, at, draft, suffix, &detail->array, &field->path));
    field->length = detail->array->n_elements;
    return RNT_OK;
}

/* The stem of a stored field. */
static const char *stem_of(const rnt_source *source, uint32_t id, rnt_arena *arena, unsigned depth)
{
    const rnt_field_record *record = &source->descriptor.schema->fields[id];
    if (record->parent == id || depth > RNT_MAX_DEPTH)
        return rnt_name_join(arena, NULL, record->name);
    const char *above = stem_of(source, record->parent, arena, depth + 1);
    uint16_t role = source->descriptor.schema->fields[record->parent].role;
    return above && (role == RNT_ROLE_RECORD || role == RNT_ROLE_VARIANT) ? rnt_name_join(arena, above, record->name)
                                                                          : above;
}

static rnt_status describe(const merger *state, const spot *at, rnt_field *out)
{
    uint32_t variety = first_present(at);
    const rnt_field_record *record = record_of(state, at, variety);
    const rnt_field_shape *shape = shape_of(state, at, variety);
    *out = (rnt_field){.name = record->name.data,
                       .stem = at->stem,
                       .type_name = record->type_name.data,
                       .type_alias = record->type_alias.data,
                       .description = record->description.data,
                       .kind = shape->kind,
                       .type = shape->type,
                       .array_size = record->array_size,
                       .type_version = record->type_version,
                       .type_checksum = record->type_checksum,
                       .has_type_checksum = record->flags & RNT_FIELD_CHECKSUM,
                       .cardinality = shape->cardinality,
                       .struct_of_arrays = record->flags & RNT_FIELD_SOA};
    if (record->flags & RNT_FIELD_PROJECTED)
        RNT_TRY_ALLOC(out->projected_from = stem_of(state->chain->varieties[variety], record->source, state->arena, 0),
                      NULL);
    return RNT_OK;
}

static rnt_status merge(merger *state, spot *at, rnt_field *out, bool *kept);

/* The item of a string, streamer field or bitset, which is not stored as a field. */
static rnt_status add_implied_item(merger *state, const spot *at, const spot *item, rnt_field_kind kind, rnt_field *out)
{
    rnt_type type = kind == RNT_FIELD_STRING ? RNT_TYPE_CHAR : kind == RNT_FIELD_BYTES ? RNT_TYPE_BYTE : RNT_TYPE_BOOL;
    *out = (rnt_field){.name = "_0",
                       .stem = at->stem,
                       .type_name = rnt_type_describe(type)->type_name,
                       .type_alias = "",
                       .description = "",
                       .type = type};
    for (uint32_t v = 0; v < state->chain->n_varieties; v++)
        if (at->ids[v] != RNT_NONE)
            bind(state, item, v, shape_of(state, at, v)->item_series);
    return add_files(state, item, strlen(out->name), out);
}

/* Child `index` of a field that is no record. */
static rnt_status merge_child(merger *state, const spot *at, const rnt_field *field, uint32_t index, rnt_field *out,
                              bool *kept)
{
    spot below;
    RNT_TRY(make_spot(state, at, &below));
    bool counted = field->detail->array; /* by the field's offsets or tags */
    for (uint32_t v = 0; v < state->chain->n_varieties; v++) {
        if (at->ids[v] != RNT_NONE && record_of(state, at, v)->children.n)
            below.ids[v] = record_of(state, at, v)->children.ids[index];
        uint64_t factor = counted ? 0 : field->kind == RNT_FIELD_ARRAY ? field->array_size : 1;
        if (rnt_mul_overflows(below.places[v].repeat, factor, &below.places[v].repeat))
            return leave_out(state, "its elements pass the limit of %" PRIu64, RNT_MAX_ELEMENTS);
    }
    if (shape_of(state, at, first_present(at))->item_series != RNT_NONE)
        return add_implied_item(state, at, &below, field->kind, out);
    below.n_lists += counted;
    if (field->kind == RNT_FIELD_VARIANT) {
        below.n_lists = 0;
        RNT_TRY_ALLOC(below.stem =
                          rnt_name_join(state->arena, at->stem, record_of(state, &below, first_present(&below))->name),
                      NULL);
    }
    bool child_kept;
    RNT_TRY(merge(state, &below, out, &child_kept));
    *kept |= child_kept;
    if (!child_kept) { /* an alternative keeps its place, as the tags count it */
        const rnt_field_detail *nothing =
            rnt_arena_copy(state->arena, &(rnt_field_detail){.name_bytes = out->detail->name_bytes}, sizeof *nothing);
        RNT_TRY_ALLOC(nothing, NULL);
        *out = (rnt_field){.name = out->name,
                           .stem = out->stem,
                           .type_name = "",
                           .type_alias = "",
                           .description = "",
                           .kind = RNT_FIELD_RECORD,
                           .detail = nothing};
    }
    return RNT_OK;
}

/* Zeros can stand for a member only if it is known how many. */
static rnt_status check_absence(merger *state, const spot *above, const spot *at)
{
    for (uint32_t v = 0; v < state->chain->n_varieties; v++) {
        if (at->ids[v] != RNT_NONE || (above->ids && above->ids[v] == RNT_NONE))
            continue;
        if (!state->chain->context->options.missing_zero)
            return leave_out(state, "it is missing from %s", file_of(state, v));
        if (at->places[v].repeat && rnt_source_is_blind(state->chain->varieties[v], at->places[v].scope))
            return leave_out(state, "it is missing from %s, where no column counts its items", file_of(state, v));
    }
    return RNT_OK;
}

static rnt_status merge_member(merger *state, const spot *above, spot *at, rnt_field *out, bool *kept)
{
    rnt_array **last_array = state->last_array;
    size_t omitted_bytes = state->omitted->bytes;
    at->n_lists = 0;
    RNT_TRY_ALLOC(at->stem = rnt_name_join(state->arena, above->stem, record_of(state, at, first_present(at))->name),
                  NULL);
    rnt_status status = check_absence(state, above, at);
    status = status == RNT_OK ? merge(state, at, out, kept) : status;
    if (status != RNT_EUNSUPPORTED)
        return status;
    *kept = false;
    *(state->last_array = last_array) = NULL;
    state->omitted->bytes = omitted_bytes;
    if (!rnt_selection_match(state->selection, at->stem) && !at->selected)
        return RNT_OK;
    rnt_omission omission = {at->stem, rnt_arena_join(state->arena, state->why.message, "", "")};
    RNT_TRY_ALLOC(omission.reason && RNT_BUF_PUSH(state->omitted, omission), NULL);
    return RNT_OK;
}

/* A member of a record in one variety. */
typedef struct named {
    rnt_text name;
    uint32_t variety, id;
    size_t position, first_position; /* among all varieties' members; that of the first with its name */
} named;

static int by_name(const void *a, const void *b)
{
    const named *x = a, *y = b;
    int order = rnt_text_compare(x->name, y->name);
    return order ? order : (x->position > y->position) - (x->position < y->position);
}

static int by_first_position(const void *a, const void *b)
{
    const named *x = a, *y = b;
    return (x->first_position > y->first_position) - (x->first_position < y->first_position);
}

/* Lists the members of all varieties in the order of their first appearance, those of one name together. */
static rnt_status list_members(const merger *state, const spot *at, rnt_buf *list, size_t *n_names)
{
    for (uint32_t v = 0; v < state->chain->n_varieties; v++) {
        const rnt_schema *schema = state->chain->varieties[v]->descriptor.schema;
        if (at->ids && at->ids[v] == RNT_NONE)
            continue;
        const rnt_id_list *ids = at->ids ? &schema->fields[at->ids[v]].children : &schema->top_fields;
        for (uint32_t i = 0; i < ids->n; i++) {
            size_t position = RNT_BUF_COUNT(list, named);
            named member = {schema->fields[ids->ids[i]].name, v, ids->ids[i], position, position};
            RNT_TRY_ALLOC(RNT_BUF_PUSH(list, member), NULL);
        }
    }
    named *members = list->data;
    size_t n = *n_names = RNT_BUF_COUNT(list, named);
    if (!members || state->chain->n_varieties == 1)
        return RNT_OK;
    qsort(members, n, sizeof *members, by_name);
    for (size_t i = 1; i < n; i++) {
        if (members[i].variety != members[i - 1].variety &&
            rnt_text_compare(members[i].name, members[i - 1].name) == 0) {
            members[i].first_position = members[i - 1].first_position;
            --*n_names;
        }
    }
    qsort(members, n, sizeof *members, by_first_position);
    return RNT_OK;
}

static rnt_status merge_members(merger *state, const spot *at, const rnt_field **out, size_t *n_out)
{
    RNT_AUTO_BUF list = {0};
    size_t n_names;
    RNT_TRY(list_members(state, at, &list, &n_names));
    rnt_field *fields = rnt_arena_alloc(state->arena, n_names, sizeof *fields);
    RNT_TRY_ALLOC(*out = fields, NULL);
    const named *members = list.data;
    for (size_t i = 0, n = RNT_BUF_COUNT(&list, named); i < n;) {
        spot below;
        RNT_TRY(make_spot(state, at, &below));
        for (size_t first = i; i < n && members[i].first_position == members[first].first_position; i++)
            below.ids[members[i].variety] = members[i].id;
        bool kept;
        RNT_TRY(merge_member(state, at, &below, &fields[*n_out], &kept));
        *n_out += kept;
    }
    return RNT_OK;
}

/* A field is kept if it, or anything above or below it, is selected. */
static rnt_status merge(merger *state, spot *at, rnt_field *out, bool *kept)
{
    rnt_array **last_array = state->last_array;
    *kept = at->selected |= rnt_selection_match(state->selection, at->stem);
    RNT_TRY(settle(state, at));
    RNT_TRY(describe(state, at, out));
    RNT_TRY(add_files(state, at, record_of(state, at, first_present(at))->name.bytes, out));
    if (out->kind == RNT_FIELD_RECORD) {
        RNT_TRY(merge_members(state, at, &out->children, &out->n_children));
        *kept |= out->n_children > 0;
    } else if (out->kind != RNT_FIELD_LEAF) {
        out->n_children = out->kind == RNT_FIELD_VARIANT ? out->detail->indexes->n_bases : 1;
        rnt_field *children = rnt_arena_alloc(state->arena, out->n_children, sizeof *children);
        RNT_TRY_ALLOC(out->children = children, NULL);
        for (uint32_t i = 0; i < out->n_children; i++)
            RNT_TRY(merge_child(state, at, out, i, &children[i], kept));
    }
    if (!*kept)
        *(state->last_array = last_array) = NULL;
    return RNT_OK;
}

rnt_status rnt_chain_merge_fields(rnt_chain *chain, const rnt_selection *selection, rnt_arena *arena, rnt_buf *omitted,
                                  rnt_error *err)
{
    merger state = {
        .chain = chain, .selection = selection, .arena = arena, .omitted = omitted, .last_array = &chain->arrays};
    RNT_TRY_ALLOC(merge_members(&state, &(spot){0}, &chain->info.fields, &chain->info.n_fields) == RNT_OK, err);
    return RNT_OK;
}
