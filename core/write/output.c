#include "write/output.h"

#include "codec/checksum.h"
#include "write/options.h"

#include <sys/random.h>

enum {
    ROOT_VERSION = 63400,        /* the first that reads format 1 */
    FIRST_ROOMY_VERSION = 40000, /* since then, a directory has room for its wide form */
    BEGIN = 100,
    DIRECTORY_VERSION = 5,
    BLOB_KEY_BYTES = 42,
    NARROW_GAP_BYTES = 10,
    WIDE_GAP_BYTES = 18,
};

#define ANCHOR_CLASS "ROOT::RNTuple"

static uint32_t current_date(void)
{
    struct tm now = {.tm_year = 95, .tm_mday = 1};
    time_t seconds = time(NULL);
    localtime_r(&seconds, &now);
    return (uint32_t)(now.tm_year - 95) << 26 |
           (uint32_t)((now.tm_mon + 1) << 22 | now.tm_mday << 17 | now.tm_hour << 12 | now.tm_min << 6 | now.tm_sec);
}

/* A key of the top directory, at the end of the file, with `length` raw bytes behind it. */
static rnt_tfile_key make_key(const rnt_output *output, const char *class_name, const char *name, const char *title,
                              size_t length)
{
    rnt_tfile_key key = {.length = (uint32_t)length,
                         .date = output->date,
                         .cycle = 1,
                         .seek_key = output->file.end,
                         .seek_directory = output->directory.seek_directory,
                         .class_name = rnt_text_of(class_name),
                         .name = rnt_text_of(name),
                         .title = rnt_text_of(title)};
    key.key_bytes = (uint16_t)rnt_tfile_key_bytes(&key);
    key.total_bytes = key.key_bytes + key.length;
    return key;
}

static rnt_status append(rnt_output *output, const rnt_buf *bytes, rnt_error *err)
{
    RNT_TRY_ALLOC(!bytes->failed, err);
    return rnt_outfile_append(&output->file, bytes->data, bytes->bytes, err);
}

static rnt_status patch(rnt_output *output, uint64_t offset, const rnt_buf *bytes, rnt_error *err)
{
    RNT_TRY_ALLOC(!bytes->failed, err);
    return rnt_outfile_patch(&output->file, offset, bytes->data, bytes->bytes, err);
}

static rnt_status append_record(rnt_output *output, const rnt_tfile_key *key, const rnt_buf *payload, rnt_error *err)
{
    RNT_AUTO_BUF bytes = {0};
    rnt_tfile_key_put(&bytes, key);
    RNT_TRY(append(output, &bytes, err));
    return append(output, payload, err);
}

/* The header and the directory's fields stay zero until the commit. */
static rnt_status start_tfile(rnt_output *output, rnt_error *err)
{
    static const uint8_t empty_list[] = {0x40, 0, 0, 0x11, 0, 5, 0, 1, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0};
    RNT_AUTO_BUF bytes = {0};
    rnt_buf_fill(&bytes, 0, BEGIN);
    RNT_TRY(append(output, &bytes, err));

    bytes.bytes = 0;
    rnt_tfile_string_put(&bytes, rnt_text_of(output->file.name));
    rnt_tfile_string_put(&bytes, rnt_text_of(""));
    rnt_buf_fill(&bytes, 0, RNT_TFILE_DIRECTORY_BYTES);
    rnt_tfile_key top = make_key(output, "TFile", output->file.name, "", bytes.bytes);
    RNT_TRY(append_record(output, &top, &bytes, err));
    uint32_t name_bytes = top.total_bytes - RNT_TFILE_DIRECTORY_BYTES;
    output->directory = (rnt_tfile_directory){
        .version = DIRECTORY_VERSION, .created = output->date, .name_bytes = name_bytes, .seek_directory = BEGIN};

    bytes.bytes = 0;
    rnt_buf_append(&bytes, empty_list, sizeof empty_list);
    rnt_tfile_key info = make_key(output, "TList", "StreamerInfo", "Doubly linked list", bytes.bytes);
    output->header = (rnt_tfile_header){.version = ROOT_VERSION,
                                        .begin = BEGIN,
                                        .name_bytes = name_bytes,
                                        .compression = rnt_compression_setting(output->options.compression),
                                        .seek_info = info.seek_key,
                                        .info_bytes = info.total_bytes};
    output->header_uuid[1] = 1;
    (void)!getrandom(output->header_uuid + 2, RNT_UUID_BYTES - 2, 0); /* zeros will do */
    memcpy(output->directory_uuid, output->header_uuid, RNT_UUID_BYTES);
    return append_record(output, &info, &bytes, err);
}

static void take_uuid(rnt_cursor *cur, uint8_t *out)
{
    for (int i = 0; i < RNT_UUID_BYTES; i++)
        out[i] = rnt_cursor_u8(cur);
}

static rnt_status check_record(const rnt_output *output, const rnt_cursor *cur, const char *what, rnt_error *err)
{
    RNT_TRY_IN(rnt_cursor_check(cur, what, err), err, "%s", output->file.path);
    return RNT_OK;
}

/* Reads a record into `bytes` and steps over its key. */
static rnt_status load_record(rnt_output *output, uint64_t offset, uint32_t size, rnt_buf *bytes, rnt_cursor *out,
                              rnt_error *err)
{
    RNT_TRY(rnt_outfile_read(&output->file, offset, size, bytes, err));
    *out = rnt_cursor_over(bytes->data, bytes->bytes);
    rnt_tfile_key_parse(out);
    return RNT_OK;
}

static rnt_status load_keys(rnt_output *output, rnt_error *err)
{
    if (!output->directory.seek_keys)
        return RNT_OK;
    RNT_AUTO_BUF bytes = {0};
    rnt_cursor cur;
    RNT_TRY(load_record(output, output->directory.seek_keys, output->directory.keys_bytes, &bytes, &cur, err));
    output->n_old_keys = rnt_cursor_be32(&cur);
    rnt_cursor first = cur;
    for (uint32_t i = 0; i < output->n_old_keys && !cur.failed; i++) {
        rnt_tfile_key key = rnt_tfile_key_parse(&cur);
        if (!rnt_fits(key.seek_key, key.total_bytes, output->header.end))
            rnt_cursor_fail(&cur); /* the append would overwrite it */
    }
    RNT_TRY(check_record(output, &cur, "key list", err));
    RNT_TRY_ALLOC(rnt_buf_append(&output->old_keys, first.at, first.left - cur.left), err);
    return RNT_OK;
}

static rnt_status load_gaps(rnt_output *output, rnt_error *err)
{
    RNT_AUTO_BUF bytes = {0};
    rnt_cursor cur;
    RNT_TRY(load_record(output, output->header.seek_free, output->header.free_bytes, &bytes, &cur, err));
    output->header.n_free = 0;
    for (rnt_tfile_gap gap; gap = rnt_tfile_gap_parse(&cur), !cur.failed && gap.last < output->header.end;) {
        rnt_tfile_gap_put(&output->gaps, gap);
        output->header.n_free++;
    }
    return check_record(output, &cur, "list of free segments", err);
}

static uint64_t directory_offset(const rnt_output *output)
{
    return (uint64_t)output->header.begin + output->header.name_bytes;
}

static rnt_status load_tfile(rnt_output *output, rnt_error *err)
{
    rnt_outfile *file = &output->file;
    RNT_AUTO_BUF bytes = {0};
    RNT_TRY(rnt_outfile_read(file, 0, RNT_MIN(file->end, (uint64_t)RNT_TFILE_HEADER_BYTES), &bytes, err));
    if (bytes.bytes < RNT_TFILE_HEADER_BYTES || memcmp(bytes.data, "root", 5) != 0)
        return rnt_fail(err, RNT_ECORRUPT, "%s: not a ROOT file, so nothing can be appended", file->path);
    rnt_cursor cur = rnt_cursor_over(bytes.data, bytes.bytes);
    output->header = rnt_tfile_header_parse(&cur);
    take_uuid(&cur, output->header_uuid);
    if (!output->header.seek_free)
        return rnt_fail(err, RNT_ECORRUPT, "%s: the file was never closed: its writer is still running or was killed",
                        file->path);
    if (output->header.end > file->end)
        return rnt_fail(err, RNT_ECORRUPT, "%s: the file is truncated", file->path);
    file->written_back = file->end = output->header.end;

    RNT_TRY(rnt_outfile_read(file, directory_offset(output), RNT_TFILE_DIRECTORY_BYTES, &bytes, err));
    cur = rnt_cursor_over(bytes.data, bytes.bytes);
    output->directory = rnt_tfile_directory_parse(&cur);
    take_uuid(&cur, output->directory_uuid);
    if (output->directory.seek_directory != output->header.begin)
        rnt_cursor_fail(&cur);
    RNT_TRY(check_record(output, &cur, "directory record", err));
    if (output->header.version < FIRST_ROOMY_VERSION || output->header.begin < RNT_TFILE_HEADER_BYTES)
        return rnt_fail(err, RNT_EUNSUPPORTED, "%s: a file from before ROOT 4 cannot be appended to", file->path);
    RNT_TRY(load_keys(output, err));
    return load_gaps(output, err);
}

rnt_status rnt_output_open(const char *path, const rnt_write_options *options, rnt_output **out, rnt_error *err)
{
    RNT_AUTO(rnt_output) *output = malloc(sizeof *output);
    RNT_TRY_ALLOC(output, err);
    *output = (rnt_output){.file = RNT_OUTFILE_INIT, .date = current_date()};
    RNT_TRY(rnt_write_options_settle(options, &output->options, err));
    RNT_TRY(rnt_outfile_open(&output->file, path, &output->options, &output->metrics, err));
    if (output->options.mode != RNT_WRITE_BARE)
        RNT_TRY(output->file.existed ? load_tfile(output, err) : start_tfile(output, err));
    *out = RNT_MOVE(output);
    return RNT_OK;
}

void rnt_output_close(rnt_output *output)
{
    if (!output)
        return;
    rnt_outfile_clear(&output->file);
    rnt_buf_clear(&output->old_keys);
    rnt_buf_clear(&output->new_keys);
    rnt_buf_clear(&output->gaps);
    free(output);
}

static void put_bare_head(rnt_buf *buf, const rnt_output *output, const rnt_anchor *anchor)
{
    rnt_buf_append(buf, "rntuple", 7);
    rnt_put_be32(buf, ROOT_VERSION);
    rnt_put_be32(buf, 1); /* the version of the container */
    rnt_put_be32(buf, rnt_compression_setting(output->options.compression));
    rnt_anchor_put(buf, &(rnt_anchor){0}, true); /* a placeholder, without a checksum */
    buf->bytes -= buf->failed ? 0 : RNT_CHECKSUM_BYTES;
    rnt_tfile_string_put(buf, output->name);
    rnt_anchor_put(buf, anchor, true);
}

/* The key with the highest cycle of the ntuple's name; its cycle is 0 if there is none. */
static rnt_tfile_key find_key(const rnt_output *output, const rnt_buf *keys)
{
    rnt_tfile_key found = {0};
    for (rnt_cursor cur = rnt_cursor_over(keys->data, keys->bytes); cur.left;) {
        rnt_tfile_key key = rnt_tfile_key_parse(&cur);
        if (key.cycle > found.cycle && rnt_text_compare(key.name, output->name) == 0)
            found = key;
    }
    return found;
}

rnt_status rnt_output_begin_ntuple(rnt_output *output, const char *name, rnt_error *err)
{
    const char *path = output->file.path;
    output->name = rnt_text_of(name);
    if (output->options.mode == RNT_WRITE_BARE) {
        if (output->file.end)
            return rnt_fail(err, RNT_EINVAL, "%s: a bare container holds only one ntuple", path);
        RNT_AUTO_BUF head = {0};
        put_bare_head(&head, output, &(rnt_anchor){0});
        return append(output, &head, err);
    }
    if (find_key(output, &output->new_keys).cycle)
        return rnt_fail(err, RNT_EINVAL, "%s: two ntuples would have the name %s", path, name);
    rnt_tfile_key old = find_key(output, &output->old_keys);
    if (old.cycle && (!rnt_text_is(old.class_name, ANCHOR_CLASS) || old.cycle >= INT16_MAX))
        return rnt_fail(err, RNT_EINVAL, "%s: the name %s is taken by a %.*s", path, name, (int)old.class_name.bytes,
                        old.class_name.data);
    if (old.cycle && !output->options.replace)
        return rnt_fail(err, RNT_EEXIST, "%s: the ntuple %s exists already", path, name);
    output->cycle = (uint16_t)(old.cycle + 1);
    return RNT_OK;
}

/* Readers never look at RBlob keys, but ROOT steps over them when it recovers a file. */
static rnt_status close_blob(rnt_output *output, rnt_error *err)
{
    if (!output->blob)
        return RNT_OK;
    rnt_tfile_key key = make_key(output, "RBlob", "", "", output->file.end - output->blob - BLOB_KEY_BYTES);
    key.seek_key = output->blob;
    output->blob = 0;
    RNT_AUTO_BUF bytes = {0};
    rnt_tfile_key_put(&bytes, &key);
    return patch(output, key.seek_key, &bytes, err);
}

rnt_status rnt_output_store(rnt_output *output, const void *data, size_t bytes, uint64_t *offset, rnt_error *err)
{
    rnt_outfile *file = &output->file;
    if (bytes > RNT_MAX_KEY_BYTES)
        return rnt_fail(err, RNT_EUNSUPPORTED, "%s: a page or envelope of %zu bytes passes the limit of %" PRIu64,
                        file->path, bytes, RNT_MAX_KEY_BYTES);
    if (file->end + bytes - output->blob > RNT_MAX_KEY_BYTES)
        RNT_TRY(close_blob(output, err));
    if (!output->blob && output->options.mode != RNT_WRITE_BARE) {
        output->blob = file->end;
        RNT_TRY(rnt_outfile_append(file, (char[BLOB_KEY_BYTES]){0}, BLOB_KEY_BYTES, err));
    }
    *offset = file->end;
    return rnt_outfile_append(file, data, bytes, err);
}

rnt_status rnt_output_end_ntuple(rnt_output *output, const rnt_anchor *anchor, rnt_error *err)
{
    RNT_AUTO_BUF bytes = {0};
    if (output->options.mode == RNT_WRITE_BARE) {
        put_bare_head(&bytes, output, anchor);
        return patch(output, 0, &bytes, err);
    }
    RNT_TRY(close_blob(output, err));
    rnt_anchor_put(&bytes, anchor, false);
    rnt_tfile_key key = make_key(output, ANCHOR_CLASS, output->name.data, "", bytes.bytes);
    key.cycle = output->cycle;
    rnt_tfile_key_put(&output->new_keys, &key);
    RNT_TRY_ALLOC(!output->new_keys.failed, err);
    output->n_new_keys++;
    return append_record(output, &key, &bytes, err);
}

static rnt_status append_key_list(rnt_output *output, rnt_error *err)
{
    RNT_AUTO_BUF list = {0};
    rnt_put_be32(&list, output->n_new_keys + output->n_old_keys);
    /* ROOT takes the first key with a name, so a new cycle goes in front. */
    rnt_buf_append(&list, output->new_keys.data, output->new_keys.bytes);
    rnt_buf_append(&list, output->old_keys.data, output->old_keys.bytes);
    rnt_tfile_key key = make_key(output, "", output->file.name, "", list.bytes);
    rnt_tfile_directory *directory = &output->directory;
    directory->modified = output->date;
    directory->seek_keys = key.seek_key;
    directory->keys_bytes = key.total_bytes;
    if (key.seek_key > RNT_TFILE_NARROW_LIMIT && directory->version <= RNT_TFILE_WIDE_RECORD)
        directory->version += RNT_TFILE_WIDE_RECORD;
    return append_record(output, &key, &list, err);
}

/* The last gap starts at the end of its own record, whose size depends on the form of that gap. */
static rnt_status append_gaps(rnt_output *output, rnt_error *err)
{
    const uint64_t step = RNT_TFILE_NARROW_LIMIT / 2;
    rnt_tfile_key key = make_key(output, "", output->file.name, "", output->gaps.bytes + NARROW_GAP_BYTES);
    if (key.seek_key + key.total_bytes >= RNT_TFILE_NARROW_LIMIT)
        key = make_key(output, "", output->file.name, "", output->gaps.bytes + WIDE_GAP_BYTES);
    rnt_tfile_header *header = &output->header;
    header->seek_free = key.seek_key;
    header->free_bytes = key.total_bytes;
    header->n_free++;
    header->end = key.seek_key + key.total_bytes;
    if (header->end > RNT_TFILE_NARROW_LIMIT && header->version < RNT_TFILE_WIDE_HEADER)
        header->version += RNT_TFILE_WIDE_HEADER;
    rnt_tfile_gap_put(&output->gaps, (rnt_tfile_gap){header->end, RNT_MAX(header->end / step + 1, 2U) * step});
    return append_record(output, &key, &output->gaps, err);
}

static rnt_status complete_tfile(rnt_output *output, rnt_error *err)
{
    rnt_outfile *file = &output->file;
    RNT_TRY(append_key_list(output, err));
    RNT_TRY(append_gaps(output, err));
    RNT_AUTO_BUF header = {0};
    RNT_AUTO_BUF directory = {0};
    rnt_tfile_header_put(&header, &output->header);
    rnt_tfile_directory_put(&directory, &output->directory);
    RNT_TRY_ALLOC(rnt_buf_append(&header, output->header_uuid, RNT_UUID_BYTES) &&
                      rnt_buf_append(&directory, output->directory_uuid, RNT_UUID_BYTES),
                  err);
    if (file->existed)
        RNT_TRY(rnt_outfile_sync(file, err));
    file->keep = true;
    RNT_TRY(patch(output, 0, &header, err));
    if (file->existed)
        RNT_TRY(rnt_outfile_sync(file, err));
    return patch(output, directory_offset(output), &directory, err);
}

rnt_status rnt_output_commit(rnt_output *output, rnt_error *err)
{
    if (output->options.mode != RNT_WRITE_BARE)
        RNT_TRY(complete_tfile(output, err));
    return rnt_outfile_publish(&output->file, err);
}
