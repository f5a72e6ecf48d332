#include "stream.h"

/* What has to be transformed stays in the second-level cache until it is written. */
enum { READ_BYTES = 256 * 1024, QUEUED_BYTES = 8 << 20 };

typedef struct stream {
    stream_sink *sink;
    void *context;
    rnt_status status;
    rnt_error *err;
} stream;

static void pass_spans(void *context, const rnt_span *spans, size_t n_spans)
{
    stream *self = context;
    for (size_t i = 0; i < n_spans && self->status == RNT_OK; i++)
        self->status = self->sink(self->context, spans[i].data, spans[i].bytes, self->err);
}

rnt_status stream_file(rnt_tree *tree, rnt_id id, stream_sink *sink, void *context, rnt_error *err)
{
    static char scratch[READ_BYTES] __attribute__((aligned(64)));
    rnt_file *file;
    CLI_TRY(rnt_file_open(tree, id, RNT_FILE_SEQUENTIAL | RNT_FILE_ONCE, &file, err));
    stream self = {sink, context, RNT_OK, err};
    rnt_status status = RNT_OK;
    for (uint64_t offset = 0; status == RNT_OK && offset < rnt_file_bytes(file); offset += READ_BYTES) {
        status = rnt_file_view(file, offset, scratch, READ_BYTES, pass_spans, &self, err);
        status = status == RNT_OK ? self.status : status;
    }
    rnt_file_close(file);
    return status;
}

void stream_queue_add(stream_queue *self, const rnt_stat *file)
{
    if (!(self->n_files & (self->n_files + 1)))
        self->files = cli_resize(self->files, (2 * self->n_files + 1) * sizeof *self->files);
    self->files[self->n_files++] = *file;
}

const rnt_stat *stream_queue_take(stream_queue *self)
{
    for (; self->n_announced < self->n_files && self->announced_bytes < QUEUED_BYTES; self->n_announced++) {
        const rnt_stat *next = &self->files[self->n_announced];
        rnt_file *file;
        if (self->n_announced > self->n_passed && next->kind == RNT_NODE_COLUMN &&
            rnt_file_open(self->tree, next->id, 0, &file, NULL) == RNT_OK) {
            rnt_file_prefetch(file, 0, QUEUED_BYTES - self->announced_bytes);
            rnt_file_close(file);
        }
        self->announced_bytes += next->bytes;
    }
    self->announced_bytes -= self->files[self->n_passed].bytes;
    return &self->files[self->n_passed++];
}

void stream_queue_clear(stream_queue *self)
{
    free(self->files);
    *self = (stream_queue){.tree = self->tree};
}
