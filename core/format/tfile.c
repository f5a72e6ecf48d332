#include "format/tfile.h"

#include <stdlib.h>

static uint64_t parse_offset(rnt_cursor *cur, bool wide)
{
    return wide ? rnt_cursor_be64(cur) : rnt_cursor_be32(cur);
}

rnt_text rnt_tfile_string_parse(rnt_cursor *cur)
{
    uint32_t bytes = rnt_cursor_u8(cur);
    return rnt_cursor_text(cur, bytes == 255 ? rnt_cursor_be32(cur) : bytes);
}

rnt_tfile_header rnt_tfile_header_parse(rnt_cursor *cur)
{
    rnt_tfile_header header;
    rnt_cursor_take(cur, 4);
    header.version = rnt_cursor_be32(cur);
    bool wide = header.version >= RNT_TFILE_WIDE_HEADER;
    header.begin = rnt_cursor_be32(cur);
    header.end = parse_offset(cur, wide);
    header.seek_free = parse_offset(cur, wide);
    header.free_bytes = rnt_cursor_be32(cur);
    header.n_free = rnt_cursor_be32(cur);
    header.name_bytes = rnt_cursor_be32(cur);
    rnt_cursor_u8(cur); /* the width again */
    header.compression = rnt_cursor_be32(cur);
    header.seek_info = parse_offset(cur, wide);
    header.info_bytes = rnt_cursor_be32(cur);
    return header;
}

rnt_tfile_directory rnt_tfile_directory_parse(rnt_cursor *cur)
{
    rnt_tfile_directory directory;
    directory.version = rnt_cursor_be16(cur);
    bool wide = directory.version > RNT_TFILE_WIDE_RECORD;
    directory.created = rnt_cursor_be32(cur);
    directory.modified = rnt_cursor_be32(cur);
    directory.keys_bytes = rnt_cursor_be32(cur);
    directory.name_bytes = rnt_cursor_be32(cur);
    directory.seek_directory = parse_offset(cur, wide);
    directory.seek_parent = parse_offset(cur, wide);
    directory.seek_keys = parse_offset(cur, wide);
    return directory;
}

rnt_tfile_key rnt_tfile_key_parse(rnt_cursor *cur)
{
    rnt_tfile_key key;
    key.total_bytes = rnt_cursor_be32(cur);
    bool wide = rnt_cursor_be16(cur) > RNT_TFILE_WIDE_RECORD;
    key.length = rnt_cursor_be32(cur);
    key.date = rnt_cursor_be32(cur);
    key.key_bytes = rnt_cursor_be16(cur);
    key.cycle = (uint16_t)abs((int16_t)rnt_cursor_be16(cur)); /* the sign marks a key to keep */
    key.seek_key = parse_offset(cur, wide);
    key.seek_directory = parse_offset(cur, wide) & UINT64_MAX >> 16; /* the top bits are no address */
    key.class_name = rnt_tfile_string_parse(cur);
    key.name = rnt_tfile_string_parse(cur);
    key.title = rnt_tfile_string_parse(cur);
    return key;
}
