/* "@list" files: one source a line. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"

/* Appends `sources` to `out`, a list of `const char *`, with each list replaced by what it names. */
RNT_CHECKED rnt_status rnt_sources_expand(const char *const *sources, size_t n_sources, rnt_arena *arena, rnt_buf *out,
                                          rnt_error *err);
