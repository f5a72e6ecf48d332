#include "row_csv.h"

#include "row_values.h"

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

void add_csv_head(const row_layout *layout, text *out)
{
    for (const node *at = layout->nodes; at->field; at++) {
        text_add(out, at > layout->nodes ? "," : "");
        add_csv_name(&layout->style, at->name, out);
    }
    text_add(out, "\r\n");
}

void put_csv_row(row_writer *self, uint64_t entry)
{
    const node *nodes = self->layout->nodes;
    for (const node *at = nodes; at->field; at++) {
        if (at > nodes)
            put(self, ',');
        put_csv_cell(self, at, entry);
    }
    put(self, '\r');
}
