#include "tree/lookout.h"

/* A read of more than this is worth several threads, even if it is a random one. */
#define PARALLEL_BYTES RNT_MIB
/* After a large read, the kernel goes on for up to two of its largest requests. */
#define MAX_STRAY_BYTES (2 * RNT_MIB)
/* Bounds the work of one wish where arrays are tiny. */
#define MAX_WISHED_EXTENTS 1024

void rnt_lookout_clear(rnt_lookout *lookout)
{
    if (lookout->counted)
        rnt_loader_count_reader(lookout->loader, -1);
}

static bool is_interleaved(const rnt_content *content)
{
    return content->readahead_bytes != UINT64_MAX;
}

/* Whether a sequence may have run on into this extent only because the kernel reads ahead of its reader. */
static bool has_strayed(const rnt_read *read, const rnt_extent *extent)
{
    uint64_t depth = read->end - extent->offset;
    return !read->lookout->sequential && depth <= MAX_STRAY_BYTES &&
           read->streak_bytes > depth + read->lookout->content->readahead_bytes;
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
static void look_ahead(const rnt_read *read, const rnt_extent *extent, uint64_t at)
{
    const rnt_array *array = extent->array;
    bool interleaved = is_interleaved(read->lookout->content);
    uint64_t streak_bytes = interleaved && has_strayed(read, extent) ? 0 : read->streak_bytes;
    uint64_t rest_bytes = (interleaved ? RNT_MIN(read->end, extent->offset + extent->bytes) : read->end) - at;
    if (!streak_bytes && rest_bytes <= PARALLEL_BYTES && at + rest_bytes <= extent->offset + extent->bytes)
        return;

    const rnt_source *source = array->chain->members[extent->member].source;
    const rnt_loader *loader = read->lookout->loader;
    const rnt_slice *slice = &extent->slice;
    size_t decoded_bytes = slice->column ? slice->column->element_bytes : slice->element_bytes;
    uint64_t first = element_at(extent, at);
    uint64_t n_wanted = RNT_MIN(rnt_divide_up(rest_bytes * elements_per_byte(slice), slice->element_bytes),
                                rnt_loader_window(loader, source, UINT64_MAX) / decoded_bytes);
    uint64_t n_ahead = rnt_loader_window(loader, source, streak_bytes) / decoded_bytes;
    uint64_t n_step = RNT_STEP_BYTES / decoded_bytes;
    uint64_t end = first + (read->backward ? n_wanted : RNT_MAX(n_wanted, n_ahead + RNT_MIN(n_wanted, n_step)));
    if (interleaved)
        end = RNT_MIN(end, array->starts[extent->member] + slice->first + slice->n_elements + 2 * n_step);
    rnt_array_wish(array, read->backward ? first - RNT_MIN(first, n_ahead) : first, end, 0, read->backward);
}

/* Wishes for the extents from `at` up to `end`, but for the first `n_skipped`. Returns how far it got. */
static uint64_t wish_extents(const rnt_lookout *lookout, uint64_t at, uint64_t end, int n_skipped)
{
    RNT_AUTO_BUF scratch = {0};
    RNT_AUTO_GATHER no_pins;
    rnt_gather_init(&no_pins, lookout->loader, NULL, false, false);
    rnt_extent extent;
    for (int n = 0; at < end && n < MAX_WISHED_EXTENTS; n++) {
        if (lookout->content->locate(lookout->content, at, &scratch, &no_pins.holder, &extent, NULL) != RNT_OK)
            break;
        uint64_t next = RNT_MIN(extent.offset + extent.bytes, end);
        if (extent.array && n >= n_skipped)
            rnt_array_wish(extent.array, element_at(&extent, at), element_at(&extent, next - 1) + 1, 0, false);
        at = next;
    }
    return at;
}

void rnt_lookout_prefetch(const rnt_lookout *lookout, uint64_t offset, uint64_t bytes)
{
    if (offset < lookout->content->bytes)
        wish_extents(lookout, offset, offset + RNT_MIN(bytes, lookout->content->bytes - offset), 0);
}

/* Where a file interleaves small arrays, those of one read load together, as do the next ones in a sequential file. */
static void look_across(const rnt_read *read)
{
    rnt_lookout *lookout = read->lookout;
    if (!lookout->sequential) {
        wish_extents(lookout, read->offset, RNT_MIN(read->end, read->offset + RNT_STEP_BYTES), 1);
        return;
    }
    uint64_t end = RNT_MIN(read->offset + 2 * RNT_STEP_BYTES, lookout->content->bytes),
             wished_end = lookout->wished_end;
    if (wished_end < read->offset + RNT_STEP_BYTES)
        lookout->wished_end = wish_extents(lookout, RNT_MAX(wished_end, read->offset), end, 0);
}

rnt_read rnt_lookout_begin(rnt_lookout *lookout, uint64_t offset, uint64_t end)
{
    rnt_read read = {.lookout = lookout, .offset = offset, .end = end};
    rnt_stream stream;
    if (lookout->sequential) {
        read.streak_bytes = UINT64_MAX;
    } else if (rnt_streams_note(&lookout->streams, offset, end - offset, &stream)) {
        read.streak_bytes = stream.streak_bytes;
        read.backward = stream.backward;
    }
    if (read.streak_bytes && !atomic_exchange(&lookout->counted, true))
        rnt_loader_count_reader(lookout->loader, 1);
    if (is_interleaved(lookout->content))
        look_across(&read);
    return read;
}

void rnt_lookout_step(const rnt_read *read, const rnt_extent *extent, uint64_t at, size_t bytes, rnt_holder *holder)
{
    const rnt_content *content = read->lookout->content;
    look_ahead(read, extent, at);
    if (!is_interleaved(content) && !read->backward)
        rnt_sweep_note(&read->lookout->sweep, extent, bytes, content->bytes - at - bytes, holder);
}
