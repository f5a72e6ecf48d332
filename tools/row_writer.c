#include "row_writer.h"

row_writer *row_writer_open(const row_layout *layout, row_sink *sink, void *context)
{
    row_writer *self = cli_alloc(1, sizeof *self);
    *self = (row_writer){layout, sink, context, .windows = cli_alloc(layout->n_columns, sizeof *self->windows)};
    for (size_t i = 0; i < layout->n_columns; i++)
        self->windows[i] = layout->columns[i];
    return self;
}

void row_writer_close(row_writer *writer)
{
    for (size_t i = 0; i < writer->layout->n_columns; i++)
        free(writer->windows[i].data);
    free(writer->windows);
    text_clear(&writer->out);
    free(writer);
}

void fail_damaged(row_writer *self, const node *at, const char *what)
{
    if (self->status == RNT_OK)
        self->status = cli_fail(&self->error, RNT_ECORRUPT, "%s: %s", at->field->path, what);
}

/* What the windows of a field will read, as far as that is known without reading. */
static void announce(row_writer *self, const node *at, range wanted)
{
    const rnt_field *field = at->field;
    if (field->kind == RNT_FIELD_RECORD) {
        for (const node *member = at->children; member->field; member++)
            announce(self, member, wanted);
    } else if (field->kind == RNT_FIELD_ARRAY) {
        announce(self, at->children, (range){wanted.first * field->array_size, wanted.end * field->array_size});
    } else if (wanted.first < wanted.end) {
        bool has_offsets = field->kind != RNT_FIELD_LEAF && field->kind != RNT_FIELD_VARIANT;
        window_expect(&self->windows[at->column], wanted.first, wanted.end + has_offsets);
        if (field->kind == RNT_FIELD_VARIANT)
            window_expect(&self->windows[at->index_column], wanted.first, wanted.end);
    }
}

static bool descend(row_writer *self, const node *at, range wanted, unsigned depth);

static bool reach(row_writer *self, const node *at, range wanted, unsigned depth)
{
    if (depth)
        return descend(self, at, wanted, depth - 1);
    announce(self, at, wanted);
    return at->field->kind != RNT_FIELD_LEAF;
}

/* Reads offsets and tags, to announce what lies `depth` further lists or variants below them. Returns whether there
 * may be more below that. */
static bool descend(row_writer *self, const node *at, range wanted, unsigned depth)
{
    const rnt_field *field = at->field;
    bool more = false;
    if (wanted.first >= wanted.end || field->kind == RNT_FIELD_LEAF)
        return false;
    if (field->kind == RNT_FIELD_RECORD) {
        for (const node *member = at->children; member->field; member++)
            more |= descend(self, member, wanted, depth);
    } else if (field->kind == RNT_FIELD_VARIANT) {
        range reached[INT8_MAX + 1] = {0};
        for (uint64_t i = wanted.first, instance; i < wanted.end && self->status == RNT_OK; i++) {
            const node *held = alternative_of(self, at, i, &instance);
            range *so_far = held ? &reached[(held - at->children) & INT8_MAX] : &(range){0};
            *so_far = (range){so_far->end ? so_far->first : instance, instance + 1};
        }
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): that none is held does not mean that there are none */
        for (const node *choice = at->children; choice->field && choice - at->children <= INT8_MAX; choice++)
            more |= reach(self, choice, reached[choice - at->children], depth);
    } else {
        uint64_t first = items_of(self, at, wanted.first).first;
        range items = {first, items_of(self, at, wanted.end - 1).end};
        more = (field->kind == RNT_FIELD_ARRAY ? descend : reach)(self, at->children, items, depth);
    }
    return more;
}

/* A level at a time, so that the pages of all fields load together. */
void bound_windows(row_writer *self, range wanted)
{
    bool more = true;
    for (unsigned depth = 0; more; depth++) {
        more = false;
        for (const node *at = self->layout->nodes; at->field; at++)
            more |= reach(self, at, wanted, depth);
    }
}
