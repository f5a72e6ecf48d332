#include "read/hosts.h"

#include "base/arith.h"
#include "base/table.h"

#define MIN_BYTES RNT_MIB /* meets the default deadline at 35 kB/s */
#define MAX_BYTES (64 * RNT_MIB)
#define MAX_FETCHES 32U

/* Allows what would arrive in an eighth of the deadline. */
static void learn_rate(rnt_host *host, double bytes_a_second)
{
    double bytes = bytes_a_second * (double)host->deadline / RNT_SECOND / 8;
    if (bytes > (double)host->allowed_bytes)
        host->allowed_bytes = (size_t)RNT_MIN(bytes, (double)MAX_BYTES);
}

rnt_host *rnt_hosts_get(rnt_host **hosts, const rnt_storage *storage, uint64_t deadline)
{
    rnt_host *host;
    LL_SEARCH_SCALAR(*hosts, host, key, storage->host);
    if (!host && (host = malloc(sizeof *host))) {
        *host = (rnt_host){.key = storage->host, .deadline = deadline, .allowed_bytes = MIN_BYTES};
        learn_rate(host, 2 * storage->rate); /* reading metadata is mostly waiting, so it understates the link */
        LL_PREPEND(*hosts, host);
    }
    return host;
}

void rnt_hosts_clear(rnt_host **hosts)
{
    for (rnt_host *next; *hosts; *hosts = next) {
        next = (*hosts)->next;
        free(*hosts);
    }
}

bool rnt_host_has_room(const rnt_host *host, size_t bytes, size_t charge, size_t max_charge)
{
    return !host->n_fetches || (host->n_fetches < MAX_FETCHES && host->bytes + bytes <= host->allowed_bytes &&
                                host->charge + charge <= max_charge);
}

void rnt_host_begin(rnt_host *host, size_t bytes, size_t charge)
{
    host->n_fetches++;
    host->bytes += bytes;
    host->charge += charge;
}

void rnt_host_end(rnt_host *host, size_t bytes, size_t charge, uint64_t nanoseconds)
{
    if (nanoseconds > host->deadline / 4)
        host->allowed_bytes = RNT_MAX(host->allowed_bytes / 2, MIN_BYTES);
    else
        learn_rate(host, (double)bytes * RNT_SECOND / (double)(nanoseconds + 1));
    host->n_fetches--;
    host->bytes -= bytes;
    host->charge -= charge;
}
