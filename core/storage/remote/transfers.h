/* Runs libcurl transfers for any number of callers on one thread, which owns the connections and keeps them alive
 * between callers. It decides what runs when, and knows nothing of HTTP. */
#pragma once

#include "storage/remote/call.h"
#include "storage/remote/libcurl.h"

typedef struct rnt_transfers rnt_transfers;

/* The callbacks run on the transfer thread, and must not block. */
typedef struct rnt_transfer_batch {
    size_t n_transfers;
    /* Sets up transfer `index`. Returns its state, or NULL when out of memory. */
    void *(*prepare)(struct rnt_transfer_batch *batch, size_t index, CURL *easy);
    /* Judges a transfer that has ended. False drops the rest of the batch. */
    bool (*finish)(struct rnt_transfer_batch *batch, void *state, CURLcode code);
    /* Frees the state of a transfer, ended or not. */
    void (*release)(void *state);

    /* The rest is private, and starts as zero. */
    rnt_call *call;
    size_t n_started, n_running;
    bool dropped, out_of_memory, over;
    struct rnt_transfer_batch *prev, *next;
} rnt_transfer_batch;

/* libcurl must be loaded. */
RNT_CHECKED rnt_status rnt_transfers_open(rnt_transfers **out, rnt_error *err);
void rnt_transfers_close(rnt_transfers *transfers);

/* Runs the batch in parallel. However it ends, no callback runs afterwards. Thread-safe. */
RNT_CHECKED rnt_status rnt_transfers_run(rnt_transfers *transfers, rnt_transfer_batch *batch, rnt_call *call,
                                         rnt_error *err);
