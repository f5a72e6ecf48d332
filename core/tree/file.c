/* Reading a virtual file: the one path that every view and every user takes. */
#include "read/stream.h"
#include "tree/folder.h"
#include "tree/sweep.h"

/* A long read goes in steps, each of which has the next ones loaded ahead. */
#define STEP_BYTES (2 * RNT_MIB)
/* A read of more than this is worth several threads, even if it is a random one. */
#define PARALLEL_BYTES RNT_MIB
/* After a large read, the kernel goes on for up to two of its largest requests. */
#define MAX_STRAY_BYTES (2 * RNT_MIB)
/* A smaller file stays in the pool even if a cache above holds it: its memory costs little, and other files, such as
 * its .npy, may want the same pages. */
#define MIN_ONCE_BYTES (8 * RNT_MIB)

struct rnt_file {
    rnt_unit *unit;
    rnt_content *content;
    bool owns_content;
    rnt_counters *counters; /* NULL if it serves no data */
    bool sequential, once;
    atomic_bool counted; /* among the loader's sequential readers */
    rnt_streams streams;
    rnt_sweep sweep;
};

RNT_DEFINE_AUTO(rnt_file, rnt_file_close)

rnt_status rnt_file_open(rnt_tree *tree, rnt_id id, unsigned flags, rnt_file **out, rnt_error *err)
{
    RNT_AUTO(rnt_file) *file = malloc(sizeof *file);
    RNT_TRY_ALLOC(file, err);
    *file = (rnt_file){.sequential = flags & RNT_FILE_SEQUENTIAL, .streams = RNT_STREAMS_INIT};
    rnt_node *node;
    RNT_TRY(rnt_unit_open_node(tree, id, &file->unit, &node, err));
    if (!node && id != RNT_FOLDER_METRICS_ID)
        return rnt_fail(err, RNT_EINVAL, "is a directory");
    RNT_TRY(rnt_unit_content(file->unit, node, &file->content, err));
    file->owns_content = !node || node->kind == RNT_NODE_METRICS;
    file->counters = file->owns_content || node->kind == RNT_NODE_SCHEMA ? NULL : &node->chain->counters;
    file->once = flags & RNT_FILE_ONCE && (file->sequential || file->content->bytes >= MIN_ONCE_BYTES);
    *out = RNT_MOVE(file);
    return RNT_OK;
}

void rnt_file_close(rnt_file *file)
{
    if (!file)
        return;
    if (file->counted)
        rnt_loader_count_reader(file->unit->tree->context.loader, -1);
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

/* One read. */
typedef struct request {
    rnt_file *file;
    uint64_t offset, end;
    uint64_t streak_bytes; /* 0 for a random read */
    bool backward;
} request;

/* Whether a sequence may have run on into this extent only because the kernel reads ahead of its reader. */
static bool has_strayed(const request *read, const rnt_extent *extent)
{
    uint64_t depth = read->end - extent->offset;
    return !read->file->sequential && depth <= MAX_STRAY_BYTES &&
           read->streak_bytes > depth + read->file->content->readahead_bytes;
}

static uint64_t elements_per_byte(const rnt_slice *slice)
{
    return slice->transform == RNT_TRANSFORM_BITS ? 8 : 1;
}

/* The element of the extent's array that lies at offset `at` of the file. */
static uint64_t element_at(const rnt_extent *extent, uint64_t at)
{
    const rnt_slice *slice = &extent->slice;
    return extent->array->starts[extent->member] + slice->first +
           (at - extent->offset) * elements_per_byte(slice) / slice->element_bytes;
}

/* Has what the reader will want after `at` loaded ahead. That is more of the same array, wherever in the file it
 * lies. Where a file interleaves arrays, the reader may want the others first, so only the start of the next part. */
static void look_ahead(const request *read, const rnt_extent *extent, uint64_t at)
{
    const rnt_array *array = extent->array;
    bool interleaved = read->file->content->readahead_bytes != UINT64_MAX;
    uint64_t streak_bytes = interleaved && has_strayed(read, extent) ? 0 : read->streak_bytes;
    uint64_t rest_bytes = (interleaved ? RNT_MIN(read->end, extent->offset + extent->bytes) : read->end) - at;
    if (!streak_bytes && rest_bytes <= PARALLEL_BYTES && at + rest_bytes <= extent->offset + extent->bytes)
        return;

    const rnt_source *source = array->chain->members[extent->member].source;
    const rnt_loader *loader = array->chain->context->loader;
    const rnt_slice *slice = &extent->slice;
    size_t decoded_bytes = slice->column ? slice->column->element_bytes : slice->element_bytes;
    uint64_t first = element_at(extent, at);
    uint64_t n_wanted = RNT_MIN(rnt_divide_up(rest_bytes * elements_per_byte(slice), slice->element_bytes),
                                rnt_loader_window(loader, source, UINT64_MAX) / decoded_bytes);
    uint64_t n_ahead = rnt_loader_window(loader, source, streak_bytes) / decoded_bytes;
    uint64_t n_step = STEP_BYTES / decoded_bytes;
    uint64_t end = first + (read->backward ? n_wanted : RNT_MAX(n_wanted, n_ahead + RNT_MIN(n_wanted, n_step)));
    if (interleaved)
        end = RNT_MIN(end, array->starts[extent->member] + slice->first + slice->n_elements + 2 * n_step);
    rnt_array_wish(array, read->backward ? first - RNT_MIN(first, n_ahead) : first, end, 0, read->backward);
}

static rnt_status gather_extents(const request *read, rnt_gather *gather, rnt_error *err)
{
    rnt_content *content = read->file->content;
    RNT_AUTO_BUF scratch = {0};
    for (uint64_t at = read->offset; at < read->end;) {
        rnt_extent extent;
        RNT_TRY(content->locate(content, at, &scratch, &gather->holder, &extent, err));
        size_t bytes = RNT_MIN(extent.offset + extent.bytes, read->end) - at;
        if (extent.array) {
            bytes = RNT_MIN(bytes, STEP_BYTES);
            look_ahead(read, &extent, at);
            if (content->readahead_bytes == UINT64_MAX && !read->backward)
                rnt_sweep_note(&read->file->sweep, &extent, bytes, content->bytes - at - bytes);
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
    rnt_loader *loader = file->unit->tree->context.loader;
    rnt_gather_init(gather, loader, buffer, borrow, file->once);
    if (offset >= file->content->bytes || !bytes)
        return RNT_OK;
    request read = {.file = file, .offset = offset, .end = offset + RNT_MIN(bytes, file->content->bytes - offset)};
    rnt_stream stream;
    if (file->sequential) {
        read.streak_bytes = UINT64_MAX;
    } else if (rnt_streams_note(&file->streams, offset, read.end - offset, &stream)) {
        read.streak_bytes = stream.streak_bytes;
        read.backward = stream.backward;
    }
    if (read.streak_bytes && !atomic_exchange(&file->counted, true))
        rnt_loader_count_reader(loader, 1);
    RNT_TRY(gather_extents(&read, gather, err));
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

void rnt_file_prefetch(rnt_file *file, uint64_t offset, uint64_t bytes)
{
    enum { MAX_EXTENTS = 256 };
    rnt_content *content = file->content;
    RNT_AUTO_BUF scratch = {0};
    RNT_AUTO_GATHER nothing;
    rnt_gather_init(&nothing, file->unit->tree->context.loader, NULL, false, false);
    uint64_t at = RNT_MIN(offset, content->bytes), end = at + RNT_MIN(bytes, content->bytes - at);
    for (int n = 0; at < end && n < MAX_EXTENTS; n++) {
        rnt_extent extent;
        if (content->locate(content, at, &scratch, &nothing.holder, &extent, NULL) != RNT_OK)
            return;
        uint64_t next = RNT_MIN(extent.offset + extent.bytes, end);
        if (extent.array)
            rnt_array_wish(extent.array, element_at(&extent, at), element_at(&extent, next - 1) + 1, 0, false);
        at = next;
    }
}
