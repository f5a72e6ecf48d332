/* The files of a directory that is being packed. Messages name a file by its path from there. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"

#include <sys/stat.h>

typedef struct rnt_flat_file {
    const char *path;
    int fd; /* -1 if it is opened for each read */
    struct stat stat;
} rnt_flat_file;

typedef struct rnt_flat_files {
    int directory_fd;
    rnt_arena arena;
    rnt_buf files; /* of rnt_flat_file; the id of each is its position plus 1 */
} rnt_flat_files;

/* `files` must be cleared after a failure too. */
RNT_CHECKED rnt_status rnt_flat_files_init(rnt_flat_files *files, const char *directory, rnt_error *err);
void rnt_flat_files_clear(rnt_flat_files *files);

/* Takes on a regular file that holds whole elements. `path` is borrowed. */
RNT_CHECKED rnt_status rnt_flat_files_add(rnt_flat_files *files, const char *path, size_t element_bytes, rnt_id *out,
                                          rnt_error *err);

static inline const rnt_flat_file *rnt_flat_files_get(const rnt_flat_files *files, rnt_id id)
{
    return (const rnt_flat_file *)files->files.data + id - 1;
}

/* Replaces the contents of `out` with `bytes` bytes. Thread-safe. */
RNT_CHECKED rnt_status rnt_flat_files_read(const rnt_flat_files *files, rnt_id id, uint64_t offset, size_t bytes,
                                           rnt_buf *out, rnt_error *err);

/* Fails if a file is no longer as it was when it was added. */
RNT_CHECKED rnt_status rnt_flat_files_check(const rnt_flat_files *files, rnt_error *err);

/* An entry of a directory: its name up to the last dot, and what follows that. */
typedef struct rnt_flat_entry {
    const char *path, *stem;
    const char *suffix; /* empty for a directory */
    bool used;
} rnt_flat_entry;

/* Sorted by stem, without the names that start with a dot. */
typedef struct rnt_flat_listing {
    const char *path; /* empty at the top */
    rnt_flat_entry *entries;
    size_t n_entries;
} rnt_flat_listing;

RNT_CHECKED rnt_status rnt_flat_files_list(rnt_flat_files *files, const char *path, rnt_flat_listing *out,
                                           rnt_error *err);

/* An unused entry with that stem and, in any letter case, that suffix; with any if `suffix` is NULL. Or NULL. */
rnt_flat_entry *rnt_flat_listing_find(const rnt_flat_listing *listing, const char *stem, const char *suffix);
