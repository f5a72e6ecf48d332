#include "outcome.h"

#include "base/arith.h"
#include "codec/checksum.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void visit(void *context, const char *path, const rnt_stat *status, const rnt_buf *bytes)
{
    outcome *known = context;
    if (status->kind == RNT_NODE_METRICS)
        return;
    const char *name = known->names_may_change && strchr(path, '/') ? strrchr(path, '/')
                       : known->names_may_change                    ? ""
                                                                    : path;
    uint64_t path_hash = rnt_checksum(name, strlen(name)), bytes_hash = rnt_checksum(bytes->data, bytes->bytes);
    if (!known->learnt) {
        if (known->n_files == RNT_COUNT(known->files))
            abort();
        known->files[known->n_files].path_hash = path_hash;
        known->files[known->n_files++].bytes_hash = bytes_hash;
        return;
    }
    for (size_t i = 0; i < known->n_files; i++)
        if (known->files[i].path_hash == path_hash && known->files[i].bytes_hash == bytes_hash)
            return;
    snprintf(known->wrong, sizeof known->wrong, "%s", path);
}

walk outcome_walk(outcome *known, const char *const *sources, size_t n_sources, const rnt_options *options)
{
    walk how = {.visit = visit, .context = known};
    walk_sources(sources, n_sources, options, &how);
    known->learnt = true;
    return how;
}
