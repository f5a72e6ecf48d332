/* One value as text: a number, the characters of a string, or anything as JSON. */
#pragma once

#include "decimal.h"
#include "row_writer.h"

#include <math.h>

/* The quote of a JSON string. */
static inline void put_quote(row_writer *self)
{
    text_append(&self->out, "\"\"", self->layout->style.format == ROW_CSV ? 2 : 1);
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

/* Whether a value of the field can print as null. */
static inline bool is_nullable(const node *at)
{
    return at->field->kind == RNT_FIELD_OPTIONAL || at->field->kind == RNT_FIELD_VARIANT;
}

/* A string, escaped by the `flags` of text_escape; or the bytes of a streamer field in hex. */
void put_characters(row_writer *self, const node *at, range left, unsigned flags);

void put_json(row_writer *self, const node *at, uint64_t index);
void put_members(row_writer *self, const node *members, uint64_t index);
