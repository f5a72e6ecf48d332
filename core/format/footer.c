#include "format/footer.h"

static rnt_status parse_group(rnt_cursor cur, rnt_cluster_group *out, rnt_error *err)
{
    out->first_entry = rnt_cursor_le64(&cur);
    out->n_entries = rnt_cursor_le64(&cur);
    out->n_clusters = rnt_cursor_le32(&cur);
    out->page_list.length = rnt_cursor_le64(&cur);
    return rnt_locator_parse(&cur, &out->page_list, err);
}

static rnt_status parse_attribute_set(rnt_cursor cur, rnt_arena *arena, rnt_attribute_set *out, rnt_error *err)
{
    out->major_version = rnt_cursor_le16(&cur);
    rnt_cursor_le16(&cur); /* a new minor version only adds fields */
    out->anchor.link.length = rnt_cursor_le32(&cur);
    RNT_TRY(rnt_locator_parse(&cur, &out->anchor.link, err));
    out->name = rnt_string_parse(&cur);
    RNT_TRY(rnt_cursor_check(&cur, "attribute set", err));
    RNT_TRY_ALLOC(out->name.data = rnt_arena_copy(arena, out->name.data, out->name.bytes), err);
    return RNT_OK;
}

rnt_status rnt_footer_parse(rnt_cursor payload, rnt_arena *arena, rnt_footer *out, rnt_error *err)
{
    *out = (rnt_footer){0};
    RNT_TRY(rnt_feature_flags_parse(&payload, err));
    out->header_checksum = rnt_cursor_le64(&payload);
    out->extension = rnt_record_frame_parse(&payload);
    rnt_cursor groups = rnt_list_frame_parse(&payload, 48, &out->n_groups);
    /* Format 1.0.0 ends here. */
    rnt_cursor sets = payload.left ? rnt_list_frame_parse(&payload, 32, &out->n_attribute_sets) : payload;
    RNT_TRY(rnt_cursor_check(&payload, "envelope", err));

    RNT_TRY_ALLOC(RNT_ARENA_NEW(arena, out->groups, out->n_groups) &&
                      RNT_ARENA_NEW(arena, out->attribute_sets, out->n_attribute_sets),
                  err);
    for (uint32_t i = 0; i < out->n_groups; i++)
        RNT_TRY_IN(parse_group(rnt_record_frame_parse(&groups), &out->groups[i], err), err, "cluster group %u", i);
    for (uint32_t i = 0; i < out->n_attribute_sets; i++)
        RNT_TRY(parse_attribute_set(rnt_record_frame_parse(&sets), arena, &out->attribute_sets[i], err));
    return RNT_OK;
}

void rnt_footer_put(rnt_buf *buf, const rnt_footer *footer)
{
    rnt_put_le64(buf, 0); /* no feature flag */
    rnt_put_le64(buf, footer->header_checksum);
    size_t extension = rnt_record_frame_begin(buf);
    for (int i = 0; i < 4; i++) /* uproot needs the lists even when they are empty */
        rnt_list_frame_end(buf, rnt_list_frame_begin(buf, 0));
    rnt_record_frame_end(buf, extension);

    size_t groups = rnt_list_frame_begin(buf, footer->n_groups);
    for (uint32_t i = 0; i < footer->n_groups; i++) {
        const rnt_cluster_group *group = &footer->groups[i];
        size_t record = rnt_record_frame_begin(buf);
        rnt_put_le64(buf, group->first_entry);
        rnt_put_le64(buf, group->n_entries);
        rnt_put_le32(buf, group->n_clusters);
        rnt_put_le64(buf, group->page_list.length);
        rnt_locator_put(buf, group->page_list.offset, group->page_list.stored_bytes);
        rnt_record_frame_end(buf, record);
    }
    rnt_list_frame_end(buf, groups);
    rnt_list_frame_end(buf, rnt_list_frame_begin(buf, 0));
}
