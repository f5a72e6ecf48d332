/* The hidden directory is open to its owner alone, so files in it need no care until they are committed. */
#include "staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONTENTS "incomplete"

static int is_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static void free_entries(struct dirent **entries, int n)
{
    for (int i = 0; i < n; i++)
        free(entries[i]);
    free(entries);
}

static rnt_status check_empty(const char *target, rnt_error *err)
{
    struct dirent **entries;
    int n = scandir(target, &entries, is_entry, alphasort);
    if (n < 0)
        return errno == ENOTDIR || errno == ENOENT
                   ? cli_fail(err, RNT_EEXIST, "%s: exists, and is no directory", target)
                   : cli_fail_errno(err, "%s", target);
    rnt_status status =
        n ? cli_fail(err, RNT_EEXIST, "%s: not empty: it holds %s", target, entries[0]->d_name) : RNT_OK;
    free_entries(entries, n);
    return status;
}

rnt_status staging_init(staging *self, const char *target, rnt_error *err)
{
    struct stat found;
    *self = (staging){.target = target, .inside = lstat(target, &found) == 0, .fd = -1};
    if (self->inside)
        CLI_TRY(check_empty(target, err));
    else if (errno != ENOENT || !*target)
        return cli_fail_errno(err, "%s", target);
    TEXT_AUTO scratch = {0};
    text_printf(&scratch, "%s", target);
    text_printf(&self->path, "%s/.rntuple-XXXXXX", self->inside ? target : dirname(scratch.data));
    if (!mkdtemp(self->path.data)) {
        self->path.bytes = 0;
        return cli_fail_errno(err, "%s: cannot create", target);
    }
    scratch.bytes = 0;
    text_printf(&scratch, "%s/" CONTENTS, self->path.data);
    if (mkdir(scratch.data, 0700) != 0 || (self->fd = open(scratch.data, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return cli_fail_errno(err, "%s: cannot create", target);
    return RNT_OK;
}

/* NFS and AFS refuse the flag. A plain rename of a directory can replace only an empty one, which loses nothing. */
static bool move_directory(int from_directory, const char *from, int to_directory, const char *to)
{
    return renameat2(from_directory, from, to_directory, to, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && renameat(from_directory, from, to_directory, to) == 0);
}

/* Moves every entry or, after a failure, moves them back. */
static rnt_status move_entries(const staging *self, int target, rnt_error *err)
{
    struct dirent **entries;
    int n = scandirat(self->fd, ".", &entries, is_entry, NULL), n_moved = 0;
    if (n < 0)
        return cli_fail_errno(err, "%s", self->target);
    while (n_moved < n && move_directory(self->fd, entries[n_moved]->d_name, target, entries[n_moved]->d_name))
        n_moved++;
    rnt_status status = n_moved < n ? cli_fail_errno(err, "%s/%s", self->target, entries[n_moved]->d_name) : RNT_OK;
    while (status != RNT_OK && n_moved--)
        move_directory(target, entries[n_moved]->d_name, self->fd, entries[n_moved]->d_name);
    free_entries(entries, n);
    return status;
}

rnt_status staging_commit(staging *self, rnt_error *err)
{
    if (syncfs(self->fd) != 0)
        return cli_fail_errno(err, "%s", self->target);
    CLI_TRY(cli_check_signals(err));
    if (self->inside) {
        int target = open(self->target, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (target < 0)
            return cli_fail_errno(err, "%s", self->target);
        rnt_status status = move_entries(self, target, err);
        close(target);
        CLI_TRY(status);
    } else if (!move_directory(self->fd, "../" CONTENTS, AT_FDCWD, self->target)) {
        return cli_fail_errno(err, "%s", self->target);
    }
    return syncfs(self->fd) == 0 ? RNT_OK : cli_fail_errno(err, "%s", self->target);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void staging_clear(staging *self)
{
    if (self->fd >= 0)
        close(self->fd);
    if (self->path.bytes && nftw(self->path.data, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) != 0)
        cli_say("warning: cannot remove %s: %s", self->path.data, strerror(errno));
    text_clear(&self->path);
    self->fd = -1;
}
