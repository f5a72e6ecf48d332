/* A directory that is filled out of sight, and appears only once it is complete and on disk. */
#pragma once

#include "text.h"

typedef struct staging {
    const char *target; /* borrowed */
    bool inside;        /* the target is an empty directory, which stays and takes the entries */
    text path;          /* of the hidden directory */
    int fd;             /* of the directory to fill, which is inside the hidden one */
} staging;

/* Fails if `target` exists, unless it is an empty directory. Clear the staging even after a failure. */
RNT_CHECKED rnt_status staging_init(staging *self, const char *target, rnt_error *err);

/* Syncs the contents and moves them to the target. Its top level must hold only directories. */
RNT_CHECKED rnt_status staging_commit(staging *self, rnt_error *err);

/* Removes whatever was not committed. */
void staging_clear(staging *self);
