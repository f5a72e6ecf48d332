/* A tree is made of units: data sets, and the folders that hold them. A unit stands for one version of a file or
 * folder, and its number is the upper half of the ids in it. When the file changes, its unit is retired and a new one
 * takes its name. A data set in a folder is read on first use and dropped when long idle, while its unit stays.
 * Lock order: a unit's `load_lock`, then the tree's. */
#pragma once

#include "base/table.h"
#include "storage/path.h"
#include "tree/dataset.h"

typedef struct rnt_unit {
    rnt_tree *tree;
    uint32_t number;
    rnt_id parent_id;
    bool is_folder;
    const char *name;
    const char *path; /* resolved; NULL for a data set that is the whole tree */
    dev_t device;     /* with the next two, its version */
    ino_t inode;
    struct timespec ctime;

    pthread_mutex_t load_lock; /* guards the next four, and `dataset` going from NULL to open */
    rnt_status status;         /* of the last try to open it, which stands for a second */
    char *message;
    uint64_t failed_at;
    bool counted; /* in the tree's `source_bytes` */

    /* Guarded by the tree's lock. */
    rnt_dataset *dataset; /* stays while the unit has users */
    size_t memory_bytes;
    rnt_access access;
    struct timespec mtime;
    unsigned n_users;
    bool retired;
    uint64_t seen;             /* the tree's `clock` when it was last found on disk */
    struct rnt_unit *children; /* by name */
    struct rnt_unit *to_check; /* the child whose turn it is to be looked for again, or NULL for the first */
    UT_hash_handle hh;         /* in the tree, by number */
    UT_hash_handle by_name;
    struct rnt_unit *prev, *next; /* among the idle */
} rnt_unit;

struct rnt_tree {
    rnt_context context;
    rnt_arena arena;
    _Atomic uint64_t source_bytes; /* of a folder's files that have been opened */
    pthread_mutex_t lock;          /* guards all below */
    rnt_unit *units;
    uint32_t n_units_made;
    uint64_t clock;
    rnt_unit *idle; /* with a data set and no user, oldest first */
    size_t idle_bytes, n_idle;
};

static inline rnt_id rnt_unit_id(const rnt_unit *unit)
{
    return ((rnt_id)unit->number << 32) + RNT_ROOT_ID;
}

/* Registers a unit for `place`, which may be NULL, under `parent`, which may be too. NULL when out of memory. */
rnt_unit *rnt_unit_create_locked(rnt_tree *tree, rnt_unit *parent, const char *name, const rnt_place *place);

/* Takes a unit and all below it out of `parent`. Those without users go on the list `*dead`. */
void rnt_unit_retire_locked(rnt_unit *parent, rnt_unit *unit, rnt_unit **dead);
/* Frees such a list, without the lock. */
void rnt_units_destroy(rnt_unit *dead);

/* Whether `place` is the version that the unit stands for. */
bool rnt_unit_matches(const rnt_unit *unit, const rnt_place *place);

/* Finds the unit of `id` and holds it until it is released. */
RNT_CHECKED rnt_status rnt_unit_open(rnt_tree *tree, rnt_id id, rnt_unit **out, rnt_error *err);
void rnt_unit_release(rnt_unit *unit);
RNT_DEFINE_AUTO(rnt_unit, rnt_unit_release)

/* The node of a held unit, whose data set it opens if need be. */
RNT_CHECKED rnt_status rnt_unit_node(rnt_unit *unit, rnt_id id, rnt_node **out, rnt_error *err);

/* Both at once, and fails for an ntuple that cannot be read. `*node` is NULL in a folder. Sets `*unit` even then. */
RNT_CHECKED rnt_status rnt_unit_open_node(rnt_tree *tree, rnt_id id, rnt_unit **unit, rnt_node **node, rnt_error *err);

/* The status of the unit's own directory, from which that of its nodes derives. */
rnt_stat rnt_unit_stat_locked(const rnt_unit *unit);

/* The content of a file of a held unit, as rnt_dataset_content gives it. The only file of a folder is .metrics. */
RNT_CHECKED rnt_status rnt_unit_content(rnt_unit *unit, rnt_node *node, rnt_content **out, rnt_error *err);
