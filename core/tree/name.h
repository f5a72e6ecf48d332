/* The patterns that select files, ntuples and fields by name. */
#pragma once

#include "format/stem.h"

/* Whether the `bytes` bytes of `name` end in ".root" or ".root.N", in any letter case. */
bool rnt_name_is_root_file(const char *name, size_t bytes);

/* Globs, and which of them have matched. With none, everything matches. */
typedef struct rnt_selection {
    const char *const *patterns;
    bool *matched;
    size_t n_patterns;
} rnt_selection;

RNT_CHECKED bool rnt_selection_init(rnt_selection *selection, const char *const *patterns, rnt_arena *arena);
bool rnt_selection_match(const rnt_selection *selection, const char *path);
/* A pattern that has matched nothing, or NULL. */
const char *rnt_selection_unmatched(const rnt_selection *selection);
