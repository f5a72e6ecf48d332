/* Finds the column files that can be hard links. */
#include "base/table.h"
#include "tree/array.h"

/* A hostile file can give many different columns one hash; links are only an optimisation. */
enum { MAX_CANDIDATES = 8 };

typedef struct candidate {
    uint64_t hash;
    rnt_array *array;
    struct candidate *next; /* with the same hash */
    UT_hash_handle hh;
} candidate;

RNT_DEFINE_AUTO(candidate, RNT_HASH_CLEAR)

/* Looks at a few members only, as that tells nearly all arrays apart. Arrays without pages there hash by series. */
static uint64_t hash_array(const rnt_array *array)
{
    const rnt_chain *chain = array->chain;
    uint64_t hash = 0;
    for (size_t i = 0, n_seen = 0; i < chain->n_members && n_seen < 4; i++) {
        uint32_t series = array->bindings[chain->members[i].variety].series;
        uint64_t pages = series == RNT_NONE ? 0 : rnt_series_hash_pages(chain->members[i].source, series);
        hash = pages ? rnt_hash_mix(hash, pages) : hash;
        n_seen += pages != 0;
    }
    hash = hash ? hash : array->bindings->series;
    return rnt_hash_mix(rnt_hash_mix(hash, array->n_elements), (uint64_t)array->transform << 8 | array->type);
}

static bool same_array(const rnt_array *a, const rnt_array *b)
{
    const rnt_chain *chain = a->chain;
    bool same = a->transform == b->transform && a->type == b->type && a->n_elements == b->n_elements;
    for (size_t i = 0; same && i < chain->n_members; i++) {
        const rnt_binding *x = &a->bindings[chain->members[i].variety], *y = &b->bindings[chain->members[i].variety];
        same = x->series != RNT_NONE && y->series != RNT_NONE &&
               rnt_series_same_pages(chain->members[i].source, x->series, y->series);
    }
    return same;
}

rnt_status rnt_chain_find_links(rnt_chain *chain, rnt_error *err)
{
    RNT_AUTO_ARENA arena = {0};
    RNT_AUTO(candidate) *table = NULL;
    for (rnt_array *array = chain->arrays; array; array = array->next) {
        uint64_t hash = hash_array(array);
        candidate *first;
        HASH_FIND(hh, table, &hash, sizeof hash, first);
        const candidate *other = first;
        for (int n = 1; other && !same_array(other->array, array); n++)
            other = n < MAX_CANDIDATES ? other->next : NULL;
        array->link = other ? other->array : array;
        if (other)
            continue;
        candidate *item = rnt_arena_alloc(&arena, 1, sizeof *item);
        RNT_TRY_ALLOC(item, err);
        *item = (candidate){.hash = hash, .array = array, .next = first ? first->next : NULL};
        if (first) {
            first->next = item;
            continue;
        }
        HASH_ADD(hh, table, hash, sizeof hash, item);
        RNT_TRY_ALLOC(RNT_HASH_ADDED(item), err);
    }
    return RNT_OK;
}
