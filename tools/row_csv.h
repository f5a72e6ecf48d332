/* Entries as CSV. The caller adds the line feed that ends a row. */
#pragma once

#include "row_writer.h"

void add_csv_head(const row_layout *layout, text *out);
void put_csv_row(row_writer *self, uint64_t entry);
