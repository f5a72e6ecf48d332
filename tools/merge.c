/* rntuple merge: concatenates and slims ntuples by copying their pages. */
#include "source.h"
#include "writing.h"

typedef struct collection {
    const cli_job *job;
    const rnt_ntuple **ntuples;
    size_t n;
} collection;

static void collection_clear(collection *self)
{
    for (size_t i = 0; i < self->n; i++)
        rnt_ntuple_close(self->ntuples[i]);
    free(self->ntuples);
}

static rnt_status collect(void *context, const source_find *found, rnt_error *err)
{
    collection *self = context;
    if (found->is_attribute_set)
        return RNT_OK;
    if (!found->ntuple)
        return cli_fail(err, found->status, "%s", found->why.message);
    if (self->job->options.fields && !found->ntuple->n_fields && !found->ntuple->n_omitted)
        return RNT_OK;
    if (strchr(found->path, '/') && !self->job->values[WRITING_NAME])
        cli_say("warning: %s goes into the top directory", found->path);
    self->ntuples = cli_resize(self->ntuples, (self->n + 1) * sizeof *self->ntuples);
    CLI_TRY(rnt_ntuple_open(self->job->tree, found->id, &self->ntuples[self->n], err));
    self->n++;
    return RNT_OK;
}

static rnt_status run_merge(cli_job *job, rnt_error *err)
{
    rnt_write_metrics metrics = {0};
    rnt_copy_options options;
    CLI_TRY(writing_parse(job, &metrics, &options, err));
    CLI_TRY(source_open(job, job->operands + 1, job->n_operands - 1, err));
    rnt_stat top;
    CLI_TRY(rnt_tree_stat(job->tree, RNT_ROOT_ID, &top, err));
    if (top.kind == RNT_NODE_FOLDER)
        return cli_fail(err, RNT_EINVAL, "%s is a folder; name the files to merge, in their order", job->operands[1]);
    __attribute__((cleanup(collection_clear))) collection found = {.job = job};
    CLI_TRY(source_walk(job->tree, collect, &found, err));
    return writing_report(job, &metrics, rnt_merge(found.ntuples, found.n, job->operands[0], &options, err), err);
}

const cli_command merge_command = {
    .name = "merge",
    .operands = "OUT.root SOURCE...",
    .summary = "concatenate and slim ntuples by copying their pages",
    .min_operands = 2,
    .options = {WRITING_OPTIONS("keep")},
    .run = run_merge,
};
