#include "codec/compression.h"

#include "base/arith.h"
#include "base/cursor.h"
#include "base/scope.h"
#include "base/workers.h"

#include <libdeflate.h>
#include <lz4.h>
#include <lz4hc.h>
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

static void clear_lzma(rnt_decompressor *decompressor)
{
    if (decompressor->lzma)
        lzma_end(decompressor->lzma);
    free(RNT_MOVE(decompressor->lzma));
}

/* Whether an .xz stream is one block, and ends it with a CRC-32, which then goes to `crc`. */
static bool find_only_crc(rnt_cursor in, uint32_t *crc)
{
    enum { ENDS_BYTES = 2 * LZMA_STREAM_HEADER_SIZE + sizeof *crc };
    lzma_stream_flags footer;
    if (in.left < ENDS_BYTES ||
        lzma_stream_footer_decode(&footer, in.at + in.left - LZMA_STREAM_HEADER_SIZE) != LZMA_OK ||
        footer.check != LZMA_CHECK_CRC32 || footer.backward_size > in.left - ENDS_BYTES)
        return false;
    rnt_cursor_take(&in, in.left - LZMA_STREAM_HEADER_SIZE - footer.backward_size - sizeof *crc);
    *crc = rnt_cursor_le32(&in);
    return rnt_cursor_be16(&in) == 1; /* the index: a zero, then the number of blocks */
}

/* liblzma 5.4 spends 4% of its time on the CRC, so libdeflate checks that. */
static rnt_status from_lzma(rnt_decompressor *decompressor, const chunk *part)
{
    enum { MEMORY_LIMIT = 128 * RNT_MIB /* twice what the highest preset takes */, MAX_KEPT_BYTES = 2 * RNT_MIB };
    if (!decompressor->lzma && !(decompressor->lzma = calloc(1, sizeof(lzma_stream))))
        return RNT_ENOMEM;
    lzma_stream *stream = decompressor->lzma;
    uint32_t crc = 0;
    bool has_crc = find_only_crc(part->in, &crc);
    lzma_ret result = lzma_stream_decoder(stream, MEMORY_LIMIT, has_crc ? LZMA_IGNORE_CHECK : 0);
    stream->next_in = part->in.at;
    stream->avail_in = part->in.left;
    stream->next_out = part->out;
    stream->avail_out = part->length;
    while (result == LZMA_OK)
        result = lzma_code(stream, LZMA_FINISH);
    bool sound = result == LZMA_STREAM_END && !stream->avail_out &&
                 (!has_crc || (!stream->avail_in && crc == libdeflate_crc32(0, part->out, part->length)));
    if (part->length > MAX_KEPT_BYTES) /* its dictionary has grown as large */
        clear_lzma(decompressor);
    return sound ? RNT_OK : result == LZMA_MEM_ERROR ? RNT_ENOMEM : RNT_ECORRUPT;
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
    clear_lzma(decompressor);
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

enum { CHUNK_HEADER_BYTES = 9, MAX_CHUNK_BYTES = 0xFFFFFF };

typedef struct squeeze {
    const uint8_t *in;
    size_t length, plane_bytes;
    unsigned level;
    uint8_t *out;
    size_t room;
} squeeze;

/* These return the compressed size, 0 if it passes the room, or OUT_OF_MEMORY. */
#define OUT_OF_MEMORY SIZE_MAX

/* zstd has one entropy table for each of its blocks, so each plane of a split page starts a new block. */
static size_t to_zstd_by_plane(ZSTD_CCtx *zstd, const squeeze *part)
{
    ZSTD_CCtx_reset(zstd, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, (int)part->level);
    ZSTD_CCtx_setPledgedSrcSize(zstd, part->length);
    ZSTD_outBuffer out = {part->out, part->room, 0};
    for (ZSTD_inBuffer in = {part->in, 0, 0}; in.size < part->length;) {
        in.size = RNT_MIN(in.size + part->plane_bytes, part->length);
        size_t left = ZSTD_compressStream2(zstd, &out, &in, in.size < part->length ? ZSTD_e_flush : ZSTD_e_end);
        if (left)
            return ZSTD_isError(left) ? left : 0;
    }
    return out.pos;
}

static size_t to_zstd(rnt_compressor *compressor, const squeeze *part)
{
    enum { MIN_PLANE_BYTES = 256 }; /* below it, a table costs more than it saves */
    if (!compressor->zstd && !(compressor->zstd = ZSTD_createCCtx()))
        return OUT_OF_MEMORY;
    bool by_plane = part->plane_bytes < part->length && part->plane_bytes >= MIN_PLANE_BYTES &&
                    part->plane_bytes % ZSTD_BLOCKSIZE_MAX;
    size_t bytes =
        by_plane ? to_zstd_by_plane(compressor->zstd, part)
                 : ZSTD_compressCCtx(compressor->zstd, part->out, part->room, part->in, part->length, (int)part->level);
    if (ZSTD_getErrorCode(bytes) == ZSTD_error_memory_allocation)
        return OUT_OF_MEMORY;
    return ZSTD_isError(bytes) ? 0 : bytes;
}

static size_t to_zlib(rnt_compressor *compressor, const squeeze *part)
{
    if (!compressor->deflate || compressor->deflate_level != part->level) {
        libdeflate_free_compressor(compressor->deflate);
        compressor->deflate = libdeflate_alloc_compressor((int)part->level);
        compressor->deflate_level = part->level;
    }
    if (!compressor->deflate)
        return OUT_OF_MEMORY;
    return libdeflate_zlib_compress(compressor->deflate, part->in, part->length, part->out, part->room);
}

static size_t to_lz4(rnt_compressor *compressor, const squeeze *part)
{
    (void)compressor;
    enum { FIRST_HIGH_LEVEL = 4 }; /* as in ROOT */
    uint64_t checksum;
    const char *in = (const char *)part->in;
    char *out = (char *)part->out + sizeof checksum;
    int length = (int)part->length, room = (int)(part->room - sizeof checksum);
    size_t bytes = (size_t)(part->level < FIRST_HIGH_LEVEL ? LZ4_compress_default(in, out, length, room)
                                                           : LZ4_compress_HC(in, out, length, room, (int)part->level));
    checksum = htobe64(XXH64(out, bytes, 0));
    memcpy(part->out, &checksum, sizeof checksum);
    return bytes ? bytes + sizeof checksum : 0;
}

static size_t to_lzma(rnt_compressor *compressor, const squeeze *part)
{
    (void)compressor;
    lzma_options_lzma options;
    lzma_lzma_preset(&options, part->level);
    options.dict_size = RNT_MIN(options.dict_size, RNT_MAX((uint32_t)part->length, LZMA_DICT_SIZE_MIN));
    lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    size_t bytes = 0;
    lzma_ret result = lzma_stream_buffer_encode(filters, LZMA_CHECK_CRC32, NULL, part->in, part->length, part->out,
                                                &bytes, part->room);
    return result == LZMA_OK ? bytes : result == LZMA_MEM_ERROR ? OUT_OF_MEMORY : 0;
}

static const struct encoder {
    const codec *codec;
    size_t (*compress)(rnt_compressor *compressor, const squeeze *part);
    unsigned algorithm, max_level;
    unsigned scale; /* the codec's levels in one of ROOT's */
} encoders[] = {
    [RNT_CODEC_ZSTD] = {&codecs[0], to_zstd, 5, 19, 2},
    [RNT_CODEC_ZLIB] = {&codecs[1], to_zlib, 1, 9, 1},
    [RNT_CODEC_LZ4] = {&codecs[2], to_lz4, 4, 9, 1},
    [RNT_CODEC_LZMA] = {&codecs[4], to_lzma, 2, 9, 1},
};

void rnt_compressor_clear(rnt_compressor *compressor)
{
    ZSTD_freeCCtx(compressor->zstd);
    libdeflate_free_compressor(compressor->deflate);
    *compressor = (rnt_compressor){0};
}

rnt_status rnt_compression_settle(rnt_compression *compression, rnt_error *err)
{
    if ((size_t)compression->codec >= RNT_COUNT(encoders))
        return rnt_fail(err, RNT_EINVAL, "unknown codec %u", compression->codec);
    compression->codec = compression->codec ? compression->codec : RNT_CODEC_ZSTD;
    compression->level = compression->level ? compression->level : 1;
    const struct encoder *encoder = &encoders[compression->codec];
    if (encoder->codec && compression->level > encoder->max_level)
        return rnt_fail(err, RNT_EINVAL, "the levels of %s run from 1 to %u", encoder->codec->name, encoder->max_level);
    return RNT_OK;
}

uint32_t rnt_compression_setting(rnt_compression compression)
{
    const struct encoder *encoder = &encoders[compression.codec];
    if (!encoder->codec)
        return 0;
    return 100 * encoder->algorithm + RNT_MIN((uint32_t)rnt_divide_up(compression.level, encoder->scale), 9U);
}

rnt_compression rnt_compression_of_setting(uint32_t setting)
{
    rnt_codec id = setting % 100 ? RNT_CODEC_ZLIB : RNT_CODEC_NONE;
    for (rnt_codec other = RNT_CODEC_ZSTD; setting % 100 && other < RNT_COUNT(encoders); other++)
        id = encoders[other].algorithm == setting / 100 ? other : id;
    return (rnt_compression){id, RNT_MIN(setting % 100, 9U) * encoders[id].scale};
}

rnt_status rnt_block_compress(rnt_compressor *compressor, rnt_compression compression, const void *data, size_t length,
                              size_t n_planes, rnt_buf *out, rnt_error *err)
{
    enum { SLACK_BYTES = 1024 }; /* the libraries want more room than they use */
    const struct encoder *encoder = &encoders[compression.codec];
    size_t start = out->bytes, done = 0;
    while (encoder->codec && done < length) {
        squeeze part = {.in = (const uint8_t *)data + done,
                        .length = RNT_MIN(length - done, (size_t)MAX_CHUNK_BYTES),
                        .plane_bytes = length / n_planes,
                        .level = compression.level};
        part.room = part.length + SLACK_BYTES;
        uint8_t *header = rnt_buf_extend(out, CHUNK_HEADER_BYTES + part.room);
        RNT_TRY_ALLOC(header, err);
        part.out = header + CHUNK_HEADER_BYTES;
        size_t bytes = encoder->compress(compressor, &part);
        RNT_TRY_ALLOC(bytes != OUT_OF_MEMORY, err);
        if (!bytes || CHUNK_HEADER_BYTES + bytes >= part.length)
            break;
        memcpy(header, encoder->codec->tag, 3);
        memcpy(header + 3, &bytes, 3);
        memcpy(header + 6, &part.length, 3);
        out->bytes -= part.room - bytes;
        done += part.length;
    }
    if (done < length) {
        out->bytes = start;
        RNT_TRY_ALLOC(rnt_buf_append(out, data, length), err);
    }
    return RNT_OK;
}
