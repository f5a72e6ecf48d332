/* The command line. */
#pragma once

#include <fuse_opt.h>
#include <rntuple.h>

enum { EXIT_USAGE = 2 };

typedef struct options {
    rnt_options tree;
    struct fuse_args operands; /* the sources, then the mount point */
    struct fuse_args fuse;     /* what is left for libfuse */
    struct fuse_args fields, ntuples, token_hosts;
    char *log_path;
    bool foreground, debug, single_thread, direct_io, nocache_readdir;
    bool finished; /* by --help or --version */
} options;

/* False after a message. `out` must be cleared either way. */
bool options_parse(int argc, char **argv, options *out);
void options_clear(options *parsed);
