/* rntuple cat: writes files of the tree to standard output. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What has to be transformed stays in the second-level cache until it is written. */
enum { READ_BYTES = 256 * 1024, PIPE_BYTES = 1024 * 1024 };

/* `context` is where an errno value goes. */
static void write_spans(void *context, const rnt_span *spans, size_t n_spans)
{
    int *failure = context;
    for (size_t i = 0; i < n_spans; i++) {
        for (size_t done = 0; done < spans[i].bytes && !*failure;) {
            ssize_t written =
                TEMP_FAILURE_RETRY(write(STDOUT_FILENO, (const char *)spans[i].data + done, spans[i].bytes - done));
            *failure = written < 0 ? errno : 0;
            done += (size_t)written;
        }
    }
}

static rnt_status copy_file(rnt_tree *tree, const char *path, rnt_error *err)
{
    static char scratch[READ_BYTES] __attribute__((aligned(64)));
    rnt_stat status;
    rnt_file *file = NULL;
    rnt_status result = rnt_tree_lookup(tree, RNT_ROOT_ID, path, &status, err);
    if (result == RNT_OK)
        result = rnt_file_open(tree, status.id, RNT_FILE_SEQUENTIAL | RNT_FILE_ONCE, &file, err);
    int failure = 0;
    for (uint64_t offset = 0; result == RNT_OK && !failure && offset < status.bytes; offset += READ_BYTES)
        result = rnt_file_view(file, offset, scratch, READ_BYTES, write_spans, &failure, err);
    rnt_file_close(file);
    if (failure)
        snprintf(err->message, sizeof err->message, "standard output: %s", strerror(failure));
    return failure ? RNT_EIO : result;
}

int cat_main(int argc, char **argv)
{
    static const struct option known[] = {{"threads", required_argument, NULL, 't'}, {0}};
    rnt_options options = {.warn = cli_warn};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (option != 't' || !(options.threads = (unsigned)strtoul(optarg, NULL, 10)))
            return EXIT_USAGE;
    if (argc - optind < 2)
        return EXIT_USAGE;
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    rnt_tree *tree = NULL;
    rnt_error error;
    rnt_status result = rnt_tree_open((const char *const *)argv + optind, 1, &options, &tree, &error);
    for (int i = optind + 1; i < argc && result == RNT_OK; i++)
        result = copy_file(tree, argv[i], &error);
    rnt_tree_close(tree);
    return result == RNT_OK ? EXIT_SUCCESS : cli_fail(result, &error);
}
