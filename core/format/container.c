#include "format/container.h"

#include "base/bounds.h"
#include "format/tfile.h"

enum { BARE_NAME_OFFSET = 89, HEAD_BYTES = 512 };

typedef struct scan {
    rnt_meta *meta;
    rnt_container *container;
    uint64_t unread_bytes; /* key lists do not overlap, so this runs out only if directories contain each other */
} scan;

void rnt_container_clear(rnt_container *container)
{
    rnt_arena_clear(&container->arena);
    rnt_buf_clear(&container->ntuples);
}

static rnt_status add_ntuple(rnt_container *container, const rnt_key_path *parent, rnt_text name,
                             rnt_anchor_place anchor, rnt_error *err)
{
    rnt_contained ntuple = {{parent, {rnt_arena_copy(&container->arena, name.data, name.bytes), name.bytes}}, anchor};
    RNT_TRY_ALLOC(ntuple.path.name.data && RNT_BUF_PUSH(&container->ntuples, ntuple), err);
    return RNT_OK;
}

/* By name, the highest cycle first, and then as listed. */
static int by_name_and_cycle(const void *a, const void *b)
{
    const rnt_tfile_key *first = a, *second = b;
    int order = rnt_text_compare(first->name, second->name);
    order = order ? order : second->cycle - first->cycle;
    return order ? order : (first->name.data > second->name.data) - (first->name.data < second->name.data);
}

static rnt_status scan_directory(scan *state, uint64_t offset, const rnt_key_path *path, unsigned depth,
                                 rnt_error *err);

static rnt_status visit_key(scan *state, const rnt_tfile_key *key, const rnt_key_path *parent, unsigned depth,
                            rnt_error *err)
{
    rnt_container *container = state->container;
    uint64_t payload = key->seek_key + key->key_bytes;
    bool prerelease = rnt_text_is(key->class_name, "ROOT::Experimental::RNTuple");
    if (prerelease || rnt_text_is(key->class_name, "ROOT::RNTuple")) {
        rnt_link link = {payload, key->total_bytes - key->key_bytes, key->length};
        return add_ntuple(container, parent, key->name, (rnt_anchor_place){.link = link, .prerelease = prerelease},
                          err);
    }
    container->has_ttree |= rnt_text_is(key->class_name, "TTree") || rnt_text_is(key->class_name, "TNtuple") ||
                            rnt_text_is(key->class_name, "TNtupleD");
    if (!rnt_text_is(key->class_name, "TDirectory") && !rnt_text_is(key->class_name, "TDirectoryFile"))
        return RNT_OK;
    rnt_key_path *path = rnt_arena_alloc(&container->arena, 1, sizeof *path);
    const char *name = rnt_arena_copy(&container->arena, key->name.data, key->name.bytes);
    RNT_TRY_ALLOC(path && name, err);
    *path = (rnt_key_path){parent, {name, key->name.bytes}};
    RNT_TRY_IN(scan_directory(state, payload, path, depth + 1, err), err, "directory %s", name);
    return RNT_OK;
}

static rnt_status scan_directory(scan *state, uint64_t offset, const rnt_key_path *path, unsigned depth, rnt_error *err)
{
    if (depth > RNT_MAX_DEPTH)
        return rnt_fail(err, RNT_EUNSUPPORTED, "directories nest deeper than the limit of %u", RNT_MAX_DEPTH);
    RNT_AUTO_BUF bytes = {0};
    RNT_TRY(rnt_meta_peek(state->meta, offset, RNT_TFILE_DIRECTORY_BYTES, &bytes, err));
    rnt_cursor cur = rnt_cursor_over(bytes.data, bytes.bytes);
    rnt_tfile_directory directory = rnt_tfile_directory_parse(&cur);
    RNT_TRY(rnt_cursor_check(&cur, "directory record", err));
    if (!directory.seek_keys)
        return RNT_OK;
    if (directory.keys_bytes > state->unread_bytes)
        return rnt_fail(err, RNT_ECORRUPT, "the key lists are larger than the file");
    state->unread_bytes -= directory.keys_bytes;

    RNT_TRY_IN(rnt_meta_peek(state->meta, directory.seek_keys, directory.keys_bytes, &bytes, err), err, "key list");
    cur = rnt_cursor_over(bytes.data, bytes.bytes);
    rnt_tfile_key_parse(&cur);
    RNT_AUTO_BUF list = {0};
    for (uint32_t left = rnt_cursor_be32(&cur); left && !cur.failed; left--) {
        rnt_tfile_key key = rnt_tfile_key_parse(&cur);
        RNT_TRY_ALLOC(RNT_BUF_PUSH(&list, key), err);
    }
    RNT_TRY(rnt_cursor_check(&cur, "key list", err));

    rnt_tfile_key *keys = list.data;
    size_t n_keys = RNT_BUF_COUNT(&list, rnt_tfile_key);
    if (keys)
        qsort(keys, n_keys, sizeof *keys, by_name_and_cycle);
    for (size_t i = 0; keys && i < n_keys; i++)
        if (!i || rnt_text_compare(keys[i].name, keys[i - 1].name) != 0)
            RNT_TRY(visit_key(state, &keys[i], path, depth, err));
    return RNT_OK;
}

static rnt_status fail_unclosed(rnt_error *err)
{
    return rnt_fail(err, RNT_ECORRUPT, "the file was never closed: its writer is still running or was killed");
}

static rnt_status scan_tfile(rnt_meta *meta, rnt_cursor cur, rnt_container *out, rnt_error *err)
{
    rnt_tfile_header header = rnt_tfile_header_parse(&cur);
    uint64_t size = meta->storage->bytes;
    if (cur.failed)
        return rnt_fail(err, RNT_ECORRUPT, "the file is truncated inside its header");
    if (header.end > size)
        return rnt_fail(err, RNT_ECORRUPT, "the file is truncated: it has %" PRIu64 " of its %" PRIu64 " bytes", size,
                        header.end);
    scan state = {.meta = meta, .container = out, .unread_bytes = size};
    RNT_TRY(scan_directory(&state, (uint64_t)header.begin + header.name_bytes, NULL, 0, err));
    return !header.seek_free && !out->ntuples.bytes && !out->has_ttree ? fail_unclosed(err) : RNT_OK;
}

static rnt_status scan_bare(rnt_meta *meta, rnt_container *out, rnt_error *err)
{
    RNT_AUTO_BUF head = {0};
    RNT_TRY(rnt_meta_peek(meta, 0, UINT16_MAX, &head, err));
    rnt_cursor cur = rnt_cursor_over(head.data, head.bytes);
    rnt_cursor_take(&cur, BARE_NAME_OFFSET);
    rnt_text name = rnt_tfile_string_parse(&cur);
    if (cur.left < RNT_ANCHOR_BYTES)
        return rnt_fail(err, RNT_ECORRUPT, "the file is truncated inside its header");
    rnt_link link = {head.bytes - cur.left, RNT_ANCHOR_BYTES, RNT_ANCHOR_BYTES};
    return add_ntuple(out, NULL, name, (rnt_anchor_place){.link = link, .bare = true}, err);
}

rnt_status rnt_container_scan(rnt_meta *meta, rnt_container *out, rnt_error *err)
{
    if (!meta->storage->bytes)
        return rnt_fail(err, RNT_ECORRUPT, "the file is empty, not a ROOT file");
    RNT_AUTO_BUF head = {0};
    RNT_TRY(rnt_meta_peek(meta, 0, HEAD_BYTES, &head, err));
    if (head.bytes >= 4 && memcmp(head.data, "root", 4) == 0 && (head.bytes < 5 || !((const char *)head.data)[4]))
        return scan_tfile(meta, rnt_cursor_over(head.data, head.bytes), out, err);
    if (head.bytes >= 7 && memcmp(head.data, "rntuple", 7) == 0)
        return scan_bare(meta, out, err);
    /* RNTupleWriter::Recreate writes the first key at once and the header last. */
    static const char no_header[RNT_TFILE_HEADER_BYTES];
    if (head.bytes > sizeof no_header && memcmp(head.data, no_header, sizeof no_header) == 0)
        return rnt_fail(err, RNT_ECORRUPT, "not a ROOT file, or one that was never closed: its header is all zeros");
    return rnt_fail(err, RNT_ECORRUPT, "not a ROOT file");
}
