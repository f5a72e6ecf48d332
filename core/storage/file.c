#include "storage/file.h"

#include "base/arith.h"
#include "base/table.h"

#include <string.h>
#include <sys/resource.h>

typedef struct local_file {
    rnt_storage storage;
    rnt_files *files;
    char *resolved;
    /* Guarded by the lock of `files`. */
    struct stat version;
    bool moved, stale;
    int fd; /* -1 while evicted */
    unsigned n_users;
    struct local_file *prev, *next;
    char name[];
} local_file;

struct rnt_files {
    const rnt_paths *paths;
    size_t max_open;
    pthread_mutex_t lock; /* guards all below */
    local_file *idle;     /* open and unused, oldest first */
    size_t n_open;
};

rnt_files *rnt_files_open(const rnt_paths *paths)
{
    struct rlimit limit = {.rlim_cur = 64};
    getrlimit(RLIMIT_NOFILE, &limit);
    rnt_files *files = malloc(sizeof *files);
    if (files)
        *files = (rnt_files){.paths = paths, .max_open = limit.rlim_cur / 4, .lock = PTHREAD_MUTEX_INITIALIZER};
    return files;
}

void rnt_files_close(rnt_files *files)
{
    free(files);
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool rnt_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           same_time(a->st_mtim, b->st_mtim);
}

static void evict_locked(local_file *file)
{
    DL_DELETE(file->files->idle, file);
    close(file->fd);
    file->fd = -1;
    file->files->n_open--;
}

static rnt_status fail_stale(rnt_error *err)
{
    return rnt_fail(err, RNT_ESTALE, "the file has changed since it was opened");
}

/* A rewrite that restores the modification time, as `cp -p` does, shows only in the change time. So do a rename and
 * a change of links, mode or owner, which leave the bytes alone; any other new change time counts as a rewrite. */
static bool change_is_harmless(local_file *file, const struct stat *before, const struct stat *now, bool *moved)
{
    if (now->st_nlink != before->st_nlink || now->st_mode != before->st_mode || now->st_uid != before->st_uid ||
        now->st_gid != before->st_gid)
        return true;
    rnt_place place;
    bool was_moved = *moved;
    *moved = rnt_paths_resolve(file->files->paths, NULL, file->resolved, &place, NULL) != RNT_OK ||
             !rnt_same_version(&place.stat, now);
    return *moved != was_moved;
}

static rnt_status check_version(local_file *file, int fd, rnt_error *err)
{
    pthread_mutex_lock(&file->files->lock);
    struct stat before = file->version;
    bool moved = file->moved;
    pthread_mutex_unlock(&file->files->lock);

    struct stat now;
    if (fstat(fd, &now) != 0)
        return rnt_fail_errno(err, errno, "cannot check the file");
    bool touched = !same_time(before.st_ctim, now.st_ctim);
    bool same = rnt_same_version(&before, &now) && (!touched || change_is_harmless(file, &before, &now, &moved));

    RNT_LOCK(&file->files->lock);
    file->stale |= !same;
    if (same && touched) {
        file->version = now;
        file->moved = moved;
    }
    return file->stale ? fail_stale(err) : RNT_OK;
}

/* Takes the file's descriptor, or else adopts `fd`. Returns -1 if there is neither. */
static int pin(local_file *file, int fd)
{
    rnt_files *files = file->files;
    RNT_LOCK(&files->lock);
    if (file->fd >= 0) {
        rnt_auto_close(&fd);
        if (!file->n_users)
            DL_DELETE(files->idle, file);
    } else if (fd >= 0) {
        file->fd = fd;
        files->n_open++;
    }
    file->n_users += file->fd >= 0;
    return file->fd;
}

static void unpin(local_file *file)
{
    rnt_files *files = file->files;
    RNT_LOCK(&files->lock);
    if (!--file->n_users)
        DL_APPEND(files->idle, file);
    while (files->n_open > files->max_open && files->idle)
        evict_locked(files->idle);
}

static rnt_status acquire(local_file *file, int *out, rnt_error *err)
{
    *out = pin(file, -1);
    if (*out >= 0)
        return RNT_OK;
    int fd = rnt_paths_open_fd(file->files->paths, file->resolved);
    if (fd < 0)
        return errno == ENOENT ? fail_stale(err) : rnt_fail_errno(err, errno, "cannot open");
    *out = pin(file, fd);
    return RNT_OK;
}

static rnt_status read_range(int fd, const rnt_range *range, rnt_counters *counters, rnt_error *err)
{
    for (size_t done = 0; done < range->bytes;) {
        rnt_count(counters, RNT_N_TRANSACTION, 1);
        ssize_t got = pread(fd, (char *)range->data + done, range->bytes - done, (off_t)(range->offset + done));
        if (got == 0)
            return fail_stale(err);
        if (got < 0 && errno != EINTR)
            return rnt_fail_errno(err, errno, "cannot read at offset %" PRIu64, range->offset + done);
        done += got > 0 ? (size_t)got : 0;
    }
    return RNT_OK;
}

static rnt_status file_read(rnt_storage *self, const rnt_range *ranges, size_t n_ranges, rnt_counters *counters,
                            rnt_error *err)
{
    local_file *file = RNT_CONTAINER(self, local_file, storage);
    int fd;
    RNT_TRY(acquire(file, &fd, err));
    rnt_status status = RNT_OK;
    for (size_t i = 0; i < n_ranges && status == RNT_OK; i++)
        status = read_range(fd, &ranges[i], counters, err);
    /* A writer moves the times before it moves the bytes, so this look after the reads covers them. */
    if (status == RNT_OK)
        status = check_version(file, fd, err);
    unpin(file);
    return status;
}

static void file_close(rnt_storage *self)
{
    local_file *file = RNT_CONTAINER(self, local_file, storage);
    pthread_mutex_lock(&file->files->lock);
    if (file->fd >= 0)
        evict_locked(file);
    pthread_mutex_unlock(&file->files->lock);
    free(file->resolved);
    free(file);
}

rnt_status rnt_files_open_storage(rnt_files *files, const char *path, rnt_storage **out, rnt_error *err)
{
    static const rnt_storage_ops ops = {.read = file_read, .close = file_close};
    rnt_place place;
    RNT_TRY(rnt_paths_resolve(files->paths, NULL, path, &place, err));
    if (S_ISDIR(place.stat.st_mode))
        return rnt_fail(err, RNT_EINVAL, "is a folder, which cannot be part of a chain");
    if (!S_ISREG(place.stat.st_mode))
        return rnt_fail(err, RNT_EINVAL, "not a regular file");

    local_file *file = malloc(sizeof *file + strlen(path) + 1);
    RNT_TRY_ALLOC(file, err);
    *file = (local_file){.files = files, .version = place.stat, .fd = -1, .resolved = strdup(place.path)};
    memcpy(file->name, path, strlen(path) + 1);
    file->storage = (rnt_storage){.ops = &ops,
                                  .name = file->name,
                                  .bytes = (uint64_t)place.stat.st_size,
                                  .mtime = place.stat.st_mtim,
                                  .access = rnt_place_access(&place)};
    RNT_AUTO(rnt_storage) *storage = &file->storage;
    RNT_TRY_ALLOC(file->resolved, err);
    RNT_TRY(file_read(storage, NULL, 0, NULL, err));
    *out = RNT_MOVE(storage);
    return RNT_OK;
}
