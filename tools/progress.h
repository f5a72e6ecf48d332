/* One line of progress on stderr, if that is a terminal and the work has taken a while. Any thread may call these. */
#pragma once

#include <stdint.h>

/* `done` and `total` share any unit; with a `total` of 0, `done` shows as bytes. Cheap enough for every block. */
void progress_report(const char *label, uint64_t done, uint64_t total);

/* The same for work that streams to stdout. Shows nothing if that could be the terminal, or a pager on it. */
void progress_report_output(const char *label, uint64_t done, uint64_t total);

/* Erases the line, if it shows. */
void progress_clear(void);
