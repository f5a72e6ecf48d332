/* rntuple cat: writes files of the tree to standard output. */
#include "progress.h"
#include "source.h"
#include "stream.h"

#include <fcntl.h>
#include <unistd.h>

enum { PIPE_BYTES = 1024 * 1024 };

typedef struct copier {
    const char *path;
    uint64_t done_bytes, total_bytes;
} copier;

static rnt_status write_piece(void *context, const void *data, size_t bytes, rnt_error *err)
{
    copier *self = context;
    progress_report_output(self->path, self->done_bytes += bytes, self->total_bytes);
    return cli_output(data, bytes, err);
}

static rnt_status run_cat(cli_job *job, rnt_error *err)
{
    CLI_TRY(source_open(job, job->operands, 1, err));
    __attribute__((cleanup(stream_queue_clear))) stream_queue queue = {.tree = job->tree};
    copier self = {0};
    for (size_t i = 1; i < job->n_operands; i++) {
        rnt_stat file;
        CLI_TRY(source_lookup_file(job->tree, job->operands[i], &file, err));
        stream_queue_add(&queue, &file);
        self.total_bytes += file.bytes;
    }
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    for (size_t i = 1; i < job->n_operands; i++) {
        self.path = job->operands[i];
        CLI_TRY(stream_file(job->tree, stream_queue_take(&queue)->id, write_piece, &self, err));
    }
    return RNT_OK;
}

const cli_command cat_command = {
    .name = "cat",
    .operands = "SOURCE PATH...",
    .summary = "write files of the tree to standard output",
    .min_operands = 2,
    .run = run_cat,
};
