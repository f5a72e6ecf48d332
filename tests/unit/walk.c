#include "walk.h"

#include "base/arith.h"
#include "base/scope.h"

#include <stdio.h>
#include <string.h>

RNT_DEFINE_AUTO(rnt_file, rnt_file_close)
RNT_DEFINE_AUTO(rnt_listing, rnt_listing_close)
RNT_DEFINE_AUTO(rnt_tree, rnt_tree_close)

static bool note(walk *how, rnt_status status, const rnt_error *err)
{
    if (status != RNT_OK && !how->n_failures++) {
        how->first_status = status;
        how->first_error = *err;
    }
    return status == RNT_OK;
}

static rnt_status read_part(rnt_file *file, uint64_t offset, uint64_t end, size_t step, rnt_buf *out, rnt_error *err)
{
    for (size_t got; offset < end; offset += got) {
        size_t bytes = RNT_MIN(step, end - offset);
        void *room = rnt_buf_extend(out, bytes);
        RNT_TRY_ALLOC(room, err);
        RNT_TRY(rnt_file_read(file, offset, room, bytes, &got, err));
        if (got != bytes)
            abort();
    }
    return RNT_OK;
}

static rnt_status read_file(rnt_tree *tree, rnt_id id, const walk *how, rnt_buf *out, rnt_error *err)
{
    RNT_AUTO(rnt_file) *file = NULL;
    RNT_TRY(rnt_file_open(tree, id, how->file_flags, &file, err));
    size_t step = how->read_bytes ? how->read_bytes : RNT_MIB;
    uint64_t size = rnt_file_bytes(file), head = how->max_file_bytes ? RNT_MIN(how->max_file_bytes / 2, size) : size;
    RNT_TRY(read_part(file, 0, head, step, out, err));
    return read_part(file, RNT_MAX(head, size - head), size, step, out, err);
}

static void walk_directory(rnt_tree *tree, rnt_id id, const char *prefix, walk *how)
{
    rnt_error error;
    RNT_AUTO(rnt_listing) *listing = NULL;
    if (!note(how, rnt_listing_open(tree, id, &listing, &error), &error))
        return;
    for (size_t i = 0; i < listing->n_entries; i++) {
        const rnt_entry *entry = &listing->entries[i];
        bool is_directory = rnt_node_is_directory(entry->stat.kind);
        char path[1024];
        snprintf(path, sizeof path, "%s%s%s", prefix, entry->name, is_directory ? "/" : "");
        RNT_AUTO_BUF bytes = {0};
        if (is_directory) {
            walk_directory(tree, entry->stat.id, path, how);
        } else if (note(how, read_file(tree, entry->stat.id, how, &bytes, &error), &error)) {
            how->n_files++;
            if (how->visit)
                how->visit(how->context, path, &entry->stat, &bytes);
        }
    }
}

void walk_tree(rnt_tree *tree, walk *how)
{
    walk_directory(tree, RNT_ROOT_ID, "", how);
}

void walk_sources(const char *const *sources, size_t n_sources, const rnt_options *options, walk *how)
{
    rnt_error error;
    RNT_AUTO(rnt_tree) *tree = NULL;
    if (note(how, rnt_tree_open(sources, n_sources, options, &tree, &error), &error))
        walk_tree(tree, how);
}

uint64_t read_metric(rnt_tree *tree, const char *path, const char *name)
{
    rnt_stat status;
    RNT_AUTO_BUF text = {0};
    char key[64];
    snprintf(key, sizeof key, "\n%s ", name);
    if (rnt_tree_lookup(tree, RNT_ROOT_ID, path, &status, NULL) != RNT_OK || !rnt_buf_fill(&text, '\n', 1) ||
        read_file(tree, status.id, &(walk){0}, &text, NULL) != RNT_OK || !rnt_buf_fill(&text, 0, 1))
        abort();
    const char *line = strstr(text.data, key);
    return line ? strtoull(line + strlen(key), NULL, 10) : UINT64_MAX;
}

void load_file(const char *path, rnt_buf *out)
{
    FILE *file = fopen(path, "rb");
    char block[4096];
    for (size_t got; file && (got = fread(block, 1, sizeof block, file));)
        rnt_buf_append(out, block, got);
    if (!file || fclose(file) != 0 || out->failed)
        abort();
}

void save_file(const char *path, const void *data, size_t bytes)
{
    /* Truncating a file makes some filesystems write it out at once. */
    unlink(path);
    FILE *file = fopen(path, "wb");
    if (!file || (bytes && fwrite(data, 1, bytes, file) != bytes) || fclose(file) != 0)
        abort();
}
