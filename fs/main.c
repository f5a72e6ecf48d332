/* rntuplefs: checks everything that can be checked, mounts, and only then tells the caller that all is well. */
#include "daemon.h"
#include "log.h"
#include "loop.h"
#include "operations.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static void warn(void *context, const char *message)
{
    (void)context;
    log_line("warning: %s", message);
}

/* The library keeps a share of the descriptors that the process may have for the files of a chain or folder. */
static void allow_more_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool serve(filesystem *fs, struct fuse_session *session, mount_point *point)
{
    const options *parsed = fs->options;
    rnt_options tree_options = parsed->tree;
    tree_options.mount_point = point->premounted ? NULL : point->path;
    tree_options.warn = warn;
    if (tree_options.threads == 1) /* the library counts the request threads as one, and one must work ahead of them */
        tree_options.threads = 2;
    rnt_error error;
    log_hide_stderr(!parsed->foreground);
    rnt_status status = rnt_tree_open((const char *const *)parsed->operands.argv, (size_t)parsed->operands.argc - 1,
                                      &tree_options, &fs->tree, &error);
    log_hide_stderr(false);
    if (status != RNT_OK) {
        log_line("%s", error.message);
        return false;
    }
#ifdef __SANITIZE_THREAD__
    /* GCC 12's ThreadSanitizer can lose a signal that arrives during a thread's first blocking call. */
    nanosleep(&(struct timespec){0}, NULL);
#endif
    loop_catch_signals();
    if (!mount_attach(session, point))
        return false;
    readahead_open(&fs->readahead, point->device);
    bool served = loop_run(session, point, fs->tree, parsed->single_thread ? 1 : 0);
    fuse_session_unmount(session);
    return served;
}

static int run(options *parsed)
{
    mount_point point;
    filesystem fs = {
        .options = parsed, .readahead = READAHEAD_INIT, .status_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!mount_add_options(parsed) || !log_open(parsed->log_path, parsed->debug))
        return EXIT_FAILURE;
    struct fuse_session *session = fuse_session_new(&parsed->fuse, &operations, sizeof operations, &fs);
    if (!session) /* libfuse has named the option */
        return EXIT_USAGE;
    bool served = mount_point_find(parsed->operands.argv[parsed->operands.argc - 1], &point) &&
                  (parsed->foreground || (fs.status_fd = daemon_fork()) >= 0) && serve(&fs, session, &point);
    fuse_session_destroy(session);
    filesystem_close_handles(&fs);
    readahead_close(&fs.readahead);
    rnt_tree_close(fs.tree);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    daemon_occupy_standard_descriptors();
    allow_more_descriptors();
    signal(SIGPIPE, SIG_IGN);
    /* Threads come and go, and what they free must not linger in a heap for each of them. */
    mallopt(M_MMAP_THRESHOLD, 128 * 1024);
    mallopt(M_ARENA_MAX, 2);
    options parsed;
    int status = !options_parse(argc, argv, &parsed) ? EXIT_USAGE : parsed.finished ? EXIT_SUCCESS : run(&parsed);
    options_clear(&parsed);
    return status;
}
