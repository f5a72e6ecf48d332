/* What the .schema.json of a directory says. It may be stale or edited, so it has no say in paths and lengths. */
#pragma once

#include "copy/files.h"

typedef struct rnt_hints {
    rnt_ntuple ntuple; /* its name, description, entries, fields and omissions; the name is NULL if there is none */
    bool present;
} rnt_hints;

/* The result lies in the arena of `files`. A leaf has only the name of its type. */
RNT_CHECKED rnt_status rnt_hints_load(rnt_flat_files *files, rnt_hints *out, rnt_error *err);
