/* The page pool: pages under one byte budget, evicted least recently used first.
 *
 * A load reserves all that it needs before it starts (stored bytes, scratch and the decoded pages), so it never waits
 * for memory later. Loads ahead of a reader take at most three quarters of the budget and never wait. One load too
 * large for the budget may be the *guest*, which is counted apart.
 *
 * A remote page that is fetched ahead reserves only its stored bytes, and is then *parked*: it may be evicted like any
 * other, and decoding it is a load of its own.
 *
 * Every function here needs the pool's lock. No I/O or decoding runs under it. Lock order: pool, workers, buffers. */
#pragma once

#include "base/buffers.h"
#include "read/column.h"

typedef enum rnt_account {
    RNT_ACCOUNT_DEMAND,
    RNT_ACCOUNT_AHEAD, /* until a reader asks for the page */
    RNT_ACCOUNT_GUEST,
    RNT_N_ACCOUNTS
} rnt_account;

typedef enum rnt_slot_state {
    RNT_SLOT_FETCHING,
    RNT_SLOT_PARKED,
    RNT_SLOT_SEALED, /* fetched, and queued for decoding */
    RNT_SLOT_DECODING,
    RNT_SLOT_DONE,
} rnt_slot_state;

/* The buffer of one fetch. */
typedef struct rnt_cargo {
    void *buffer;
    size_t bytes;
    rnt_account account;
    int cpu;        /* that filled it */
    size_t n_slots; /* that still need it */
} rnt_cargo;

/* The place of one run in the pool. */
typedef struct rnt_slot {
    rnt_column *column;
    rnt_run *run;
    rnt_slot_state state;
    rnt_account account;
    size_t charge;
    unsigned n_pins; /* its load holds one until it is parked or done */
    bool asked;      /* by a reader, as against loaded ahead */
    size_t n_served; /* elements that went to readers who will not come back */

    struct rnt_batch *batch; /* until fetched */
    rnt_cargo *cargo;        /* until done */
    rnt_range sealed;

    void *data;   /* once done: the elements, or NULL after a failure */
    int cpu;      /* that decoded it */
    bool spilled; /* `data` is a mapping of a file, not a buffer */
    rnt_status status;
    char *message;
    uint64_t done_at;

    struct rnt_slot *prev, *next; /* in the decoding queue while sealed; in `idle` while not pinned */
} rnt_slot;

typedef struct rnt_pool {
    size_t limit;
    rnt_buffers buffers;
    pthread_mutex_t lock;   /* guards all below, and the slots */
    pthread_cond_t changed; /* a load has moved on, or memory is free */
    size_t used[RNT_N_ACCOUNTS];
    rnt_slot *idle[RNT_N_ACCOUNTS]; /* oldest first */
} rnt_pool;

void rnt_pool_init(rnt_pool *pool, size_t limit);
/* The pool must be empty. */
void rnt_pool_clear(rnt_pool *pool);

/* Reserves `bytes`, evicting for them, under `*account`, which it may change from demand to guest. False if that is
 * not possible just now; on demand it will be later. */
RNT_CHECKED bool rnt_pool_reserve(rnt_pool *pool, size_t bytes, rnt_account *account);
void rnt_pool_release(rnt_pool *pool, size_t bytes, rnt_account account);

/* Ends a slot's need of its stored bytes. */
void rnt_pool_leave_cargo(rnt_pool *pool, rnt_slot *slot);

/* For a load. */
void rnt_pool_hold(rnt_pool *pool, rnt_slot *slot);
/* For a reader. */
void rnt_pool_pin(rnt_pool *pool, rnt_slot *slot);
void rnt_pool_unpin(rnt_pool *pool, rnt_slot *slot);

/* Frees a slot that is not pinned. */
void rnt_pool_drop(rnt_pool *pool, rnt_slot *slot);
