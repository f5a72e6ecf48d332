#include "read/gather.h"

/* Below this, copying is cheaper than one more span. */
enum { MIN_BORROWED_BYTES = 2048 };

void rnt_gather_unpin(const rnt_gather *gather, rnt_slot *slot, size_t n_elements)
{
    rnt_loader_unpin(gather->loader, slot, gather->once ? n_elements : 0);
}

void rnt_gather_clear(rnt_gather *gather)
{
    for (size_t i = 0; i < gather->n_spans; i++)
        if (gather->pins[i].slot)
            rnt_gather_unpin(gather, RNT_MOVE(gather->pins[i].slot), gather->pins[i].n_elements);
}

static void let_go(rnt_holder *holder)
{
    rnt_gather *gather = RNT_CONTAINER(holder, rnt_gather, holder);
    for (size_t i = 0, at = 0; i < gather->n_spans; at += gather->spans[i++].bytes)
        if (gather->pins[i].slot)
            memcpy(gather->buffer + at, gather->spans[i].data, gather->spans[i].bytes);
    rnt_gather_clear(gather);
    gather->spans[0] = (rnt_span){gather->buffer, gather->bytes};
    gather->n_spans = gather->bytes > 0;
}

void rnt_gather_init(rnt_gather *gather, rnt_loader *loader, void *buffer, bool borrow, bool once)
{
    gather->holder.let_go = let_go;
    gather->loader = loader;
    gather->buffer = buffer;
    gather->borrow = borrow;
    gather->once = once;
    gather->bytes = gather->n_spans = 0;
}

void *rnt_gather_extend(rnt_gather *gather, size_t bytes)
{
    uint8_t *room = gather->buffer + gather->bytes;
    if (!gather->n_spans || gather->pins[gather->n_spans - 1].slot) {
        gather->pins[gather->n_spans].slot = NULL;
        gather->spans[gather->n_spans++] = (rnt_span){room, 0};
    }
    gather->spans[gather->n_spans - 1].bytes += bytes;
    gather->bytes += bytes;
    return room;
}

void rnt_gather_add_page(rnt_gather *gather, rnt_slot *slot, size_t n_elements, const void *data, size_t bytes)
{
    /* The last span is kept for the buffer. */
    if (!gather->borrow || bytes < MIN_BORROWED_BYTES || gather->n_spans + 1 >= RNT_MAX_SPANS) {
        memcpy(rnt_gather_extend(gather, bytes), data, bytes);
        rnt_gather_unpin(gather, slot, n_elements);
        return;
    }
    gather->pins[gather->n_spans].slot = slot;
    gather->pins[gather->n_spans].n_elements = n_elements;
    gather->spans[gather->n_spans++] = (rnt_span){data, bytes};
    gather->bytes += bytes;
}
