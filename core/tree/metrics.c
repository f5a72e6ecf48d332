/* The text of .metrics. Values have a fixed width, because a file must know its size before it is opened. */
#include "codec/kernels.h"
#include "tree/views.h"

#include <math.h>

/* Rows that are not plain counters. */
enum {
    BW_READ = RNT_N_COUNTERS,
    BW_READ_UNZIP,
    BW_UNZIP,
    RT_READ_EFFICIENCY,
    RT_COMPRESSION,
    SPARSENESS,
    RANDOMNESS,
    SZ_FILE,
    SZ_POOL,
    SZ_POOL_LIMIT,
    N_VALUES
};

static const struct {
    int value;
    const char *name, *unit, *description;
} rows[] = {
    {RNT_N_READ_V, "nReadV", "-", "vector reads of pages"},
    {RNT_N_READ, "nRead", "-", "byte ranges read, after coalescing"},
    {RNT_SZ_READ_PAYLOAD, "szReadPayload", "B", "bytes of pages read, with their checksums"},
    {RNT_SZ_READ_OVERHEAD, "szReadOverhead", "B", "bytes read between pages, to join ranges"},
    {RNT_N_CLUSTER_LOADED, "nClusterLoaded", "-", "clusters begun by the loader, for one or more columns"},
    {RNT_N_PAGE_LOADED, "nPageLoaded", "-", "pages read"},
    {RNT_TIME_WALL_READ, "timeWallRead", "ns", "wall time spent reading, summed over threads"},
    {RNT_TIME_CPU_READ, "timeCpuRead", "ns", "CPU time spent reading"},
    {RNT_SZ_UNZIP, "szUnzip", "B", "bytes of pages once decoded"},
    {RNT_N_PAGE_POPULATED, "nPagePopulated", "-", "pages decoded"},
    {RNT_TIME_WALL_UNZIP, "timeWallUnzip", "ns", "wall time spent decoding, summed over threads"},
    {RNT_TIME_CPU_UNZIP, "timeCpuUnzip", "ns", "CPU time spent decoding, with the kernels for "},
    {BW_READ, "bwRead", "MB/s", "(szReadPayload + szReadOverhead) / timeWallRead"},
    {BW_READ_UNZIP, "bwReadUnzip", "MB/s", "szUnzip / timeWallRead"},
    {BW_UNZIP, "bwUnzip", "MB/s", "szUnzip / timeWallUnzip"},
    {RT_READ_EFFICIENCY, "rtReadEfficiency", "-", "szReadPayload / (szReadPayload + szReadOverhead)"},
    {RT_COMPRESSION, "rtCompression", "-", "szReadPayload / szUnzip"},
    {RNT_SZ_SKIP, "szSkip", "B", "distance from the end of each range to the start of the next"},
    {SZ_FILE, "szFile", "B", "size of the sources"},
    {SPARSENESS, "sparseness", "-", "(szReadPayload + szReadOverhead) / szFile"},
    {RANDOMNESS, "randomness", "-", "szSkip / (szReadPayload + szReadOverhead)"},
    {RNT_N_TRANSACTION, "transactions", "-", "requests for pages that reached the storage"},
    {RNT_N_READ_META, "nReadMeta", "-", "reads of metadata"},
    {RNT_SZ_READ_META, "szReadMeta", "B", "bytes of metadata read"},
    {RNT_SZ_SERVED, "szServed", "B", "bytes served from column files and their views"},
    {RNT_N_PAGE_HIT, "nPageHit", "-", "times that a page was decoded before it was wanted"},
    {RNT_N_PAGE_MISS, "nPageMiss", "-", "times that a reader had to load a page or wait for it"},
    {RNT_N_PAGE_EVICTED, "nPageEvicted", "-", "pages dropped to make room"},
    {RNT_N_PAGE_PREFETCH_UNUSED, "nPagePrefetchUnused", "-", "pages dropped without having been wanted"},
    {RNT_N_CHECKSUM_FAILURE, "nChecksumFailure", "-", "page checksums that did not match"},
    {RNT_N_RETRY, "nRetry", "-", "remote requests tried again"},
    {SZ_POOL, "szPool", "B", "memory that the page pool holds now"},
    {SZ_POOL_LIMIT, "szPoolLimit", "B", "the pool's budget"},
};

static double ratio(double numerator, uint64_t denominator)
{
    return denominator ? numerator / (double)denominator : (double)NAN;
}

static double derive(int value, const uint64_t *v)
{
    uint64_t read_bytes = v[RNT_SZ_READ_PAYLOAD] + v[RNT_SZ_READ_OVERHEAD];
    switch (value) {
    case BW_READ:
        return ratio(1e3 * (double)read_bytes, v[RNT_TIME_WALL_READ]);
    case BW_READ_UNZIP:
        return ratio(1e3 * (double)v[RNT_SZ_UNZIP], v[RNT_TIME_WALL_READ]);
    case BW_UNZIP:
        return ratio(1e3 * (double)v[RNT_SZ_UNZIP], v[RNT_TIME_WALL_UNZIP]);
    case RT_READ_EFFICIENCY:
        return ratio((double)v[RNT_SZ_READ_PAYLOAD], read_bytes);
    case RT_COMPRESSION:
        return ratio((double)v[RNT_SZ_READ_PAYLOAD], v[RNT_SZ_UNZIP]);
    case SPARSENESS:
        return ratio((double)read_bytes, v[SZ_FILE]);
    default:
        return ratio((double)v[RNT_SZ_SKIP], read_bytes);
    }
}

rnt_status rnt_metrics_create(const rnt_counters *counters, uint64_t source_bytes, rnt_loader *loader,
                              rnt_content **out, rnt_error *err)
{
    uint64_t values[N_VALUES] = {[SZ_FILE] = source_bytes};
    for (rnt_counter counter = 0; counter < RNT_N_COUNTERS; counter++)
        values[counter] = rnt_counters_get(counters, counter);
    if (loader)
        rnt_loader_gauges(loader, &values[SZ_POOL], &values[SZ_POOL_LIMIT]);

    RNT_AUTO_BUF text = {0};
    for (size_t i = 0; i < RNT_COUNT(rows) && (loader || rows[i].value < SZ_POOL); i++) {
        int value = rows[i].value;
        if (value >= BW_READ && value <= RANDOMNESS)
            rnt_buf_printf(&text, "%-19s %20.9g", rows[i].name, derive(value, values));
        else
            rnt_buf_printf(&text, "%-19s %20" PRIu64, rows[i].name, values[value]);
        rnt_buf_printf(&text, " %-4s %s%s\n", rows[i].unit, rows[i].description,
                       value == RNT_TIME_CPU_UNZIP ? rnt_kernels_get()->name : "");
    }
    RNT_TRY_ALLOC(!text.failed, err);
    return rnt_content_flat(text.data, text.bytes, NULL, out, err);
}
