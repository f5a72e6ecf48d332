#include "tree/arrow_schema.h"

#include "tree/flatbuffer.h"

static size_t push(rnt_buf *list, rnt_arrow_field field)
{
    RNT_BUF_PUSH(list, field);
    return RNT_BUF_COUNT(list, rnt_arrow_field) - 1;
}

static rnt_arrow_type type_of(const rnt_chain *chain, const rnt_field *field)
{
    switch (field->kind) {
    case RNT_FIELD_LEAF:
        if (field->type == RNT_TYPE_BOOL)
            return RNT_ARROW_BOOL;
        return rnt_type_family(field->type) == RNT_FAMILY_REAL ? RNT_ARROW_FLOAT : RNT_ARROW_INT;
    case RNT_FIELD_STRING:
        return chain->context->options.binary_strings ? RNT_ARROW_LARGE_BINARY : RNT_ARROW_LARGE_STRING;
    case RNT_FIELD_BYTES:
        return RNT_ARROW_LARGE_BINARY;
    case RNT_FIELD_ARRAY: /* Polars fails on a list of size 0, and DuckDB on a struct without members */
        return field->array_size ? RNT_ARROW_FIXED_LIST : RNT_ARROW_NULL;
    case RNT_FIELD_RECORD:
    case RNT_FIELD_VARIANT:
        return field->n_children ? RNT_ARROW_STRUCT : RNT_ARROW_NULL;
    default:
        return RNT_ARROW_LARGE_LIST;
    }
}

static void list_field(const rnt_chain *chain, const rnt_field *field, const char *name, size_t parent, rnt_buf *list)
{
    while (field->kind == RNT_FIELD_WRAPPER)
        field = field->children;
    rnt_array *array = field->detail->array ? field->detail->array->link : NULL;
    rnt_arrow_field self = {
        .name = name, .type = type_of(chain, field), .parent = parent, .list_size = field->array_size};
    if (field->kind == RNT_FIELD_LEAF)
        self.values = array;
    else if (field->kind != RNT_FIELD_VARIANT)
        self.offsets = array;
    if (field->kind == RNT_FIELD_STRING || field->kind == RNT_FIELD_BYTES)
        self.values = field->children->detail->array->link;
    else if (self.type != RNT_ARROW_NULL)
        self.n_children = field->n_children;
    size_t index = push(list, self);

    for (unsigned i = 0; i < self.n_children; i++) {
        const rnt_field *child = &field->children[i];
        size_t above = index;
        if (field->kind == RNT_FIELD_VARIANT) /* a union would break the other columns in DuckDB and Polars */
            above = push(list, (rnt_arrow_field){.name = child->name,
                                                 .type = RNT_ARROW_LARGE_LIST,
                                                 .parent = index,
                                                 .n_children = 1,
                                                 .offsets = array,
                                                 .alternative = i});
        list_field(chain, child, field->kind == RNT_FIELD_RECORD ? child->name : "item", above, list);
    }
}

rnt_status rnt_arrow_fields_list(const rnt_chain *chain, rnt_buf *out, rnt_error *err)
{
    for (size_t i = 0; i < chain->info.n_fields; i++)
        list_field(chain, &chain->info.fields[i], chain->info.fields[i].name, SIZE_MAX, out);
    RNT_TRY_ALLOC(!out->failed, err);
    return RNT_OK;
}

static void write_type(const rnt_arrow_field *field, rnt_buf *flat, size_t hole)
{
    const rnt_type_info *type = field->values ? rnt_type_describe(field->values->type) : NULL;
    if (type && field->type == RNT_ARROW_INT)
        RNT_FLAT_TABLE(flat, hole, {.bytes = 4, .value = 8 * type->bytes},
                       {.bytes = 1, .value = type->dtype[1] == 'i'});
    else if (type && field->type == RNT_ARROW_FLOAT)
        RNT_FLAT_TABLE(flat, hole, {.bytes = 2, .value = type->bytes / 4}); /* 1 is single, 2 double precision */
    else if (field->type == RNT_ARROW_FIXED_LIST)
        RNT_FLAT_TABLE(flat, hole, {.bytes = 4, .value = field->list_size});
    else
        rnt_flat_table(flat, hole, NULL, 0);
}

/* Writes `n` fields from `*next` on, with all below them. */
static void write_fields(const rnt_arrow_field **next, size_t n, rnt_buf *flat, size_t hole)
{
    size_t first = rnt_flat_vector(flat, hole, n, 4);
    for (size_t i = 0; i < n; i++) {
        const rnt_arrow_field *field = (*next)++;
        size_t name = 0, type = 0, children = 0;
        RNT_FLAT_TABLE(flat, first + 4 * i, RNT_FLAT_REFERENCE(&name), {.bytes = 1, .value = true /* nullable */},
                       {.bytes = 1, .value = field->type}, RNT_FLAT_REFERENCE(&type), {0} /* no dictionary */,
                       RNT_FLAT_REFERENCE(&children));
        rnt_flat_string(flat, name, field->name);
        write_type(field, flat, type);
        write_fields(next, field->n_children, flat, children);
    }
}

void rnt_arrow_schema_write(const rnt_buf *fields, rnt_buf *flat, size_t hole)
{
    const rnt_arrow_field *next = fields->data;
    size_t list = 0, n_top = 0;
    for (size_t i = 0; i < RNT_BUF_COUNT(fields, rnt_arrow_field); i++)
        n_top += next[i].parent == SIZE_MAX;
    RNT_FLAT_TABLE(flat, hole, {0} /* little-endian */, RNT_FLAT_REFERENCE(&list));
    write_fields(&next, n_top, flat, list);
}
