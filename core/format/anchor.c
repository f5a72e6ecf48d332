#include "format/anchor.h"

#include "base/cursor.h"
#include "codec/checksum.h"
#include "format/put.h"

enum { PREFIX_BYTES = 6 }; /* the byte count and class version of a ROOT object */

static rnt_link parse_link(rnt_cursor *cur)
{
    rnt_link link;
    link.offset = rnt_cursor_be64(cur);
    link.stored_bytes = rnt_cursor_be64(cur);
    link.length = rnt_cursor_be64(cur);
    return link;
}

static rnt_status fail_prerelease(rnt_error *err)
{
    return rnt_fail(err, RNT_EUNSUPPORTED,
                    "written in a pre-release RNTuple format (before ROOT 6.34), which is not supported; "
                    "write it again with ROOT 6.34 or later");
}

rnt_status rnt_anchor_load(rnt_meta *meta, const rnt_anchor_place *place, rnt_anchor *out, rnt_error *err)
{
    if (place->prerelease)
        return fail_prerelease(err);
    if (place->link.length < RNT_ANCHOR_BYTES || place->link.length > UINT16_MAX)
        return rnt_fail(err, RNT_ECORRUPT, "malformed anchor");
    RNT_AUTO_BUF bytes = {0};
    RNT_TRY_IN(rnt_meta_load(meta, &place->link, 1, 0, &bytes, err), err, "anchor");
    rnt_cursor object = rnt_cursor_over(bytes.data, bytes.bytes);
    rnt_cursor_take(&object, PREFIX_BYTES);
    rnt_cursor cur = rnt_cursor_take(&object, object.left - RNT_CHECKSUM_BYTES);
    if (rnt_checksum(cur.at, cur.left) != (place->bare ? rnt_cursor_le64(&object) : rnt_cursor_be64(&object)))
        return rnt_fail(err, RNT_ECORRUPT, "anchor checksum mismatch");

    for (int i = 0; i < 4; i++)
        out->version[i] = rnt_cursor_be16(&cur);
    out->header = parse_link(&cur);
    out->footer = parse_link(&cur);
    out->max_key_bytes = rnt_cursor_be64(&cur);
    if (out->version[0] == 0)
        return fail_prerelease(err);
    if (out->version[0] != 1)
        return rnt_fail(err, RNT_EUNSUPPORTED, "format epoch %u is not supported", out->version[0]);
    return RNT_OK;
}

static void put_link(rnt_buf *buf, const rnt_link *link)
{
    rnt_put_be64(buf, link->offset);
    rnt_put_be64(buf, link->stored_bytes);
    rnt_put_be64(buf, link->length);
}

void rnt_anchor_put(rnt_buf *buf, const rnt_anchor *anchor, bool bare)
{
    enum { BYTE_COUNT_FLAG = 0x40000000, CLASS_VERSION = 2 };
    rnt_put_be32(buf, BYTE_COUNT_FLAG | (RNT_ANCHOR_BYTES - RNT_CHECKSUM_BYTES - 4));
    rnt_put_be16(buf, CLASS_VERSION);
    size_t start = buf->bytes;
    for (int i = 0; i < 4; i++)
        rnt_put_be16(buf, anchor->version[i]);
    put_link(buf, &anchor->header);
    put_link(buf, &anchor->footer);
    rnt_put_be64(buf, anchor->max_key_bytes);
    if (!buf->failed)
        (bare ? rnt_put_le64 : rnt_put_be64)(buf, rnt_checksum((const char *)buf->data + start, buf->bytes - start));
}
