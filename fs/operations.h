/* The FUSE callbacks. Node ids are the tree's ids, which need no counting of lookups. */
#pragma once

#include "options.h"
#include "readahead.h"

#include <fuse_lowlevel.h>

/* The user data of the session. */
typedef struct filesystem {
    const options *options;
    rnt_tree *tree;
    readahead_setting readahead;
    int status_fd;          /* for daemon_report_ready */
    pthread_mutex_t lock;   /* guards `handles` and their counts of users */
    struct handle *handles; /* an unmount may drop the kernel's last releases */
} filesystem;

extern const struct fuse_lowlevel_ops operations;

/* Closes what the kernel has left open. */
void filesystem_close_handles(filesystem *fs);
