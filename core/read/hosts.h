/* How much may be on its way from each remote host. A fetch has a deadline, so on a slow link there must be little
 * in flight; and a host that does not answer must not tie up the pool. Guarded by the pool's lock. */
#pragma once

#include "storage/storage.h"

typedef struct rnt_host {
    const void *key; /* rnt_storage.host */
    uint64_t deadline;
    size_t allowed_bytes; /* in flight at once */
    size_t bytes, charge; /* in flight now, and what the pool has reserved for that */
    unsigned n_fetches;
    bool reader_waits; /* for room, which loads ahead must then leave to it */
    struct rnt_host *next;
} rnt_host;

/* Finds or adds the host of a remote source. `deadline` is in nanoseconds. NULL when out of memory. */
rnt_host *rnt_hosts_get(rnt_host **hosts, const rnt_storage *storage, uint64_t deadline);
void rnt_hosts_clear(rnt_host **hosts);

/* A host with nothing in flight has room for any fetch. */
bool rnt_host_has_room(const rnt_host *host, size_t bytes, size_t charge, size_t max_charge);
void rnt_host_begin(rnt_host *host, size_t bytes, size_t charge);

void rnt_host_end(rnt_host *host, size_t bytes, size_t charge, uint64_t nanoseconds);
