/* Reading a virtual file: the one path that every view and every user takes. */
#include "tree/folder.h"
#include "tree/lookout.h"

/* A smaller file stays in the pool even if a cache above holds it: its memory costs little, and other files, such as
 * its .npy, may want the same pages. */
#define MIN_ONCE_BYTES (8 * RNT_MIB)

struct rnt_file {
    rnt_unit *unit;
    rnt_content *content;
    bool owns_content;
    rnt_counters *counters; /* NULL if it serves no data */
    bool once;
    rnt_lookout lookout;
};

RNT_DEFINE_AUTO(rnt_file, rnt_file_close)

rnt_status rnt_file_open(rnt_tree *tree, rnt_id id, unsigned flags, rnt_file **out, rnt_error *err)
{
    RNT_AUTO(rnt_file) *file = malloc(sizeof *file);
    RNT_TRY_ALLOC(file, err);
    *file = (rnt_file){.lookout = {.loader = tree->context.loader,
                                   .sequential = flags & RNT_FILE_SEQUENTIAL,
                                   .streams = RNT_STREAMS_INIT}};
    rnt_node *node;
    RNT_TRY(rnt_unit_open_node(tree, id, &file->unit, &node, err));
    if (!node && id != RNT_FOLDER_METRICS_ID)
        return rnt_fail(err, RNT_EINVAL, "is a directory");
    RNT_TRY(rnt_unit_content(file->unit, node, &file->content, err));
    file->lookout.content = file->content;
    file->owns_content = !node || node->kind == RNT_NODE_METRICS;
    file->counters = file->owns_content || node->kind == RNT_NODE_SCHEMA ? NULL : &node->chain->counters;
    file->once = flags & RNT_FILE_ONCE && (file->lookout.sequential || file->content->bytes >= MIN_ONCE_BYTES);
    *out = RNT_MOVE(file);
    return RNT_OK;
}

void rnt_file_close(rnt_file *file)
{
    if (!file)
        return;
    rnt_lookout_clear(&file->lookout);
    if (file->owns_content)
        rnt_content_destroy(file->content);
    rnt_unit_auto(&file->unit);
    free(file);
}

uint64_t rnt_file_bytes(const rnt_file *file)
{
    return file->content->bytes;
}

uint64_t rnt_file_readahead_bytes(const rnt_file *file)
{
    return file->content->readahead_bytes;
}

void rnt_file_prefetch(rnt_file *file, uint64_t offset, uint64_t bytes)
{
    rnt_lookout_prefetch(&file->lookout, offset, bytes);
}

static rnt_status gather_extents(rnt_content *content, const rnt_read *read, rnt_gather *gather, rnt_error *err)
{
    RNT_AUTO_BUF scratch = {0};
    for (uint64_t at = read->offset; at < read->end;) {
        rnt_extent extent;
        RNT_TRY(content->locate(content, at, &scratch, &gather->holder, &extent, err));
        size_t bytes = RNT_MIN(extent.offset + extent.bytes, read->end) - at;
        if (extent.array) {
            bytes = RNT_MIN(bytes, RNT_STEP_BYTES);
            rnt_lookout_step(read, &extent, at, bytes, &gather->holder);
            RNT_TRY(rnt_slice_read(&extent.slice, at - extent.offset, bytes, gather, err));
        } else if (extent.literal) {
            memcpy(rnt_gather_extend(gather, bytes), (const char *)extent.literal + (at - extent.offset), bytes);
        } else {
            memset(rnt_gather_extend(gather, bytes), 0, bytes);
        }
        at += bytes;
    }
    return RNT_OK;
}

/* Starts `gather` and fills it. */
static rnt_status gather_read(rnt_file *file, uint64_t offset, void *buffer, size_t bytes, bool borrow,
                              rnt_gather *gather, rnt_error *err)
{
    rnt_gather_init(gather, file->lookout.loader, buffer, borrow, file->once);
    if (offset >= file->content->bytes || !bytes)
        return RNT_OK;
    rnt_read read = rnt_lookout_begin(&file->lookout, offset, offset + RNT_MIN(bytes, file->content->bytes - offset));
    RNT_TRY(gather_extents(file->content, &read, gather, err));
    rnt_count(file->counters, RNT_SZ_SERVED, gather->bytes);
    return RNT_OK;
}

rnt_status rnt_file_read(rnt_file *file, uint64_t offset, void *buffer, size_t bytes, size_t *bytes_read,
                         rnt_error *err)
{
    RNT_AUTO_GATHER gather;
    RNT_TRY(gather_read(file, offset, buffer, bytes, false, &gather, err));
    *bytes_read = gather.bytes;
    return RNT_OK;
}

rnt_status rnt_file_view(rnt_file *file, uint64_t offset, void *scratch, size_t bytes, rnt_consumer *consume,
                         void *context, rnt_error *err)
{
    RNT_AUTO_GATHER gather;
    RNT_TRY(gather_read(file, offset, scratch, bytes, true, &gather, err));
    consume(context, gather.spans, gather.n_spans);
    return RNT_OK;
}
