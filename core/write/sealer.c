#include "write/sealer.h"

#include "base/counters.h"
#include "codec/checksum.h"
#include "codec/unpack.h"

void rnt_sealer_clear(rnt_sealer *sealer)
{
    rnt_compressor_clear(&sealer->compressor);
    rnt_decompressor_clear(&sealer->decompressor);
    rnt_buf_clear(&sealer->values);
    rnt_buf_clear(&sealer->packed);
}

rnt_status rnt_seal_packed(rnt_sealer *sealer, const rnt_column_format *format, rnt_compression compression,
                           const void *packed, size_t n_elements, rnt_buf *out, rnt_error *err)
{
    size_t start = out->bytes, length = rnt_packed_bytes(format, n_elements);
    size_t n_planes = rnt_column_type_is_split(format->type) ? format->bits / 8 : 1;
    rnt_stopwatch started = rnt_stopwatch_start();
    RNT_TRY(rnt_block_compress(&sealer->compressor, compression, packed, length, n_planes, out, err));
    RNT_TRY_ALLOC(rnt_checksum_append(out, start), err);
    rnt_stopwatch elapsed = rnt_stopwatch_elapsed(started);
    sealer->metrics.sz_zip += length;
    sealer->metrics.time_wall_zip += elapsed.wall;
    sealer->metrics.time_cpu_zip += elapsed.cpu;
    return RNT_OK;
}

rnt_status rnt_seal_values(rnt_sealer *sealer, const rnt_column_format *format, rnt_compression compression,
                           const rnt_values *values, rnt_buf *out, rnt_error *err)
{
    if (!values->base && rnt_unpack_is_copy(format, values->type))
        return rnt_seal_packed(sealer, format, compression, values->data, values->n, out, err);
    uint8_t *packed = rnt_buf_reuse(&sealer->packed, rnt_packed_bytes(format, values->n));
    RNT_TRY_ALLOC(packed, err);
    RNT_TRY(rnt_pack(format, values, packed, err));
    return rnt_seal_packed(sealer, format, compression, packed, values->n, out, err);
}

rnt_status rnt_sealed_check(const rnt_column_format *format, const void *sealed, size_t bytes, bool has_checksum,
                            size_t n_elements, rnt_error *err)
{
    if (has_checksum && !rnt_checksum_follows(sealed, bytes))
        return rnt_fail(err, RNT_ECORRUPT, "page checksum mismatch");
    return rnt_block_check(sealed, bytes, rnt_packed_bytes(format, n_elements), err);
}
