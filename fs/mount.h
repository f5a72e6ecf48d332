/* Attaching the session to its mount point, and detaching it. */
#pragma once

#include "options.h"

#include <fuse_lowlevel.h>
#include <limits.h>

typedef struct mount_point {
    char path[PATH_MAX]; /* absolute; or "/dev/fd/N", where mount.fuse3 has mounted already */
    bool premounted;
    dev_t device; /* of the mount, once attached; 0 if unknown */
} mount_point;

/* These three return false after saying why. */
bool mount_point_find(const char *operand, mount_point *out);
bool mount_add_options(options *parsed);
bool mount_attach(struct fuse_session *session, mount_point *point);

/* Takes the mount out of the directory tree. Files that are open stay so, and the session ends with the last. False
 * if that cannot be done. */
bool mount_detach(const mount_point *point);
