/* The schema of a directory of column files: what its file names imply, with the types of its .schema.json. */
#pragma once

#include "copy/hints.h"

/* Fills in the fields, which lie in the arena of `files`; their `file` and `index_file` are ids of `files`. Every
 * entry of the directory must belong to a field. A field whose files no longer match its hint has no `type_name`. */
RNT_CHECKED rnt_status rnt_directory_read(rnt_flat_files *files, const rnt_hints *hints, rnt_ntuple *out,
                                          rnt_error *err);
