/* rntuple hist: a histogram of one column file. */
#include "decimal.h"
#include "histogram.h"
#include "progress.h"
#include "settings.h"
#include "source.h"
#include "stream.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_BINS = 32, BAR_WIDTH = 50 };

enum { BINS };

typedef struct filler {
    histogram bins;
    const char *path;
    uint64_t done_bytes, total_bytes;
} filler;

static rnt_status fill(void *context, const void *data, size_t bytes, rnt_error *err)
{
    (void)err;
    filler *self = context;
    histogram_add(&self->bins, data, bytes);
    progress_report(self->path, self->done_bytes += bytes, self->total_bytes);
    return RNT_OK;
}

/* Finds the values of the field with this stem. */
static bool find_values(rnt_tree *tree, rnt_id directory, const char *stem, rnt_stat *out)
{
    TEXT_AUTO path = {0};
    for (rnt_type type = RNT_TYPE_BOOL; rnt_type_describe(type); type++, path.bytes = 0) {
        text_printf(&path, "%s.%s", stem, rnt_type_describe(type)->suffix);
        if (rnt_tree_lookup(tree, directory, text_string(&path), out, NULL) == RNT_OK)
            return true;
    }
    return false;
}

/* The path may lack its suffix, and the name of the only ntuple. */
static rnt_status find_column(rnt_tree *tree, const char *path, rnt_stat *out, rnt_error *err)
{
    rnt_status status = source_lookup_file(tree, path, out, err);
    if (status == RNT_OK || find_values(tree, RNT_ROOT_ID, path, out))
        return RNT_OK;
    if (status != RNT_ENOENT || source_is_folder(tree))
        return status;
    rnt_id ntuple;
    rnt_error why;
    rnt_status choice = source_only_ntuple(tree, &ntuple, &why);
    if (choice == RNT_EINVAL && !strchr(path, '/'))
        return cli_fail(err, choice, "%s", why.message);
    bool found = choice == RNT_OK &&
                 (find_values(tree, ntuple, path, out) || rnt_tree_lookup(tree, ntuple, path, out, NULL) == RNT_OK);
    return found ? RNT_OK : status;
}

static const char *spell(rnt_type type, long double value, char out[DECIMAL_BYTES])
{
    *(type == RNT_TYPE_F32   ? decimal_float(out, (float)value)
      : type == RNT_TYPE_F64 ? decimal_double(out, (double)value)
      : value < 0            ? decimal_signed(out, (int64_t)value)
                             : decimal_unsigned(out, (uint64_t)value)) = '\0';
    return out;
}

static void add_summary(const histogram *bins, text *out)
{
    char number[DECIMAL_BYTES];
    text_printf(out, "count  %" PRIu64 "\n", bins->n_finite + bins->n_nan + bins->n_infinite[0] + bins->n_infinite[1]);
    if (bins->n_finite) {
        text_printf(out, "mean   %s\n", spell(RNT_TYPE_F64, histogram_mean(bins), number));
        text_printf(out, "min    %s\n", spell(bins->type, bins->min, number));
        text_printf(out, "max    %s\n", spell(bins->type, bins->max, number));
    }
    if (histogram_of_floats(bins))
        text_printf(out, "NaN    %" PRIu64 "\n-inf   %" PRIu64 "\n+inf   %" PRIu64 "\n", bins->n_nan,
                    bins->n_infinite[0], bins->n_infinite[1]);
}

/* The ends of a bin. That of an integer, or of a constant column, includes both. */
static void spell_ends(const histogram *bins, unsigned bin, bool closed, char ends[2][DECIMAL_BYTES])
{
    rnt_type type = histogram_of_floats(bins) && !closed ? RNT_TYPE_F64 : bins->type;
    bool constant = bins->min == bins->max;
    spell(type, constant ? bins->min : histogram_edge(bins, bin), ends[0]);
    spell(type, constant ? bins->min : histogram_edge(bins, bin + 1) - closed, ends[1]);
}

static void add_bars(const histogram *bins, text *out)
{
    bool closed = !histogram_of_floats(bins) || bins->min == bins->max;
    char ends[2][DECIMAL_BYTES];
    size_t widths[2] = {0};
    uint64_t highest = 1;
    for (unsigned i = 0; i < bins->n_bins; i++) {
        spell_ends(bins, i, closed, ends);
        for (int end = 0; end < 2; end++)
            widths[end] = CLI_MAX(widths[end], strlen(ends[end]));
        highest = CLI_MAX(highest, histogram_count(bins, i));
    }
    int count_width = (int)strlen(spell(RNT_TYPE_U64, highest, ends[0]));
    for (unsigned i = 0; i < bins->n_bins; i++) {
        uint64_t count = histogram_count(bins, i);
        spell_ends(bins, i, closed, ends);
        text_printf(out, "%s[%*s, %*s%c  %*" PRIu64 "%s", i ? "" : "\n", (int)widths[0], ends[0], (int)widths[1],
                    ends[1], closed ? ']' : ')', count_width, count, count ? "  " : "");
        text_repeat(out, "#", (size_t)ceil(BAR_WIDTH * (double)count / (double)highest));
        text_add(out, "\n");
    }
}

static rnt_status run_hist(cli_job *job, rnt_error *err)
{
    filler self = {.bins.max_bins = DEFAULT_BINS, .path = job->operands[job->n_operands - 1]};
    if (job->values[BINS] && (!parse_count(job->values[BINS], HISTOGRAM_MAX_BINS, &self.bins.max_bins) ||
                              self.bins.max_bins < HISTOGRAM_MIN_BINS))
        return cli_fail(err, RNT_EINVAL, "--bins %s: expected a number from %d to %d", job->values[BINS],
                        HISTOGRAM_MIN_BINS, HISTOGRAM_MAX_BINS);
    CLI_TRY(source_open(job, job->operands, job->n_operands - 1, err));
    rnt_stat column;
    CLI_TRY(find_column(job->tree, self.path, &column, err));
    if (column.kind != RNT_NODE_COLUMN)
        return cli_fail(err, RNT_EINVAL, "%s: not a column file; rntuple ls --paths lists the files", self.path);
    self.bins.type = column.type;
    self.total_bytes = column.bytes;
    CLI_TRY(stream_file(job->tree, column.id, fill, &self, err));
    TEXT_AUTO out = {0};
    add_summary(&self.bins, &out);
    add_bars(&self.bins, &out);
    return text_output(&out, err);
}

const cli_command hist_command = {
    .name = "hist",
    .operands = "SOURCE... PATH",
    .summary = "draw a histogram of a column, with count, mean, range and NaNs",
    .min_operands = 2,
    .options = {[BINS] = {"bins", "N", "the most bins to draw (32)"}},
    .run = run_hist,
};
