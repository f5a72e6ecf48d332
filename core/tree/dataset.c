#include "tree/dataset.h"

#include "base/table.h"
#include "base/workers.h"

/* Opening a remote file is mostly waiting. */
enum { REMOTE_OPENERS = 32 };

typedef struct opener {
    rnt_dataset *dataset;
    const char *const *sources;
    bool in_folder;
    rnt_selection fields, ntuples;
    rnt_buf omitted;           /* of rnt_omission: the ntuples that some files lack */
    rnt_input_ntuple **across; /* one ntuple, in each file */
    const rnt_input_ntuple *first_unreadable;
    size_t n_readable;
} opener;

static rnt_status open_input(void *context, size_t index, rnt_error *err)
{
    const opener *state = context;
    rnt_dataset *dataset = state->dataset;
    rnt_input *input = &dataset->inputs[index];
    RNT_TRY(
        rnt_input_open(dataset->context, state->sources[index], &dataset->schemas, dataset->n_inputs == 1, input, err));
    if (input->has_ntuples || state->in_folder)
        return RNT_OK;
    return rnt_fail(err, RNT_EUNSUPPORTED, "%s: the file holds no RNTuple%s", input->storage->name,
                    input->has_ttree
                        ? ", only TTrees; convert one with ROOT: "
                          "ROOT::Experimental::RNTupleImporter::Create(\"in.root\", \"tree\", \"out.root\")->Import()"
                        : "");
}

static rnt_status open_inputs(opener *state, rnt_error *err)
{
    rnt_dataset *dataset = state->dataset;
    unsigned n_threads = rnt_loader_threads(dataset->context->loader);
    for (size_t i = 0; i < dataset->n_inputs; i++)
        if (rnt_source_is_url(state->sources[i]))
            n_threads = RNT_MAX(n_threads, (unsigned)REMOTE_OPENERS);
    RNT_TRY(rnt_parallel_for(n_threads, dataset->n_inputs, open_input, state, err));
    for (size_t i = 0; i < dataset->n_inputs; i++) {
        const rnt_storage *storage = dataset->inputs[i].storage;
        dataset->source_bytes += storage->bytes;
        dataset->access = i ? rnt_access_meet(dataset->access, storage->access) : storage->access;
        if (storage->mtime.tv_sec >= dataset->mtime.tv_sec)
            dataset->mtime = storage->mtime;
    }
    return RNT_OK;
}

/* Fills `state->across` with the ntuple at `path`. Returns the first file that lacks it, or NULL. */
static const rnt_input *look_across(opener *state, const char *path)
{
    for (size_t i = 0; i < state->dataset->n_inputs; i++)
        if (!(state->across[i] = rnt_input_find(&state->dataset->inputs[i], path)))
            return &state->dataset->inputs[i];
    return NULL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const rnt_omission *)a)->name, ((const rnt_omission *)b)->name);
}

static rnt_status find_partial_ntuples(opener *state, rnt_error *err)
{
    rnt_dataset *dataset = state->dataset;
    RNT_AUTO_BUF all = {0};
    for (const rnt_input *input = dataset->inputs; input < dataset->inputs + dataset->n_inputs; input++)
        for (size_t i = 0; i < input->n_ntuples; i++)
            RNT_TRY_ALLOC(RNT_BUF_PUSH(&all, (rnt_omission){.name = input->ntuples[i].path}), err);
    rnt_omission *names = all.data;
    size_t n = RNT_BUF_COUNT(&all, rnt_omission);
    if (names)
        qsort(names, n, sizeof *names, by_name);
    for (size_t i = 0; names && i < n; i++) {
        if (i && by_name(&names[i - 1], &names[i]) == 0)
            continue;
        rnt_selection_match(&state->ntuples, names[i].name);
        const rnt_input *lacking = look_across(state, names[i].name);
        if (lacking)
            RNT_TRY_ALLOC((names[i].reason = rnt_arena_join(&dataset->arena, "this ntuple is missing from ",
                                                            lacking->storage->name, "")) &&
                              RNT_BUF_PUSH(&state->omitted, names[i]),
                          err);
    }
    return RNT_OK;
}

/* Makes a chain of `n` ntuples. If one of them cannot be read there is none, and `*shown` is that one. */
static rnt_status add_chain(opener *state, rnt_input_ntuple *const *ntuples, size_t n, const rnt_selection *fields,
                            const rnt_input_ntuple **shown, rnt_chain **out, rnt_error *err)
{
    rnt_dataset *dataset = state->dataset;
    *out = NULL;
    *shown = ntuples[0];
    for (size_t i = 0; i < n && (*shown)->status == RNT_OK; i++)
        *shown = ntuples[i];
    if ((*shown)->status != RNT_OK)
        return RNT_OK;
    RNT_TRY_IN(rnt_chain_build(dataset->context, ntuples, n, fields, &state->omitted, &dataset->arena, out, err), err,
               "%s: %s", dataset->inputs->storage->name, ntuples[0]->path);
    rnt_chain *chain = *out;
    chain->dataset = dataset;
    chain->counters.parent = &dataset->counters;
    LL_PREPEND(dataset->chains, chain);
    for (size_t i = 0; i < n; i++) {
        rnt_count(&chain->counters, RNT_N_READ_META, ntuples[i]->n_meta_reads);
        rnt_count(&chain->counters, RNT_SZ_READ_META, ntuples[i]->meta_bytes);
        rnt_count(&chain->counters, RNT_N_RETRY, ntuples[i]->n_retries);
    }
    return RNT_OK;
}

static rnt_status add_ntuple(opener *state, rnt_error *err)
{
    rnt_nodes *nodes = &state->dataset->nodes;
    const rnt_input_ntuple *shown;
    rnt_chain *chain;
    RNT_TRY(add_chain(state, state->across, state->dataset->n_inputs, &state->fields, &shown, &chain, err));
    RNT_TRY(rnt_nodes_add_ntuple(nodes, shown, chain, err));
    state->n_readable += chain != NULL;
    if (!chain && !state->first_unreadable)
        state->first_unreadable = shown;
    for (size_t i = 0; i < state->across[0]->n_attribute_sets; i++) {
        rnt_input_ntuple *set = &state->across[0]->attribute_sets[i];
        RNT_TRY(add_chain(state, &set, 1, &(rnt_selection){0}, &shown, &chain, err));
        RNT_TRY(rnt_nodes_add_attribute_set(nodes, shown, chain, err));
    }
    return RNT_OK;
}

static rnt_status check_something_shows(const opener *state, rnt_error *err)
{
    const char *name = state->dataset->inputs->storage->name, *pattern = rnt_selection_unmatched(&state->ntuples);
    const rnt_omission *omitted = state->omitted.data;
    if (!state->n_readable && state->first_unreadable)
        return rnt_fail(err, state->first_unreadable->status, "%s", state->first_unreadable->message);
    if (state->in_folder)
        return RNT_OK;
    if (pattern)
        return rnt_fail(err, RNT_ENOENT, "%s: no ntuple matches %s", name, pattern);
    if (!state->n_readable && omitted)
        return rnt_fail(err, RNT_EUNSUPPORTED, "no ntuple is in every file of the chain: %s: %s", omitted->name,
                        omitted->reason);
    pattern = rnt_selection_unmatched(&state->fields);
    return pattern ? rnt_fail(err, RNT_ENOENT, "%s: no field matches %s", name, pattern) : RNT_OK;
}

static void warn_of_gaps(const opener *state)
{
    const rnt_dataset *dataset = state->dataset;
    const rnt_omission *ntuples = state->omitted.data;
    size_t n_ntuples = RNT_BUF_COUNT(&state->omitted, rnt_omission);
    for (size_t i = 0; i < n_ntuples; i++)
        rnt_warn(dataset->context, "%s is left out: %s", ntuples[i].name, ntuples[i].reason);
    const rnt_node *node;
    for (rnt_id id = dataset->nodes.root_id; (node = rnt_nodes_get(&dataset->nodes, id)); id++) {
        if (node->message)
            rnt_warn(dataset->context, "%s; the ntuple cannot be read", node->message);
        const rnt_ntuple *info = node->kind == RNT_NODE_NTUPLE && node->chain ? &node->chain->info : NULL;
        for (size_t i = 0; info && i + n_ntuples < info->n_omitted; i++)
            rnt_warn(dataset->context, "%s: %s: field %s is left out: %s",
                     info->n_sources == 1 ? info->sources->path : "chain", info->name, info->omitted[i].name,
                     info->omitted[i].reason);
    }
}

static rnt_status build(opener *state, rnt_id root_id, rnt_error *err)
{
    rnt_dataset *dataset = state->dataset;
    const rnt_options *options = &dataset->context->options;
    RNT_TRY_ALLOC(RNT_ARENA_NEW(&dataset->arena, state->across, dataset->n_inputs) &&
                      rnt_selection_init(&state->fields, options->fields, &dataset->arena) &&
                      rnt_selection_init(&state->ntuples, options->ntuples, &dataset->arena),
                  err);
    RNT_TRY(open_inputs(state, err));
    RNT_TRY(find_partial_ntuples(state, err));
    RNT_TRY(rnt_nodes_init(&dataset->nodes, root_id, &dataset->arena, err));
    for (size_t i = 0; i < dataset->inputs->n_ntuples; i++)
        if (!look_across(state, dataset->inputs->ntuples[i].path))
            RNT_TRY(add_ntuple(state, err));
    RNT_TRY(check_something_shows(state, err));
    RNT_TRY_IN(rnt_nodes_finish(&dataset->nodes, err), err, "%s", dataset->inputs->storage->name);
    warn_of_gaps(state);
    return RNT_OK;
}

rnt_status rnt_dataset_open(rnt_context *context, const char *const *sources, size_t n_sources, rnt_id root_id,
                            bool in_folder, rnt_dataset **out, rnt_error *err)
{
    RNT_AUTO(rnt_dataset) *dataset = malloc(sizeof *dataset);
    RNT_TRY_ALLOC(dataset, err);
    *dataset = (rnt_dataset){.context = context,
                             .schemas = RNT_SCHEMAS_INIT,
                             .counters.parent = &context->counters,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    RNT_TRY_ALLOC(RNT_ARENA_NEW(&dataset->arena, dataset->inputs, n_sources), err);
    dataset->n_inputs = n_sources;
    opener state = {.dataset = dataset, .sources = sources, .in_folder = in_folder};
    rnt_status status = build(&state, root_id, err);
    rnt_buf_clear(&state.omitted);
    if (status == RNT_OK)
        *out = RNT_MOVE(dataset);
    return status;
}

void rnt_dataset_close(rnt_dataset *dataset)
{
    if (!dataset)
        return;
    rnt_nodes_clear(&dataset->nodes);
    for (const rnt_chain *chain = dataset->chains; chain; chain = chain->next)
        for (rnt_array *array = chain->arrays; array; array = array->next)
            rnt_array_clear(array);
    for (size_t i = 0; i < dataset->n_inputs; i++)
        rnt_input_clear(&dataset->inputs[i], dataset->context->loader);
    rnt_schemas_clear(&dataset->schemas);
    rnt_arena_clear(&dataset->arena);
    free(dataset);
}

size_t rnt_dataset_memory_bytes(const rnt_dataset *dataset)
{
    size_t bytes = dataset->arena.total_bytes + dataset->schemas.arena.total_bytes + dataset->nodes.nodes.capacity +
                   dataset->nodes.edges.capacity;
    for (size_t i = 0; i < dataset->n_inputs; i++)
        bytes += rnt_input_memory_bytes(&dataset->inputs[i]);
    return bytes;
}

static rnt_status create_content(const rnt_dataset *dataset, const rnt_node *node, rnt_content **out, rnt_error *err)
{
    switch (node->kind) {
    case RNT_NODE_COLUMN:
        return rnt_content_flat(NULL, 0, node->array, out, err);
    case RNT_NODE_NPY:
        return rnt_npy_create(node->array, node->dimensions, out, err);
    case RNT_NODE_ARROW:
        return rnt_arrow_create(node->chain, out, err);
    case RNT_NODE_SCHEMA:
        RNT_TRY(rnt_chain_complete(node->chain, err));
        return rnt_schema_json_create(&node->chain->info, out, err);
    case RNT_NODE_METRICS:
        return rnt_metrics_create(node->chain ? &node->chain->counters : &dataset->counters, dataset->source_bytes,
                                  node->chain ? NULL : dataset->context->loader, out, err);
    default:
        return rnt_fail(err, RNT_EINVAL, "is a directory");
    }
}

rnt_status rnt_dataset_content(rnt_dataset *dataset, rnt_node *node, rnt_content **out, rnt_error *err)
{
    rnt_content *known = atomic_load(&node->content);
    if (!known) {
        RNT_TRY(create_content(dataset, node, out, err));
        if (node->kind == RNT_NODE_METRICS || atomic_compare_exchange_strong(&node->content, &known, *out))
            return RNT_OK;
        rnt_content_destroy(*out);
    }
    *out = known;
    return RNT_OK;
}
