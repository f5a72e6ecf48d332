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

rnt_tfile_gap rnt_tfile_gap_parse(rnt_cursor *cur)
{
    rnt_tfile_gap gap;
    bool wide = rnt_cursor_be16(cur) > RNT_TFILE_WIDE_RECORD;
    gap.first = parse_offset(cur, wide);
    gap.last = parse_offset(cur, wide);
    return gap;
}

static void put_offset(rnt_buf *buf, uint64_t offset, bool wide)
{
    if (wide)
        rnt_put_be64(buf, offset);
    else
        rnt_put_be32(buf, (uint32_t)offset);
}

void rnt_tfile_string_put(rnt_buf *buf, rnt_text text)
{
    rnt_put_u8(buf, (uint8_t)(text.bytes < 255 ? text.bytes : 255));
    if (text.bytes >= 255)
        rnt_put_be32(buf, (uint32_t)text.bytes);
    rnt_buf_append(buf, text.data, text.bytes);
}

static size_t string_bytes(rnt_text text)
{
    return text.bytes + (text.bytes < 255 ? 1 : 5);
}

void rnt_tfile_header_put(rnt_buf *buf, const rnt_tfile_header *header)
{
    bool wide = header->version >= RNT_TFILE_WIDE_HEADER;
    rnt_buf_append(buf, "root", 4);
    rnt_put_be32(buf, header->version);
    rnt_put_be32(buf, header->begin);
    put_offset(buf, header->end, wide);
    put_offset(buf, header->seek_free, wide);
    rnt_put_be32(buf, header->free_bytes);
    rnt_put_be32(buf, header->n_free);
    rnt_put_be32(buf, header->name_bytes);
    rnt_put_u8(buf, wide ? 8 : 4);
    rnt_put_be32(buf, header->compression);
    put_offset(buf, header->seek_info, wide);
    rnt_put_be32(buf, header->info_bytes);
}

void rnt_tfile_directory_put(rnt_buf *buf, const rnt_tfile_directory *directory)
{
    bool wide = directory->version > RNT_TFILE_WIDE_RECORD;
    rnt_put_be16(buf, directory->version);
    rnt_put_be32(buf, directory->created);
    rnt_put_be32(buf, directory->modified);
    rnt_put_be32(buf, directory->keys_bytes);
    rnt_put_be32(buf, directory->name_bytes);
    put_offset(buf, directory->seek_directory, wide);
    put_offset(buf, directory->seek_parent, wide);
    put_offset(buf, directory->seek_keys, wide);
}

size_t rnt_tfile_key_bytes(const rnt_tfile_key *key)
{
    return 34 + string_bytes(key->class_name) + string_bytes(key->name) + string_bytes(key->title);
}

void rnt_tfile_key_put(rnt_buf *buf, const rnt_tfile_key *key)
{
    rnt_put_be32(buf, key->total_bytes);
    rnt_put_be16(buf, RNT_TFILE_WIDE_RECORD + 4);
    rnt_put_be32(buf, key->length);
    rnt_put_be32(buf, key->date);
    rnt_put_be16(buf, key->key_bytes);
    rnt_put_be16(buf, key->cycle);
    rnt_put_be64(buf, key->seek_key);
    rnt_put_be64(buf, key->seek_directory);
    rnt_tfile_string_put(buf, key->class_name);
    rnt_tfile_string_put(buf, key->name);
    rnt_tfile_string_put(buf, key->title);
}

void rnt_tfile_gap_put(rnt_buf *buf, rnt_tfile_gap gap)
{
    bool wide = gap.last > RNT_TFILE_NARROW_LIMIT;
    rnt_put_be16(buf, wide ? RNT_TFILE_WIDE_RECORD + 1 : 1);
    put_offset(buf, gap.first, wide);
    put_offset(buf, gap.last, wide);
}
