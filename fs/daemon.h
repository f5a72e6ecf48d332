/* Going into the background. Threads do not survive a fork, so the fork comes first, and the caller's process waits
 * to pass on how the start went: its exit status is 0 only once the mount is usable. */
#pragma once

#include <stdbool.h>

/* Puts /dev/null on those of descriptors 0 to 2 that are closed, so that no file of ours takes their place. */
void daemon_occupy_standard_descriptors(void);

/* Returns in the child only, with the descriptor for daemon_report_ready; or -1 after a message. */
int daemon_fork(void);

/* Leaves the working directory. With a descriptor, also leaves the caller's session and streams and lets it go. */
void daemon_report_ready(int status_fd);
