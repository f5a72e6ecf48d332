#include "copy/hints.h"

#include "base/bounds.h"
#include "base/scope.h"
#include "format/shape.h"

#include <fcntl.h>
#include <json.h>
#include <string.h>

#define SCHEMA_FILE ".schema.json"

RNT_DEFINE_AUTO(json_object, json_object_put)
RNT_DEFINE_AUTO(json_tokener, json_tokener_free)

/* The first failure is sticky, and what could not be read is absent. */
typedef struct reader {
    rnt_arena *arena;
    rnt_status status;
    rnt_error *err;
} reader;

static void refuse(reader *state, const char *key)
{
    if (state->status == RNT_OK)
        state->status = rnt_fail(state->err, RNT_ECORRUPT, "\"%s\" is missing or has an invalid value", key);
}

static void *checked(reader *state, void *allocation)
{
    if (!allocation)
        state->status = rnt_fail_memory(state->err);
    return allocation;
}

static json_object *get(reader *state, json_object *object, const char *key, json_type type)
{
    json_object *value = json_object_object_get(object, key);
    if (!value || json_object_is_type(value, type))
        return value;
    refuse(state, key);
    return NULL;
}

static const char *get_text(reader *state, json_object *object, const char *key)
{
    json_object *value = get(state, object, key, json_type_string);
    if (!value)
        return NULL;
    const char *text = json_object_get_string(value);
    if (strlen(text) != (size_t)json_object_get_string_len(value))
        refuse(state, key);
    return checked(state, rnt_arena_join(state->arena, text, "", ""));
}

static uint64_t get_number(reader *state, json_object *object, const char *key, uint64_t highest)
{
    json_object *value = get(state, object, key, json_type_int);
    if (json_object_get_int64(value) < 0 || json_object_get_uint64(value) > highest)
        refuse(state, key);
    return json_object_get_uint64(value);
}

/* Gives an array and room for a struct for each of its items. */
static void *get_list(reader *state, json_object *object, const char *key, size_t item_bytes, json_object **list,
                      size_t *n)
{
    *list = get(state, object, key, json_type_array);
    *n = *list ? json_object_array_length(*list) : 0;
    void *items = checked(state, rnt_arena_alloc(state->arena, *n, item_bytes));
    *n = items ? *n : 0;
    return items;
}

static void read_type(reader *state, json_object *object, rnt_field *out)
{
    out->type_name = get_text(state, object, "type");
    out->type_alias = get_text(state, object, "type_alias");
    out->description = get_text(state, object, "description");
    out->projected_from = get_text(state, object, "projected_from");
    out->type_version = (uint32_t)get_number(state, object, "type_version", UINT32_MAX);
    out->type_checksum = (uint32_t)get_number(state, object, "type_checksum", UINT32_MAX);
    out->has_type_checksum = json_object_object_get(object, "type_checksum");
}

static void read_encodings(reader *state, json_object *object, rnt_field *out)
{
    json_object *list;
    rnt_encoding *encodings = get_list(state, object, "encodings", sizeof *encodings, &list, &out->n_encodings);
    out->encodings = encodings;
    for (size_t i = 0; i < out->n_encodings; i++) {
        json_object *item = json_object_array_get_idx(list, i), *range = get(state, item, "range", json_type_array);
        encodings[i] = (rnt_encoding){.type = get_text(state, item, "type"),
                                      .bits = (unsigned)get_number(state, item, "bits", UINT16_MAX),
                                      .has_range = range && json_object_array_length(range) == 2};
        if (encodings[i].has_range) {
            encodings[i].min = json_object_get_double(json_object_array_get_idx(range, 0));
            encodings[i].max = json_object_get_double(json_object_array_get_idx(range, 1));
        }
    }
}

static rnt_field_kind get_kind(reader *state, json_object *object)
{
    const char *name = json_object_get_string(get(state, object, "kind", json_type_string));
    for (rnt_field_kind kind = RNT_FIELD_LEAF; name && kind <= RNT_FIELD_VARIANT; kind++)
        if (kind != RNT_FIELD_WRAPPER && strcasecmp(name, rnt_field_kind_name(kind)) == 0)
            return kind;
    refuse(state, "kind");
    return RNT_FIELD_LEAF;
}

static void read_members(reader *state, json_object *object, size_t depth, const rnt_field **out, size_t *n_out);

static rnt_field *add_only_child(reader *state, rnt_field *field)
{
    rnt_field *child = checked(state, rnt_arena_alloc(state->arena, 1, sizeof *child));
    field->children = child;
    field->n_children = child != NULL;
    return child;
}

/* `depth` fields lie above this one. The parser's own limit does not bound that, as "wraps" is a flat list. */
static void read_field(reader *state, json_object *object, size_t depth, rnt_field *out)
{
    read_type(state, object, out);
    json_object *wraps = get(state, object, "wraps", json_type_array);
    size_t n_wraps = wraps ? json_object_array_length(wraps) : 0;
    depth += n_wraps;
    if (depth > RNT_MAX_DEPTH) {
        state->status =
            rnt_fail(state->err, RNT_EUNSUPPORTED, "fields nest deeper than the limit of %u", RNT_MAX_DEPTH);
        return;
    }
    for (size_t i = 0; i < n_wraps; i++) {
        out->kind = RNT_FIELD_WRAPPER;
        if (!(out = add_only_child(state, out)))
            return;
        read_type(state, json_object_array_get_idx(wraps, i), out);
    }
    out->kind = get_kind(state, object);
    out->struct_of_arrays = json_object_get_boolean(get(state, object, "struct_of_arrays", json_type_boolean));
    out->array_size = get_number(state, object, "size", RNT_MAX_ELEMENTS);
    if (out->kind == RNT_FIELD_ARRAY && !json_object_object_get(object, "size"))
        refuse(state, "size");
    if (out->kind == RNT_FIELD_RECORD || out->kind == RNT_FIELD_VARIANT) {
        read_members(state, object, depth + 1, &out->children, &out->n_children);
    } else if (out->kind == RNT_FIELD_LEAF) {
        read_encodings(state, object, out);
    } else {
        json_object *item = get(state, object, "item", json_type_object);
        if (!item)
            refuse(state, "item");
        else if (add_only_child(state, out))
            read_field(state, item, depth + 1, (rnt_field *)out->children);
    }
}

static void read_members(reader *state, json_object *object, size_t depth, const rnt_field **out, size_t *n_out)
{
    json_object *list;
    rnt_field *fields = get_list(state, object, "fields", sizeof *fields, &list, n_out);
    *out = fields;
    for (size_t i = 0; i < *n_out && state->status == RNT_OK; i++) {
        json_object *item = json_object_array_get_idx(list, i);
        if (!(fields[i].name = get_text(state, item, "name")))
            refuse(state, "name");
        read_field(state, item, depth, &fields[i]);
        if (state->status != RNT_OK && fields[i].name)
            rnt_error_prefix(state->err, "field %s", fields[i].name);
    }
}

static rnt_status read_ntuple(json_object *top, rnt_arena *arena, rnt_ntuple *out, rnt_error *err)
{
    reader state = {.arena = arena, .err = err};
    if (!json_object_is_type(top, json_type_object))
        return rnt_fail(err, RNT_ECORRUPT, "not a JSON object");
    if (get_number(&state, top, "version", UINT64_MAX) > 1)
        return rnt_fail(err, RNT_EUNSUPPORTED, "its version is newer than 1");
    out->name = get_text(&state, top, "name");
    out->description = get_text(&state, top, "description");
    out->n_entries = get_number(&state, top, "entries", RNT_MAX_ELEMENTS);
    read_members(&state, top, 0, &out->fields, &out->n_fields);
    json_object *list;
    rnt_omission *omitted = get_list(&state, top, "omitted", sizeof *omitted, &list, &out->n_omitted);
    for (size_t i = 0; i < out->n_omitted; i++)
        omitted[i].name = get_text(&state, json_object_array_get_idx(list, i), "name");
    out->omitted = omitted;
    return state.status;
}

static rnt_status parse(const char *text, size_t bytes, rnt_arena *arena, rnt_ntuple *out, rnt_error *err)
{
    size_t mark_bytes = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    if (strlen(text) < bytes)
        return rnt_fail(err, RNT_ECORRUPT, "not UTF-8 text: it has zero bytes, as UTF-16 does");
    RNT_AUTO(json_tokener) *tokener = json_tokener_new_ex(2 * RNT_MAX_DEPTH + 8);
    RNT_TRY_ALLOC(tokener, err);
    RNT_AUTO(json_object) *top = json_tokener_parse_ex(tokener, text + mark_bytes, (int)(bytes - mark_bytes + 1));
    size_t end = mark_bytes + json_tokener_get_parse_end(tokener), line = 1;
    enum json_tokener_error error = json_tokener_get_error(tokener);
    if (error == json_tokener_success && end >= bytes)
        return read_ntuple(top, arena, out, err);
    for (size_t i = 0; i < RNT_MIN(end, bytes); i++)
        line += text[i] == '\n';
    return rnt_fail(err, RNT_ECORRUPT, "line %zu: not JSON: %s", line,
                    error == json_tokener_success ? "text follows the object" : json_tokener_error_desc(error));
}

rnt_status rnt_hints_load(rnt_flat_files *files, rnt_hints *out, rnt_error *err)
{
    *out = (rnt_hints){.present = faccessat(files->directory_fd, SCHEMA_FILE, F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
                                  errno != ENOENT};
    if (!out->present)
        return RNT_OK;
    rnt_id id;
    RNT_TRY(rnt_flat_files_add(files, SCHEMA_FILE, 1, &id, err));
    size_t bytes = (size_t)rnt_flat_files_get(files, id)->stat.st_size;
    if (bytes > RNT_MAX_ENVELOPE_BYTES)
        return rnt_fail(err, RNT_EUNSUPPORTED, SCHEMA_FILE ": it passes the limit of %" PRIu64 " bytes",
                        RNT_MAX_ENVELOPE_BYTES);
    RNT_AUTO_BUF text = {0};
    RNT_TRY(rnt_flat_files_read(files, id, 0, bytes, &text, err));
    RNT_TRY_ALLOC(rnt_buf_fill(&text, 0, 1), err);
    RNT_TRY_IN(parse(text.data, bytes, &files->arena, &out->ntuple, err), err, SCHEMA_FILE);
    return RNT_OK;
}
