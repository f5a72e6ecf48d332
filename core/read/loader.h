/* The cluster loader: gets pages into the pool, on demand and ahead of sequential readers.
 *
 * A page is fetched in a batch and decoded once, however many readers wait for it. Worker threads do both, and so
 * does any reader that would otherwise wait. Remote batches have threads of their own, so that a slow host never
 * holds one that decodes. Thread-safe. */
#pragma once

#include "read/pool.h"

typedef struct rnt_loader rnt_loader;

/* NULL when out of memory. */
rnt_loader *rnt_loader_open(const rnt_options *options);
/* Every source must have been forgotten. */
void rnt_loader_close(rnt_loader *loader);

/* Drops the pages of a source that nobody reads any more, once its loads have ended. */
void rnt_loader_forget(rnt_loader *loader, rnt_source *source);

/* A caller's other pins, which it must let go before the loader waits for memory or for a host. */
typedef struct rnt_holder {
    void (*let_go)(struct rnt_holder *holder);
} rnt_holder;

/* Pins the decoded page of run `run`. If it has to be fetched, those up to `last_run` come with it. `holder` may be
 * NULL for a caller without pins. */
RNT_CHECKED rnt_status rnt_loader_pin(rnt_loader *loader, rnt_column *column, size_t run, size_t last_run,
                                      rnt_holder *holder, rnt_slot **out, rnt_error *err);

/* `n_served` elements went to a reader that will not want them again; a page goes when all of its have. */
void rnt_loader_unpin(rnt_loader *loader, rnt_slot *slot, size_t n_served);

/* Says that some elements, at least one, will be read after `nearer_bytes` of others; from the last if `backward`. They
 * are loaded once enough are lacking, together with what the source's other active columns wish for. Remote ones are
 * decoded only when they are near. Never waits. */
void rnt_loader_wish(rnt_loader *loader, rnt_column *column, uint64_t first_element, uint64_t n_elements,
                     uint64_t nearer_bytes, bool backward);

/* Tells of a sequential reader that has come (1) or gone (-1). They share the memory for loading ahead. */
void rnt_loader_count_reader(rnt_loader *loader, int change);

/* How many decoded bytes to keep ahead of a reader that has read `streak_bytes` in sequence. */
size_t rnt_loader_window(const rnt_loader *loader, const rnt_source *source, uint64_t streak_bytes);

unsigned rnt_loader_threads(const rnt_loader *loader);
void rnt_loader_gauges(rnt_loader *loader, uint64_t *used_bytes, uint64_t *limit_bytes);
