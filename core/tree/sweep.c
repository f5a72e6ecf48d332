#include "tree/sweep.h"

/* Bounds the work of one read where columns are tiny. */
enum { MAX_WISHED_ARRAYS = 64 };
#define MIN_STREAMED_BYTES (4 * RNT_MIB)

static rnt_array *following(const rnt_array *array)
{
    rnt_array *next = array->next;
    while (next && (next->link != next || !next->n_elements))
        next = next->next;
    return next;
}

static void wish_following(const rnt_array *array, uint64_t bytes, uint64_t nearer_bytes, rnt_holder *holder)
{
    rnt_array *next = following(array);
    for (int n = 0; next && n < MAX_WISHED_ARRAYS; n++) {
        if (!next->n_based) /* preparing it takes its lock */
            holder->let_go(holder);
        if (rnt_array_prepare(next, NULL) != RNT_OK)
            return;
        size_t width = rnt_type_describe(next->type)->bytes;
        uint64_t n_elements = RNT_MIN(next->n_elements, bytes / width);
        rnt_array_wish(next, 0, n_elements, nearer_bytes, false);
        bytes -= n_elements * width;
        nearer_bytes += n_elements * width;
        next = n_elements < next->n_elements ? NULL : following(next);
    }
}

void rnt_sweep_note(rnt_sweep *sweep, const rnt_extent *extent, uint64_t bytes, uint64_t left_bytes, rnt_holder *holder)
{
    rnt_array *array = extent->array;
    const rnt_source *source = array->chain->members[extent->member].source;
    if (!source->storage->host)
        return;
    sweep->earlier_bytes += atomic_exchange(&array->swept_bytes, 0);
    sweep->own_bytes += bytes;
    uint64_t earlier_bytes = sweep->earlier_bytes, swept_bytes = earlier_bytes + sweep->own_bytes;
    size_t window = rnt_loader_window(array->chain->context->loader, source, UINT64_MAX);
    /* Whoever streams the offsets of a list will most likely finish, and then want its items. */
    bool of_list = array->transform == RNT_TRANSFORM_OFFSETS && swept_bytes >= MIN_STREAMED_BYTES;
    uint64_t evidence_bytes = of_list ? earlier_bytes + rnt_column_file_bytes(array) : swept_bytes;
    if ((earlier_bytes || of_list) && left_bytes < window)
        wish_following(array, RNT_MIN(evidence_bytes / 4, window - left_bytes), left_bytes, holder);
    if (!left_bytes && following(array))
        following(array)->swept_bytes = swept_bytes;
}
