/* The text of .schema.json. */
#include "base/utf8.h"
#include "tree/views.h"

#include <json.h>
#include <math.h>
#include <stdio.h>

/* json-c gives NULL when out of memory, which would print as null; these helpers note that in `failed`. */
typedef struct printer {
    bool failed;
} printer;

/* Adds `value` to an object or, without a key, to an array. Returns it, or NULL. */
static json_object *add(printer *state, json_object *parent, const char *key, json_object *value)
{
    unsigned flags = JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT;
    if (parent && value &&
        (key ? json_object_object_add_ex(parent, key, value, flags) : json_object_array_add(parent, value)) == 0)
        return value;
    json_object_put(value);
    state->failed = true;
    return NULL;
}

static json_object *new_text(const char *text, size_t bytes)
{
    RNT_AUTO_BUF valid = {0};
    return rnt_utf8_append(&valid, text, bytes, RNT_UTF8_REPLACE)
               ? json_object_new_string_len(valid.data, (int)valid.bytes)
               : NULL;
}

static void add_text(printer *state, json_object *parent, const char *key, const char *text)
{
    add(state, parent, key, new_text(text, strlen(text)));
}

static void add_text_if_any(printer *state, json_object *parent, const char *key, const char *text)
{
    if (text && *text)
        add_text(state, parent, key, text);
}

static void add_number(printer *state, json_object *parent, const char *key, uint64_t number)
{
    add(state, parent, key, json_object_new_uint64(number));
}

static json_object *add_array(printer *state, json_object *parent, const char *key, size_t n)
{
    return add(state, parent, key, json_object_new_array_ext((int)RNT_MIN(n + 1, (size_t)1024)));
}

static void add_type(printer *state, json_object *object, const rnt_field *field)
{
    add_text(state, object, "type", field->type_name);
    add_text_if_any(state, object, "type_alias", field->type_alias);
    add_text_if_any(state, object, "description", field->description);
    if (field->type_version)
        add_number(state, object, "type_version", field->type_version);
    if (field->has_type_checksum)
        add_number(state, object, "type_checksum", field->type_checksum);
    add_text_if_any(state, object, "projected_from", field->projected_from);
}

static void add_storage(printer *state, json_object *object, const rnt_field *field)
{
    if (!field->n_encodings)
        return;
    add_number(state, object, "stored_bytes", field->stored_bytes);
    json_object *list = add_array(state, object, "encodings", field->n_encodings);
    for (const rnt_encoding *encoding = field->encodings; encoding < field->encodings + field->n_encodings;
         encoding++) {
        json_object *item = add(state, list, NULL, json_object_new_object());
        add_text(state, item, "type", encoding->type);
        add_number(state, item, "bits", encoding->bits);
        if (!encoding->has_range || !isfinite(encoding->min) || !isfinite(encoding->max))
            continue;
        json_object *range = add_array(state, item, "range", 2);
        add(state, range, NULL, json_object_new_double(encoding->min));
        add(state, range, NULL, json_object_new_double(encoding->max));
    }
}

static void add_fields(printer *state, json_object *parent, const rnt_field *fields, size_t n_fields);

/* An atomic or enum shows as what it holds, under its own type; "wraps" lists the types inside it. */
static void fill_field(printer *state, json_object *object, const rnt_field *field)
{
    add_type(state, object, field);
    json_object *wraps = field->kind == RNT_FIELD_WRAPPER ? add_array(state, object, "wraps", 1) : NULL;
    while (field->kind == RNT_FIELD_WRAPPER) {
        field = field->children;
        add_type(state, add(state, wraps, NULL, json_object_new_object()), field);
    }
    add_text(state, object, "kind", rnt_field_kind_name(field->kind));
    if (field->struct_of_arrays)
        add(state, object, "struct_of_arrays", json_object_new_boolean(true));
    if (field->kind == RNT_FIELD_LEAF) {
        add_text(state, object, "file", field->path);
        add_text(state, object, "dtype", rnt_type_describe(field->type)->dtype);
        add_number(state, object, "length", field->length);
    } else if (field->kind == RNT_FIELD_ARRAY) {
        add_number(state, object, "size", field->array_size);
    } else {
        add_text_if_any(state, object, field->kind == RNT_FIELD_VARIANT ? "tags" : "offsets", field->path);
        add_text_if_any(state, object, "index", field->index_path);
    }
    add_storage(state, object, field);
    if (field->kind == RNT_FIELD_RECORD || field->kind == RNT_FIELD_VARIANT)
        add_fields(state, object, field->children, field->n_children);
    else if (field->n_children)
        fill_field(state, add(state, object, "item", json_object_new_object()), field->children);
}

static void fill_named_field(printer *state, json_object *object, const rnt_field *field)
{
    add(state, object, "name", new_text(field->name, field->detail->name_bytes));
    fill_field(state, object, field);
}

static void add_fields(printer *state, json_object *parent, const rnt_field *fields, size_t n_fields)
{
    json_object *list = add_array(state, parent, "fields", n_fields);
    for (size_t i = 0; i < n_fields; i++)
        fill_named_field(state, add(state, list, NULL, json_object_new_object()), &fields[i]);
}

static void fill_source(printer *state, json_object *object, const rnt_source_info *source)
{
    char format[24];
    snprintf(format, sizeof format, "%u.%u.%u.%u", source->format[0], source->format[1], source->format[2],
             source->format[3]);
    add_text(state, object, "path", source->path);
    add_number(state, object, "first_entry", source->first_entry);
    add_number(state, object, "entries", source->n_entries);
    add_text(state, object, "format", format);
    add_text(state, object, "writer", source->writer);
}

/* Prints `before` and `value`, which it consumes. The file is put together from small values, a line for each source
 * and top-level field, because json-c's objects take twenty times the memory of their text. */
static void print(printer *state, rnt_buf *text, const char *before, json_object *value)
{
    const char *json = value ? json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
    state->failed |=
        !json || !rnt_buf_append(text, before, strlen(before)) || !rnt_buf_append(text, json, strlen(json));
    json_object_put(value);
}

static const char *separator(size_t index)
{
    return index ? ",\n  " : "\n  ";
}

rnt_status rnt_schema_json_create(const rnt_ntuple *ntuple, rnt_content **out, rnt_error *err)
{
    printer state = {false};
    RNT_AUTO_BUF text = {0};
    print(&state, &text, "{\"version\": 1, \"name\": ", new_text(ntuple->name, strlen(ntuple->name)));
    print(&state, &text, ", \"description\": ", new_text(ntuple->description, strlen(ntuple->description)));
    rnt_buf_printf(&text, ", \"entries\": %" PRIu64 ",\n \"sources\": [", ntuple->n_entries);
    for (size_t i = 0; i < ntuple->n_sources; i++) {
        json_object *object = json_object_new_object();
        fill_source(&state, object, &ntuple->sources[i]);
        print(&state, &text, separator(i), object);
    }
    rnt_buf_printf(&text, "],\n \"clusters\": [0");
    for (size_t i = 1; i <= ntuple->n_clusters; i++)
        rnt_buf_printf(&text, ", %" PRIu64, ntuple->cluster_bounds[i]);
    rnt_buf_printf(&text, "],\n \"fields\": [");
    for (size_t i = 0; i < ntuple->n_fields; i++) {
        json_object *object = json_object_new_object();
        fill_named_field(&state, object, &ntuple->fields[i]);
        print(&state, &text, separator(i), object);
    }
    rnt_buf_printf(&text, "],\n \"omitted\": [");
    for (size_t i = 0; i < ntuple->n_omitted; i++) {
        json_object *object = json_object_new_object();
        add_text(&state, object, "name", ntuple->omitted[i].name);
        add_text(&state, object, "reason", ntuple->omitted[i].reason);
        print(&state, &text, separator(i), object);
    }
    RNT_TRY_ALLOC(rnt_buf_printf(&text, "]}\n") && !state.failed, err);
    return rnt_content_flat(text.data, text.bytes, NULL, out, err);
}
