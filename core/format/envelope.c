#include "format/envelope.h"

#include "codec/checksum.h"

enum { FLAG_NESTED_DEFERRED_COLUMNS = 1 << 0, LARGE_LOCATOR = 1 };

rnt_status rnt_envelope_parse(const rnt_buf *bytes, rnt_envelope_type type, rnt_envelope *out, rnt_error *err)
{
    rnt_cursor cur = rnt_cursor_over(bytes->data, bytes->bytes);
    uint64_t preamble = rnt_cursor_le64(&cur);
    out->payload = rnt_cursor_take(&cur, cur.left - RNT_CHECKSUM_BYTES);
    out->checksum = rnt_cursor_le64(&cur);
    RNT_TRY(rnt_cursor_check(&cur, "envelope", err));
    if (!rnt_checksum_follows(bytes->data, bytes->bytes - RNT_CHECKSUM_BYTES))
        return rnt_fail(err, RNT_ECORRUPT, "checksum mismatch");
    if (preamble != (bytes->bytes << 16 | type))
        return rnt_fail(err, RNT_ECORRUPT, "the envelope has the wrong type or length");
    return RNT_OK;
}

rnt_status rnt_feature_flags_parse(rnt_cursor *cur, rnt_error *err)
{
    uint64_t known = FLAG_NESTED_DEFERRED_COLUMNS;
    for (uint64_t first = 0;; first += 63, known = 0) {
        uint64_t word = rnt_cursor_le64(cur);
        uint64_t unknown = word & INT64_MAX & ~known;
        if (unknown)
            return rnt_fail(err, RNT_EUNSUPPORTED, "unknown feature flag %" PRIu64 ": the file needs a newer reader",
                            first + (unsigned)__builtin_ctzll(unknown));
        if (word <= INT64_MAX)
            return rnt_cursor_check(cur, "feature flags", err);
    }
}

rnt_status rnt_locator_parse(rnt_cursor *cur, rnt_link *out, rnt_error *err)
{
    uint32_t head = rnt_cursor_le32(cur);
    if (head <= INT32_MAX) {
        out->stored_bytes = head;
        out->offset = rnt_cursor_le64(cur);
        return rnt_cursor_check(cur, "locator", err);
    }
    head = -head;
    if (head >> 24 != LARGE_LOCATOR)
        return rnt_fail(err, RNT_EUNSUPPORTED, "locator type %u is not supported: the data is not in this file",
                        head >> 24);
    rnt_cursor payload = rnt_cursor_take(cur, (uint64_t)(head & 0xFFFF) - sizeof head);
    out->stored_bytes = rnt_cursor_le64(&payload);
    out->offset = rnt_cursor_le64(&payload);
    return rnt_cursor_check(&payload, "locator", err);
}

static void patch(rnt_buf *buf, size_t at, uint64_t value)
{
    if (!buf->failed)
        memcpy((char *)buf->data + at, &value, sizeof value);
}

void rnt_envelope_begin(rnt_buf *buf)
{
    rnt_put_le64(buf, 0);
}

uint64_t rnt_envelope_end(rnt_buf *buf, rnt_envelope_type type)
{
    patch(buf, 0, (buf->bytes + RNT_CHECKSUM_BYTES) << 16 | type);
    uint64_t checksum = buf->failed ? 0 : rnt_checksum(buf->data, buf->bytes);
    rnt_put_le64(buf, checksum);
    return checksum;
}

size_t rnt_record_frame_begin(rnt_buf *buf)
{
    size_t start = buf->bytes;
    rnt_put_le64(buf, 0);
    return start;
}

size_t rnt_list_frame_begin(rnt_buf *buf, uint32_t n_items)
{
    size_t start = rnt_record_frame_begin(buf);
    rnt_put_le32(buf, n_items);
    return start;
}

void rnt_record_frame_end(rnt_buf *buf, size_t start)
{
    patch(buf, start, buf->bytes - start);
}

void rnt_list_frame_end(rnt_buf *buf, size_t start)
{
    patch(buf, start, start - buf->bytes);
}

void rnt_string_put(rnt_buf *buf, rnt_text text)
{
    rnt_put_le32(buf, (uint32_t)text.bytes);
    rnt_buf_append(buf, text.data, text.bytes);
}

void rnt_locator_put(rnt_buf *buf, uint64_t offset, uint64_t stored_bytes)
{
    rnt_put_le32(buf, (uint32_t)stored_bytes);
    rnt_put_le64(buf, offset);
}
