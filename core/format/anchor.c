#include "format/anchor.h"

#include "base/cursor.h"
#include "codec/checksum.h"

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
