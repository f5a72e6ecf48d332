/* The fastest that FUSE can be here: serves files of given sizes from one hot buffer, with a thread for each CPU.
 * Usage: ceiling MOUNTPOINT cached|direct_io NAME...     a NAME is its file's size, then any suffix: 64000000-0.f32 */
#define FUSE_USE_VERSION 31

#include <err.h>
#include <errno.h>
#include <fuse_lowlevel.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every reply repeats a buffer that fits the second-level cache. */
enum { HOT_BYTES = 128 * 1024, MAX_PIECES = 128, FIRST_FILE = FUSE_ROOT_ID + 1, VALID_SECONDS = 86400 };

static char hot[HOT_BYTES] __attribute__((aligned(4096)));
static char **names;
static bool direct_io;

static struct stat status_of(fuse_ino_t id)
{
    if (id == FUSE_ROOT_ID)
        return (struct stat){.st_ino = id, .st_mode = S_IFDIR | 0555, .st_nlink = 2};
    off_t bytes = strtoll(names[id - FIRST_FILE], NULL, 10);
    return (struct stat){.st_ino = id, .st_mode = S_IFREG | 0444, .st_nlink = 1, .st_size = bytes};
}

static void on_init(void *data, struct fuse_conn_info *connection)
{
    (void)data;
    connection->want &= ~(unsigned)FUSE_CAP_AUTO_INVAL_DATA;
    connection->max_background = connection->congestion_threshold = 4096;
}

static void on_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    (void)parent;
    struct fuse_entry_param entry = {.attr_timeout = VALID_SECONDS, .entry_timeout = VALID_SECONDS};
    for (size_t i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            entry.attr = status_of(entry.ino = FIRST_FILE + i);
    fuse_reply_entry(req, &entry);
}

static void on_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)info;
    struct stat status = status_of(id);
    fuse_reply_attr(req, &status, VALID_SECONDS);
}

static void on_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)id;
    info->keep_cache = true;
    info->direct_io = direct_io;
    fuse_reply_open(req, info);
}

static void on_read(fuse_req_t req, fuse_ino_t id, size_t bytes, off_t offset, struct fuse_file_info *info)
{
    (void)info;
    off_t rest = status_of(id).st_size - offset;
    bytes = rest < 0 ? 0 : (size_t)rest < bytes ? (size_t)rest : bytes;
    struct iovec pieces[MAX_PIECES];
    int n = 0;
    for (; bytes && n < MAX_PIECES; bytes -= pieces[n++].iov_len)
        pieces[n] = (struct iovec){hot, bytes < HOT_BYTES ? bytes : HOT_BYTES};
    fuse_reply_iov(req, pieces, n);
}

static void *serve(void *session)
{
    struct fuse_buf buffer = {0};
    for (int result; (result = fuse_session_receive_buf(session, &buffer)) > 0 || result == -EINTR;)
        if (result > 0)
            fuse_session_process_buf(session, &buffer);
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    static const struct fuse_lowlevel_ops operations = {
        .init = on_init, .lookup = on_lookup, .getattr = on_getattr, .open = on_open, .read = on_read};
    if (argc < 4)
        errx(2, "usage: ceiling MOUNTPOINT cached|direct_io NAME...");
    direct_io = strcmp(argv[2], "direct_io") == 0;
    names = argv + 3;
    memset(hot, 1, sizeof hot);
    struct fuse_args arguments = FUSE_ARGS_INIT(2, ((char *[]){argv[0], "-oro", NULL}));
    struct fuse_session *session = fuse_session_new(&arguments, &operations, sizeof operations, NULL);
    cpu_set_t cpus;
    if (!session || sched_getaffinity(0, sizeof cpus, &cpus) != 0 || fuse_session_mount(session, argv[1]) != 0)
        errx(1, "cannot mount on %s", argv[1]);
    pthread_t thread;
    for (int i = 1; i < CPU_COUNT(&cpus) && i < 16; i++)
        if (pthread_create(&thread, NULL, serve, session) != 0)
            errx(1, "cannot start a thread");
    serve(session);
}
