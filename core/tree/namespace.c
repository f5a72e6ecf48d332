/* Status, lookup and listing. */
#include "tree/folder.h"

typedef struct snapshot {
    rnt_listing shown;
    rnt_arena arena;
    rnt_buf entries;
} snapshot;

RNT_DEFINE_AUTO(rnt_listing, rnt_listing_close)

static rnt_stat stat_of_unit(const rnt_unit *unit)
{
    RNT_LOCK(&unit->tree->lock);
    return rnt_unit_stat_locked(unit);
}

/* All but the size of a view. `node` is NULL for the .metrics of a folder. Returns whether that is all. */
static bool describe(const rnt_stat *of_unit, rnt_id id, const rnt_node *node, rnt_stat *out)
{
    *out = *of_unit;
    out->id = id;
    out->may_change = !node;
    out->kind = node ? node->kind : RNT_NODE_METRICS;
    if (rnt_node_is_directory(out->kind))
        return true;
    out->mode &= 0444;
    out->n_links = node ? node->n_links : 1;
    if (!node || node->kind != RNT_NODE_COLUMN)
        return false;
    out->type = node->array->type;
    out->bytes = rnt_column_file_bytes(node->array);
    return true;
}

static rnt_status stat_in(rnt_unit *unit, rnt_id id, rnt_stat *out, rnt_error *err)
{
    rnt_stat of_unit = stat_of_unit(unit);
    if (id == of_unit.id) {
        *out = of_unit;
        return RNT_OK;
    }
    rnt_node *node = NULL;
    if (!unit->is_folder)
        RNT_TRY(rnt_unit_node(unit, id, &node, err));
    if (describe(&of_unit, id, node, out))
        return RNT_OK;
    rnt_content *content;
    RNT_TRY(rnt_unit_content(unit, node, &content, err));
    out->bytes = content->bytes;
    if (out->kind == RNT_NODE_METRICS)
        rnt_content_destroy(content);
    return RNT_OK;
}

rnt_status rnt_tree_stat(rnt_tree *tree, rnt_id id, rnt_stat *out, rnt_error *err)
{
    RNT_AUTO(rnt_unit) *unit = NULL;
    RNT_TRY(rnt_unit_open(tree, id, &unit, err));
    rnt_place place;
    if (unit->is_folder && id == rnt_unit_id(unit)) {
        rnt_status status = rnt_folder_refresh(unit, &place, err);
        RNT_TRY(unit->number ? status : RNT_OK); /* a mount whose root has no status cannot be unmounted */
    }
    return stat_in(unit, id, out, err);
}

static rnt_id parent_of(const rnt_unit *unit, rnt_id id, const rnt_node *node)
{
    return node && id != rnt_unit_id(unit) ? rnt_unit_id(unit) + node->parent : unit->parent_id;
}

static bool is_directory(const rnt_unit *unit, rnt_id id, const rnt_node *node)
{
    return node ? rnt_node_is_directory(node->kind) : id == rnt_unit_id(unit);
}

static rnt_status lookup_name(rnt_tree *tree, rnt_id directory, const char *name, rnt_stat *out, rnt_error *err)
{
    RNT_AUTO(rnt_unit) *unit = NULL;
    rnt_node *node;
    RNT_TRY(rnt_unit_open_node(tree, directory, &unit, &node, err));
    if (!is_directory(unit, directory, node))
        return rnt_fail(err, RNT_ENOENT, "not a directory");
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return rnt_tree_stat(tree, name[1] ? parent_of(unit, directory, node) : directory, out, err);
    if (!node && directory == RNT_ROOT_ID && strcmp(name, ".metrics") == 0)
        return stat_in(unit, RNT_FOLDER_METRICS_ID, out, err);
    if (!node)
        return rnt_folder_lookup(unit, name, out, err);
    rnt_id id = rnt_nodes_find(&unit->dataset->nodes, node, name);
    return id ? stat_in(unit, id, out, err) : rnt_fail(err, RNT_ENOENT, "no such file or directory");
}

rnt_status rnt_tree_lookup(rnt_tree *tree, rnt_id directory, const char *path, rnt_stat *out, rnt_error *err)
{
    const char *rest = path + strspn(path, "/");
    if (!*rest)
        return rnt_tree_stat(tree, directory, out, err);
    rnt_stat found = {.id = directory};
    for (size_t bytes; (bytes = strcspn(rest, "/")); rest += bytes + strspn(rest + bytes, "/")) {
        char name[NAME_MAX + 1];
        if (bytes > NAME_MAX)
            return rnt_fail(err, RNT_ENOENT, "%s: no such file or directory", path);
        *(char *)mempcpy(name, rest, bytes) = '\0';
        rnt_status status = lookup_name(tree, found.id, name, &found, err);
        if (status == RNT_ENOENT)
            rnt_error_prefix(err, "%s", path);
        RNT_TRY(status);
    }
    *out = found;
    return RNT_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const rnt_entry *)a)->name, ((const rnt_entry *)b)->name);
}

static rnt_status list_folder(rnt_unit *folder, snapshot *self, rnt_error *err)
{
    RNT_TRY(rnt_folder_list(folder, &self->arena, &self->entries, err));
    if (!folder->number) {
        rnt_entry metrics = {.name = ".metrics"};
        rnt_stat of_unit = stat_of_unit(folder);
        metrics.sized = describe(&of_unit, RNT_FOLDER_METRICS_ID, NULL, &metrics.stat);
        RNT_TRY_ALLOC(RNT_BUF_PUSH(&self->entries, metrics), err);
    }
    if (self->entries.data)
        qsort(self->entries.data, RNT_BUF_COUNT(&self->entries, rnt_entry), sizeof(rnt_entry), by_name);
    return RNT_OK;
}

static rnt_status list_node(const rnt_unit *unit, const rnt_node *node, snapshot *self, rnt_error *err)
{
    const rnt_nodes *nodes = &unit->dataset->nodes;
    const rnt_edge *edges = rnt_nodes_edges(nodes, node);
    rnt_stat of_unit = stat_of_unit(unit);
    rnt_entry *entries = rnt_buf_extend(&self->entries, node->n_edges * sizeof *entries);
    RNT_TRY_ALLOC(entries, err);
    for (uint32_t i = 0; i < node->n_edges; i++) {
        rnt_id id = nodes->root_id + edges[i].child;
        RNT_TRY_ALLOC(entries[i].name = rnt_arena_join(&self->arena, edges[i].name, "", ""), err);
        entries[i].sized = describe(&of_unit, id, rnt_nodes_get(nodes, id), &entries[i].stat);
    }
    return RNT_OK;
}

rnt_status rnt_listing_open(rnt_tree *tree, rnt_id directory, rnt_listing **out, rnt_error *err)
{
    RNT_AUTO(rnt_unit) *unit = NULL;
    rnt_node *node;
    RNT_TRY(rnt_unit_open_node(tree, directory, &unit, &node, err));
    if (!is_directory(unit, directory, node))
        return rnt_fail(err, RNT_EINVAL, "not a directory");
    snapshot *self = calloc(1, sizeof *self);
    RNT_TRY_ALLOC(self, err);
    RNT_AUTO(rnt_listing) *shown = &self->shown;
    RNT_TRY(node ? list_node(unit, node, self, err) : list_folder(unit, self, err));
    *shown =
        (rnt_listing){parent_of(unit, directory, node), RNT_BUF_COUNT(&self->entries, rnt_entry), self->entries.data};
    *out = RNT_MOVE(shown);
    return RNT_OK;
}

void rnt_listing_close(rnt_listing *listing)
{
    if (!listing)
        return;
    snapshot *self = RNT_CONTAINER(listing, snapshot, shown);
    rnt_buf_clear(&self->entries);
    rnt_arena_clear(&self->arena);
    free(self);
}
