#include "codec/compression.h"

#include "base/arith.h"
#include "base/buf.h"
#include "base/cursor.h"
#include "base/workers.h"

#include <libdeflate.h>
#include <lz4.h>
#include <lzma.h>
#include <xxhash.h>
#include <zstd.h>
#include <zstd_errors.h>

typedef struct chunk {
    const struct codec *codec;
    rnt_cursor in;
    void *out;
    size_t length;
} chunk;

typedef struct codec {
    char tag[4];
    const char *name;
    /* RNT_OK only if the chunk gave exactly its length. */
    rnt_status (*decompress)(rnt_decompressor *decompressor, const chunk *part);
} codec;

static rnt_status from_zstd(rnt_decompressor *decompressor, const chunk *part)
{
    if (!decompressor->zstd && !(decompressor->zstd = ZSTD_createDCtx()))
        return RNT_ENOMEM;
    size_t bytes = ZSTD_decompressDCtx(decompressor->zstd, part->out, part->length, part->in.at, part->in.left);
    if (ZSTD_getErrorCode(bytes) == ZSTD_error_memory_allocation)
        return RNT_ENOMEM;
    return bytes == part->length ? RNT_OK : RNT_ECORRUPT;
}

static rnt_status from_deflate(rnt_decompressor *decompressor, const chunk *part)
{
    if (!decompressor->deflate && !(decompressor->deflate = libdeflate_alloc_decompressor()))
        return RNT_ENOMEM;
    enum libdeflate_result result =
        (*part->codec->tag == 'Z' ? libdeflate_zlib_decompress : libdeflate_deflate_decompress)(
            decompressor->deflate, part->in.at, part->in.left, part->out, part->length, NULL);
    return result == LIBDEFLATE_SUCCESS ? RNT_OK : RNT_ECORRUPT;
}

static rnt_status from_lzma(rnt_decompressor *decompressor, const chunk *part)
{
    (void)decompressor;
    uint64_t memory_limit = 128 * RNT_MIB; /* twice what the highest preset takes */
    size_t used = 0, made = 0;
    lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, part->in.at, &used, part->in.left, part->out,
                                                &made, part->length);
    if (result == LZMA_MEM_ERROR)
        return RNT_ENOMEM;
    return result == LZMA_OK && made == part->length ? RNT_OK : RNT_ECORRUPT;
}

static rnt_status from_lz4(rnt_decompressor *decompressor, const chunk *part)
{
    (void)decompressor;
    rnt_cursor in = part->in;
    uint64_t checksum = rnt_cursor_be64(&in);
    if (in.failed || checksum != XXH64(in.at, in.left, 0))
        return RNT_ECORRUPT;
    int bytes = LZ4_decompress_safe((const char *)in.at, part->out, (int)in.left, (int)part->length);
    return bytes == (int)part->length ? RNT_OK : RNT_ECORRUPT;
}

static const codec codecs[] = {
    {"ZS\x01", "zstd", from_zstd},       {"ZL\x08", "zlib", from_deflate}, {"L4\x01", "LZ4", from_lz4},
    {"CS\x08", "deflate", from_deflate}, {"XZ\x00", "LZMA", from_lzma},
};

void rnt_decompressor_clear(rnt_decompressor *decompressor)
{
    ZSTD_freeDCtx(decompressor->zstd);
    libdeflate_free_decompressor(decompressor->deflate);
    *decompressor = (rnt_decompressor){0};
}

static size_t read_le24(rnt_cursor *cur)
{
    size_t low = rnt_cursor_le16(cur);
    return low | (size_t)rnt_cursor_u8(cur) << 16;
}

static rnt_status next_chunk(rnt_cursor *cur, chunk *out, rnt_error *err)
{
    const uint8_t *tag = rnt_cursor_take(cur, 3).at;
    size_t stored_bytes = read_le24(cur);
    *out = (chunk){.length = read_le24(cur)};
    out->in = rnt_cursor_take(cur, stored_bytes);
    RNT_TRY(rnt_cursor_check(cur, "compression block", err));
    for (out->codec = codecs; out->codec < codecs + RNT_COUNT(codecs); out->codec++)
        if (memcmp(tag, out->codec->tag, 3) == 0)
            return RNT_OK;
    return rnt_fail(err, RNT_ECORRUPT, "unknown compression algorithm %02x %02x %02x", tag[0], tag[1], tag[2]);
}

rnt_status rnt_block_check(const void *block, size_t block_bytes, uint64_t length, rnt_error *err)
{
    if (block_bytes > length)
        return rnt_fail(err, RNT_ECORRUPT, "%zu bytes are stored for a length of %" PRIu64, block_bytes, length);
    if (block_bytes == length)
        return RNT_OK;
    uint64_t total = 0;
    for (rnt_cursor cur = rnt_cursor_over(block, block_bytes); cur.left;) {
        chunk part;
        RNT_TRY(next_chunk(&cur, &part, err));
        total += part.length;
    }
    if (total != length)
        return rnt_fail(err, RNT_ECORRUPT, "a compression block holds %" PRIu64 " bytes instead of %" PRIu64, total,
                        length);
    return RNT_OK;
}

static rnt_status decompress_chunk(rnt_decompressor *decompressor, const chunk *part, rnt_error *err)
{
    rnt_status status = part->codec->decompress(decompressor, part);
    if (status == RNT_ENOMEM)
        return rnt_fail_memory(err);
    return status == RNT_OK ? RNT_OK : rnt_fail(err, status, "damaged %s data", part->codec->name);
}

static rnt_status decompress_one_of(void *chunks, size_t index, rnt_error *err)
{
    RNT_AUTO_DECOMPRESSOR decompressor = {0};
    return decompress_chunk(&decompressor, (const chunk *)chunks + index, err);
}

rnt_status rnt_block_decompress(rnt_decompressor *decompressor, const void *block, size_t block_bytes, void *out,
                                size_t length, unsigned n_threads, rnt_error *err)
{
    RNT_TRY(rnt_block_check(block, block_bytes, length, err));
    if (block_bytes == length) {
        memcpy(out, block, length);
        return RNT_OK;
    }
    RNT_AUTO_BUF chunks = {0};
    for (rnt_cursor cur = rnt_cursor_over(block, block_bytes); cur.left;) {
        chunk part;
        RNT_TRY(next_chunk(&cur, &part, err));
        part.out = out;
        out = (char *)out + part.length;
        if (part.length < RNT_MIB || part.length == length)
            RNT_TRY(decompress_chunk(decompressor, &part, err));
        else
            RNT_TRY_ALLOC(RNT_BUF_PUSH(&chunks, part), err);
    }
    return rnt_parallel_for(n_threads, RNT_BUF_COUNT(&chunks, chunk), decompress_one_of, chunks.data, err);
}
