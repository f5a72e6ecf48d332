#include "copy/files.h"

#include "base/arith.h"
#include "storage/file.h"
#include "write/sealer.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

RNT_DEFINE_AUTO(DIR, closedir)

static size_t count_files(const rnt_flat_files *files)
{
    return RNT_BUF_COUNT(&files->files, rnt_flat_file);
}

rnt_status rnt_flat_files_init(rnt_flat_files *files, const char *directory, rnt_error *err)
{
    *files = (rnt_flat_files){.directory_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    return files->directory_fd >= 0 ? RNT_OK : rnt_fail_errno(err, errno, "%s", directory);
}

void rnt_flat_files_clear(rnt_flat_files *files)
{
    for (rnt_id id = 1; id <= count_files(files); id++)
        rnt_auto_close(&rnt_flat_files_get(files, id)->fd);
    rnt_auto_close(&files->directory_fd);
    rnt_buf_clear(&files->files);
    rnt_arena_clear(&files->arena);
}

static int open_file(const rnt_flat_files *files, const char *path)
{
    return openat(files->directory_fd, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

rnt_status rnt_flat_files_add(rnt_flat_files *files, const char *path, size_t element_bytes, rnt_id *out,
                              rnt_error *err)
{
    rnt_flat_file file = {.path = path, .fd = -1};
    if (fstatat(files->directory_fd, path, &file.stat, 0) != 0)
        return rnt_fail_errno(err, errno, "%s", path);
    if (!S_ISREG(file.stat.st_mode))
        return rnt_fail(err, RNT_EINVAL, "%s: not a regular file", path);
    if ((size_t)file.stat.st_size % element_bytes)
        return rnt_fail(err, RNT_ECORRUPT, "%s: its %jd bytes end in a partial element of %zu", path,
                        (intmax_t)file.stat.st_size, element_bytes);
    rnt_flat_file *added = rnt_buf_extend(&files->files, sizeof file);
    RNT_TRY_ALLOC(added, err);
    /* An open file keeps its read-ahead. There may be more files than descriptors. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && count_files(files) < limit.rlim_cur / 4)
        file.fd = open_file(files, path);
    *added = file;
    *out = count_files(files);
    return RNT_OK;
}

static rnt_status fail_changed(const rnt_flat_file *file, rnt_error *err)
{
    return rnt_fail(err, RNT_ESTALE, "%s: the file changed while it was read", file->path);
}

rnt_status rnt_flat_files_read(const rnt_flat_files *files, rnt_id id, uint64_t offset, size_t bytes, rnt_buf *out,
                               rnt_error *err)
{
    const rnt_flat_file *file = rnt_flat_files_get(files, id);
    char *data = rnt_buf_reuse(out, bytes);
    RNT_TRY_ALLOC(data, err);
    RNT_AUTO_CLOSE int opened = file->fd < 0 ? open_file(files, file->path) : -1;
    if (file->fd < 0 && opened < 0)
        return rnt_fail_errno(err, errno, "%s", file->path);
    for (size_t done = 0; done < bytes;) {
        ssize_t n =
            TEMP_FAILURE_RETRY(pread(RNT_MAX(file->fd, opened), data + done, bytes - done, (off_t)(offset + done)));
        if (n <= 0)
            return n ? rnt_fail_errno(err, errno, "%s", file->path) : fail_changed(file, err);
        done += (size_t)n;
    }
    return RNT_OK;
}

rnt_status rnt_flat_files_check(const rnt_flat_files *files, rnt_error *err)
{
    for (rnt_id id = 1; id <= count_files(files); id++) {
        const rnt_flat_file *file = rnt_flat_files_get(files, id);
        struct stat now;
        if (fstatat(files->directory_fd, file->path, &now, 0) != 0 || !rnt_same_version(&now, &file->stat))
            return fail_changed(file, err);
    }
    return RNT_OK;
}

static rnt_status add_entry(rnt_flat_files *files, const char *directory, const char *name, rnt_buf *entries,
                            rnt_error *err)
{
    rnt_flat_entry entry = {.path = rnt_arena_join(&files->arena, directory, *directory ? "/" : "", name),
                            .suffix = ""};
    char *stem = rnt_arena_join(&files->arena, name, "", "");
    RNT_TRY_ALLOC(entry.path && (entry.stem = stem), err);
    struct stat status;
    if (fstatat(files->directory_fd, entry.path, &status, 0) != 0)
        return rnt_fail_errno(err, errno, "%s", entry.path);
    if (!S_ISDIR(status.st_mode)) {
        char *dot = strrchr(stem, '.');
        entry.suffix = dot && dot[1] ? dot + 1 : ".";
        if (dot)
            *dot = '\0';
    }
    RNT_TRY_ALLOC(RNT_BUF_PUSH(entries, entry), err);
    return RNT_OK;
}

static int by_stem(const void *a, const void *b)
{
    const rnt_flat_entry *first = a, *second = b;
    int order = strcmp(first->stem, second->stem);
    return order ? order : strcmp(first->suffix, second->suffix);
}

rnt_status rnt_flat_files_list(rnt_flat_files *files, const char *path, rnt_flat_listing *out, rnt_error *err)
{
    const char *name = *path ? path : ".";
    RNT_AUTO_CLOSE int fd = open_file(files, name);
    RNT_AUTO(DIR) *directory = fd >= 0 ? fdopendir(fd) : NULL;
    if (!directory)
        return rnt_fail_errno(err, errno, "%s", name);
    fd = -1;
    RNT_AUTO_BUF entries = {0};
    for (const struct dirent *entry; errno = 0, (entry = readdir(directory));)
        if (*entry->d_name != '.')
            RNT_TRY(add_entry(files, path, entry->d_name, &entries, err));
    if (errno)
        return rnt_fail_errno(err, errno, "%s", name);
    *out = (rnt_flat_listing){path, rnt_arena_copy(&files->arena, entries.data, entries.bytes),
                              RNT_BUF_COUNT(&entries, rnt_flat_entry)};
    RNT_TRY_ALLOC(out->entries, err);
    qsort(out->entries, out->n_entries, sizeof *out->entries, by_stem);
    return RNT_OK;
}

static int has_stem(const void *stem, const void *entry)
{
    return strcmp(stem, ((const rnt_flat_entry *)entry)->stem);
}

rnt_flat_entry *rnt_flat_listing_find(const rnt_flat_listing *listing, const char *stem, const char *suffix)
{
    const rnt_flat_entry *any =
        listing->entries ? bsearch(stem, listing->entries, listing->n_entries, sizeof *any, has_stem) : NULL;
    if (!any)
        return NULL;
    size_t i = (size_t)(any - listing->entries);
    while (i && has_stem(stem, &listing->entries[i - 1]) == 0)
        i--;
    for (; i < listing->n_entries && strcmp(listing->entries[i].stem, stem) == 0; i++)
        if (!listing->entries[i].used && (!suffix || strcasecmp(listing->entries[i].suffix, suffix) == 0))
            return &listing->entries[i];
    return NULL;
}
