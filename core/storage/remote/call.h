/* What every protocol shares: the state behind rnt_remote, and calls. A call is one open or read. It makes attempts
 * until one settles it, its deadline passes or it is cancelled.
 *
 * Lock order: rnt_remote.load_lock, a protocol's own locks, rnt_remote.lock. */
#pragma once

#include "base/arith.h"
#include "base/table.h"
#include "storage/remote/remote.h"

/* One scheme, name and port. */
typedef struct rnt_server {
    _Atomic uint64_t answered_at; /* when a call last succeeded; 0 if none has */
    _Atomic uint64_t down_until;  /* calls fail at once before this time */
    atomic_bool no_tails;         /* it has not answered a suffix range */
    unsigned n_transfers;         /* for the thread of transfers.c alone */
    UT_hash_handle hh;
    char origin[];
} rnt_server;

struct rnt_remote {
    unsigned timeout_seconds;
    char **token_hosts;        /* NULL-terminated */
    char *directory;           /* the working directory at the start, which a daemon leaves; NULL if it has no name */
    pthread_mutex_t load_lock; /* guards the protocols, which are set up on first use */
    struct rnt_http *http;
    const struct rnt_xrootd_module *xrootd;
    pthread_mutex_t lock; /* guards all below */
    bool cancelled;
    struct rnt_call *calls;
    rnt_server *hosts;
};

/* The part of a source that every protocol has. */
typedef struct rnt_remote_source {
    rnt_storage storage;
    rnt_remote *remote;
    rnt_server *host;
    _Atomic uint64_t down_until; /* as for a host */
} rnt_remote_source;

/* Finds or adds the host whose `origin` is "scheme://name:port", and copies `name`. */
RNT_CHECKED rnt_status rnt_remote_source_init(rnt_remote_source *source, rnt_remote *remote, const char *origin,
                                              const char *name, rnt_error *err);
void rnt_remote_source_clear(rnt_remote_source *source);

/* Whether the user lets the host of `origin` see their credentials. */
bool rnt_remote_trusts(const rnt_remote *remote, const char *origin);

/* What should follow a failed attempt, in rising order of patience. */
typedef enum rnt_retry {
    RNT_RETRY_NEVER,
    RNT_RETRY_NOW,
    RNT_RETRY_IF_KNOWN, /* no connection: later if the host has ever answered, since otherwise the URL may be wrong */
    RNT_RETRY_LATER,
} rnt_retry;

typedef struct rnt_call {
    rnt_remote_source *source;
    rnt_counters *counters;
    uint64_t deadline;
    unsigned n_setbacks;       /* pauses so far; an attempt that made progress may zero it */
    const rnt_range *incoming; /* what the attempt is about to fill, if it says */
    size_t n_incoming;
    /* Set by a failed attempt. */
    rnt_retry retry;
    uint64_t retry_after_seconds;
    /* Guarded by the remote's lock. */
    pthread_cond_t wake;
    bool woken;
    struct rnt_call *prev, *next;
} rnt_call;

static inline uint64_t rnt_call_time_left(const rnt_call *call)
{
    uint64_t now = rnt_now();
    return call->deadline > now ? call->deadline - now : 0;
}

/* `err` is never NULL. */
typedef rnt_status rnt_attempt(rnt_call *call, void *context, rnt_error *err);

RNT_CHECKED rnt_status rnt_call_run(rnt_remote_source *source, rnt_counters *counters, rnt_attempt *attempt,
                                    void *context, rnt_error *err);

/* Waits for rnt_call_wake. If the deadline or cancellation comes first it fails, and the attempt must return that. */
RNT_CHECKED rnt_status rnt_call_wait(rnt_call *call, rnt_error *err);
/* From any thread, while the attempt is running. */
void rnt_call_wake(rnt_call *call);
