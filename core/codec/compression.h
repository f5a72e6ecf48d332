/* Compression blocks. Specification: "Compression Block". */
#pragma once

#include "base/buf.h"

/* The libraries' contexts, made on first use and reused. A zeroed one is ready. For one thread at a time. */
typedef struct rnt_decompressor {
    struct ZSTD_DCtx_s *zstd;
    struct libdeflate_decompressor *deflate;
    void *lzma;
} rnt_decompressor;

void rnt_decompressor_clear(rnt_decompressor *decompressor);
#define RNT_AUTO_DECOMPRESSOR __attribute__((cleanup(rnt_decompressor_clear))) rnt_decompressor

/* Checks that the chunk headers of a block add up to `length` bytes, so that a caller need not allocate on a lie. A
 * block is raw exactly when it has that size already. */
RNT_CHECKED rnt_status rnt_block_check(const void *block, size_t block_bytes, uint64_t length, rnt_error *err);

/* Fills all `length` bytes of `out`. A block of several chunks takes up to `n_threads` threads. */
RNT_CHECKED rnt_status rnt_block_decompress(rnt_decompressor *decompressor, const void *block, size_t block_bytes,
                                            void *out, size_t length, unsigned n_threads, rnt_error *err);

/* As rnt_decompressor. */
typedef struct rnt_compressor {
    struct ZSTD_CCtx_s *zstd;
    struct libdeflate_compressor *deflate;
    unsigned deflate_level;
} rnt_compressor;

void rnt_compressor_clear(rnt_compressor *compressor);

/* Puts in the defaults, and refuses an unknown codec or level. The functions below take only the result. */
RNT_CHECKED rnt_status rnt_compression_settle(rnt_compression *compression, rnt_error *err);

/* To and from ROOT's 100 x algorithm + level, as nearly as they match. */
uint32_t rnt_compression_setting(rnt_compression compression);
rnt_compression rnt_compression_of_setting(uint32_t setting);

/* Appends a block to `out`: a raw one unless every chunk shrinks, as ROOT demands. The data consists of `n_planes`
 * equal parts that may have little in common. */
RNT_CHECKED rnt_status rnt_block_compress(rnt_compressor *compressor, rnt_compression compression, const void *data,
                                          size_t length, size_t n_planes, rnt_buf *out, rnt_error *err);
