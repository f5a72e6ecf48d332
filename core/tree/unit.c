#include "tree/unit.h"

/* Idle data sets may hold this much metadata. A few stay whatever their size, or each request would read them anew. */
#define MAX_IDLE_BYTES (16 * RNT_MIB)
#define MIN_IDLE_DATASETS 4

rnt_unit *rnt_unit_create_locked(rnt_tree *tree, rnt_unit *parent, const char *name, const rnt_place *place)
{
    size_t name_bytes = strlen(name) + 1, path_bytes = place ? strlen(place->path) + 1 : 0;
    rnt_unit *unit = tree->n_units_made < UINT32_MAX ? malloc(sizeof *unit + name_bytes + path_bytes) : NULL;
    if (!unit)
        return NULL;
    *unit = (rnt_unit){.tree = tree,
                       .number = tree->n_units_made++,
                       .parent_id = parent ? rnt_unit_id(parent) : RNT_ROOT_ID,
                       .name = memcpy(unit + 1, name, name_bytes),
                       .load_lock = PTHREAD_MUTEX_INITIALIZER};
    if (place) {
        unit->path = memcpy((char *)(unit + 1) + name_bytes, place->path, path_bytes);
        unit->is_folder = S_ISDIR(place->stat.st_mode);
        unit->device = place->stat.st_dev;
        unit->inode = place->stat.st_ino;
        unit->ctime = place->stat.st_ctim;
        unit->mtime = place->stat.st_mtim;
        unit->access = rnt_place_access(place);
    }
    HASH_ADD(hh, tree->units, number, sizeof unit->number, unit);
    if (RNT_HASH_ADDED(unit) && parent) {
        HASH_ADD_KEYPTR(by_name, parent->children, unit->name, name_bytes - 1, unit);
        if (!unit->by_name.tbl) {
            HASH_DELETE(hh, tree->units, unit);
            unit->hh.tbl = NULL;
        }
    }
    if (RNT_HASH_ADDED(unit))
        return unit;
    free(unit);
    return NULL;
}

bool rnt_unit_matches(const rnt_unit *unit, const rnt_place *place)
{
    const struct stat *now = &place->stat;
    if (unit->device != now->st_dev || unit->inode != now->st_ino || unit->is_folder != S_ISDIR(now->st_mode) ||
        strcmp(unit->path, place->path) != 0)
        return false;
    return unit->is_folder ||
           (unit->ctime.tv_sec == now->st_ctim.tv_sec && unit->ctime.tv_nsec == now->st_ctim.tv_nsec);
}

static bool is_idle_locked(const rnt_unit *unit)
{
    return unit->path && unit->dataset && !unit->n_users;
}

static void end_idleness_locked(rnt_unit *unit)
{
    if (!is_idle_locked(unit))
        return;
    DL_DELETE(unit->tree->idle, unit);
    unit->tree->idle_bytes -= unit->memory_bytes;
    unit->tree->n_idle--;
}

static void bury_locked(rnt_unit *unit, rnt_unit **dead)
{
    HASH_DELETE(hh, unit->tree->units, unit);
    LL_PREPEND(*dead, unit);
}

void rnt_unit_retire_locked(rnt_unit *parent, rnt_unit *unit, rnt_unit **dead)
{
    while (unit->children)
        rnt_unit_retire_locked(unit, unit->children, dead);
    if (parent && parent->to_check == unit)
        parent->to_check = unit->by_name.next;
    if (parent)
        HASH_DELETE(by_name, parent->children, unit);
    unit->retired = true;
    end_idleness_locked(unit);
    if (!unit->n_users)
        bury_locked(unit, dead);
}

void rnt_units_destroy(rnt_unit *dead)
{
    rnt_unit *unit, *next;
    LL_FOREACH_SAFE(dead, unit, next) {
        rnt_dataset_close(unit->dataset);
        free(unit->message);
        free(unit);
    }
}

rnt_status rnt_unit_open(rnt_tree *tree, rnt_id id, rnt_unit **out, rnt_error *err)
{
    uint32_t number = (uint32_t)(id >> 32);
    rnt_unit *unit;
    RNT_LOCK(&tree->lock);
    HASH_FIND(hh, tree->units, &number, sizeof number, unit);
    if (!unit)
        return rnt_fail(err, RNT_ESTALE, "the file has changed or gone");
    end_idleness_locked(unit);
    unit->n_users++;
    *out = unit;
    return RNT_OK;
}

static rnt_dataset *take_surplus(rnt_tree *tree)
{
    RNT_LOCK(&tree->lock);
    if (tree->idle_bytes <= MAX_IDLE_BYTES || tree->n_idle <= MIN_IDLE_DATASETS)
        return NULL;
    rnt_unit *oldest = tree->idle;
    end_idleness_locked(oldest);
    return RNT_MOVE(oldest->dataset);
}

void rnt_unit_release(rnt_unit *unit)
{
    rnt_tree *tree = unit->tree;
    rnt_unit *dead = NULL;
    pthread_mutex_lock(&tree->lock);
    if (!--unit->n_users && unit->retired) {
        bury_locked(unit, &dead);
    } else if (is_idle_locked(unit)) {
        DL_APPEND(tree->idle, unit);
        tree->idle_bytes += unit->memory_bytes;
        tree->n_idle++;
    }
    pthread_mutex_unlock(&tree->lock);
    rnt_units_destroy(dead);
    for (rnt_dataset *surplus; (surplus = take_surplus(tree));)
        rnt_dataset_close(surplus);
}

/* A folder on the path may have been swapped for a link while the file was opened, and swapped back. The unit's
 * permissions must not then come to cover another file's bytes. */
static bool was_opened_at(const rnt_dataset *dataset, const rnt_place *place)
{
    const rnt_storage *opened = dataset->inputs->storage;
    rnt_access access = rnt_place_access(place);
    return opened->access.uid == access.uid && opened->access.gid == access.gid && opened->access.mode == access.mode &&
           opened->mtime.tv_sec == place->stat.st_mtim.tv_sec && opened->mtime.tv_nsec == place->stat.st_mtim.tv_nsec;
}

static rnt_status open_dataset(rnt_unit *unit, rnt_error *err)
{
    rnt_tree *tree = unit->tree;
    RNT_AUTO(rnt_dataset) *dataset = NULL;
    rnt_status status = rnt_dataset_open(&tree->context, &unit->path, 1, rnt_unit_id(unit), true, &dataset, err);
    rnt_place place;
    rnt_status found = rnt_paths_resolve(tree->context.storages.paths, NULL, unit->path, &place, err);
    if (found != RNT_ENOENT)
        RNT_TRY_IN(found, err, "%s", unit->path);
    if (found == RNT_ENOENT || !rnt_unit_matches(unit, &place) || (status == RNT_OK && !was_opened_at(dataset, &place)))
        return rnt_fail(err, RNT_ESTALE, "%s: the file has changed or gone", unit->path);
    RNT_TRY(status);
    tree->source_bytes += unit->counted ? 0 : dataset->source_bytes;
    unit->counted = true;
    dataset->unit = unit;
    size_t memory_bytes = rnt_dataset_memory_bytes(dataset);
    RNT_LOCK(&tree->lock);
    unit->memory_bytes = memory_bytes;
    unit->dataset = RNT_MOVE(dataset);
    return RNT_OK;
}

static rnt_status load(rnt_unit *unit, rnt_error *err)
{
    RNT_LOCK(&unit->load_lock);
    if (unit->dataset)
        return RNT_OK;
    if (!unit->message || rnt_now() - unit->failed_at > RNT_SECOND) {
        rnt_error cause;
        free(RNT_MOVE(unit->message));
        unit->status = open_dataset(unit, &cause);
        if (unit->status == RNT_OK)
            return RNT_OK;
        RNT_TRY_ALLOC(unit->message = strdup(cause.message), err);
        unit->failed_at = rnt_now();
    }
    return rnt_fail(err, unit->status, "%s", unit->message);
}

rnt_status rnt_unit_node(rnt_unit *unit, rnt_id id, rnt_node **out, rnt_error *err)
{
    RNT_TRY(load(unit, err));
    *out = rnt_nodes_get(&unit->dataset->nodes, id);
    return *out ? RNT_OK : rnt_fail(err, RNT_EINVAL, "%" PRIu64 " is not the id of a file", id);
}

rnt_status rnt_unit_open_node(rnt_tree *tree, rnt_id id, rnt_unit **unit, rnt_node **node, rnt_error *err)
{
    RNT_TRY(rnt_unit_open(tree, id, unit, err));
    *node = NULL;
    if ((*unit)->is_folder)
        return RNT_OK;
    RNT_TRY(rnt_unit_node(*unit, id, node, err));
    return (*node)->status == RNT_OK ? RNT_OK : rnt_fail(err, (*node)->status, "%s", (*node)->message);
}

rnt_stat rnt_unit_stat_locked(const rnt_unit *unit)
{
    mode_t mode = unit->access.mode;
    return (rnt_stat){.id = rnt_unit_id(unit),
                      .kind = unit->is_folder ? RNT_NODE_FOLDER : RNT_NODE_DIRECTORY,
                      .n_links = 1,
                      .may_change = unit->path != NULL,
                      .uid = unit->access.uid,
                      .gid = unit->access.gid,
                      .mode = unit->is_folder ? mode : mode | mode >> 2, /* who may read the file may search it */
                      .mtime_seconds = unit->mtime.tv_sec,
                      .mtime_nanoseconds = (uint32_t)unit->mtime.tv_nsec};
}

rnt_status rnt_unit_content(rnt_unit *unit, rnt_node *node, rnt_content **out, rnt_error *err)
{
    rnt_tree *tree = unit->tree;
    if (node)
        return rnt_dataset_content(unit->dataset, node, out, err);
    return rnt_metrics_create(&tree->context.counters, tree->source_bytes, tree->context.loader, out, err);
}
