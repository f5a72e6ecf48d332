/* rntuple show: entries as text. Threads format blocks of entries side by side, and take turns to write them. */
#include "progress.h"
#include "rows.h"
#include "source.h"
#include "suggest.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

/* More would wait for the one that writes, and each holds buffers. */
enum { MAX_THREADS = 16 };

enum { ENTRIES, FORMAT, VERBATIM };

typedef struct printer {
    row_layout *layout;
    uint64_t first, end, block_entries;
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t turn_changed;
    uint64_t taken, written; /* the entries before these */
    rnt_status status;
    rnt_error *err;
} printer;

typedef struct worker {
    printer *shared;
    uint64_t first; /* of its block */
} worker;

static rnt_status write_in_turn(void *context, text *rows, rnt_error *err)
{
    const worker *self = context;
    printer *shared = self->shared;
    pthread_mutex_lock(&shared->lock);
    while (shared->written != self->first && shared->status == RNT_OK)
        pthread_cond_wait(&shared->turn_changed, &shared->lock);
    rnt_status status = shared->status;
    pthread_mutex_unlock(&shared->lock);
    size_t bytes = rows->bytes;
    rows->bytes = 0;
    return status == RNT_OK ? cli_output(rows->data, bytes, err) : status;
}

static void *print_blocks(void *context)
{
    printer *shared = context;
    worker self = {.shared = shared};
    row_writer *writer = row_writer_open(shared->layout, write_in_turn, &self);
    pthread_mutex_lock(&shared->lock);
    while (shared->status == RNT_OK && shared->taken < shared->end) {
        self.first = shared->taken;
        uint64_t end = shared->taken += CLI_MIN(shared->block_entries, shared->end - self.first);
        pthread_mutex_unlock(&shared->lock);
        rnt_error error = {""};
        rnt_status status = row_writer_write(writer, self.first, end, &error);
        progress_report_output("entries", end - shared->first, shared->end - shared->first);
        pthread_mutex_lock(&shared->lock);
        if (shared->status == RNT_OK && (shared->status = status) != RNT_OK)
            *shared->err = error;
        shared->written = end;
        pthread_cond_broadcast(&shared->turn_changed);
    }
    pthread_mutex_unlock(&shared->lock);
    row_writer_close(writer);
    return NULL;
}

static rnt_status print_entries(printer *self, uint64_t n_threads, rnt_error *err)
{
    TEXT_AUTO head = {0};
    row_layout_head(self->layout, self->first, self->end, &head);
    CLI_TRY(text_output(&head, err));
    self->block_entries = row_layout_block_entries(self->layout);
    self->taken = self->written = self->first;
    cpu_set_t cpus;
    if (!n_threads)
        n_threads = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint64_t)CPU_COUNT(&cpus) : MAX_THREADS;
    n_threads = CLI_MIN(n_threads, (self->end - self->first) / self->block_entries + 1);
    pthread_t threads[MAX_THREADS];
    size_t n = 1;
    while (n < CLI_MIN(n_threads, MAX_THREADS) && pthread_create(&threads[n], NULL, print_blocks, self) == 0)
        n++;
    print_blocks(self);
    while (--n)
        pthread_join(threads[n], NULL);
    return self->status;
}

/* Leaves `*out` as it is if there are no digits. Returns what follows them. */
static const char *parse_entry(const char *at, uint64_t *out)
{
    char *end;
    if (!isdigit((unsigned char)*at))
        return at;
    errno = 0;
    *out = strtoull(at, &end, 10);
    return errno ? at : end;
}

static rnt_status parse_entries(const char *value, printer *self, rnt_error *err)
{
    const char *rest = parse_entry(value, &self->first);
    if (*rest != ':' || *parse_entry(rest + 1, &self->end) || self->first > self->end)
        return cli_fail(err, RNT_EINVAL, "--entries %s: expected A:B, A: or :B, from entry A up to but without B",
                        value);
    return RNT_OK;
}

static rnt_status parse_format(const char *value, row_format *out, rnt_error *err)
{
    static const char *const names[] = {[ROW_TABLE] = "table", [ROW_CSV] = "csv", [ROW_JSONL] = "jsonl"};
    suggestion nearest = {.typed = value};
    for (size_t i = 0; i < CLI_COUNT(names); i++) {
        *out = (row_format)i;
        if (strcasecmp(value, names[i]) == 0)
            return RNT_OK;
        suggest_consider(&nearest, names[i]);
    }
    cli_fail(err, RNT_EINVAL, "--format %s: expected table, csv or jsonl", value);
    suggest_explain(&nearest, "", err);
    return RNT_EINVAL;
}

static rnt_status show_ntuple(const cli_job *job, const rnt_ntuple *ntuple, row_style style, printer *self,
                              rnt_error *err)
{
    if (self->first > ntuple->n_entries)
        return cli_fail(err, RNT_EINVAL, "--entries %s: %s has %" PRIu64 " entries", job->values[ENTRIES], ntuple->name,
                        ntuple->n_entries);
    self->end = CLI_MIN(self->end, ntuple->n_entries);
    style.to_the_end = self->end == ntuple->n_entries;
    rnt_status status = row_layout_open(job->tree, ntuple, style, &self->layout, err);
    if (status == RNT_OK)
        status = print_entries(self, job->options.threads, err);
    row_layout_close(self->layout);
    return status;
}

static rnt_status run_show(cli_job *job, rnt_error *err)
{
    printer self = {
        .end = UINT64_MAX, .lock = PTHREAD_MUTEX_INITIALIZER, .turn_changed = PTHREAD_COND_INITIALIZER, .err = err};
    row_style style = {.binary_strings = job->options.binary_strings,
                       .verbatim = job->values[VERBATIM],
                       .to_terminal = isatty(STDOUT_FILENO)};
    CLI_TRY(parse_entries(job->values[ENTRIES] ? job->values[ENTRIES] : ":", &self, err));
    CLI_TRY(parse_format(job->values[FORMAT] ? job->values[FORMAT] : "table", &style.format, err));
    CLI_TRY(source_open(job, job->operands, job->n_operands, err));
    rnt_id directory;
    const rnt_ntuple *ntuple;
    CLI_TRY(source_only_ntuple(job->tree, &directory, err));
    CLI_TRY(rnt_ntuple_open(job->tree, directory, &ntuple, err));
    rnt_status status = show_ntuple(job, ntuple, style, &self, err);
    rnt_ntuple_close(ntuple);
    return status;
}

const cli_command show_command = {
    .name = "show",
    .operands = "SOURCE...",
    .summary = "print entries as text",
    .min_operands = 1,
    .options = {[ENTRIES] = {"entries", "A:B", "from entry A up to but without B; either may be left out (all)"},
                [FORMAT] = {"format", "table|csv|jsonl", "the form of the text (table)"},
                [VERBATIM] = {"verbatim", NULL,
                              "in CSV, keep strings as stored, even those that a spreadsheet would run"}},
    .run = run_show,
};
