/* Reads the metadata of one source. ROOT puts nearly all of it at the two ends of a file, so for a remote source
 * both are fetched once and most reads cost no round trip. For one thread at a time. */
#pragma once

#include "base/buf.h"
#include "codec/compression.h"
#include "storage/storage.h"

typedef struct rnt_meta {
    rnt_storage *storage; /* borrowed */
    rnt_range ends[2];
    rnt_decompressor decompressor;
    uint64_t n_reads, read_bytes, n_retries; /* since the user last zeroed them */
} rnt_meta;

/* Takes over the storage's ends. */
rnt_meta rnt_meta_over(rnt_storage *storage);
void rnt_meta_clear(rnt_meta *meta);
#define RNT_AUTO_META __attribute__((cleanup(rnt_meta_clear))) rnt_meta

/* A compression block somewhere in the source. */
typedef struct rnt_link {
    uint64_t offset, stored_bytes;
    uint64_t length; /* uncompressed */
} rnt_link;

/* Fetches `n` blocks together and replaces the contents of `out[i]` with block i, uncompressed. */
RNT_CHECKED rnt_status rnt_meta_load(rnt_meta *meta, const rnt_link *links, size_t n, uint64_t max_key_bytes,
                                     rnt_buf *out, rnt_error *err);

/* Replaces the contents of `out` with `bytes` bytes from `offset`, or with as many as the source has there. */
RNT_CHECKED rnt_status rnt_meta_peek(rnt_meta *meta, uint64_t offset, size_t bytes, rnt_buf *out, rnt_error *err);
