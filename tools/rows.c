#include "rows.h"

#include "decimal.h"
#include "window.h"

#include <math.h>

enum {
    BLOCK_BYTES = 1 << 20,       /* of columns, in a unit of work... */
    BLOCK_BYTES_EACH = 2048,     /* ...or this much of each, if that is more */
    ALL_WINDOW_BYTES = 16 << 20, /* of one writer */
    MAX_WINDOW_BYTES = 256 << 10,
    MIN_WINDOW_BYTES = 64,
    TEXT_BYTES = 16 << 20, /* at which a writer hands over its text */
    SAMPLE_ENTRIES = 100,
    MAX_CELL_WIDTH = 40, /* a longer cell pushes the rest of its line to the right */
};

typedef struct node {
    const rnt_field *field; /* never a wrapper */
    const char *name;       /* of the field, or of the wrapper around it */
    size_t column, index_column;
    text key;     /* in a JSON object */
    size_t width; /* of a top-level field in a table */
    struct node *children;
} node;

struct row_layout {
    rnt_tree *tree;
    const rnt_ntuple *ntuple;
    row_style style;
    unsigned json_flags;
    node *nodes;     /* the top-level fields */
    window *columns; /* what each writer's windows start as */
    size_t n_columns;
    size_t number_width;
};

/* A failure is sticky: elements then read as zeros, and the line in hand is dropped. */
struct row_writer {
    const row_layout *layout;
    row_sink *sink;
    void *context;
    window *windows;
    text out;
    size_t n_flushes;
    rnt_status status;
    rnt_error error;
};

/* ---- Layout ---- */

static rnt_status add_column(row_layout *self, rnt_id id, const char *path, size_t element_bytes, size_t *out,
                             rnt_error *err)
{
    if (!id)
        return RNT_OK;
    if (!(self->n_columns & (self->n_columns + 1)))
        self->columns = cli_resize(self->columns, (2 * self->n_columns + 1) * sizeof *self->columns);
    window *column = &self->columns[ *out = self->n_columns++];
    *column = (window){.path = path, .element_bytes = element_bytes};
    return rnt_file_open(self->tree, id, self->style.to_the_end ? RNT_FILE_SEQUENTIAL : 0, &column->file, err);
}

static rnt_status add_nodes(row_layout *self, const rnt_field *fields, size_t n, node **out, rnt_error *err)
{
    *out = cli_alloc(n + 1, sizeof **out); /* the last has no field */
    for (size_t i = 0; i < n; i++) {
        node *at = &(*out)[i];
        const rnt_field *field = &fields[i];
        at->name = field->name;
        text_add(&at->key, i ? "," : "");
        text_add_json(&at->key, field->name, self->json_flags);
        text_add(&at->key, ":");
        while (field->kind == RNT_FIELD_WRAPPER)
            field = field->children;
        at->field = field;
        size_t bytes = field->kind == RNT_FIELD_LEAF      ? rnt_type_describe(field->type)->bytes
                       : field->kind == RNT_FIELD_VARIANT ? sizeof(int8_t)
                                                          : sizeof(int64_t);
        CLI_TRY(add_column(self, field->file, field->path, bytes, &at->column, err));
        CLI_TRY(add_column(self, field->index_file, field->index_path, sizeof(int64_t), &at->index_column, err));
        if (field->kind != RNT_FIELD_LEAF)
            CLI_TRY(add_nodes(self, field->children, field->n_children, &at->children, err));
    }
    return RNT_OK;
}

rnt_status row_layout_open(rnt_tree *tree, const rnt_ntuple *ntuple, row_style style, row_layout **out, rnt_error *err)
{
    row_layout *self = *out = cli_alloc(1, sizeof *self);
    *self = (row_layout){tree, ntuple, style, .json_flags = style.format == ROW_CSV ? TEXT_JSON | TEXT_CSV : TEXT_JSON};
    CLI_TRY(add_nodes(self, ntuple->fields, ntuple->n_fields, &self->nodes, err));
    for (size_t i = 0; i < self->n_columns; i++) {
        size_t bytes = CLI_MIN(ALL_WINDOW_BYTES / self->n_columns, MAX_WINDOW_BYTES);
        self->columns[i].max_elements = CLI_MAX(bytes, MIN_WINDOW_BYTES) / self->columns[i].element_bytes;
    }
    return RNT_OK;
}

static void free_nodes(node *nodes)
{
    for (node *at = nodes; at && at->field; at++) {
        text_clear(&at->key);
        free_nodes(at->children);
    }
    free(nodes);
}

void row_layout_close(row_layout *layout)
{
    for (size_t i = 0; i < layout->n_columns; i++)
        rnt_file_close(layout->columns[i].file);
    free(layout->columns);
    free_nodes(layout->nodes);
    free(layout);
}

uint64_t row_layout_block_entries(const row_layout *layout)
{
    double entry_bytes = 1;
    for (size_t i = 0; i < layout->n_columns; i++)
        entry_bytes += (double)rnt_file_bytes(layout->columns[i].file) / ((double)layout->ntuple->n_entries + 1);
    return 1 + (uint64_t)((double)CLI_MAX(BLOCK_BYTES, BLOCK_BYTES_EACH * layout->n_columns) / entry_bytes);
}

/* ---- Elements ---- */

/* `n` elements, of at most 16 bytes together. */
static inline const char *elements(row_writer *self, size_t column, uint64_t index, size_t n)
{
    static const char zeros[16];
    window *from = &self->windows[column];
    if (!window_holds(from, index, n) &&
        (self->status != RNT_OK || (self->status = window_move(from, index, n, &self->error)) != RNT_OK))
        return zeros;
    return from->data + (index - from->first) * from->element_bytes;
}

#define LOAD(type, pointer)                      \
    ({                                           \
        type loaded_;                            \
        memcpy(&loaded_, pointer, sizeof(type)); \
        loaded_;                                 \
    })

typedef struct range {
    uint64_t first, end;
} range;

static void fail_damaged(row_writer *self, const node *at, const char *what)
{
    if (self->status == RNT_OK)
        self->status = cli_fail(&self->error, RNT_ECORRUPT, "%s: %s", at->field->path, what);
}

/* The items of one instance of a list or array. */
static inline range items_of(row_writer *self, const node *at, uint64_t index)
{
    if (at->field->kind == RNT_FIELD_ARRAY)
        return (range){index * at->field->array_size, (index + 1) * at->field->array_size};
    range items = LOAD(range, elements(self, at->column, index, 2));
    if (items.first <= items.end)
        return items;
    fail_damaged(self, at, "the offsets decrease");
    return (range){0};
}

/* The alternative that a variant holds, and its instance; NULL for no value. */
static const node *alternative_of(row_writer *self, const node *at, uint64_t index, uint64_t *instance)
{
    uint8_t tag = (uint8_t)*elements(self, at->column, index, 1);
    *instance = LOAD(uint64_t, elements(self, at->index_column, index, 1));
    if (tag != UINT8_MAX && tag >= at->field->n_children)
        fail_damaged(self, at, "a tag names no alternative");
    return tag < at->field->n_children && self->status == RNT_OK ? &at->children[tag] : NULL;
}

/* Tells the windows of a field how far its instances `wanted` reach. */
static void bound_windows(row_writer *self, const node *at, range wanted)
{
    const rnt_field *field = at->field;
    if (wanted.first >= wanted.end)
        return;
    if (field->kind == RNT_FIELD_RECORD) {
        for (const node *member = at->children; member->field; member++)
            bound_windows(self, member, wanted);
    } else if (field->kind == RNT_FIELD_LEAF) {
        self->windows[at->column].end_hint = wanted.end;
    } else if (field->kind == RNT_FIELD_VARIANT) {
        self->windows[at->column].end_hint = self->windows[at->index_column].end_hint = wanted.end;
        range reached[INT8_MAX + 1] = {0};
        for (uint64_t i = wanted.first, instance; i < wanted.end && self->status == RNT_OK; i++) {
            const node *held = alternative_of(self, at, i, &instance);
            range *so_far = held ? &reached[(held - at->children) & INT8_MAX] : &(range){0};
            *so_far = (range){so_far->end ? so_far->first : instance, instance + 1};
        }
        for (size_t i = 0; i < field->n_children && i <= INT8_MAX; i++)
            bound_windows(self, &at->children[i], reached[i]);
    } else {
        if (field->file)
            self->windows[at->column].end_hint = wanted.end + 1;
        uint64_t first = items_of(self, at, wanted.first).first;
        bound_windows(self, at->children, (range){first, items_of(self, at, wanted.end - 1).end});
    }
}

/* ---- Values ---- */

static inline void put(row_writer *self, char c)
{
    *text_room(&self->out, 1) = c;
    self->out.bytes++;
}

/* The quote of a JSON string. */
static void put_quote(row_writer *self)
{
    text_append(&self->out, "\"\"", self->layout->style.format == ROW_CSV ? 2 : 1);
}

/* Whether to go on. */
static inline bool flush_if_long(row_writer *self)
{
    if (self->out.bytes >= TEXT_BYTES && self->status == RNT_OK) {
        self->status = self->sink(self->context, &self->out, &self->error);
        self->n_flushes++;
    }
    return self->status == RNT_OK;
}

static inline void put_leaf(row_writer *self, const node *at, uint64_t index, bool in_json)
{
    const char *value = elements(self, at->column, index, 1);
    rnt_type type = at->field->type;
    bool quoted = in_json && (type == RNT_TYPE_F32 ? !isfinite(LOAD(float, value))
                                                   : type == RNT_TYPE_F64 && !isfinite(LOAD(double, value)));
    if (quoted)
        put_quote(self);
    char *out = text_room(&self->out, DECIMAL_BYTES);
    switch (type) {
    case RNT_TYPE_BOOL:
        out = stpcpy(out, *value ? "true" : "false");
        break;
    case RNT_TYPE_F32:
        out = decimal_float(out, LOAD(float, value));
        break;
    case RNT_TYPE_F64:
        out = decimal_double(out, LOAD(double, value));
        break;
    case RNT_TYPE_I8:
        out = decimal_signed(out, LOAD(int8_t, value));
        break;
    case RNT_TYPE_I16:
        out = decimal_signed(out, LOAD(int16_t, value));
        break;
    case RNT_TYPE_I32:
        out = decimal_signed(out, LOAD(int32_t, value));
        break;
    case RNT_TYPE_I64:
        out = decimal_signed(out, LOAD(int64_t, value));
        break;
    default:
        out = decimal_unsigned(out, type == RNT_TYPE_U64   ? LOAD(uint64_t, value)
                                    : type == RNT_TYPE_U32 ? LOAD(uint32_t, value)
                                    : type == RNT_TYPE_U16 ? LOAD(uint16_t, value)
                                                           : LOAD(uint8_t, value));
    }
    self->out.bytes = (size_t)(out - self->out.data);
    if (quoted)
        put_quote(self);
}

/* The first bytes of `left`, of which there must be some, ending between two UTF-8 characters. */
static const char *next_piece(row_writer *self, size_t column, range left, size_t *bytes)
{
    const window *from = &self->windows[column];
    uint64_t n_left = left.end - left.first;
    const char *data = elements(self, column, left.first, (size_t)CLI_MIN(n_left, 8));
    *bytes = self->status == RNT_OK ? (size_t)CLI_MIN(n_left, from->first + from->n_elements - left.first) : 0;
    for (size_t back = 1; *bytes && *bytes < n_left && back <= 3; back++) {
        if ((data[*bytes - back] & 0xC0) == 0xC0) {
            *bytes -= back;
            break;
        }
    }
    return data;
}

static void put_characters(row_writer *self, const node *at, range left, unsigned flags)
{
    for (size_t bytes; left.first < left.end && flush_if_long(self); left.first += bytes) {
        const char *data = next_piece(self, at->children->column, left, &bytes);
        if (at->field->kind == RNT_FIELD_STRING) {
            text_escape(&self->out, data, bytes, flags);
            continue;
        }
        for (size_t i = 0; i < bytes; i++) {
            put(self, "0123456789abcdef"[data[i] >> 4 & 15]);
            put(self, "0123456789abcdef"[data[i] & 15]);
        }
    }
}

/* Whether a value of the field can print as null. */
static bool is_nullable(const node *at)
{
    return at->field->kind == RNT_FIELD_OPTIONAL || at->field->kind == RNT_FIELD_VARIANT;
}

static void put_json(row_writer *self, const node *at, uint64_t index);

static void put_members(row_writer *self, const node *members, uint64_t index)
{
    put(self, '{');
    for (const node *member = members; member->field; member++) {
        text_append(&self->out, member->key.data, member->key.bytes);
        put_json(self, member, index);
    }
    put(self, '}');
}

static void put_variant(row_writer *self, const node *at, uint64_t index)
{
    const node *held = alternative_of(self, at, index, &index);
    if (!held) {
        text_add(&self->out, "null");
        return;
    }
    size_t comma = held > at->children;
    put(self, '{');
    text_append(&self->out, held->key.data + comma, held->key.bytes - comma);
    put_json(self, held, index);
    put(self, '}');
}

static void put_items(row_writer *self, const node *at, range items)
{
    rnt_field_kind kind = at->field->kind;
    if (kind == RNT_FIELD_STRING || kind == RNT_FIELD_BYTES) {
        put_quote(self);
        put_characters(self, at, items,
                       self->layout->json_flags | (self->layout->style.binary_strings ? TEXT_LATIN1 : 0));
        put_quote(self);
    } else if (kind == RNT_FIELD_OPTIONAL && items.first == items.end) {
        text_add(&self->out, "null");
    } else if (kind == RNT_FIELD_OPTIONAL && items.end - items.first == 1 && !is_nullable(at->children)) {
        put_json(self, at->children, items.first);
    } else {
        put(self, '[');
        for (uint64_t i = items.first; i < items.end && flush_if_long(self); i++) {
            if (i > items.first)
                put(self, ',');
            put_json(self, at->children, i);
        }
        put(self, ']');
    }
}

static void put_json(row_writer *self, const node *at, uint64_t index)
{
    if (at->field->kind == RNT_FIELD_LEAF)
        put_leaf(self, at, index, true);
    else if (at->field->kind == RNT_FIELD_RECORD)
        put_members(self, at->children, index);
    else if (at->field->kind == RNT_FIELD_VARIANT)
        put_variant(self, at, index);
    else
        put_items(self, at, items_of(self, at, index));
}

/* ---- CSV ---- */

static unsigned csv_flags(const row_style *style)
{
    return TEXT_CSV | (style->to_terminal ? 0 : style->verbatim ? TEXT_VERBATIM : TEXT_LINES);
}

/* A spreadsheet runs what starts with one of these, and shows it as text after an apostrophe. Looking past blanks and
 * apostrophes lets a reader tell that apostrophe from the string's own. */
static bool starts_formula(char c)
{
    return c && strchr("=+-@\t\r", c);
}

#define BEFORE_FORMULA "' \n"

static bool is_formula(row_writer *self, const node *at, range characters)
{
    for (uint64_t i = characters.first; i < characters.end; i++) {
        char c = *elements(self, at->children->column, i, 1);
        if (!c || !strchr(BEFORE_FORMULA, c))
            return starts_formula(c);
    }
    return false;
}

static void add_csv_name(const row_style *style, const char *name, text *out)
{
    bool guarded = !style->verbatim && starts_formula(name[strspn(name, BEFORE_FORMULA)]);
    bool quoted = guarded || !*name || strpbrk(name, "\",; \t\r\n");
    text_append(out, "\"'", (size_t)quoted + guarded);
    text_escape(out, name, strlen(name), csv_flags(style));
    text_append(out, "\"", quoted);
}

static void put_csv_cell(row_writer *self, const node *at, uint64_t index)
{
    const row_style *style = &self->layout->style;
    rnt_field_kind kind = at->field->kind;
    if (kind == RNT_FIELD_LEAF) {
        put_leaf(self, at, index, false);
        return;
    }
    range items = kind == RNT_FIELD_RECORD || kind == RNT_FIELD_VARIANT ? (range){0} : items_of(self, at, index);
    if (is_nullable(at) && items.first == items.end &&
        (kind == RNT_FIELD_OPTIONAL || !alternative_of(self, at, index, &(uint64_t){0}))) {
        text_add(&self->out, self->layout->ntuple->n_fields == 1 ? "\"\"" : ""); /* readers skip a blank line */
    } else if (kind == RNT_FIELD_OPTIONAL && items.end - items.first == 1 && !is_nullable(at->children)) {
        put_csv_cell(self, at->children, items.first);
    } else if (kind == RNT_FIELD_STRING || kind == RNT_FIELD_BYTES) {
        text_add(&self->out,
                 kind == RNT_FIELD_STRING && !style->verbatim && is_formula(self, at, items) ? "\"'" : "\"");
        put_characters(self, at, items, csv_flags(style));
        put(self, '"');
    } else {
        put(self, '"');
        put_json(self, at, index);
        put(self, '"');
    }
}

/* ---- Tables ---- */

/* Pads the cell that starts at byte `start`, on the left if it is a number. */
static void pad_cell(text *out, size_t start, size_t width, bool is_number, bool is_last)
{
    size_t used = text_width(out, start), n_blanks = used < width && (is_number || !is_last) ? width - used : 0;
    char *end = text_room(out, n_blanks), *blanks = is_number ? out->data + start : end;
    memmove(blanks + n_blanks, blanks, (size_t)(end - blanks));
    memset(blanks, ' ', n_blanks);
    out->bytes += n_blanks;
}

static void put_table_cell(row_writer *self, const node *at, uint64_t index)
{
    if (at->field->kind == RNT_FIELD_LEAF)
        put_leaf(self, at, index, false);
    else
        put_json(self, at, index);
}

static void put_table_row(row_writer *self, uint64_t entry)
{
    text *out = &self->out;
    size_t start = out->bytes;
    char *end = decimal_unsigned(text_room(out, DECIMAL_BYTES), entry);
    out->bytes = (size_t)(end - out->data);
    pad_cell(out, start, self->layout->number_width, true, false);
    for (const node *at = self->layout->nodes; at->field; at++) {
        text_add(out, "  ");
        size_t n_flushes = self->n_flushes;
        start = out->bytes;
        put_table_cell(self, at, entry);
        if (n_flushes == self->n_flushes)
            pad_cell(out, start, at->width, at->field->kind == RNT_FIELD_LEAF, !at[1].field);
    }
}

static rnt_status stop_sampling(void *context, text *rows, rnt_error *err)
{
    (void)context, (void)rows;
    return cli_fail(err, RNT_EUNSUPPORTED, "too wide");
}

/* A failure only ends the sample. It comes again when the entry is printed. */
static void fit_table(row_layout *self, range sample)
{
    row_writer *writer = row_writer_open(self, stop_sampling, NULL);
    for (node *at = self->nodes; at->field; at++) {
        writer->status = RNT_OK;
        bound_windows(writer, at, sample);
        for (uint64_t i = sample.first; i < sample.end && writer->status == RNT_OK && at->width < MAX_CELL_WIDTH; i++) {
            writer->out.bytes = 0;
            put_table_cell(writer, at, i);
            size_t width = text_width(&writer->out, 0);
            at->width = CLI_MAX(at->width, CLI_MIN(width, MAX_CELL_WIDTH));
        }
    }
    row_writer_close(writer);
}

static void add_table_head(row_layout *self, uint64_t first, uint64_t end, text *out)
{
    char last[DECIMAL_BYTES];
    size_t n_digits = (size_t)(decimal_unsigned(last, end ? end - 1 : 0) - last);
    self->number_width = CLI_MAX(n_digits, strlen("entry"));
    fit_table(self, (range){first, first + CLI_MIN(end - first, SAMPLE_ENTRIES)});
    text_printf(out, "%*s", (int)self->number_width, "entry");
    for (node *at = self->nodes; at->field; at++) {
        text_add(out, "  ");
        size_t start = out->bytes;
        text_add_visible(out, at->name);
        size_t width = text_width(out, start);
        at->width = CLI_MAX(at->width, width);
        pad_cell(out, start, at->width, at->field->kind == RNT_FIELD_LEAF, !at[1].field);
    }
    text_add(out, "\n");
}

/* ---- Lines ---- */

void row_layout_head(row_layout *layout, uint64_t first, uint64_t end, text *out)
{
    if (layout->style.format == ROW_TABLE)
        add_table_head(layout, first, end, out);
    if (layout->style.format != ROW_CSV)
        return;
    for (const node *at = layout->nodes; at->field; at++) {
        text_add(out, at > layout->nodes ? "," : "");
        add_csv_name(&layout->style, at->name, out);
    }
    text_add(out, "\r\n");
}

static void put_row(row_writer *self, uint64_t entry)
{
    const node *nodes = self->layout->nodes;
    switch (self->layout->style.format) {
    case ROW_TABLE:
        put_table_row(self, entry);
        break;
    case ROW_JSONL:
        put_members(self, nodes, entry);
        break;
    case ROW_CSV:
        for (const node *at = nodes; at->field; at++) {
            if (at > nodes)
                put(self, ',');
            put_csv_cell(self, at, entry);
        }
        put(self, '\r');
    }
    put(self, '\n');
}

row_writer *row_writer_open(const row_layout *layout, row_sink *sink, void *context)
{
    row_writer *self = cli_alloc(1, sizeof *self);
    *self = (row_writer){layout, sink, context, .windows = cli_alloc(layout->n_columns, sizeof *self->windows)};
    for (size_t i = 0; i < layout->n_columns; i++)
        self->windows[i] = layout->columns[i];
    return self;
}

void row_writer_close(row_writer *writer)
{
    for (size_t i = 0; i < writer->layout->n_columns; i++)
        free(writer->windows[i].data);
    free(writer->windows);
    text_clear(&writer->out);
    free(writer);
}

rnt_status row_writer_write(row_writer *writer, uint64_t first, uint64_t end, rnt_error *err)
{
    for (const node *at = writer->layout->nodes; at->field; at++)
        bound_windows(writer, at, (range){first, end});
    for (uint64_t entry = first; entry < end && flush_if_long(writer); entry++) {
        size_t start = writer->out.bytes, n_flushes = writer->n_flushes;
        put_row(writer, entry);
        if (writer->status != RNT_OK)
            writer->out.bytes = n_flushes == writer->n_flushes ? start : 0;
    }
    rnt_status status = writer->sink(writer->context, &writer->out, err);
    if (writer->status == RNT_OK)
        return status;
    *err = writer->error;
    return writer->status;
}
