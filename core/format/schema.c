#include "format/schema.h"

#include "base/bounds.h"

typedef struct parser {
    rnt_arena *arena;
    rnt_schema *schema;
    bool out_of_memory;
} parser;

static rnt_text copy_string(parser *state, rnt_cursor *cur)
{
    rnt_text text = rnt_string_parse(cur);
    text.data = text.bytes ? rnt_arena_copy(state->arena, text.data, text.bytes) : "";
    state->out_of_memory |= !text.data;
    return text;
}

static void parse_field(parser *state, rnt_cursor *cur)
{
    rnt_field_record *field = &state->schema->fields[state->schema->n_fields++];
    field->field_version = rnt_cursor_le32(cur);
    field->type_version = rnt_cursor_le32(cur);
    field->parent = rnt_cursor_le32(cur);
    field->role = rnt_cursor_le16(cur);
    field->flags = rnt_cursor_le16(cur);
    field->name = copy_string(state, cur);
    field->type_name = copy_string(state, cur);
    field->type_alias = copy_string(state, cur);
    field->description = copy_string(state, cur);
    field->array_size = field->flags & RNT_FIELD_REPETITIVE ? rnt_cursor_le64(cur) : 0;
    field->source = field->flags & RNT_FIELD_PROJECTED ? rnt_cursor_le32(cur) : 0;
    field->type_checksum = field->flags & RNT_FIELD_CHECKSUM ? rnt_cursor_le32(cur) : 0;
}

static void parse_column(parser *state, rnt_cursor *cur)
{
    rnt_column_record *column = &state->schema->columns[state->schema->n_columns++];
    column->type_id = rnt_cursor_le16(cur);
    column->format.type = rnt_column_type_find(column->type_id);
    column->format.bits = rnt_cursor_le16(cur);
    column->field = rnt_cursor_le32(cur);
    uint16_t flags = rnt_cursor_le16(cur);
    column->representation = rnt_cursor_le16(cur);
    column->first_element = flags & RNT_COLUMN_DEFERRED ? (int64_t)rnt_cursor_le64(cur) : 0;
    column->format.has_range = flags & RNT_COLUMN_RANGE;
    if (column->format.has_range) {
        column->format.min = rnt_cursor_f64(cur);
        column->format.max = rnt_cursor_f64(cur);
    }
}

static void parse_alias(parser *state, rnt_cursor *cur)
{
    rnt_alias_record *alias = &state->schema->aliases[state->schema->n_aliases++];
    alias->column = rnt_cursor_le32(cur);
    alias->field = rnt_cursor_le32(cur);
}

static void parse_extra(parser *state, rnt_cursor *cur)
{
    rnt_extra_type_info *extra = &state->schema->extras[state->schema->n_extras++];
    extra->content_id = rnt_cursor_le32(cur);
    extra->type_version = rnt_cursor_le32(cur);
    extra->type_name = copy_string(state, cur);
    /* Only ROOT's streamer info, with id 0, is known to be a string. */
    extra->content = extra->content_id == 0 && cur->left ? copy_string(state, cur) : (rnt_text){"", 0};
}

/* The four lists of a schema description, in their order. */
static const struct {
    const char *what;
    size_t min_bytes;
    uint32_t limit;
    void (*parse)(parser *state, rnt_cursor *cur);
} lists[] = {
    {"fields", 40, RNT_MAX_FIELDS, parse_field},
    {"columns", 20, RNT_MAX_COLUMNS, parse_column},
    {"alias columns", 16, RNT_MAX_COLUMNS, parse_alias},
    {"type descriptions", 20, RNT_MAX_FIELDS, parse_extra},
};
enum { N_LISTS = RNT_COUNT(lists) };

static rnt_status parse_lists(parser *state, rnt_cursor parts[2], rnt_error *err)
{
    rnt_cursor frames[N_LISTS][2];
    uint32_t counts[N_LISTS][2] = {{0}};
    size_t totals[N_LISTS] = {0};
    for (int part = 0; part < (parts[1].left ? 2 : 1); part++) {
        for (int i = 0; i < N_LISTS; i++) {
            frames[i][part] = rnt_list_frame_parse(&parts[part], lists[i].min_bytes, &counts[i][part]);
            totals[i] += counts[i][part];
            if (totals[i] > lists[i].limit)
                return rnt_fail(err, RNT_EUNSUPPORTED, "%zu %s pass the limit of %u", totals[i], lists[i].what,
                                lists[i].limit);
        }
        RNT_TRY(rnt_cursor_check(&parts[part], part ? "schema extension" : "schema", err));
    }
    rnt_schema *schema = state->schema;
    RNT_TRY_ALLOC(RNT_ARENA_NEW(state->arena, schema->fields, totals[0]) &&
                      RNT_ARENA_NEW(state->arena, schema->columns, totals[1]) &&
                      RNT_ARENA_NEW(state->arena, schema->aliases, totals[2]) &&
                      RNT_ARENA_NEW(state->arena, schema->extras, totals[3]),
                  err);
    for (int i = 0; i < N_LISTS; i++)
        for (int part = 0; part < 2; part++)
            for (uint32_t left = counts[i][part]; left; left--) {
                rnt_cursor record = rnt_record_frame_parse(&frames[i][part]);
                lists[i].parse(state, &record);
                if (record.failed)
                    return rnt_fail(err, RNT_ECORRUPT, "malformed list of %s", lists[i].what);
            }
    RNT_TRY_ALLOC(!state->out_of_memory, err);
    return RNT_OK;
}

static bool ids_are_in_range(const rnt_schema *schema)
{
    bool good = true;
    for (uint32_t i = 0; i < schema->n_fields; i++)
        good &= schema->fields[i].parent < schema->n_fields && schema->fields[i].source < schema->n_fields;
    for (uint32_t i = 0; i < schema->n_columns; i++)
        good &= schema->columns[i].field < schema->n_fields;
    for (uint32_t i = 0; i < schema->n_aliases; i++)
        good &= schema->aliases[i].field < schema->n_fields && schema->aliases[i].column < schema->n_columns;
    return good;
}

static void list_id(rnt_id_list *list, uint32_t id)
{
    if (list->ids)
        list->ids[list->n] = id;
    list->n++;
}

/* Adds every field and column to the list of its owner, or only counts it while that list has no room. */
static void list_members(rnt_schema *schema)
{
    for (uint32_t i = 0; i < schema->n_fields; i++) {
        uint32_t parent = schema->fields[i].parent;
        list_id(parent == i ? &schema->top_fields : &schema->fields[parent].children, i);
    }
    for (uint32_t i = 0; i < schema->n_columns; i++)
        list_id(&schema->fields[schema->columns[i].field].columns, i);
    for (uint32_t i = 0; i < schema->n_aliases; i++)
        list_id(&schema->fields[schema->aliases[i].field].columns, schema->aliases[i].column);
}

static void give_room(rnt_id_list *list, uint32_t **room)
{
    list->ids = *room;
    *room += list->n;
    list->n = 0;
}

rnt_status rnt_schema_parse(rnt_cursor header, rnt_cursor extension, rnt_arena *arena, rnt_schema *out, rnt_error *err)
{
    *out = (rnt_schema){0};
    parser state = {.arena = arena, .schema = out};
    RNT_TRY(rnt_feature_flags_parse(&header, err));
    out->name = copy_string(&state, &header);
    out->description = copy_string(&state, &header);
    out->writer = copy_string(&state, &header);
    RNT_TRY(parse_lists(&state, (rnt_cursor[]){header, extension}, err));
    if (!ids_are_in_range(out))
        return rnt_fail(err, RNT_ECORRUPT, "the schema refers to a field or column that it lacks");

    uint32_t *room = rnt_arena_alloc(arena, (size_t)out->n_fields + out->n_columns + out->n_aliases, sizeof *room);
    RNT_TRY_ALLOC(room, err);
    list_members(out);
    give_room(&out->top_fields, &room);
    for (uint32_t i = 0; i < out->n_fields; i++) {
        give_room(&out->fields[i].children, &room);
        give_room(&out->fields[i].columns, &room);
    }
    list_members(out);
    return RNT_OK;
}

static void put_field(rnt_buf *buf, const rnt_schema *schema, uint32_t id)
{
    const rnt_field_record *field = &schema->fields[id];
    rnt_put_le32(buf, field->field_version);
    rnt_put_le32(buf, field->type_version);
    rnt_put_le32(buf, field->parent);
    rnt_put_le16(buf, field->role);
    rnt_put_le16(buf, field->flags);
    rnt_string_put(buf, field->name);
    rnt_string_put(buf, field->type_name);
    rnt_string_put(buf, field->type_alias);
    rnt_string_put(buf, field->description);
    if (field->flags & RNT_FIELD_REPETITIVE)
        rnt_put_le64(buf, field->array_size);
    if (field->flags & RNT_FIELD_PROJECTED)
        rnt_put_le32(buf, field->source);
    if (field->flags & RNT_FIELD_CHECKSUM)
        rnt_put_le32(buf, field->type_checksum);
}

static void put_column(rnt_buf *buf, const rnt_schema *schema, uint32_t id)
{
    const rnt_column_record *column = &schema->columns[id];
    rnt_put_le16(buf, column->type_id);
    rnt_put_le16(buf, (uint16_t)column->format.bits);
    rnt_put_le32(buf, column->field);
    rnt_put_le16(buf, column->format.has_range ? RNT_COLUMN_RANGE : 0);
    rnt_put_le16(buf, column->representation);
    if (column->format.has_range) {
        rnt_put_f64(buf, column->format.min);
        rnt_put_f64(buf, column->format.max);
    }
}

static void put_alias(rnt_buf *buf, const rnt_schema *schema, uint32_t id)
{
    rnt_put_le32(buf, schema->aliases[id].column);
    rnt_put_le32(buf, schema->aliases[id].field);
}

static void put_extra(rnt_buf *buf, const rnt_schema *schema, uint32_t id)
{
    const rnt_extra_type_info *extra = &schema->extras[id];
    rnt_put_le32(buf, extra->content_id);
    rnt_put_le32(buf, extra->type_version);
    rnt_string_put(buf, extra->type_name);
    rnt_string_put(buf, extra->content);
}

static void put_list(rnt_buf *buf, const rnt_schema *schema, uint32_t n,
                     void (*put)(rnt_buf *buf, const rnt_schema *schema, uint32_t id))
{
    size_t list = rnt_list_frame_begin(buf, n);
    for (uint32_t id = 0; id < n; id++) {
        size_t record = rnt_record_frame_begin(buf);
        put(buf, schema, id);
        rnt_record_frame_end(buf, record);
    }
    rnt_list_frame_end(buf, list);
}

void rnt_schema_put(rnt_buf *buf, const rnt_schema *schema)
{
    rnt_put_le64(buf, 0); /* no feature flag */
    rnt_string_put(buf, schema->name);
    rnt_string_put(buf, schema->description);
    rnt_string_put(buf, schema->writer);
    put_list(buf, schema, schema->n_fields, put_field);
    put_list(buf, schema, schema->n_columns, put_column);
    put_list(buf, schema, schema->n_aliases, put_alias);
    put_list(buf, schema, schema->n_extras, put_extra);
}
