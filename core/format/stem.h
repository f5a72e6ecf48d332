/* The names of the files of a field, on which the tree, the writer and pack agree. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"

/* "directory/NAME", or just the escaped name if `directory` is NULL. NULL when out of memory. */
char *rnt_name_join(rnt_arena *arena, const char *directory, rnt_text name);

#define RNT_OFFSETS_SUFFIX_BYTES 24

/* "offsets", "offsets2" and so on, for a list that has `n_lists` lists above it under its stem. Returns `room`. */
const char *rnt_offsets_suffix(unsigned n_lists, char room[RNT_OFFSETS_SUFFIX_BYTES]);
