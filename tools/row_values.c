#include "row_values.h"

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

void put_characters(row_writer *self, const node *at, range left, unsigned flags)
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

void put_members(row_writer *self, const node *members, uint64_t index)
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

void put_json(row_writer *self, const node *at, uint64_t index)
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
