/* The file that is written: a new one, which has no name until it is published, or an existing one that grows. For one
 * thread at a time, bar rnt_outfile_write_back. Messages name the file. */
#pragma once

#include "base/buf.h"
#include "storage/access.h"

#include <stdatomic.h>

typedef struct rnt_outfile {
    char *path;
    const char *name; /* the last part of `path` */
    int fd, directory_fd;
    bool replace;
    bool existed;            /* it is being appended to */
    uint64_t original_bytes; /* if so, what it is cut back to unless `keep` is set */
    bool keep;
    char temporary[32]; /* the name that it has for now, if any */
    uint64_t end;       /* where the next bytes go */
    rnt_buf stage;      /* small appends that have yet to be written, up to `end` */
    _Atomic uint64_t written, written_back;
    rnt_write_metrics *metrics; /* borrowed */
} rnt_outfile;

#define RNT_OUTFILE_INIT ((rnt_outfile){.fd = -1, .directory_fd = -1})

/* `file` starts as RNT_OUTFILE_INIT, and must be cleared after a failure too. */
RNT_CHECKED rnt_status rnt_outfile_open(rnt_outfile *file, const char *path, const rnt_write_options *options,
                                        rnt_write_metrics *metrics, rnt_error *err);
void rnt_outfile_clear(rnt_outfile *file);

/* Closes a new file to those who may not read `source`, which it is made from. */
RNT_CHECKED rnt_status rnt_outfile_restrict(rnt_outfile *file, rnt_access source, rnt_error *err);

RNT_CHECKED rnt_status rnt_outfile_append(rnt_outfile *file, const void *data, size_t bytes, rnt_error *err);

/* These two take bytes before the end, all from one append or from before any. */
RNT_CHECKED rnt_status rnt_outfile_patch(rnt_outfile *file, uint64_t offset, const void *data, size_t bytes,
                                         rnt_error *err);
RNT_CHECKED rnt_status rnt_outfile_read(rnt_outfile *file, uint64_t offset, size_t bytes, rnt_buf *out, rnt_error *err);

/* Starts moving what has piled up in the page cache to the disk, so that little is left to sync. Thread-safe. */
void rnt_outfile_write_back(rnt_outfile *file);

/* Cuts the file at its end, and waits until it is on the disk. */
RNT_CHECKED rnt_status rnt_outfile_sync(rnt_outfile *file, rnt_error *err);

/* Syncs the file and gives a new one its name. */
RNT_CHECKED rnt_status rnt_outfile_publish(rnt_outfile *file, rnt_error *err);
