/* Messages, one line each: to stderr until the mount is ready, and from then on to where the options say. */
#pragma once

#include <stdbool.h>

/* Opens `path`, if there is one, for later, and takes over libfuse's messages. False after saying why. */
bool log_open(const char *path, bool debug);

/* While hidden, descriptor 2 is /dev/null and only these messages reach stderr. XRootD's client keeps copies of what
 * it finds there, and with those a daemon would hold its caller's pipe open. */
void log_hide_stderr(bool hide);

/* From now on messages go to the file; without one, to syslog if `detached`. They are limited in rate. */
void log_start_serving(bool detached);

__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
