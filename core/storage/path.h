/* Local paths as they were before the mount. A daemon that walks into its own mount waits for itself, so every path
 * is resolved here, a part at a time, and what lies under the mount point is reached through a descriptor of the
 * covered directory. All functions are thread-safe. */
#pragma once

#include "base/error.h"
#include "storage/access.h"

#include <limits.h>

typedef struct rnt_paths rnt_paths;

typedef struct rnt_place {
    char path[PATH_MAX]; /* absolute, with no link, "." or ".." in it; empty for the root */
    struct stat stat;
    bool guarded; /* some directory on the way, an access control list or the filesystem may shut other users out */
} rnt_place;

/* Remembers the working directory, against which relative paths resolve from now on. `mount_point` may be NULL. */
RNT_CHECKED rnt_status rnt_paths_open(const char *mount_point, rnt_paths **out, rnt_error *err);
void rnt_paths_close(rnt_paths *paths);

/* Follows `path` from the directory `from`, or from the working directory if that is NULL. */
RNT_CHECKED rnt_status rnt_paths_resolve(const rnt_paths *paths, const rnt_place *from, const char *path,
                                         rnt_place *out, rnt_error *err);

/* Opens a resolved path for reading, without blocking. Returns a descriptor, or -1 with errno set. */
int rnt_paths_open_fd(const rnt_paths *paths, const char *resolved);

bool rnt_paths_is_mount_point(const rnt_paths *paths, const rnt_place *place);

rnt_access rnt_place_access(const rnt_place *place);
