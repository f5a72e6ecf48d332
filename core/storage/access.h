/* Who may read a source. What is made from it shows the same, so a mount opens nothing up. */
#pragma once

#include <sys/stat.h>
#include <unistd.h>

typedef struct rnt_access {
    uid_t uid;
    gid_t gid;
    mode_t mode; /* read bits, and for a directory its search bits too */
} rnt_access;

/* For a source that others may be unable to read for reasons that mode bits do not tell. */
static inline rnt_access rnt_access_private(void)
{
    return (rnt_access){.uid = geteuid(), .gid = getegid(), .mode = S_IRUSR};
}

static inline rnt_access rnt_access_public(void)
{
    return (rnt_access){.uid = geteuid(), .gid = getegid(), .mode = 0444};
}

/* Lets in nobody that either file shuts out. */
static inline rnt_access rnt_access_meet(rnt_access a, rnt_access b)
{
    if (a.uid == b.uid && a.gid == b.gid)
        return (rnt_access){.uid = a.uid, .gid = a.gid, .mode = a.mode & b.mode};
    return a.mode == 0444 ? b : b.mode == 0444 ? a : rnt_access_private();
}
