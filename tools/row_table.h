/* Entries as a table with aligned columns. The caller adds the line feed that ends a row. */
#pragma once

#include "row_writer.h"

/* Also fits the widths to the first entries of the range. */
void add_table_head(row_layout *self, uint64_t first, uint64_t end, text *out);
void put_table_row(row_writer *self, uint64_t entry);
