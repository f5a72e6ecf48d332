#include "read/hosts.h"

#include "base/arith.h"
#include "base/table.h"

/* The first allowance meets the default deadline at 140 kB/s. */
#define FIRST_BYTES (4 * RNT_MIB)
#define MIN_BYTES (256 * RNT_KIB)
#define MAX_BYTES (64 * RNT_MIB)
#define MAX_FETCHES 32U

rnt_host *rnt_hosts_get(rnt_host **hosts, const void *key)
{
    rnt_host *host;
    LL_SEARCH_SCALAR(*hosts, host, key, key);
    if (!host && (host = malloc(sizeof *host))) {
        *host = (rnt_host){.key = key, .allowed_bytes = FIRST_BYTES};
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

void rnt_host_end(rnt_host *host, size_t bytes, size_t charge, double deadline_share)
{
    /* What would arrive in an eighth of the deadline, at the rate that this fetch had. */
    double sustainable = (double)bytes / 8 / RNT_MAX(deadline_share, 1e-9);
    if (deadline_share > 0.25)
        host->allowed_bytes = RNT_MAX(host->allowed_bytes / 2, MIN_BYTES);
    else if (sustainable > (double)host->allowed_bytes)
        host->allowed_bytes = (size_t)RNT_MIN(sustainable, (double)MAX_BYTES);
    host->n_fetches--;
    host->bytes -= bytes;
    host->charge -= charge;
}
