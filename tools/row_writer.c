#include "row_writer.h"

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

void fail_damaged(row_writer *self, const node *at, const char *what)
{
    if (self->status == RNT_OK)
        self->status = cli_fail(&self->error, RNT_ECORRUPT, "%s: %s", at->field->path, what);
}

void bound_windows(row_writer *self, const node *at, range wanted)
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
