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
