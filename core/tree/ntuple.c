/* The public description of an ntuple. */
#include "tree/unit.h"

static rnt_status list_encodings(const rnt_array *array, rnt_field *field, rnt_error *err)
{
    const rnt_chain *chain = array->chain;
    RNT_AUTO_BUF list = {0};
    for (uint32_t v = 0; v < chain->n_varieties; v++) {
        if (array->bindings[v].series == RNT_NONE)
            continue;
        const rnt_descriptor *descriptor = &chain->varieties[v]->descriptor;
        const rnt_series *series = &descriptor->shape->series[array->bindings[v].series];
        for (uint32_t r = 0; r < series->n_representations; r++) {
            const rnt_column_format *format = &descriptor->schema->columns[rnt_series_column(series, r)].format;
            rnt_encoding encoding = {format->type->name, format->bits, format->has_range, format->min, format->max};
            bool known = false;
            for (size_t i = 0; i < RNT_BUF_COUNT(&list, rnt_encoding) && !known; i++) {
                const rnt_encoding *other = (const rnt_encoding *)list.data + i;
                known = other->type == encoding.type && other->bits == encoding.bits && other->min == encoding.min &&
                        other->max == encoding.max;
            }
            RNT_TRY_ALLOC(known || RNT_BUF_PUSH(&list, encoding), err);
        }
    }
    RNT_TRY_ALLOC(field->encodings = rnt_arena_copy(&chain->dataset->arena, list.data, list.bytes), err);
    field->n_encodings = RNT_BUF_COUNT(&list, rnt_encoding);
    return RNT_OK;
}

static uint64_t sum_stored_bytes(const rnt_array *array)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < array->chain->n_members; i++) {
        const rnt_member *member = &array->chain->members[i];
        uint32_t series = array->bindings[member->variety].series;
        if (series != RNT_NONE)
            bytes += rnt_source_stored_bytes(member->source, &member->source->descriptor.shape->series[series]);
    }
    return bytes;
}

static rnt_status complete_fields(const rnt_field *fields, size_t n_fields, bool projected, rnt_error *err)
{
    /* Nobody sees these parts of the chain's fields before it is complete. */
    for (rnt_field *field = (rnt_field *)fields; n_fields--; field++) {
        bool borrows = projected || field->projected_from;
        if (field->detail->array) {
            RNT_TRY(list_encodings(field->detail->array, field, err));
            field->stored_bytes = borrows ? 0 : sum_stored_bytes(field->detail->array);
        }
        RNT_TRY(complete_fields(field->children, field->n_children, borrows, err));
    }
    return RNT_OK;
}

static rnt_status list_compressions(rnt_chain *chain, rnt_error *err)
{
    enum { N_SETTINGS = 1000 };
    bool used[N_SETTINGS] = {false};
    for (size_t i = 0; i < chain->n_members; i++) {
        const rnt_descriptor *descriptor = &chain->members[i].source->descriptor;
        for (const rnt_cluster *cluster = descriptor->clusters; cluster < descriptor->clusters + descriptor->n_clusters;
             cluster++)
            for (uint32_t k = 0; k < cluster->n_ranges; k++)
                if (cluster->ranges[k].n_pages && cluster->ranges[k].compression < N_SETTINGS)
                    used[cluster->ranges[k].compression] = true;
    }
    uint32_t settings[N_SETTINGS];
    size_t n = 0;
    for (uint32_t setting = 0; setting < N_SETTINGS; setting++)
        if (used[setting])
            settings[n++] = setting;
    RNT_TRY_ALLOC(chain->info.compressions = rnt_arena_copy(&chain->dataset->arena, settings, n * sizeof *settings),
                  err);
    chain->info.n_compressions = n;
    return RNT_OK;
}

rnt_status rnt_chain_complete(rnt_chain *chain, rnt_error *err)
{
    RNT_LOCK(&chain->dataset->lock);
    if (chain->complete)
        return RNT_OK;
    RNT_TRY(complete_fields(chain->info.fields, chain->info.n_fields, false, err));
    RNT_TRY(list_compressions(chain, err));
    chain->complete = true;
    return RNT_OK;
}

rnt_status rnt_ntuple_open(rnt_tree *tree, rnt_id directory, const rnt_ntuple **out, rnt_error *err)
{
    RNT_AUTO(rnt_unit) *unit = NULL;
    rnt_node *node;
    RNT_TRY(rnt_unit_open_node(tree, directory, &unit, &node, err));
    if (!node || node->kind != RNT_NODE_NTUPLE)
        return rnt_fail(err, RNT_EINVAL, "not the directory of an ntuple");
    RNT_TRY(rnt_chain_complete(node->chain, err));
    *out = &node->chain->info;
    unit = NULL; /* the ntuple holds it now */
    return RNT_OK;
}

void rnt_ntuple_close(const rnt_ntuple *ntuple)
{
    if (ntuple)
        rnt_unit_release(rnt_chain_of(ntuple)->dataset->unit);
}
