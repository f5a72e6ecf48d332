/* Local files. Their descriptors are kept in an LRU list, so that a chain may have more files than the process may
 * have descriptors. */
#pragma once

#include "storage/path.h"
#include "storage/storage.h"

typedef struct rnt_files rnt_files;

/* NULL when out of memory. `paths` is borrowed. */
rnt_files *rnt_files_open(const rnt_paths *paths);
void rnt_files_close(rnt_files *files);

RNT_CHECKED rnt_status rnt_files_open_storage(rnt_files *files, const char *path, rnt_storage **out, rnt_error *err);

/* Whether two looks at a file saw the same inode, size and modification time. */
bool rnt_same_version(const struct stat *a, const struct stat *b);
