#include "write/options.h"

#include "base/workers.h"
#include "codec/compression.h"

#define MAX_PAGE_BYTES (256 * RNT_MIB)

/* One thread writes at a time, and more than 32 compress faster than it can. */
enum { DEFAULT_MAX_THREADS = 32, MAX_THREADS = 256 };

rnt_status rnt_write_options_settle(const rnt_write_options *given, rnt_write_options *out, rnt_error *err)
{
    *out = given ? *given : (rnt_write_options){0};
    if ((unsigned)out->mode > RNT_WRITE_APPEND)
        return rnt_fail(err, RNT_EINVAL, "unknown write mode %u", out->mode);
    if (out->page_bytes > MAX_PAGE_BYTES)
        return rnt_fail(err, RNT_EINVAL, "a page size of %zu bytes passes the limit of %zu", out->page_bytes,
                        MAX_PAGE_BYTES);
    out->page_bytes = out->page_bytes ? out->page_bytes : RNT_MIB;
    out->cluster_bytes = out->cluster_bytes ? RNT_MIN(out->cluster_bytes, UINT64_MAX / 64) : 128 * RNT_MIB;
    if (!out->threads) {
        unsigned n_cpus = rnt_cpu_count();
        out->threads = RNT_MIN(n_cpus, (unsigned)DEFAULT_MAX_THREADS);
    }
    out->threads = RNT_MIN(out->threads, (unsigned)MAX_THREADS);
    return rnt_compression_settle(&out->compression, err);
}
