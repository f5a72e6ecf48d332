/* Makes lines, in the format that the layout has. */
#include "row_csv.h"
#include "row_table.h"
#include "row_values.h"

void row_layout_head(row_layout *layout, uint64_t first, uint64_t end, text *out)
{
    if (layout->style.format == ROW_TABLE)
        add_table_head(layout, first, end, out);
    else if (layout->style.format == ROW_CSV)
        add_csv_head(layout, out);
}

static void put_row(row_writer *self, uint64_t entry)
{
    switch (self->layout->style.format) {
    case ROW_TABLE:
        put_table_row(self, entry);
        break;
    case ROW_JSONL:
        put_members(self, self->layout->nodes, entry);
        break;
    case ROW_CSV:
        put_csv_row(self, entry);
    }
    put(self, '\n');
}

rnt_status row_writer_write(row_writer *writer, uint64_t first, uint64_t end, rnt_error *err)
{
    bound_windows(writer, (range){first, end});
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
