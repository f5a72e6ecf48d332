/* What pack and merge share: their first options, and the counters that they print. */
#pragma once

#include "cli.h"

enum { WRITING_NAME, WRITING_COMPRESSION, WRITING_APPEND, WRITING_FORCE, WRITING_DROP_ATTRIBUTES, WRITING_N_OPTIONS };

/* The start of a command's options. `compression` is the default, as --help shows it. */
#define WRITING_OPTIONS(compression)                                                                             \
    [WRITING_NAME] = {"name", "NAME", "the name of the ntuple (the one that it has)"},                           \
    [WRITING_COMPRESSION] = {"compression", "CODEC[:LEVEL]", "zstd, zlib, lz4, lzma or none (" compression ")"}, \
    [WRITING_APPEND] = {"append", NULL, "add to an existing ROOT file"},                                         \
    [WRITING_FORCE] = {"force", NULL, "replace the file or, with --append, the ntuple"},                         \
    [WRITING_DROP_ATTRIBUTES] = {"drop-attributes", NULL, "leave out attribute sets instead of failing"}

/* `metrics` is where the counters will go. */
RNT_CHECKED rnt_status writing_parse(const cli_job *job, rnt_write_metrics *metrics, rnt_copy_options *out,
                                     rnt_error *err);

/* Prints the counters if they were asked for, or adds advice to a failure. Returns `status`. */
rnt_status writing_report(const cli_job *job, const rnt_write_metrics *metrics, rnt_status status, rnt_error *err);
