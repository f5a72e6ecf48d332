/* A column file behind the header of NumPy's format 1.0. */
#include "read/items.h"
#include "tree/views.h"

enum { PREAMBLE_BYTES = 10, ALIGNMENT = 64, MAX_DIGITS = 20 };

/* The file of a leaf with a dimension of 0. It has no elements to count its rows by, and the pages of the list above
 * may be all that knows them, so its header is made when it is read. */
typedef struct hollow {
    rnt_content content;
    const rnt_array *array;
    const rnt_dimension *dimensions;
} hollow;

/* Where the rows of a leaf come from: `repeat` of them for each entry, item of a list or value of an alternative. */
typedef struct row_source {
    rnt_array *counter; /* offsets or tags; NULL for entries */
    unsigned alternative;
    uint64_t repeat;
} row_source;

static void print_dimensions(rnt_buf *header, const rnt_dimension *dimension)
{
    if (!dimension)
        return;
    print_dimensions(header, dimension->outer);
    rnt_buf_printf(header, " %" PRIu64 ",", dimension->size);
}

/* Its size does not depend on `n_rows`. */
static rnt_status make_header(rnt_type type, uint64_t n_rows, const rnt_dimension *dimensions, rnt_buf *out,
                              rnt_error *err)
{
    out->bytes = 0;
    rnt_buf_append(out, "\x93NUMPY\x01\x00\x00\x00", PREAMBLE_BYTES);
    rnt_buf_printf(out, "{'descr': '%s', 'fortran_order': False, 'shape': (", rnt_type_describe(type)->dtype);
    size_t start = out->bytes;
    rnt_buf_printf(out, "%" PRIu64, n_rows);
    size_t n_digits = out->bytes - start;
    rnt_buf_printf(out, ",");
    print_dimensions(out, dimensions);
    rnt_buf_printf(out, "), }");
    rnt_buf_fill(out, ' ', MAX_DIGITS - n_digits);
    rnt_buf_fill(out, ' ', ALIGNMENT - 1 - out->bytes % ALIGNMENT);
    RNT_TRY_ALLOC(rnt_buf_fill(out, '\n', 1), err);
    uint16_t text_bytes = (uint16_t)(out->bytes - PREAMBLE_BYTES);
    memcpy((char *)out->data + PREAMBLE_BYTES - sizeof text_bytes, &text_bytes, sizeof text_bytes);
    return RNT_OK;
}

/* Looks for the leaf of `array` among `fields`, which lie directly below fixed arrays of `n_fixed` items in all. */
static bool find_rows(const rnt_array *array, const rnt_field *fields, size_t n_fields, row_source above,
                      uint64_t n_fixed, row_source *out)
{
    for (const rnt_field *field = fields; field < fields + n_fields; field++) {
        if (field->detail->array == array) {
            *out = above;
            return true;
        }
        row_source rows = above;
        uint64_t n_inner = field->kind == RNT_FIELD_WRAPPER ? n_fixed : 1;
        if (field->kind == RNT_FIELD_ARRAY)
            n_inner = n_fixed * field->array_size;
        else if (field->kind == RNT_FIELD_RECORD)
            rows.repeat *= n_fixed;
        else if (field->detail->array)
            rows = (row_source){.counter = field->detail->array->link, .repeat = 1};
        for (unsigned i = 0; i < field->n_children; i++) {
            rows.alternative = field->kind == RNT_FIELD_VARIANT ? i : rows.alternative;
            if (find_rows(array, &field->children[i], 1, rows, n_inner, out))
                return true;
        }
    }
    return false;
}

static rnt_status count_rows(const rnt_array *array, rnt_holder *holder, uint64_t *out, rnt_error *err)
{
    const rnt_chain *chain = array->chain;
    row_source rows = {.repeat = 1};
    find_rows(array, chain->info.fields, chain->info.n_fields, rows, 1, &rows);
    uint64_t n = rows.counter ? 0 : chain->info.n_entries;
    bool overflows = false;
    for (size_t i = 0; rows.counter && i < chain->n_members; i++) {
        rnt_column *column;
        uint64_t n_items = 0;
        RNT_TRY(rnt_array_column(rows.counter, i, &column, err));
        if (column)
            RNT_TRY(rnt_items_before(chain->context->loader, column, column->n_runs, rows.alternative, holder, &n_items,
                                     err));
        overflows |= rnt_add_overflows(n, n_items, &n);
    }
    if (overflows || rnt_mul_overflows(n, rows.repeat, out))
        return rnt_fail(err, RNT_EUNSUPPORTED, "the array would have 2^64 rows or more");
    return RNT_OK;
}

static rnt_status locate_hollow(rnt_content *content, uint64_t offset, rnt_buf *scratch, rnt_holder *holder,
                                rnt_extent *out, rnt_error *err)
{
    (void)offset;
    const hollow *self = RNT_CONTAINER(content, hollow, content);
    uint64_t n_rows = 0;
    RNT_TRY(count_rows(self->array, holder, &n_rows, err));
    RNT_TRY(make_header(self->array->type, n_rows, self->dimensions, scratch, err));
    *out = (rnt_extent){.bytes = scratch->bytes, .literal = scratch->data};
    return RNT_OK;
}

rnt_status rnt_npy_create(rnt_array *array, const rnt_dimension *dimensions, rnt_content **out, rnt_error *err)
{
    uint64_t n_rows = rnt_column_file_bytes(array) / rnt_type_describe(array->type)->bytes;
    const rnt_dimension *empty = dimensions;
    for (; empty && empty->size; empty = empty->outer)
        n_rows /= empty->size;
    RNT_AUTO_BUF header = {0};
    RNT_TRY(make_header(array->type, n_rows, dimensions, &header, err));
    if (!empty)
        return rnt_content_flat(header.data, header.bytes, array, out, err);
    hollow *self = rnt_content_create(sizeof *self, locate_hollow);
    RNT_TRY_ALLOC(self, err);
    self->array = array;
    self->dimensions = dimensions;
    self->content.bytes = header.bytes;
    *out = &self->content;
    return RNT_OK;
}
