#include "writing.h"

#include "settings.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static rnt_status parse_compression(const char *value, rnt_compression *out, rnt_error *err)
{
    static const char *const names[] = {[RNT_CODEC_NONE] = "none",
                                        [RNT_CODEC_ZSTD] = "zstd",
                                        [RNT_CODEC_ZLIB] = "zlib",
                                        [RNT_CODEC_LZ4] = "lz4",
                                        [RNT_CODEC_LZMA] = "lzma"};
    size_t bytes = strcspn(value, ":");
    for (out->codec = RNT_CODEC_NONE; out->codec < CLI_COUNT(names); out->codec++)
        if (strlen(names[out->codec]) == bytes && strncasecmp(value, names[out->codec], bytes) == 0 &&
            (!value[bytes] || (out->codec != RNT_CODEC_NONE && parse_count(value + bytes + 1, INT_MAX, &out->level))))
            return RNT_OK;
    return cli_fail(err, RNT_EINVAL,
                    "--compression %s: expected none, or zstd, zlib, lz4 or lzma with or without a level, as in zstd:5",
                    value);
}

static void warn(void *context, const char *message)
{
    (void)context;
    cli_say("warning: %s", message);
}

rnt_status writing_parse(const cli_job *job, rnt_write_metrics *metrics, rnt_copy_options *out, rnt_error *err)
{
    const char *const *values = job->values;
    *out = (rnt_copy_options){.write = {.mode = values[WRITING_APPEND] ? RNT_WRITE_APPEND : RNT_WRITE_NEW,
                                        .replace = values[WRITING_FORCE],
                                        .threads = job->options.threads},
                              .name = values[WRITING_NAME],
                              .drop_attributes = values[WRITING_DROP_ATTRIBUTES],
                              .warn = warn,
                              .metrics = metrics};
    return values[WRITING_COMPRESSION] ? parse_compression(values[WRITING_COMPRESSION], &out->write.compression, err)
                                       : RNT_OK;
}

rnt_status writing_report(const cli_job *job, const rnt_write_metrics *metrics, rnt_status status, rnt_error *err)
{
    if (status == RNT_EEXIST)
        cli_explain(err, "; --force replaces it");
    const struct {
        const char *name;
        uint64_t value;
        const char *meaning;
    } rows[] = {
        {"nPageCommitted", metrics->n_page_committed, "pages committed"},
        {"szWritePayload", metrics->sz_write_payload, "B  pages as stored, shared ones once"},
        {"szZip", metrics->sz_zip, "B  pages before compression"},
        {"timeWallWrite", metrics->time_wall_write, "ns wall time spent writing and syncing"},
        {"timeWallZip", metrics->time_wall_zip, "ns wall time spent compressing"},
        {"timeCpuWrite", metrics->time_cpu_write, "ns CPU time spent writing and syncing"},
        {"timeCpuZip", metrics->time_cpu_zip, "ns CPU time spent compressing"},
    };
    for (size_t i = 0; status == RNT_OK && job->metrics && i < CLI_COUNT(rows); i++)
        fprintf(stderr, "%-20s %20" PRIu64 " %s\n", rows[i].name, rows[i].value, rows[i].meaning);
    return status;
}
