#include "mount.h"

#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

bool mount_point_find(const char *operand, mount_point *out)
{
    *out = (mount_point){.premounted = fnmatch("/dev/fd/[0-9]*", operand, FNM_PATHNAME) == 0};
    if (out->premounted)
        return snprintf(out->path, sizeof out->path, "%s", operand) > 0;
    struct statx status;
    if (statx(AT_FDCWD, operand, AT_STATX_FORCE_SYNC, STATX_TYPE, &status) != 0 || !realpath(operand, out->path)) {
        if (errno == ENOTCONN)
            log_line("mount point %s holds a mount whose daemon has died; run: fusermount3 -u %s", operand, operand);
        else
            log_line("mount point %s: %s", operand, strerror(errno));
        return false;
    }
    if (!S_ISDIR(status.stx_mode))
        log_line("mount point %s: %s", operand, strerror(ENOTDIR));
    else if (access(out->path, W_OK) != 0 && geteuid() != 0)
        log_line("mount point %s: you need write permission to mount on it", operand);
    else
        return true;
    return false;
}

bool mount_add_options(options *parsed)
{
    /* The mount table is public. */
    const char *source = parsed->operands.argv[0];
    char name[PATH_MAX + 8] = "fsname=", *shown = name + strlen(name), *list = NULL;
    snprintf(shown, PATH_MAX, "%s", source);
    rnt_source_redact(shown);
    shown[1024] = '\0'; /* fusermount3 and the kernel have little room for options */
    bool added = fuse_opt_add_opt(&list, "-osubtype=rntuplefs") == 0 && fuse_opt_add_opt_escaped(&list, name) == 0 &&
                 fuse_opt_insert_arg(&parsed->fuse, 1, list) == 0 &&
                 fuse_opt_add_arg(&parsed->fuse, "-oro,nodev,nosuid,default_permissions") == 0;
    free(list);
    return added;
}

/* Asks nothing of the daemon, which may not be serving yet. */
static dev_t device_at(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, 0, &status) == 0
               ? makedev(status.stx_dev_major, status.stx_dev_minor)
               : 0;
}

bool mount_attach(struct fuse_session *session, mount_point *point)
{
    if (fuse_session_mount(session, point->path) == 0) {
        point->device = point->premounted ? 0 : device_at(point->path);
        return true;
    }
    if (access("/dev/fuse", R_OK | W_OK) != 0)
        log_line("cannot mount on %s: /dev/fuse: %s", point->path, strerror(errno));
    else
        log_line("cannot mount on %s%s", point->path,
                 geteuid() ? "; a user needs fusermount3 (package fuse3), and for allow_other the line "
                             "user_allow_other in /etc/fuse.conf"
                           : "");
    return false;
}

bool mount_detach(const mount_point *point)
{
    if (!point->device)
        return false;
    if (device_at(point->path) != point->device) /* detached already, or hidden by a mount that is not ours to undo */
        return true;
    if (geteuid() == 0)
        return umount2(point->path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0;
    pid_t child;
    int status;
    char *arguments[] = {"fusermount3", "-uzq", "--", (char *)point->path, NULL};
    return posix_spawnp(&child, *arguments, NULL, NULL, arguments, environ) == 0 &&
           TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}
