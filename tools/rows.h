/* Entries as lines of text. Memory does not depend on the size of an entry: columns are read through windows, and the
 * text is handed over whenever it has grown long, even within a line. */
#pragma once

#include "text.h"

typedef enum row_format { ROW_TABLE, ROW_CSV, ROW_JSONL } row_format;

typedef struct row_style {
    row_format format;
    bool binary_strings;
    bool verbatim;    /* CSV: do not keep spreadsheets from running a string */
    bool to_terminal; /* CSV: keep no control character */
    bool to_the_end;  /* the columns may be decoded ahead, without bound */
} row_style;

/* The fields of an ntuple, with their files open. Threads may share one, once row_layout_head has returned. */
typedef struct row_layout row_layout;

/* `ntuple` is borrowed. Close the layout even after a failure. */
RNT_CHECKED rnt_status row_layout_open(rnt_tree *tree, const rnt_ntuple *ntuple, row_style style, row_layout **out,
                                       rnt_error *err);
void row_layout_close(row_layout *layout);

/* Fits a table to the first entries of the range, and adds the line of names if the format has one. */
void row_layout_head(row_layout *layout, uint64_t first, uint64_t end, text *out);

/* How many entries make a good unit of work. */
uint64_t row_layout_block_entries(const row_layout *layout);

/* Takes the text so far, and empties it. A failure stops the writer. */
typedef rnt_status row_sink(void *context, text *rows, rnt_error *err);

/* For one thread. */
typedef struct row_writer row_writer;

row_writer *row_writer_open(const row_layout *layout, row_sink *sink, void *context);
void row_writer_close(row_writer *writer);

/* Passes the lines of entries `first` to `end` - 1 to the sink, which is called at least once. After a failure the
 * sink has had the lines before it, and the writer can only be closed. */
RNT_CHECKED rnt_status row_writer_write(row_writer *writer, uint64_t first, uint64_t end, rnt_error *err);
