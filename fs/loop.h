/* The threads that serve requests, and the signals that end them.
 *
 * A few threads serve everything while requests keep moving. Only when all of them are stuck, on a slow disk or a
 * host that does not answer, are more started, so that nothing else waits and a crowd of readers costs no memory. */
#pragma once

#include "mount.h"

/* From now on SIGHUP, SIGINT and SIGTERM wait for loop_run. The first detaches the mount; a second ends the process. */
void loop_catch_signals(void);

/* Serves until the mount is gone. `max_threads` is 0 for no limit of the user's. False after a message. */
bool loop_run(struct fuse_session *session, const mount_point *point, rnt_tree *tree, unsigned max_threads);

/* Memory for the calling thread's request, until its next call. NULL if there is none. */
void *loop_scratch(size_t bytes);
