/* rntuple verify: reads every page, and names what is damaged. */
#include "progress.h"
#include "source.h"

#include <inttypes.h>

typedef struct checker {
    const char *source;           /* the operand, redacted, if there are several; else NULL */
    text label;                   /* of the ntuple in hand */
    rnt_verify_progress progress; /* likewise */
    size_t n_ntuples, n_faults, n_gaps;
    rnt_status worst;
    rnt_status output; /* and why that failed: */
    rnt_error *err;
} checker;

static void print_line(checker *self, const char *verdict, const char *subject, const char *detail)
{
    TEXT_AUTO line = {0};
    text_printf(&line, "%-10s ", verdict);
    text_add_visible(&line, subject);
    text_add(&line, *detail ? ": " : "");
    text_add_visible(&line, detail);
    text_add(&line, "\n");
    if (self->output == RNT_OK)
        self->output = text_output(&line, self->err);
}

/* Damage decides the exit code over any other failure. */
static void note_status(checker *self, rnt_status status)
{
    if (self->worst == RNT_OK || status == RNT_ECORRUPT)
        self->worst = status;
}

static void note_failure(checker *self, rnt_status status, const char *message)
{
    self->n_faults++;
    note_status(self, status);
    print_line(self, status == RNT_ECORRUPT ? "damaged" : "unreadable", message, "");
}

static void report_page(void *context, const rnt_verify_progress *progress, const char *fault)
{
    checker *self = context;
    self->progress = *progress;
    if (fault) {
        self->n_faults++;
        print_line(self, "bad page", fault, "");
    }
    progress_report(self->label.data, progress->bytes_done, progress->bytes_total);
}

static void report_gaps(checker *self, const rnt_ntuple *ntuple)
{
    TEXT_AUTO detail = {0};
    for (size_t i = 0; i < ntuple->n_omitted; i++, detail.bytes = 0) {
        text_printf(&detail, "%s: %s", ntuple->omitted[i].name, ntuple->omitted[i].reason);
        print_line(self, "unchecked", self->label.data, text_string(&detail));
        self->n_gaps++;
    }
    if (ntuple->n_sources > 1 && ntuple->n_attribute_sets) {
        print_line(self, "unchecked", self->label.data, "attribute sets, which a chain leaves out");
        self->n_gaps++;
    }
}

static rnt_status check_ntuple(void *context, const source_find *found, rnt_error *err)
{
    (void)err;
    checker *self = context;
    self->n_ntuples++;
    if (!found->ntuple) {
        note_failure(self, found->status, found->why.message);
        return self->output;
    }
    self->label.bytes = 0;
    self->progress = (rnt_verify_progress){0};
    text_printf(&self->label, "%s%s%s", self->source ? self->source : "", self->source ? ": " : "", found->path);
    size_t n_before = self->n_faults;
    rnt_error why;
    rnt_status status = rnt_ntuple_verify(found->ntuple, report_page, self, &why);
    size_t n_bad = self->n_faults - n_before;
    TEXT_AUTO detail = {0};
    if (status == RNT_OK) {
        text_printf(&detail, "%" PRIu64 " entries, ", found->ntuple->n_entries);
        text_add_size(&detail, self->progress.bytes_done);
        if (self->progress.n_without_checksum)
            text_printf(&detail, "; no checksum on %" PRIu64 " of %" PRIu64 " pages, so a changed value would pass",
                        self->progress.n_without_checksum, self->progress.n_pages);
        print_line(self, "ok", self->label.data, text_string(&detail));
    } else if (!n_bad || status == RNT_ESTALE || status == RNT_ENOMEM) {
        note_failure(self, status, why.message);
    } else {
        note_status(self, status);
        text_printf(&detail, "%zu bad page%s", n_bad, n_bad == 1 ? "" : "s");
        print_line(self, status == RNT_ECORRUPT ? "damaged" : "unreadable", self->label.data, text_string(&detail));
    }
    report_gaps(self, found->ntuple);
    return self->output;
}

/* Each operand stands alone: a chain would leave out what its files do not share. */
static rnt_status check_source(checker *self, cli_job *job, size_t index, rnt_error *err)
{
    TEXT_AUTO name = {0};
    text_printf(&name, "%s", job->operands[index]);
    rnt_source_redact(name.data);
    self->source = job->n_operands > 1 ? name.data : NULL;
    source_print_metrics(job);
    rnt_tree_close(job->tree);
    job->tree = NULL;
    rnt_status status = source_open(job, &job->operands[index], 1, err);
    if (status == RNT_OK) {
        status = source_walk(job->tree, check_ntuple, self, err);
    } else if (self->source) {
        note_failure(self, status, err->message);
        status = self->output;
    }
    self->source = NULL;
    return status;
}

static rnt_status run_verify(cli_job *job, rnt_error *err)
{
    checker self = {.err = err};
    rnt_status status = RNT_OK;
    for (size_t i = 0; i < job->n_operands && status == RNT_OK; i++)
        status = check_source(&self, job, i, err);
    text_clear(&self.label);
    CLI_TRY(status);
    if (self.n_faults)
        return cli_fail(err, self.worst, "found %zu fault%s", self.n_faults, self.n_faults == 1 ? "" : "s");
    if (self.n_gaps)
        return cli_fail(err, RNT_EUNSUPPORTED, "found no fault, but could not check everything");
    return self.n_ntuples ? RNT_OK : cli_fail(err, RNT_ENOENT, "found no ntuple to check");
}

const cli_command verify_command = {
    .name = "verify",
    .operands = "SOURCE...",
    .summary = "check every checksum, page and offset",
    .min_operands = 1,
    .run = run_verify,
};
