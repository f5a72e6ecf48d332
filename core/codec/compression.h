/* Compression blocks. Specification: "Compression Block". */
#pragma once

#include "base/error.h"

/* The libraries' contexts, made on first use and reused. A zeroed one is ready. For one thread at a time. */
typedef struct rnt_decompressor {
    struct ZSTD_DCtx_s *zstd;
    struct libdeflate_decompressor *deflate;
} rnt_decompressor;

void rnt_decompressor_clear(rnt_decompressor *decompressor);
#define RNT_AUTO_DECOMPRESSOR __attribute__((cleanup(rnt_decompressor_clear))) rnt_decompressor

/* Checks that the chunk headers of a block add up to `length` bytes, so that a caller need not allocate on a lie. A
 * block is raw exactly when it has that size already. */
RNT_CHECKED rnt_status rnt_block_check(const void *block, size_t block_bytes, uint64_t length, rnt_error *err);

/* Fills all `length` bytes of `out`. A block of several chunks takes up to `n_threads` threads. */
RNT_CHECKED rnt_status rnt_block_decompress(rnt_decompressor *decompressor, const void *block, size_t block_bytes,
                                            void *out, size_t length, unsigned n_threads, rnt_error *err);
