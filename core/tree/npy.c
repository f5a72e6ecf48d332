/* A column file behind the header of NumPy's format 1.0. */
#include "tree/views.h"

enum { PREAMBLE_BYTES = 10, ALIGNMENT = 64 };

static void print_dimensions(rnt_buf *header, const rnt_dimension *dimension)
{
    if (!dimension)
        return;
    print_dimensions(header, dimension->outer);
    rnt_buf_printf(header, " %" PRIu64 ",", dimension->size);
}

/* The first dimension. An array of size 0 leaves no elements to tell it by, but its scope does. */
static uint64_t count_rows(const rnt_array *array, const rnt_dimension *dimension, uint64_t n_rows_if_empty)
{
    uint64_t n_rows = rnt_column_file_bytes(array) / rnt_type_describe(array->type)->bytes;
    for (; dimension; dimension = dimension->outer) {
        if (!dimension->size)
            return n_rows_if_empty;
        n_rows /= dimension->size;
    }
    return n_rows;
}

rnt_status rnt_npy_create(rnt_array *array, const rnt_dimension *dimensions, rnt_content **out, rnt_error *err)
{
    uint64_t n_things = 0;
    for (size_t i = 0; i < array->chain->n_members; i++) {
        const rnt_member *member = &array->chain->members[i];
        n_things += member->source->scope_totals[array->bindings[member->variety].scope];
    }
    RNT_AUTO_BUF header = {0};
    rnt_buf_append(&header, "\x93NUMPY\x01\x00\x00\x00", PREAMBLE_BYTES);
    rnt_buf_printf(&header, "{'descr': '%s', 'fortran_order': False, 'shape': (%" PRIu64 ",",
                   rnt_type_describe(array->type)->dtype, count_rows(array, dimensions, n_things));
    print_dimensions(&header, dimensions);
    rnt_buf_printf(&header, ")}");
    rnt_buf_fill(&header, ' ', ALIGNMENT - 1 - header.bytes % ALIGNMENT);
    RNT_TRY_ALLOC(rnt_buf_fill(&header, '\n', 1), err);
    uint16_t text_bytes = (uint16_t)(header.bytes - PREAMBLE_BYTES);
    memcpy((char *)header.data + PREAMBLE_BYTES - sizeof text_bytes, &text_bytes, sizeof text_bytes);
    return rnt_content_flat(header.data, header.bytes, array, out, err);
}
