#include "options.h"

#include "log.h"
#include "settings.h"

#include <fnmatch.h>
#include <fuse_lowlevel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: rntuplefs [OPTIONS] SOURCE... MOUNTPOINT\n"
    "\n"
    "Mounts RNTuples read-only: each ntuple a directory, each column a flat binary file.\n"
    "A SOURCE is a ROOT file, an http(s)://, s3:// or root:// URL, or @FILE for a list of them.\n"
    "Several are read as one chain. A folder is mirrored, each ROOT file in it as a directory.\n"
    "\n"
    "  -h, --help               print this text\n"
    "  -V, --version            print the version\n"
    "  -f                       stay in the foreground\n"
    "  -d, -o debug             print every request; implies -f\n"
    "  -s                       serve one request at a time\n"
    "  -o field=GLOB            show only the fields whose stem matches; may be repeated\n"
    "  -o ntuple=GLOB           show only the ntuples whose path matches; may be repeated\n"
    "  -o missing=zero|omit     how to show a field that some chained files lack (omit)\n"
    "  -o strings=binary|utf8   the type of strings in Arrow files (utf8)\n"
    "  -o threads=N             threads that decode (the CPUs available)\n"
    "  -o pool_size=SIZE        memory for pages, with K, M or G (256M)\n"
    "  -o cluster_cache=on|off  coalesce reads, or read page by page (on)\n"
    "  -o direct_io             bypass the kernel's cache: faster for one pass in large reads\n"
    "  -o nocache_readdir       do not let the kernel cache directory listings\n"
    "  -o timeout=SECONDS       deadline of a remote fetch, retries included (30)\n"
    "  -o token_host=HOST       a host that may receive your bearer token; may be repeated\n"
    "  -o log=FILE              append messages to FILE (stderr with -f, otherwise syslog)\n"
    "  -o allow_other           let in other users, as far as they may read the sources\n"
    "  -o allow_root            let in root as well\n"
    "  -o auto_unmount          unmount if the program is killed\n"
    "\n"
    "Unmount with: fusermount3 -u MOUNTPOINT\n";

/* What mount(8) and fstab pass along, and what would undo "ro,nodev,nosuid". */
static const char *const ignored[] = {"rw",        "dev",    "suid",     "defaults", "auto",   "noauto",
                                      "user",      "user=*", "nouser",   "users",    "nofail", "_netdev",
                                      "comment=*", "x-*",    "relatime", "async"};

enum {
    FIELD = N_SETTINGS,
    NTUPLE,
    TOKEN_HOST,
    LOG,
    N_WITH_VALUES,
    HELP = N_WITH_VALUES,
    VERSION,
    FOREGROUND,
    DEBUG,
    SINGLE_THREAD,
    DIRECT_IO,
    NOCACHE_READDIR,
};

/* libfuse's macro puts -1U into a long. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
static const struct fuse_opt keys[] = {
    FUSE_OPT_KEY("field=", FIELD),
    FUSE_OPT_KEY("ntuple=", NTUPLE),
    FUSE_OPT_KEY("token_host=", TOKEN_HOST),
    FUSE_OPT_KEY("log=", LOG),
    FUSE_OPT_KEY("threads=", SETTING_THREADS),
    FUSE_OPT_KEY("timeout=", SETTING_TIMEOUT),
    FUSE_OPT_KEY("pool_size=", SETTING_POOL_SIZE),
    FUSE_OPT_KEY("cluster_cache=", SETTING_CLUSTER_CACHE),
    FUSE_OPT_KEY("missing=", SETTING_MISSING),
    FUSE_OPT_KEY("strings=", SETTING_STRINGS),
    FUSE_OPT_KEY("-h", HELP),
    FUSE_OPT_KEY("--help", HELP),
    FUSE_OPT_KEY("-V", VERSION),
    FUSE_OPT_KEY("--version", VERSION),
    FUSE_OPT_KEY("-f", FOREGROUND),
    FUSE_OPT_KEY("-d", DEBUG),
    FUSE_OPT_KEY("debug", DEBUG),
    FUSE_OPT_KEY("-s", SINGLE_THREAD),
    FUSE_OPT_KEY("direct_io", DIRECT_IO),
    FUSE_OPT_KEY("nocache_readdir", NOCACHE_READDIR),
    FUSE_OPT_END,
};
#pragma GCC diagnostic pop

/* Returns NULL, or what the value should have been. */
static const char *take_value(options *out, int key, const char *value)
{
    if (key < N_SETTINGS)
        return setting_parse((setting)key, value, &out->tree);
    switch (key) {
    case LOG:
        free(out->log_path);
        return *value && (out->log_path = strdup(value)) ? NULL : (out->log_path = NULL, "the name of a file");
    default: {
        struct fuse_args *list = key == FIELD ? &out->fields : key == NTUPLE ? &out->ntuples : &out->token_hosts;
        return *value && fuse_opt_add_arg(list, value) == 0 ? NULL : "a name";
    }
    }
}

enum { FAIL = -1, DROP, KEEP };

static int take_unknown(const char *argument)
{
    for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
        if (fnmatch(ignored[i], argument, 0) == 0)
            return DROP;
    if (*argument != '-')
        return KEEP;
    log_line("unknown option %s; see rntuplefs --help", argument);
    return FAIL;
}

static int take(void *data, const char *argument, int key, struct fuse_args *kept)
{
    options *out = data;
    (void)kept;
    if (key == FUSE_OPT_KEY_NONOPT)
        return fuse_opt_add_arg(&out->operands, argument);
    if (key == FUSE_OPT_KEY_OPT)
        return take_unknown(argument);
    if (key < N_WITH_VALUES) {
        const char *expected = take_value(out, key, strchr(argument, '=') + 1);
        if (expected)
            log_line("-o %s: expected %s", argument, expected);
        return expected ? FAIL : DROP;
    }
    if (key == HELP)
        fputs(usage, stdout);
    if (key == VERSION)
        printf("rntuplefs %s\nFUSE library %s\n", rnt_version(), fuse_pkgversion());
    out->finished |= key == HELP || key == VERSION;
    out->foreground |= key == FOREGROUND || key == DEBUG;
    out->debug |= key == DEBUG;
    out->single_thread |= key == SINGLE_THREAD;
    out->direct_io |= key == DIRECT_IO;
    out->nocache_readdir |= key == NOCACHE_READDIR;
    return key == DEBUG ? KEEP : DROP;
}

bool options_parse(int argc, char **argv, options *out)
{
    *out = (options){.fuse = FUSE_ARGS_INIT(argc, argv)};
    if (fuse_opt_parse(&out->fuse, out, keys, take) != 0)
        return false;
    out->tree.fields = (const char *const *)out->fields.argv;
    out->tree.ntuples = (const char *const *)out->ntuples.argv;
    out->tree.token_hosts = (const char *const *)out->token_hosts.argv;
    if (out->finished || out->operands.argc >= 2)
        return true;
    log_line("usage: rntuplefs [OPTIONS] SOURCE... MOUNTPOINT; see rntuplefs --help");
    return false;
}

void options_clear(options *parsed)
{
    fuse_opt_free_args(&parsed->operands);
    fuse_opt_free_args(&parsed->fuse);
    fuse_opt_free_args(&parsed->fields);
    fuse_opt_free_args(&parsed->ntuples);
    fuse_opt_free_args(&parsed->token_hosts);
    free(parsed->log_path);
}
