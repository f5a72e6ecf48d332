#include "operations.h"

#include "daemon.h"
#include "log.h"
#include "loop.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <utlist.h>

/* How long the kernel may remember names and attributes. */
#define CHANGING_SECONDS 1.0
#define FIXED_SECONDS 86400.0

enum { BLOCK_BYTES = 512, IO_BYTES = 128 * 1024, MAX_BACKGROUND = 4096 };

/* An open file or directory. */
typedef struct handle {
    rnt_file *file;
    rnt_listing *listing;
    bool is_metrics;
    unsigned n_users; /* the kernel, and each request: the release can come as soon as another thread has replied */
    struct handle *prev, *next;
} handle;

static filesystem *filesystem_of(fuse_req_t req)
{
    return fuse_req_userdata(req);
}

static handle *handle_of(const struct fuse_file_info *info)
{
    return (handle *)(uintptr_t)info->fh; /* NOLINT(performance-no-int-to-ptr): FUSE has only an integer for it */
}

static void reply_failure(fuse_req_t req, rnt_status status, const rnt_error *err)
{
    static const int numbers[] = {
        [RNT_EINVAL] = EINVAL, [RNT_ENOENT] = EIO,   [RNT_EACCES] = EACCES,    [RNT_EEXIST] = EIO,   [RNT_EIO] = EIO,
        [RNT_ESTALE] = ESTALE, [RNT_ECORRUPT] = EIO, [RNT_EUNSUPPORTED] = EIO, [RNT_ENOMEM] = ENOMEM};
    log_line("%s", err->message);
    fuse_reply_err(req, numbers[status]);
}

static struct fuse_entry_param entry_of(const rnt_stat *status)
{
    struct timespec mtime = {.tv_sec = status->mtime_seconds, .tv_nsec = status->mtime_nanoseconds};
    double seconds = status->may_change ? CHANGING_SECONDS : FIXED_SECONDS;
    return (struct fuse_entry_param){
        .ino = status->id,
        .attr = {.st_ino = status->id,
                 .st_mode = (rnt_node_is_directory(status->kind) ? S_IFDIR : S_IFREG) | status->mode,
                 .st_nlink = status->n_links,
                 .st_uid = status->uid,
                 .st_gid = status->gid,
                 .st_size = (off_t)status->bytes,
                 .st_blksize = IO_BYTES,
                 .st_blocks = (blkcnt_t)((status->bytes + BLOCK_BYTES - 1) / BLOCK_BYTES),
                 .st_atim = mtime,
                 .st_mtim = mtime,
                 .st_ctim = mtime},
        .attr_timeout = seconds,
        .entry_timeout = seconds};
}

static void on_init(void *data, struct fuse_conn_info *connection)
{
    /* Nothing changes under an id, and a listing has the attributes at hand. */
    connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_READDIRPLUS_AUTO);
#ifdef FUSE_CAP_DIRECT_IO_ALLOW_MMAP
    if (((filesystem *)data)->options->direct_io)
        connection->want |= connection->capable & (unsigned)FUSE_CAP_DIRECT_IO_ALLOW_MMAP;
#endif
    /* Readahead from a host that does not answer must not use up the mount's share of requests. */
    connection->max_background = connection->congestion_threshold = MAX_BACKGROUND;
    daemon_report_ready(((filesystem *)data)->status_fd);
}

static void on_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    rnt_tree *tree = filesystem_of(req)->tree;
    rnt_stat status;
    rnt_error error;
    rnt_status result = rnt_tree_lookup(tree, parent, name, &status, &error);
    bool absent = result == RNT_ENOENT;
    if (absent)
        result = rnt_tree_stat(tree, parent, &status, &error);
    if (result != RNT_OK) {
        reply_failure(req, result, &error);
        return;
    }
    struct fuse_entry_param entry = entry_of(&status);
    if (absent)
        entry = (struct fuse_entry_param){.entry_timeout =
                                              status.kind == RNT_NODE_FOLDER ? CHANGING_SECONDS : FIXED_SECONDS};
    fuse_reply_entry(req, &entry);
}

static void on_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)info;
    rnt_stat status;
    rnt_error error;
    rnt_status result = rnt_tree_stat(filesystem_of(req)->tree, id, &status, &error);
    if (result != RNT_OK) {
        reply_failure(req, result, &error);
        return;
    }
    struct fuse_entry_param entry = entry_of(&status);
    fuse_reply_attr(req, &entry.attr, entry.attr_timeout);
}

static void free_handle(handle *open)
{
    rnt_file_close(open->file);
    rnt_listing_close(open->listing);
    free(open);
}

/* Handles pass between threads through the kernel, so the lock is also what orders their use. */
static void add_handle(filesystem *fs, handle *open)
{
    pthread_mutex_lock(&fs->lock);
    open->n_users = 1;
    DL_APPEND(fs->handles, open);
    pthread_mutex_unlock(&fs->lock);
}

static handle *hold_handle(filesystem *fs, const struct fuse_file_info *info)
{
    handle *open = handle_of(info);
    pthread_mutex_lock(&fs->lock);
    open->n_users++;
    pthread_mutex_unlock(&fs->lock);
    return open;
}

static void drop_handle(filesystem *fs, handle *open)
{
    pthread_mutex_lock(&fs->lock);
    bool last = !--open->n_users;
    if (last)
        DL_DELETE(fs->handles, open);
    pthread_mutex_unlock(&fs->lock);
    if (last)
        free_handle(open);
}

void filesystem_close_handles(filesystem *fs)
{
    handle *open, *next;
    DL_FOREACH_SAFE(fs->handles, open, next)
        free_handle(open);
    fs->handles = NULL;
}

static rnt_status open_directory(const filesystem *fs, const rnt_stat *status, handle *open,
                                 struct fuse_file_info *info, rnt_error *err)
{
    info->cache_readdir = info->keep_cache = status->kind != RNT_NODE_FOLDER && !fs->options->nocache_readdir;
    return rnt_listing_open(fs->tree, status->id, &open->listing, err);
}

static rnt_status open_file(filesystem *fs, const rnt_stat *status, handle *open, struct fuse_file_info *info,
                            rnt_error *err)
{
    open->is_metrics = status->kind == RNT_NODE_METRICS;
    info->direct_io = open->is_metrics || fs->options->direct_io;
    info->keep_cache = !open->is_metrics;
    /* What the kernel caches, it will not ask for again. */
    rnt_status result = rnt_file_open(fs->tree, status->id, info->direct_io ? 0 : RNT_FILE_ONCE, &open->file, err);
    if (result == RNT_OK && !open->is_metrics)
        readahead_set(&fs->readahead, rnt_file_readahead_bytes(open->file));
    return result;
}

/* For directories too. */
static void on_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    filesystem *fs = filesystem_of(req);
    handle *open = calloc(1, sizeof *open);
    if (!open) {
        fuse_reply_err(req, ENOMEM);
        return;
    }
    info->fh = (uintptr_t)open;

    rnt_stat status;
    rnt_error error;
    rnt_status result = rnt_tree_stat(fs->tree, id, &status, &error);
    if (result == RNT_OK)
        result = rnt_node_is_directory(status.kind) ? open_directory(fs, &status, open, info, &error)
                                                    : open_file(fs, &status, open, info, &error);
    add_handle(fs, open);
    if (result != RNT_OK)
        reply_failure(req, result, &error);
    /* No release follows an open whose caller has gone. */
    if (result != RNT_OK || fuse_reply_open(req, info) == -ENOENT)
        drop_handle(fs, open);
}

static void on_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)id;
    drop_handle(filesystem_of(req), handle_of(info));
    fuse_reply_err(req, 0);
}

static void reply_spans(void *req, const rnt_span *spans, size_t n_spans)
{
    fuse_reply_iov(req, (const struct iovec *)spans, (int)n_spans);
}

static void on_read(fuse_req_t req, fuse_ino_t id, size_t bytes, off_t offset, struct fuse_file_info *info)
{
    (void)id;
    void *scratch = loop_scratch(bytes);
    if (!scratch) {
        fuse_reply_err(req, ENOMEM);
        return;
    }
    filesystem *fs = filesystem_of(req);
    handle *open = hold_handle(fs, info);
    rnt_error error;
    rnt_status result = rnt_file_view(open->file, (uint64_t)offset, scratch, bytes, reply_spans, req, &error);
    if (result != RNT_OK)
        reply_failure(req, result, &error);
    drop_handle(fs, open);
}

/* Entry `index` of a listing that starts with "." and "..". */
static rnt_entry listed(const rnt_listing *listing, fuse_ino_t id, size_t index)
{
    if (index >= 2)
        return listing->entries[index - 2];
    return (rnt_entry){.name = index ? ".." : ".", .stat.id = index ? listing->parent : id};
}

static void reply_listing(fuse_req_t req, fuse_ino_t id, size_t room, off_t offset, const struct fuse_file_info *info,
                          bool plus)
{
    char *buffer = loop_scratch(room);
    if (!buffer) {
        fuse_reply_err(req, ENOMEM);
        return;
    }
    filesystem *fs = filesystem_of(req);
    handle *open = hold_handle(fs, info);
    const rnt_listing *listing = open->listing;
    size_t used = 0;
    for (size_t index = (size_t)offset; index < listing->n_entries + 2; index++) {
        rnt_entry item = listed(listing, id, index);
        struct fuse_entry_param entry = entry_of(&item.stat);
        if (!item.sized) /* attributes here overwrite the kernel's, so they are true or left out */
            entry.ino = 0;
        size_t bytes =
            plus ? fuse_add_direntry_plus(req, buffer + used, room - used, item.name, &entry, (off_t)index + 1)
                 : fuse_add_direntry(req, buffer + used, room - used, item.name, &entry.attr, (off_t)index + 1);
        if (bytes > room - used)
            break;
        used += bytes;
    }
    fuse_reply_buf(req, buffer, used);
    drop_handle(fs, open);
}

static void on_readdir(fuse_req_t req, fuse_ino_t id, size_t room, off_t offset, struct fuse_file_info *info)
{
    reply_listing(req, id, room, offset, info, false);
}

static void on_readdirplus(fuse_req_t req, fuse_ino_t id, size_t room, off_t offset, struct fuse_file_info *info)
{
    reply_listing(req, id, room, offset, info, true);
}

static void on_statfs(fuse_req_t req, fuse_ino_t id)
{
    (void)id;
    uint64_t bytes, n_files;
    rnt_tree_usage(filesystem_of(req)->tree, &bytes, &n_files);
    /* df hides a filesystem without blocks. */
    fuse_reply_statfs(req, &(struct statvfs){.f_bsize = IO_BYTES,
                                             .f_frsize = BLOCK_BYTES,
                                             .f_blocks = bytes ? (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES : 1,
                                             .f_files = n_files,
                                             .f_namemax = 255});
}

static void on_ioctl(fuse_req_t req, fuse_ino_t id, unsigned command, void *argument, struct fuse_file_info *info,
                     unsigned flags, const void *in, size_t in_bytes, size_t out_bytes)
{
    (void)id, (void)argument, (void)flags, (void)in, (void)in_bytes, (void)out_bytes;
    filesystem *fs = filesystem_of(req);
    handle *open = hold_handle(fs, info);
    if (command != RNT_IOCTL_RESET_METRICS || !open->is_metrics) {
        fuse_reply_err(req, ENOTTY);
    } else if (fuse_req_ctx(req)->uid != geteuid()) {
        fuse_reply_err(req, EPERM);
    } else {
        rnt_tree_reset_metrics(fs->tree);
        fuse_reply_ioctl(req, 0, NULL, 0);
    }
    drop_handle(fs, open);
}

const struct fuse_lowlevel_ops operations = {
    .init = on_init,
    .lookup = on_lookup,
    .getattr = on_getattr,
    .open = on_open,
    .read = on_read,
    .release = on_release,
    .opendir = on_open,
    .readdir = on_readdir,
    .readdirplus = on_readdirplus,
    .releasedir = on_release,
    .statfs = on_statfs,
    .ioctl = on_ioctl,
};
