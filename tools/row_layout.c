#include "row_layout.h"

enum {
    BLOCK_BYTES = 1 << 20,       /* of columns, in a unit of work... */
    BLOCK_BYTES_EACH = 2048,     /* ...or this much of each, if that is more */
    ALL_WINDOW_BYTES = 16 << 20, /* of one writer */
    MAX_WINDOW_BYTES = 256 << 10,
    MIN_WINDOW_BYTES = 64,
};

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
