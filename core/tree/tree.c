/* Opening and closing a tree, and what concerns it as a whole. */
#include "storage/remote/remote.h"
#include "tree/source_list.h"
#include "tree/unit.h"

enum { MAX_THREADS = 1024 };

RNT_DEFINE_AUTO(rnt_tree, rnt_tree_close)

static bool copy_patterns(rnt_arena *arena, const char *const **patterns)
{
    size_t n = 0;
    while (*patterns && (*patterns)[n])
        n++;
    const char **copy = rnt_arena_alloc(arena, n + 1, sizeof *copy);
    for (size_t i = 0; copy && i < n; i++)
        if (!(copy[i] = rnt_arena_join(arena, (*patterns)[i], "", "")))
            return false;
    return (*patterns = copy);
}

static rnt_status open_context(rnt_tree *tree, const rnt_options *options, rnt_error *err)
{
    rnt_context *context = &tree->context;
    if (options->threads > MAX_THREADS)
        return rnt_fail(err, RNT_EINVAL, "%u threads pass the limit of %d", options->threads, MAX_THREADS);
    RNT_TRY(rnt_storages_init(&context->storages, options, err));
    context->options = *options;
    context->options.mount_point = NULL;
    context->options.token_hosts = NULL;
    RNT_TRY_ALLOC(copy_patterns(&tree->arena, &context->options.fields) &&
                      copy_patterns(&tree->arena, &context->options.ntuples) &&
                      (context->loader = rnt_loader_open(options)),
                  err);
    return RNT_OK;
}

static rnt_status open_root(rnt_tree *tree, const char *const *sources, size_t n_sources, rnt_error *err)
{
    rnt_place place;
    const rnt_paths *paths = tree->context.storages.paths;
    bool may_be_folder = n_sources == 1 && **sources != '@' && !rnt_source_is_url(*sources);
    if (may_be_folder)
        RNT_TRY_IN(rnt_paths_resolve(paths, NULL, *sources, &place, err), err, "%s", *sources);
    if (may_be_folder && S_ISDIR(place.stat.st_mode)) {
        RNT_AUTO_CLOSE int fd = rnt_paths_open_fd(paths, place.path);
        if (fd < 0)
            return rnt_fail_errno(err, errno, "%s: cannot list", *sources);
        RNT_TRY_ALLOC(rnt_unit_create_locked(tree, NULL, "", &place), err);
        return RNT_OK;
    }
    rnt_unit *root = rnt_unit_create_locked(tree, NULL, "", NULL);
    RNT_TRY_ALLOC(root, err);
    RNT_AUTO_ARENA arena = {0};
    RNT_AUTO_BUF expanded = {0};
    RNT_TRY(rnt_sources_expand(sources, n_sources, &arena, &expanded, err));
    RNT_TRY(rnt_dataset_open(&tree->context, expanded.data, RNT_BUF_COUNT(&expanded, char *), RNT_ROOT_ID, false,
                             &root->dataset, err));
    root->dataset->unit = root;
    root->access = root->dataset->access;
    root->mtime = root->dataset->mtime;
    return RNT_OK;
}

rnt_status rnt_tree_open(const char *const *sources, size_t n_sources, const rnt_options *options, rnt_tree **out,
                         rnt_error *err)
{
    if (!n_sources)
        return rnt_fail(err, RNT_EINVAL, "no source is given");
    RNT_AUTO(rnt_tree) *tree = malloc(sizeof *tree);
    RNT_TRY_ALLOC(tree, err);
    *tree = (rnt_tree){.lock = PTHREAD_MUTEX_INITIALIZER};
    RNT_TRY(open_context(tree, options ? options : &(rnt_options){0}, err));
    RNT_TRY(open_root(tree, sources, n_sources, err));
    *out = RNT_MOVE(tree);
    return RNT_OK;
}

void rnt_tree_cancel(rnt_tree *tree)
{
    if (tree->context.storages.remote)
        rnt_remote_cancel(tree->context.storages.remote);
}

void rnt_tree_close(rnt_tree *tree)
{
    if (!tree)
        return;
    rnt_tree_cancel(tree); /* nobody waits for what is still being loaded ahead */
    rnt_unit *dead = NULL;
    if (tree->units) /* the first is the root */
        rnt_unit_retire_locked(NULL, tree->units, &dead);
    rnt_units_destroy(dead);
    rnt_loader_close(tree->context.loader);
    rnt_storages_clear(&tree->context.storages);
    rnt_arena_clear(&tree->arena);
    free(tree);
}

void rnt_tree_reset_metrics(rnt_tree *tree)
{
    RNT_LOCK(&tree->lock);
    rnt_counters_reset(&tree->context.counters);
    for (const rnt_unit *unit = tree->units; unit; unit = unit->hh.next) {
        if (!unit->dataset)
            continue;
        rnt_counters_reset(&unit->dataset->counters);
        for (rnt_chain *chain = unit->dataset->chains; chain; chain = chain->next) {
            rnt_counters_reset(&chain->counters);
            for (size_t i = 0; i < chain->n_members; i++)
                chain->members[i].source->read_end = 0;
        }
    }
}

void rnt_tree_usage(rnt_tree *tree, uint64_t *bytes, uint64_t *n_files)
{
    *bytes = *n_files = 0;
    RNT_LOCK(&tree->lock);
    for (const rnt_unit *unit = tree->units; unit; unit = unit->hh.next) {
        *bytes += unit->dataset ? unit->dataset->nodes.column_bytes : 0;
        *n_files += unit->dataset ? RNT_BUF_COUNT(&unit->dataset->nodes.nodes, rnt_node) : 1;
    }
}
