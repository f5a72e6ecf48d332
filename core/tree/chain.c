#include "tree/chain.h"

#include "base/bounds.h"
#include "base/table.h"

typedef struct variety {
    const rnt_schema *schema;
    uint32_t index;
    UT_hash_handle hh;
} variety;

RNT_DEFINE_AUTO(variety, RNT_HASH_CLEAR)

static rnt_status find_varieties(rnt_chain *chain, rnt_error *err)
{
    RNT_AUTO_FREE variety *items = calloc(chain->n_members, sizeof *items);
    RNT_TRY_ALLOC(items, err);
    RNT_AUTO(variety) *table = NULL;
    for (rnt_member *member = chain->members; member < chain->members + chain->n_members; member++) {
        variety *found;
        HASH_FIND_PTR(table, &member->source->descriptor.schema, found);
        if (!found) {
            found = &items[chain->n_varieties];
            *found = (variety){.schema = member->source->descriptor.schema, .index = chain->n_varieties};
            chain->varieties[chain->n_varieties++] = member->source;
            HASH_ADD_PTR(table, schema, found);
            RNT_TRY_ALLOC(RNT_HASH_ADDED(found), err);
        }
        member->variety = found->index;
    }
    return RNT_OK;
}

static rnt_status describe_sources(rnt_chain *chain, rnt_arena *arena, rnt_error *err)
{
    rnt_ntuple *info = &chain->info;
    rnt_source_info *sources = rnt_arena_alloc(arena, chain->n_members, sizeof *sources);
    uint64_t *bounds = rnt_arena_alloc(arena, info->n_clusters + 1, sizeof *bounds);
    RNT_TRY_ALLOC(sources && bounds, err);
    for (size_t i = 0; i < chain->n_members; i++) {
        const rnt_source *source = chain->members[i].source;
        const rnt_descriptor *descriptor = &source->descriptor;
        sources[i] = (rnt_source_info){.path = source->storage->name,
                                       .writer = descriptor->schema->writer.data,
                                       .first_entry = info->n_entries,
                                       .n_entries = descriptor->n_entries};
        memcpy(sources[i].format, descriptor->anchor.version, sizeof sources[i].format);
        for (uint32_t c = 0; c < descriptor->n_clusters; c++) {
            info->n_entries += descriptor->clusters[c].n_entries;
            bounds[chain->members[i].first_cluster + c + 1] = info->n_entries;
        }
        info->n_attribute_sets += descriptor->n_attribute_sets;
        if (info->n_entries > RNT_MAX_ELEMENTS)
            return rnt_fail(err, RNT_EUNSUPPORTED, "the entries pass the limit of %" PRIu64, RNT_MAX_ELEMENTS);
    }
    info->sources = sources;
    info->n_sources = chain->n_members;
    info->cluster_bounds = bounds;
    return RNT_OK;
}

rnt_status rnt_chain_build(rnt_context *context, rnt_input_ntuple *const *ntuples, size_t n,
                           const rnt_selection *selection, const rnt_buf *omitted, rnt_arena *arena, rnt_chain **out,
                           rnt_error *err)
{
    rnt_chain *chain = rnt_arena_alloc(arena, 1, sizeof *chain);
    RNT_TRY_ALLOC(chain && RNT_ARENA_NEW(arena, chain->members, n) && RNT_ARENA_NEW(arena, chain->varieties, n), err);
    chain->context = context;
    chain->n_members = n;
    chain->info.name = ntuples[0]->source.descriptor.schema->name.data;
    chain->info.description = ntuples[0]->source.descriptor.schema->description.data;
    for (size_t i = 0; i < n; i++) {
        chain->members[i] = (rnt_member){.source = &ntuples[i]->source, .first_cluster = chain->info.n_clusters};
        chain->info.n_clusters += ntuples[i]->source.descriptor.n_clusters;
        ntuples[i]->source.counters = &chain->counters;
    }
    RNT_TRY(find_varieties(chain, err));
    RNT_TRY(describe_sources(chain, arena, err));

    RNT_AUTO_BUF all_omitted = {0};
    RNT_TRY(rnt_chain_merge_fields(chain, selection, arena, &all_omitted, err));
    RNT_TRY_ALLOC(rnt_buf_append(&all_omitted, omitted->data, omitted->bytes) &&
                      (chain->info.omitted = rnt_arena_copy(arena, all_omitted.data, all_omitted.bytes)),
                  err);
    chain->info.n_omitted = RNT_BUF_COUNT(&all_omitted, rnt_omission);
    RNT_TRY(rnt_chain_find_links(chain, err));
    *out = chain;
    return RNT_OK;
}

size_t rnt_chain_find_member(const rnt_chain *chain, size_t cluster)
{
    return rnt_find_floor(&chain->members->first_cluster, sizeof *chain->members, chain->n_members, cluster);
}
