/* From elements to a page as it is stored: packing, compression and the checksum. One for each thread, so that a page
 * stays in one cache and meets warm contexts. A zeroed one is ready. */
#pragma once

#include "codec/compression.h"
#include "codec/pack.h"

typedef struct rnt_sealer {
    rnt_compressor compressor;
    rnt_decompressor decompressor;
    rnt_buf values, packed;
    rnt_write_metrics metrics; /* the zip counters, since its owner last took them */
} rnt_sealer;

void rnt_sealer_clear(rnt_sealer *sealer);

/* Empties `buf` and gives `bytes` unset bytes of it; NULL when out of memory. */
static inline void *rnt_buf_reuse(rnt_buf *buf, size_t bytes)
{
    buf->bytes = 0;
    return rnt_buf_extend(buf, bytes);
}

/* These append a page and its checksum to `out`. */
RNT_CHECKED rnt_status rnt_seal_packed(rnt_sealer *sealer, const rnt_column_format *format, rnt_compression compression,
                                       const void *packed, size_t n_elements, rnt_buf *out, rnt_error *err);
RNT_CHECKED rnt_status rnt_seal_values(rnt_sealer *sealer, const rnt_column_format *format, rnt_compression compression,
                                       const rnt_values *values, rnt_buf *out, rnt_error *err);

/* Checks what can be of a sealed page without decompressing it. `bytes` does not count the checksum. */
RNT_CHECKED rnt_status rnt_sealed_check(const rnt_column_format *format, const void *sealed, size_t bytes,
                                        bool has_checksum, size_t n_elements, rnt_error *err);
