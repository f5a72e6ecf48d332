#include "tree/input.h"

#include "format/container.h"

typedef struct opener {
    rnt_input *input;
    rnt_meta *meta;
    rnt_schemas *schemas;
    bool with_attribute_sets;
} opener;

static const char *path_of(rnt_arena *arena, const rnt_key_path *key)
{
    const char *directory = key->parent ? path_of(arena, key->parent) : NULL;
    return key->parent && !directory ? NULL : rnt_name_join(arena, directory, key->name);
}

/* Books the reads so far to `ntuple`. A fault of the ntuple's own is noted there; any other fails the file. */
static rnt_status settle(const opener *state, rnt_input_ntuple *ntuple, rnt_status status, const rnt_error *cause,
                         rnt_error *err)
{
    rnt_meta *meta = state->meta;
    ntuple->n_meta_reads = meta->n_reads;
    ntuple->meta_bytes = meta->read_bytes;
    ntuple->n_retries = meta->n_retries;
    meta->n_reads = meta->read_bytes = meta->n_retries = 0;
    ntuple->status = status;
    if (status == RNT_OK)
        return RNT_OK;
    if (status != RNT_ECORRUPT && status != RNT_EUNSUPPORTED)
        return rnt_fail(err, status, "%s", cause->message);
    RNT_TRY_ALLOC(
        ntuple->message = rnt_arena_printf(&state->input->arena, "%s: %s", meta->storage->name, cause->message), err);
    return RNT_OK;
}

static rnt_status open_attribute_set(const opener *state, const rnt_attribute_set *set, rnt_source *out, rnt_error *err)
{
    if (set->major_version != 1)
        return rnt_fail(err, RNT_EUNSUPPORTED, "unknown schema version %u", set->major_version);
    return rnt_source_open(state->meta, &set->anchor, state->schemas, out, err);
}

static rnt_status open_attribute_sets(const opener *state, rnt_input_ntuple *ntuple, rnt_error *err)
{
    const rnt_descriptor *descriptor = &ntuple->source.descriptor;
    RNT_TRY_ALLOC(RNT_ARENA_NEW(&state->input->arena, ntuple->attribute_sets, descriptor->n_attribute_sets), err);
    for (uint32_t i = 0; i < descriptor->n_attribute_sets; i++) {
        rnt_input_ntuple *set = &ntuple->attribute_sets[ntuple->n_attribute_sets++];
        RNT_TRY_ALLOC(set->path = rnt_name_join(&state->input->arena, NULL, descriptor->attribute_sets[i].name), err);
        rnt_error cause = {""};
        rnt_status status = open_attribute_set(state, &descriptor->attribute_sets[i], &set->source, &cause);
        rnt_error_prefix(&cause, "%s: attribute set %s", ntuple->path, set->path);
        RNT_TRY(settle(state, set, status, &cause, err));
    }
    return RNT_OK;
}

static rnt_status open_ntuple(const opener *state, const rnt_anchor_place *anchor, rnt_input_ntuple *ntuple,
                              rnt_error *err)
{
    rnt_error cause = {""};
    rnt_status status = rnt_source_open(state->meta, anchor, state->schemas, &ntuple->source, &cause);
    rnt_error_prefix(&cause, "%s", ntuple->path);
    RNT_TRY(settle(state, ntuple, status, &cause, err));
    return status == RNT_OK && state->with_attribute_sets ? open_attribute_sets(state, ntuple, err) : RNT_OK;
}

/* For anything that starts with a path. */
static int by_path(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static rnt_status open_ntuples(const opener *state, const char *const *patterns, rnt_error *err)
{
    rnt_input *input = state->input;
    RNT_AUTO_CONTAINER container = {0};
    RNT_TRY(rnt_container_scan(state->meta, &container, err));
    size_t n = RNT_BUF_COUNT(&container.ntuples, rnt_contained), n_selected = 0;
    input->has_ntuples = n;
    input->has_ttree = container.has_ttree;

    struct {
        const char *path;
        const rnt_contained *contained;
    } *selected = rnt_arena_alloc(&container.arena, n, sizeof *selected);
    rnt_selection selection;
    RNT_TRY_ALLOC(selected && rnt_selection_init(&selection, patterns, &container.arena), err);
    for (size_t i = 0; i < n; i++) {
        selected[n_selected].contained = (const rnt_contained *)container.ntuples.data + i;
        RNT_TRY_ALLOC(selected[n_selected].path = path_of(&input->arena, &selected[n_selected].contained->path), err);
        n_selected += rnt_selection_match(&selection, selected[n_selected].path);
    }
    qsort(selected, n_selected, sizeof *selected, by_path);
    RNT_TRY_ALLOC(RNT_ARENA_NEW(&input->arena, input->ntuples, n_selected), err);
    for (size_t i = 0; i < n_selected; i++) {
        rnt_input_ntuple *ntuple = &input->ntuples[input->n_ntuples++];
        ntuple->path = selected[i].path;
        RNT_TRY(open_ntuple(state, &selected[i].contained->anchor, ntuple, err));
    }
    return RNT_OK;
}

rnt_status rnt_input_open(rnt_context *context, const char *source, rnt_schemas *schemas, bool with_attribute_sets,
                          rnt_input *out, rnt_error *err)
{
    RNT_TRY(rnt_storage_open(&context->storages, source, &out->storage, err));
    RNT_AUTO_META meta = rnt_meta_over(out->storage);
    opener state = {.input = out, .meta = &meta, .schemas = schemas, .with_attribute_sets = with_attribute_sets};
    RNT_TRY_IN(open_ntuples(&state, context->options.ntuples, err), err, "%s", out->storage->name);
    return RNT_OK;
}

static void clear_ntuples(rnt_input_ntuple *ntuples, size_t n, rnt_loader *loader)
{
    for (size_t i = 0; i < n; i++) {
        clear_ntuples(ntuples[i].attribute_sets, ntuples[i].n_attribute_sets, loader);
        rnt_loader_forget(loader, &ntuples[i].source);
        rnt_source_clear(&ntuples[i].source);
    }
}

void rnt_input_clear(rnt_input *input, rnt_loader *loader)
{
    clear_ntuples(input->ntuples, input->n_ntuples, loader);
    rnt_storage_close(input->storage);
    rnt_arena_clear(&input->arena);
}

rnt_input_ntuple *rnt_input_find(const rnt_input *input, const char *path)
{
    return bsearch(&path, input->ntuples, input->n_ntuples, sizeof *input->ntuples, by_path);
}

size_t rnt_input_memory_bytes(const rnt_input *input)
{
    size_t bytes = input->arena.total_bytes;
    for (size_t i = 0; i < input->n_ntuples; i++)
        bytes += 4 * input->ntuples[i].source.descriptor.arena.total_bytes; /* with its columns, once they are read */
    return bytes;
}
