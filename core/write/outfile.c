#include "write/outfile.h"

#include "base/arith.h"
#include "base/counters.h"
#include "base/scope.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#define STAGE_BYTES RNT_MIB
#define DIRECT_BYTES (64 * RNT_KIB) /* from here, a system call costs less than a copy */
#define WRITE_BACK_BYTES (8 * RNT_MIB)

#define fail_system(file, err) rnt_fail_errno(err, errno, "%s", (file)->path)

static rnt_status fail_exists(const rnt_outfile *file, rnt_error *err)
{
    return rnt_fail(err, RNT_EEXIST, "%s: the file exists already", file->path);
}

static rnt_status fail_irregular(const rnt_outfile *file, rnt_error *err)
{
    return rnt_fail(err, RNT_EINVAL, "%s: not a regular file", file->path);
}

static const char *invent_name(rnt_outfile *file)
{
    snprintf(file->temporary, sizeof file->temporary, ".rntuple-%016" PRIx64,
             rnt_hash_mix(rnt_now(), (uint64_t)getpid()));
    return file->temporary;
}

static rnt_status open_existing(rnt_outfile *file, rnt_error *err)
{
    struct stat status;
    file->fd = open(file->path, O_RDWR | O_CLOEXEC);
    if (file->fd < 0)
        return fail_system(file, err);
    if (flock(file->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return rnt_fail(err, RNT_EIO, "%s: another process is appending to the file", file->path);
    if (fstat(file->fd, &status) != 0)
        return fail_system(file, err);
    file->existed = true;
    file->end = file->original_bytes = (uint64_t)status.st_size;
    return RNT_OK;
}

/* `old` is the file that it will replace, or NULL. */
static rnt_status open_new(rnt_outfile *file, const struct stat *old, rnt_error *err)
{
    RNT_AUTO_FREE char *directory =
        file->name > file->path ? strndup(file->path, (size_t)(file->name - file->path)) : strdup(".");
    RNT_TRY_ALLOC(directory, err);
    file->directory_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file->directory_fd < 0)
        return fail_system(file, err);
    mode_t mode = old ? old->st_mode & 0666 : 0666;
    file->fd = openat(file->directory_fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (file->fd < 0 && errno == EOPNOTSUPP) /* network filesystems have no files without a name */
        file->fd = openat(file->directory_fd, invent_name(file), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (file->fd >= 0)
        return RNT_OK;
    *file->temporary = '\0';
    return fail_system(file, err);
}

rnt_status rnt_outfile_open(rnt_outfile *file, const char *path, const rnt_write_options *options,
                            rnt_write_metrics *metrics, rnt_error *err)
{
    RNT_TRY_ALLOC(file->path = strdup(path), err);
    const char *slash = strrchr(file->path, '/');
    file->name = slash ? slash + 1 : file->path;
    file->metrics = metrics;
    file->replace = options->replace && options->mode != RNT_WRITE_APPEND;
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT && *file->name ? open_new(file, NULL, err) : fail_system(file, err);
    if (!S_ISREG(old.st_mode))
        return fail_irregular(file, err);
    if (options->mode == RNT_WRITE_APPEND)
        return open_existing(file, err);
    return file->replace ? open_new(file, &old, err) : fail_exists(file, err);
}

void rnt_outfile_clear(rnt_outfile *file)
{
    /* If this fails, the bytes stay behind the end that the file's header gives, where nobody looks. */
    if (file->existed && !file->keep && file->written)
        (void)!ftruncate(file->fd, (off_t)file->original_bytes);
    if (*file->temporary)
        unlinkat(file->directory_fd, file->temporary, 0);
    rnt_auto_close(&file->fd);
    rnt_auto_close(&file->directory_fd);
    rnt_buf_clear(&file->stage);
    free(file->path);
}

rnt_status rnt_outfile_restrict(rnt_outfile *file, rnt_access source, rnt_error *err)
{
    struct stat own;
    if (file->existed || (source.mode & 0044) == 0044)
        return RNT_OK;
    if (fstat(file->fd, &own) != 0)
        return fail_system(file, err);
    mode_t allowed = source.mode & S_IRGRP && source.gid == own.st_gid ? 0660 : 0600;
    /* EPERM comes from a filesystem without modes. */
    return fchmod(file->fd, own.st_mode & allowed) == 0 || errno == EPERM ? RNT_OK : fail_system(file, err);
}

static void count_time(const rnt_outfile *file, rnt_stopwatch start)
{
    rnt_stopwatch elapsed = rnt_stopwatch_elapsed(start);
    file->metrics->time_wall_write += elapsed.wall;
    file->metrics->time_cpu_write += elapsed.cpu;
}

static rnt_status write_at(rnt_outfile *file, uint64_t offset, const void *data, size_t bytes, rnt_error *err)
{
    rnt_stopwatch start = rnt_stopwatch_start();
    for (size_t done = 0; done < bytes;) {
        ssize_t n =
            TEMP_FAILURE_RETRY(pwrite(file->fd, (const char *)data + done, bytes - done, (off_t)(offset + done)));
        if (n <= 0)
            return rnt_fail_errno(err, n ? errno : ENOSPC, "%s", file->path);
        done += (size_t)n;
        if (offset + done > file->written)
            file->written = offset + done;
    }
    count_time(file, start);
    return RNT_OK;
}

static uint64_t stage_offset(const rnt_outfile *file)
{
    return file->end - file->stage.bytes;
}

static rnt_status flush(rnt_outfile *file, rnt_error *err)
{
    if (file->stage.bytes)
        RNT_TRY(write_at(file, stage_offset(file), file->stage.data, file->stage.bytes, err));
    file->stage.bytes = 0;
    return RNT_OK;
}

rnt_status rnt_outfile_append(rnt_outfile *file, const void *data, size_t bytes, rnt_error *err)
{
    if (bytes >= DIRECT_BYTES || file->stage.bytes + bytes > STAGE_BYTES)
        RNT_TRY(flush(file, err));
    if (bytes >= DIRECT_BYTES)
        RNT_TRY(write_at(file, file->end, data, bytes, err));
    else
        RNT_TRY_ALLOC(rnt_buf_append(&file->stage, data, bytes), err);
    file->end += bytes;
    return RNT_OK;
}

rnt_status rnt_outfile_patch(rnt_outfile *file, uint64_t offset, const void *data, size_t bytes, rnt_error *err)
{
    if (offset < stage_offset(file))
        return write_at(file, offset, data, bytes, err);
    memcpy((char *)file->stage.data + (offset - stage_offset(file)), data, bytes);
    return RNT_OK;
}

rnt_status rnt_outfile_read(rnt_outfile *file, uint64_t offset, size_t bytes, rnt_buf *out, rnt_error *err)
{
    if (!rnt_fits(offset, bytes, file->end))
        return rnt_fail(err, RNT_ECORRUPT, "%s: a record passes the end of the file", file->path);
    out->bytes = 0;
    RNT_TRY_ALLOC(rnt_buf_extend(out, bytes), err);
    if (bytes && offset >= stage_offset(file)) {
        memcpy(out->data, (const char *)file->stage.data + (offset - stage_offset(file)), bytes);
        return RNT_OK;
    }
    ssize_t n = TEMP_FAILURE_RETRY(pread(file->fd, out->data, bytes, (off_t)offset));
    return (size_t)n == bytes ? RNT_OK : rnt_fail_errno(err, n < 0 ? errno : EIO, "%s", file->path);
}

void rnt_outfile_write_back(rnt_outfile *file)
{
    uint64_t first = file->written_back, end = file->written / WRITE_BACK_BYTES * WRITE_BACK_BYTES;
    /* What fails here fails the sync too. */
    if (end > first && atomic_compare_exchange_strong(&file->written_back, &first, end))
        sync_file_range(file->fd, (off_t)first, (off_t)(end - first), SYNC_FILE_RANGE_WRITE);
}

rnt_status rnt_outfile_sync(rnt_outfile *file, rnt_error *err)
{
    RNT_TRY(flush(file, err));
    rnt_stopwatch start = rnt_stopwatch_start();
    if ((file->end < file->original_bytes && ftruncate(file->fd, (off_t)file->end) != 0) || fsync(file->fd) != 0)
        return fail_system(file, err);
    count_time(file, start);
    return RNT_OK;
}

/* As a system call does, these return 0 or set errno. */
static int link_nameless(const rnt_outfile *file, const char *name)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", file->fd);
    return linkat(AT_FDCWD, self, file->directory_fd, name, AT_SYMLINK_FOLLOW);
}

static int give_name(rnt_outfile *file)
{
    int directory = file->directory_fd;
    if (!*file->temporary && !file->replace)
        return link_nameless(file, file->name);
    if (!*file->temporary && link_nameless(file, invent_name(file)) != 0)
        return -1;
    if (renameat2(directory, file->temporary, directory, file->name, file->replace ? 0 : RENAME_NOREPLACE) == 0) {
        *file->temporary = '\0';
        return 0;
    }
    /* NFS does not know the flag. */
    return errno == EINVAL ? linkat(directory, file->temporary, directory, file->name, 0) : -1;
}

rnt_status rnt_outfile_publish(rnt_outfile *file, rnt_error *err)
{
    RNT_TRY(rnt_outfile_sync(file, err));
    if (file->existed)
        return RNT_OK;
    if (give_name(file) != 0)
        return errno == EEXIST ? fail_exists(file, err) : fail_system(file, err);
    return fsync(file->directory_fd) == 0 || errno == EINVAL ? RNT_OK : fail_system(file, err);
}
