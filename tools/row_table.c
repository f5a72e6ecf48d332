#include "row_table.h"

#include "row_values.h"

enum {
    SAMPLE_ENTRIES = 100,
    MAX_CELL_WIDTH = 40, /* a longer cell pushes the rest of its line to the right */
};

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

void put_table_row(row_writer *self, uint64_t entry)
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
    bound_windows(writer, sample);
    for (node *at = self->nodes; at->field; at++) {
        writer->status = RNT_OK;
        for (uint64_t i = sample.first; i < sample.end && writer->status == RNT_OK && at->width < MAX_CELL_WIDTH; i++) {
            writer->out.bytes = 0;
            put_table_cell(writer, at, i);
            size_t width = text_width(&writer->out, 0);
            at->width = CLI_MAX(at->width, CLI_MIN(width, MAX_CELL_WIDTH));
        }
    }
    row_writer_close(writer);
}

void add_table_head(row_layout *self, uint64_t first, uint64_t end, text *out)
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
