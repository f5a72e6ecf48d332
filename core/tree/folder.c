#include "tree/folder.h"

#include <dirent.h>
#include <stdio.h>

enum { CHECKS_FOR_A_NEW_CHILD = 3 };

RNT_DEFINE_AUTO(DIR, closedir)

rnt_status rnt_folder_refresh(rnt_unit *folder, rnt_place *place, rnt_error *err)
{
    const rnt_paths *paths = folder->tree->context.storages.paths;
    rnt_status status = rnt_paths_resolve(paths, NULL, *folder->path ? folder->path : "/", place, err);
    /* The root has no parent that could give it a new id, so it follows its path. */
    if (status == RNT_ENOENT || (status == RNT_OK && folder->number && !rnt_unit_matches(folder, place)))
        return rnt_fail(err, RNT_ESTALE, "%s: the folder has been replaced or removed", folder->path);
    RNT_TRY_IN(status, err, "%s", folder->path);
    RNT_LOCK(&folder->tree->lock);
    folder->access = rnt_place_access(place);
    folder->mtime = place->stat.st_mtim;
    return RNT_OK;
}

/* Whether a link has led back to a folder above, which would make the tree endless. */
static bool is_ancestor_locked(const rnt_unit *folder, const rnt_place *place)
{
    while (folder && !rnt_unit_matches(folder, place)) {
        uint32_t number = (uint32_t)(folder->parent_id >> 32);
        rnt_unit *parent = NULL;
        if (folder->number)
            HASH_FIND(hh, folder->tree->units, &number, sizeof number, parent);
        folder = parent;
    }
    return folder;
}

/* Brings the child called `name` into line with `place`, which is NULL if nothing there is to be shown. */
static rnt_status update_child(rnt_unit *folder, const char *name, const rnt_place *place, rnt_stat *out,
                               rnt_unit **dead, rnt_error *err)
{
    rnt_tree *tree = folder->tree;
    RNT_LOCK(&tree->lock);
    if (folder->retired)
        return rnt_fail(err, RNT_ESTALE, "%s: the folder has been replaced or removed", folder->path);
    rnt_unit *child;
    HASH_FIND(by_name, folder->children, name, strlen(name), child);
    if (child && !(place && rnt_unit_matches(child, place)))
        rnt_unit_retire_locked(folder, RNT_MOVE(child), dead);
    if (!place || is_ancestor_locked(folder, place))
        return rnt_fail(err, RNT_ENOENT, "no such file or directory");
    RNT_TRY_ALLOC(child || (child = rnt_unit_create_locked(tree, folder, name, place)), err);
    child->access = rnt_place_access(place);
    child->mtime = place->stat.st_mtim;
    child->seen = ++tree->clock;
    *out = rnt_unit_stat_locked(child);
    return RNT_OK;
}

static rnt_status look_at(rnt_unit *folder, const rnt_place *from, const char *name, rnt_stat *out, rnt_error *err)
{
    const rnt_paths *paths = folder->tree->context.storages.paths;
    rnt_place place;
    rnt_status status = *name == '.' ? RNT_ENOENT : rnt_paths_resolve(paths, from, name, &place, err);
    if (status != RNT_OK && status != RNT_ENOENT)
        RNT_TRY_IN(status, err, "%s/%s", folder->path, name);
    bool shown = status == RNT_OK && (S_ISDIR(place.stat.st_mode)
                                          ? !rnt_paths_is_mount_point(paths, &place)
                                          : S_ISREG(place.stat.st_mode) && rnt_name_is_root_file(name, strlen(name)));
    rnt_unit *dead = NULL;
    status = update_child(folder, name, shown ? &place : NULL, out, &dead, err);
    rnt_units_destroy(dead);
    return status;
}

static unsigned count_children(rnt_unit *folder)
{
    RNT_LOCK(&folder->tree->lock);
    return HASH_CNT(by_name, folder->children);
}

/* Copies the name of each child in turn. */
static bool next_to_check(rnt_unit *folder, char name[NAME_MAX + 1])
{
    RNT_LOCK(&folder->tree->lock);
    const rnt_unit *child = folder->to_check ? folder->to_check : folder->children;
    if (!child)
        return false;
    folder->to_check = child->by_name.next;
    return snprintf(name, NAME_MAX + 1, "%s", child->name) > 0;
}

/* Files may come and go in a folder that nobody lists. Looking for several known names whenever a new one is added
 * keeps the units of those that are gone from piling up. */
static void check_some_children(rnt_unit *folder, const rnt_place *place)
{
    char name[NAME_MAX + 1];
    rnt_stat status;
    rnt_error ignored; /* whoever asks for that name will hear of it */
    for (int i = 0; i < CHECKS_FOR_A_NEW_CHILD && next_to_check(folder, name); i++)
        look_at(folder, place, name, &status, &ignored);
}

rnt_status rnt_folder_lookup(rnt_unit *folder, const char *name, rnt_stat *out, rnt_error *err)
{
    rnt_place place;
    RNT_TRY(rnt_folder_refresh(folder, &place, err));
    unsigned n_before = count_children(folder);
    RNT_TRY(look_at(folder, &place, name, out, err));
    if (count_children(folder) > n_before)
        check_some_children(folder, &place);
    return RNT_OK;
}

static uint64_t read_clock(rnt_tree *tree)
{
    RNT_LOCK(&tree->lock);
    return tree->clock;
}

static void retire_unseen(rnt_unit *folder, uint64_t since)
{
    rnt_unit *child, *next, *dead = NULL;
    pthread_mutex_lock(&folder->tree->lock);
    HASH_ITER(by_name, folder->children, child, next)
        if (child->seen <= since)
            rnt_unit_retire_locked(folder, child, &dead);
    pthread_mutex_unlock(&folder->tree->lock);
    rnt_units_destroy(dead);
}

rnt_status rnt_folder_list(rnt_unit *folder, rnt_arena *arena, rnt_buf *entries, rnt_error *err)
{
    rnt_place place;
    RNT_TRY(rnt_folder_refresh(folder, &place, err));
    uint64_t start = read_clock(folder->tree);
    RNT_AUTO_CLOSE int fd = rnt_paths_open_fd(folder->tree->context.storages.paths, folder->path);
    RNT_AUTO(DIR) *stream = fd >= 0 ? fdopendir(fd) : NULL;
    if (!stream)
        return rnt_fail_errno(err, errno, "%s: cannot list", folder->path);
    fd = -1;
    for (const struct dirent *item; errno = 0, (item = readdir(stream));) {
        if (item->d_type == DT_REG && !rnt_name_is_root_file(item->d_name, strlen(item->d_name)))
            continue;
        rnt_entry entry = {.sized = true};
        rnt_status status = look_at(folder, &place, item->d_name, &entry.stat, err);
        if (status == RNT_ENOENT ||
            (status == RNT_EACCES && item->d_type == DT_LNK)) /* not shown, or a link to nowhere */
            continue;
        RNT_TRY(status);
        RNT_TRY_ALLOC((entry.name = rnt_arena_join(arena, item->d_name, "", "")) && RNT_BUF_PUSH(entries, entry), err);
    }
    if (errno)
        return rnt_fail_errno(err, errno, "%s: cannot list", folder->path);
    retire_unseen(folder, start);
    return RNT_OK;
}
