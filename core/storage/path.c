#include "storage/path.h"

#include "base/scope.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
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

typedef struct spelling {
    char text[PATH_MAX + 32];
} spelling;

/* What to hand to the kernel for a resolved path. */
static const char *spell(const rnt_paths *paths, const char *resolved, spelling *room)
{
    size_t bytes = paths->mount_point ? strlen(paths->mount_point) : 0;
    if (!bytes || strncmp(resolved, paths->mount_point, bytes) != 0 || (resolved[bytes] && resolved[bytes] != '/'))
        return *resolved ? resolved : "/";
    snprintf(room->text, sizeof room->text, "/proc/self/fd/%d/.%s", paths->covered, resolved + bytes);
    return room->text;
}

/* Looks at what `place->path` now names. Returns 0 or an errno value. */
static int inspect(const rnt_paths *paths, rnt_place *place)
{
    spelling room;
    const char *path = spell(paths, place->path, &room);
    if (lstat(path, &place->stat) != 0)
        return errno;
    place->guarded |= !S_ISLNK(place->stat.st_mode) && lgetxattr(path, "system.posix_acl_access", NULL, 0) > 0;
    return 0;
}

static void go_up(rnt_place *place)
{
    char *slash = strrchr(place->path, '/');
    if (slash)
        *slash = '\0';
}

/* Moves `place` from a directory to its entry `name`, of `bytes` bytes. */
static int step(const rnt_paths *paths, rnt_place *place, const char *name, size_t bytes)
{
    if (!S_ISDIR(place->stat.st_mode))
        return ENOTDIR;
    place->guarded |= (place->stat.st_mode & 0111) != 0111;
    size_t end = strlen(place->path);
    if (bytes == 2 && memcmp(name, "..", 2) == 0)
        go_up(place);
    else if (end + 1 + bytes >= sizeof place->path)
        return ENAMETOOLONG;
    else if (bytes != 1 || *name != '.')
        snprintf(place->path + end, sizeof place->path - end, "/%.*s", (int)bytes, name);
    return inspect(paths, place);
}

static int follow(const rnt_paths *paths, rnt_place *place, const char *path, int *n_links)
{
    int failure = 0;
    if (*path == '/') {
        place->path[0] = '\0';
        failure = inspect(paths, place);
    }
    while (!failure && *(path += strspn(path, "/"))) {
        size_t bytes = strcspn(path, "/");
        failure = step(paths, place, path, bytes);
        path += bytes;
        if (failure || !S_ISLNK(place->stat.st_mode))
            continue;
        if (++*n_links > MAX_LINKS)
            return ELOOP;
        char target[PATH_MAX];
        spelling room;
        ssize_t target_bytes = readlink(spell(paths, place->path, &room), target, sizeof target - 1);
        if (target_bytes < 0)
            return errno;
        target[target_bytes] = '\0';
        go_up(place);
        failure = inspect(paths, place);
        failure = failure ? failure : follow(paths, place, target, n_links);
    }
    return failure;
}

rnt_status rnt_paths_resolve(const rnt_paths *paths, const rnt_place *from, const char *path, rnt_place *out,
                             rnt_error *err)
{
    int n_links = 0;
    int failure = *path ? 0 : ENOENT;
    out->guarded = false;
    if (from)
        *out = *from;
    else if (!failure && *path != '/')
        failure = paths->directory ? follow(paths, out, paths->directory, &n_links) : ENOENT;
    failure = failure ? failure : follow(paths, out, path, &n_links);
    return failure ? rnt_fail_errno(err, failure, "cannot open") : RNT_OK;
}

int rnt_paths_open_fd(const rnt_paths *paths, const char *resolved)
{
    /* Any part of the path may have become a link since it was resolved. */
    rnt_place place = {.guarded = false};
    int n_links = 0;
    int failure = follow(paths, &place, *resolved ? resolved : "/", &n_links);
    if (failure) {
        errno = failure;
        return -1;
    }
    spelling room;
    return open(spell(paths, place.path, &room), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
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
