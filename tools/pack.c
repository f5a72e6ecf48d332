/* rntuple pack: writes a directory of column files as an ntuple. */
#include "settings.h"
#include "text.h"
#include "writing.h"

#include <strings.h>

enum { PAGE_SIZE = WRITING_N_OPTIONS, CLUSTER_SIZE, FLOATS };

static rnt_status parse_bytes(const cli_job *job, int option, size_t *out, rnt_error *err)
{
    const char *value = job->values[option];
    rnt_options sized = {0}; /* a size is written as that of the pool is */
    if (!value || !setting_parse(SETTING_POOL_SIZE, value, &sized)) {
        *out = sized.pool_bytes;
        return RNT_OK;
    }
    return cli_fail(err, RNT_EINVAL, "--%s %s: expected a size, with K, M or G", job->command->options[option].name,
                    value);
}

static bool parse_real(const char *word, double *out)
{
    char *end = NULL;
    *out = word ? strtod(word, &end) : 0;
    return end && end > word && !*end;
}

/* Cuts up `rule`, to which `out` then points. */
static bool parse_rule(char *rule, rnt_float_rule *out)
{
    char *rest = strrchr(rule, '=');
    if (!rest)
        return false;
    *rest++ = '\0';
    out->pattern = rule;
    rnt_encoding *encoding = &out->encoding;
    const char *kind = strsep(&rest, ":");
    encoding->has_range = strcasecmp(kind, "quant") == 0;
    encoding->type = encoding->has_range ? "Real32Quant" : strcasecmp(kind, "trunc") == 0 ? "Real32Trunc" : "Real16";
    if (strcmp(encoding->type, "Real16") == 0)
        return strcasecmp(kind, "half") == 0 && !rest;
    if (!rest || !parse_count(strsep(&rest, ":"), 32, &encoding->bits))
        return false;
    if (encoding->has_range &&
        !(parse_real(strsep(&rest, ":"), &encoding->min) && parse_real(strsep(&rest, ":"), &encoding->max)))
        return false;
    return !rest;
}

static rnt_status run_pack(cli_job *job, rnt_error *err)
{
    if (job->n_operands > 2)
        return cli_fail(err, RNT_EINVAL, "usage: rntuple pack [OPTIONS] %s", job->command->operands);
    if (job->options.fields || job->options.ntuples)
        return cli_fail(err, RNT_EINVAL, "pack takes every file in DIR; --field and --ntuple select for merge");
    rnt_write_metrics metrics = {0};
    rnt_copy_options options;
    CLI_TRY(writing_parse(job, &metrics, &options, err));
    CLI_TRY(parse_bytes(job, PAGE_SIZE, &options.write.page_bytes, err));
    CLI_TRY(parse_bytes(job, CLUSTER_SIZE, &options.write.cluster_bytes, err));

    TEXT_AUTO words = {0};
    text_add(&words, job->values[FLOATS] ? job->values[FLOATS] : "");
    CLI_AUTO_FREE rnt_float_rule *rules = cli_alloc(strlen(text_string(&words)) + 1, sizeof *rules);
    options.float_rules = rules;
    for (char *rest = job->values[FLOATS] ? words.data : NULL; rest;)
        if (!parse_rule(strsep(&rest, ","), &rules[options.n_float_rules++]))
            return cli_fail(
                err, RNT_EINVAL,
                "--floats %s: expected GLOB=half, GLOB=trunc:BITS or GLOB=quant:BITS:MIN:MAX, with commas between them",
                job->values[FLOATS]);
    return writing_report(job, &metrics, rnt_pack_directory(job->operands[0], job->operands[1], &options, err), err);
}

const cli_command pack_command = {
    .name = "pack",
    .operands = "DIR OUT.root",
    .summary = "write a directory of column files as an ntuple",
    .min_operands = 2,
    .options = {WRITING_OPTIONS("zstd:1"),
                [PAGE_SIZE] = {"page-size", "SIZE", "the most values in a page, with K, M or G (1M)"},
                [CLUSTER_SIZE] = {"cluster-size", "SIZE", "the stored size to aim for in a cluster (128M)"},
                [FLOATS] = {"floats", "GLOB=HOW,...", "give up precision: half, trunc:BITS or quant:BITS:MIN:MAX"}},
    .run = run_pack,
};
