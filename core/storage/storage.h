/* The bytes of one version of a source. A backend only moves bytes; coalescing, checksums and caching sit above. */
#pragma once

#include "base/counters.h"
#include "base/error.h"
#include "base/scope.h"
#include "storage/access.h"

typedef struct rnt_range {
    uint64_t offset;
    size_t bytes;
    void *data;
} rnt_range;

typedef struct rnt_storage rnt_storage;

typedef struct rnt_storage_ops {
    /* Fills every range from the version that was opened, or fails; with RNT_ESTALE if that version is gone. Ranges
     * are not empty and lie inside the source. Counts RNT_N_TRANSACTION and RNT_N_RETRY. Blocks, for no longer than
     * the deadline if remote. Safe to call from several threads. Messages need not name the source. */
    rnt_status (*read)(rnt_storage *self, const rnt_range *ranges, size_t n_ranges, rnt_counters *counters,
                       rnt_error *err);
    /* Called once, after the last read has returned. */
    void (*close)(rnt_storage *self);
} rnt_storage_ops;

/* A backend embeds this, fills it in on opening and owns what it points to. */
struct rnt_storage {
    const rnt_storage_ops *ops;
    const char *name; /* for messages: holds no secret */
    uint64_t bytes;
    struct timespec mtime;
    rnt_access access;
    const void *host; /* NULL if local; otherwise the same for all sources that fail together */
    bool copies;      /* a read takes as much memory again while it lasts */
    double rate;      /* bytes a second that reading the metadata has shown the link to carry; 0 if unknown */
    /* The first and the last bytes, from malloc, where opening has read them. Whoever parses them frees them. */
    rnt_range ends[2];
};

/* What the sources of one tree share: file descriptors, connections, and the view from beneath the mount point. */
typedef struct rnt_storages {
    struct rnt_paths *paths;
    struct rnt_files *files;
    struct rnt_remote *remote;
} rnt_storages;

/* After a failure too, `storages` must be cleared, and that only once all its sources are closed. */
RNT_CHECKED rnt_status rnt_storages_init(rnt_storages *storages, const rnt_options *options, rnt_error *err);
void rnt_storages_clear(rnt_storages *storages);

/* The deadline of one remote fetch. */
static inline unsigned rnt_timeout_seconds(const rnt_options *options)
{
    return options->timeout_seconds ? options->timeout_seconds : 30;
}

/* Whether `source` starts with "scheme://". */
bool rnt_source_is_url(const char *source);

/* Opens a path or URL. The message of a failure names the source. Thread-safe. */
RNT_CHECKED rnt_status rnt_storage_open(rnt_storages *storages, const char *source, rnt_storage **out, rnt_error *err);
void rnt_storage_close(rnt_storage *storage);
RNT_DEFINE_AUTO(rnt_storage, rnt_storage_close)

/* What is read of the two ends of a remote source. The first holds the container's header and, in most files, the
 * ntuple's too. The last holds the key list, anchor, footer and page list of a typical file, and costs less than
 * another round trip. */
#define RNT_HEAD_BYTES (128 * RNT_KIB)
#define RNT_TAIL_BYTES (256 * RNT_KIB)

/* Places both ends of a source and allocates those that have no data yet. The last may be empty. */
RNT_CHECKED rnt_status rnt_storage_place_ends(const rnt_storage *storage, rnt_range ends[2], rnt_error *err);

/* Notes that `bytes` bytes of metadata have come since `start`. */
void rnt_storage_note_rate(rnt_storage *storage, uint64_t bytes, uint64_t start);

/* Fails unless `bytes` bytes at `offset` lie inside the source. */
RNT_CHECKED rnt_status rnt_storage_check(const rnt_storage *storage, uint64_t offset, uint64_t bytes, rnt_error *err);
