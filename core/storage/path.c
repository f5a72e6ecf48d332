#include "storage/path.h"

#include "base/scope.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

enum { MAX_LINKS = 40 }; /* as in the kernel */

struct rnt_paths {
    char *directory;   /* the working directory, or NULL if it is gone */
    char *mount_point; /* resolved, or NULL */
    int covered;
};

rnt_status rnt_paths_open(const char *mount_point, rnt_paths **out, rnt_error *err)
{
    RNT_AUTO_FREE char *resolved = mount_point ? realpath(mount_point, NULL) : NULL;
    RNT_AUTO_CLOSE int covered = resolved ? open(resolved, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (mount_point && covered < 0)
        return rnt_fail_errno(err, errno, "mount point %s", mount_point);
    RNT_AUTO_FREE char *directory = getcwd(NULL, 0);
    RNT_TRY_ALLOC(directory || errno != ENOMEM, err);
    rnt_paths *paths = malloc(sizeof *paths);
    RNT_TRY_ALLOC(paths, err);
    *paths = (rnt_paths){.directory = RNT_MOVE(directory), .mount_point = RNT_MOVE(resolved), .covered = covered};
    covered = -1;
    *out = paths;
    return RNT_OK;
}

void rnt_paths_close(rnt_paths *paths)
{
    if (!paths)
        return;
    rnt_auto_close(&paths->covered);
    free(paths->mount_point);
    free(paths->directory);
    free(paths);
}

/* Each step starts from a descriptor, so that nobody can swap a directory between its check and its use. */
typedef struct walk {
    const rnt_paths *paths;
    rnt_place *place;
    int fd, parent_fd; /* of the place, and of the one before; -1 if there is none */
    int n_links;
} walk;

static void end_walk(walk *self)
{
    rnt_auto_close(&self->fd);
    rnt_auto_close(&self->parent_fd);
}
#define AUTO_WALK __attribute__((cleanup(end_walk))) walk

static bool may_have_access_list(int fd)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd); /* fgetxattr refuses O_PATH */
    return getxattr(path, "system.posix_acl_access", NULL, 0) >= 0 || (errno != ENODATA && errno != ENOTSUP);
}

/* Filesystems where a server or a daemon decides who may read. */
static bool ignores_modes(int fd)
{
    struct statfs info;
    if (fstatfs(fd, &info) != 0)
        return true;
    uint32_t type = (uint32_t)info.f_type;
    return type == FUSE_SUPER_MAGIC || type == AFS_SUPER_MAGIC || type == AFS_FS_MAGIC || type == CIFS_SUPER_MAGIC ||
           type == SMB2_SUPER_MAGIC;
}

/* Takes over `fd`, which is what the place's path now names, or -1 with errno set. Returns 0 or an errno value. */
static int arrive(walk *self, int fd)
{
    if (fd < 0)
        return errno;
    rnt_place *place = self->place;
    dev_t device = self->fd < 0 ? 0 : place->stat.st_dev;
    rnt_auto_close(&self->parent_fd);
    self->parent_fd = self->fd;
    self->fd = fd;
    if (fstat(fd, &place->stat) != 0)
        return errno;
    place->guarded = place->guarded || (place->stat.st_dev != device && ignores_modes(fd)) ||
                     (!S_ISLNK(place->stat.st_mode) && may_have_access_list(fd));
    return 0;
}

static void go_up(rnt_place *place)
{
    char *slash = strrchr(place->path, '/');
    if (slash)
        *slash = '\0';
}

/* Moves from a directory to its entry `name`, of `bytes` bytes. */
static int step(walk *self, const char *name, size_t bytes, bool is_last)
{
    rnt_place *place = self->place;
    if (!S_ISDIR(place->stat.st_mode))
        return ENOTDIR;
    place->guarded |= (place->stat.st_mode & 0111) != 0111;
    size_t end = strlen(place->path);
    if (bytes == 1 && *name == '.')
        return 0;
    if (bytes == 2 && memcmp(name, "..", 2) == 0) {
        go_up(place);
        name = "..";
    } else if (end + 1 + bytes < sizeof place->path) {
        snprintf(place->path + end, sizeof place->path - end, "/%.*s", (int)bytes, name);
        name = place->path + end + 1;
    } else {
        return ENAMETOOLONG;
    }
    if (rnt_paths_is_mount_point(self->paths, place))
        return arrive(self, fcntl(self->paths->covered, F_DUPFD_CLOEXEC, 0));
    /* Only asking for a directory makes autofs mount it. */
    int fd = openat(self->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC | (is_last ? 0 : O_DIRECTORY));
    return arrive(self, fd < 0 && errno == ENOTDIR ? openat(self->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : fd);
}

static int follow(walk *self, const char *path, bool is_last)
{
    int failure = 0;
    if (*path == '/') {
        self->place->path[0] = '\0';
        failure = arrive(self, open("/", O_PATH | O_CLOEXEC));
    }
    while (!failure && *(path += strspn(path, "/"))) {
        size_t bytes = strcspn(path, "/");
        failure = step(self, path, bytes, is_last && !path[bytes]);
        path += bytes;
        if (failure || !S_ISLNK(self->place->stat.st_mode))
            continue;
        if (++self->n_links > MAX_LINKS)
            return ELOOP;
        char target[PATH_MAX];
        ssize_t target_bytes = readlinkat(self->fd, "", target, sizeof target - 1);
        if (target_bytes < 0)
            return errno;
        target[target_bytes] = '\0';
        go_up(self->place);
        failure = arrive(self, fcntl(self->parent_fd, F_DUPFD_CLOEXEC, 0));
        failure = failure ? failure : follow(self, target, is_last && !*path);
    }
    return failure;
}

/* Starts at a directory that was resolved before, and walks there again only if its path no longer leads to it. */
static int resume(walk *self, const rnt_place *from)
{
    *self->place = *from;
    const char *path = *from->path ? from->path : "/", *mount_point = self->paths->mount_point;
    struct stat now;
    bool covered = mount_point && strncmp(path, mount_point, strlen(mount_point)) == 0;
    self->fd = covered ? -1 : open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (self->fd >= 0 && fstat(self->fd, &now) == 0 && now.st_dev == from->stat.st_dev &&
        now.st_ino == from->stat.st_ino)
        return 0;
    return follow(self, path, false);
}

rnt_status rnt_paths_resolve(const rnt_paths *paths, const rnt_place *from, const char *path, rnt_place *out,
                             rnt_error *err)
{
    AUTO_WALK self = {.paths = paths, .place = out, .fd = -1, .parent_fd = -1};
    int failure = *path ? 0 : ENOENT;
    out->guarded = false;
    if (!failure && from)
        failure = resume(&self, from);
    else if (!failure && *path != '/')
        failure = paths->directory ? follow(&self, paths->directory, false) : ENOENT;
    failure = failure ? failure : follow(&self, path, true);
    return failure ? rnt_fail_errno(err, failure, "cannot open") : RNT_OK;
}

/* Returns a descriptor, or an errno value with its sign changed. */
static int walk_and_open(const rnt_paths *paths, const char *resolved)
{
    /* Any part of the path may have become a link since it was resolved. Nothing asks whether this walk is guarded. */
    rnt_place place = {.guarded = true};
    AUTO_WALK self = {.paths = paths, .place = &place, .fd = -1, .parent_fd = -1};
    int failure = follow(&self, *resolved ? resolved : "/", false);
    if (failure)
        return -failure;
    int flags = O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC;
    int fd = S_ISDIR(place.stat.st_mode) ? openat(self.fd, ".", flags)
                                         : openat(self.parent_fd, strrchr(place.path, '/') + 1, flags);
    return fd < 0 ? -errno : fd;
}

int rnt_paths_open_fd(const rnt_paths *paths, const char *resolved)
{
    int fd = walk_and_open(paths, resolved);
    errno = fd < 0 ? -fd : errno;
    return fd < 0 ? -1 : fd;
}

bool rnt_paths_is_mount_point(const rnt_paths *paths, const rnt_place *place)
{
    return paths->mount_point && strcmp(place->path, paths->mount_point) == 0;
}

rnt_access rnt_place_access(const rnt_place *place)
{
    mode_t bits = S_ISDIR(place->stat.st_mode) ? 0555 : 0444;
    if (!place->guarded)
        return (rnt_access){.uid = place->stat.st_uid, .gid = place->stat.st_gid, .mode = place->stat.st_mode & bits};
    rnt_access access = rnt_access_private();
    access.mode = bits & S_IRWXU;
    return access;
}
