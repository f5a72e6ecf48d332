#include "tree/nodes.h"

/* A directory that comes into being with its first file. */
typedef struct directory {
    struct directory *parent;
    const char *name;
    uint32_t node; /* 0 until then, but for the root */
} directory;

/* A directory and its twin under .npy, if it has one. */
typedef struct rnt_branch {
    struct rnt_branch *parent;
    const char *path; /* of a directory of the ROOT file, with a closing slash; of an ntuple, without */
    directory plain, npy;
    bool has_npy;
    directory attributes; /* of an ntuple */
} branch;

static rnt_node *node_at(const rnt_nodes *nodes, uint32_t index)
{
    return (rnt_node *)nodes->nodes.data + index;
}

static bool add_node(rnt_nodes *nodes, rnt_node node, uint32_t *index)
{
    *index = (uint32_t)RNT_BUF_COUNT(&nodes->nodes, rnt_node);
    return RNT_BUF_PUSH(&nodes->nodes, node);
}

static bool add_file(rnt_nodes *nodes, directory *in, const char *name, rnt_node node, uint32_t *index);

static bool add_edge(rnt_nodes *nodes, directory *in, const char *name, uint32_t child)
{
    if (in->parent && !in->node && !add_file(nodes, in->parent, in->name, (rnt_node){0}, &in->node))
        return false;
    node_at(nodes, child)->parent = in->node;
    node_at(nodes, child)->n_links++;
    rnt_edge edge = {.parent = in->node, .child = child, .name = name};
    return name && RNT_BUF_PUSH(&nodes->edges, edge);
}

/* Adds `node` under `name`, unless `*index` is a node already; then it adds a link to that. */
static bool add_file(rnt_nodes *nodes, directory *in, const char *name, rnt_node node, uint32_t *index)
{
    return (*index || add_node(nodes, node, index)) && add_edge(nodes, in, name, *index);
}

static bool add_single_file(rnt_nodes *nodes, directory *in, const char *name, rnt_node_kind kind, rnt_chain *chain)
{
    uint32_t index = 0;
    return add_file(nodes, in, name, (rnt_node){.kind = kind, .chain = chain}, &index);
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static branch branch_below(branch *above, const char *name)
{
    return (branch){.parent = above,
                    .plain = {.parent = &above->plain, .name = name},
                    .npy = {.parent = &above->npy, .name = name},
                    .has_npy = above->has_npy};
}

static bool add_column(rnt_nodes *nodes, branch *in, const rnt_field *field, const char *path, rnt_array *array,
                       const rnt_dimension *dimensions, rnt_id *id)
{
    rnt_array *link = array->link;
    nodes->column_bytes += link->node ? 0 : rnt_column_file_bytes(array);
    rnt_node node = {.kind = RNT_NODE_COLUMN, .chain = array->chain, .array = array};
    if (!add_file(nodes, &in->plain, last_part(path), node, &link->node))
        return false;
    *id = nodes->root_id + link->node;
    if (!in->has_npy)
        return true;
    uint32_t own = 0;
    node.kind = RNT_NODE_NPY;
    node.dimensions = field->kind == RNT_FIELD_LEAF ? dimensions : NULL;
    const char *name =
        rnt_arena_join(nodes->arena, last_part(field->kind == RNT_FIELD_LEAF ? field->stem : path), ".npy", "");
    return add_file(nodes, &in->npy, name, node, node.dimensions ? &own : &link->npy_node);
}

static bool add_fields(rnt_nodes *nodes, branch *in, const rnt_field *fields, size_t n_fields,
                       const rnt_dimension *dimensions)
{
    /* The fields are the chain's own, and still being built. */
    for (rnt_field *field = (rnt_field *)fields; n_fields--; field++) {
        const rnt_field_detail *detail = field->detail;
        if ((detail->array && !add_column(nodes, in, field, field->path, detail->array, dimensions, &field->file)) ||
            (detail->indexes &&
             !add_column(nodes, in, field, field->index_path, detail->indexes, NULL, &field->index_file)))
            return false;
        const rnt_dimension *inner = field->kind == RNT_FIELD_WRAPPER ? dimensions : NULL;
        if (field->kind == RNT_FIELD_ARRAY &&
            !(inner = rnt_arena_copy(nodes->arena, &(rnt_dimension){field->array_size, dimensions}, sizeof *inner)))
            return false;
        branch below = branch_below(in, last_part(field->stem));
        bool is_directory = field->kind == RNT_FIELD_RECORD || field->kind == RNT_FIELD_VARIANT;
        if (!add_fields(nodes, is_directory ? &below : in, field->children, field->n_children, inner))
            return false;
    }
    return true;
}

static bool add_ntuple_directory(rnt_nodes *nodes, branch *at, const rnt_input_ntuple *input, rnt_chain *chain)
{
    rnt_node node = {.kind = RNT_NODE_NTUPLE, .chain = chain, .status = input->status, .message = input->message};
    if (!add_file(nodes, at->plain.parent, at->plain.name, node, &at->plain.node))
        return false;
    return !chain || (add_single_file(nodes, &at->plain, ".metrics", RNT_NODE_METRICS, chain) &&
                      add_single_file(nodes, &at->plain, ".schema.json", RNT_NODE_SCHEMA, chain) &&
                      add_fields(nodes, at, chain->info.fields, chain->info.n_fields, NULL));
}

/* Makes the branch for the first `bytes` bytes of `path` the current one, below the current one. */
static bool descend(rnt_nodes *nodes, const char *path, size_t bytes)
{
    size_t start = strlen(nodes->branch->path);
    const char *name = rnt_arena_copy(nodes->arena, path + start, strcspn(path + start, "/"));
    branch below = branch_below(nodes->branch, name);
    below.path = rnt_arena_copy(nodes->arena, path, bytes);
    nodes->branch = name && below.path ? rnt_arena_copy(nodes->arena, &below, sizeof below) : NULL;
    return nodes->branch;
}

rnt_status rnt_nodes_add_ntuple(rnt_nodes *nodes, const rnt_input_ntuple *input, rnt_chain *chain, rnt_error *err)
{
    const char *path = input->path;
    if (nodes->branch->attributes.parent)
        nodes->branch = nodes->branch->parent;
    while (strncmp(nodes->branch->path, path, strlen(nodes->branch->path)) != 0)
        nodes->branch = nodes->branch->parent;
    for (const char *slash; (slash = strchr(path + strlen(nodes->branch->path), '/'));)
        RNT_TRY_ALLOC(descend(nodes, path, (size_t)(slash + 1 - path)), err);
    RNT_TRY_ALLOC(descend(nodes, path, strlen(path)), err);

    branch *at = nodes->branch;
    at->attributes = (directory){.parent = &at->plain, .name = ".attributes"};
    RNT_TRY_ALLOC(add_ntuple_directory(nodes, at, input, chain), err);
    RNT_TRY_ALLOC(!chain || add_single_file(nodes, at->plain.parent,
                                            rnt_arena_join(nodes->arena, at->plain.name, ".arrow", ""), RNT_NODE_ARROW,
                                            chain),
                  err);
    return RNT_OK;
}

rnt_status rnt_nodes_add_attribute_set(rnt_nodes *nodes, const rnt_input_ntuple *input, rnt_chain *chain,
                                       rnt_error *err)
{
    branch at = {.plain = {.parent = &nodes->branch->attributes, .name = input->path}};
    RNT_TRY_ALLOC(add_ntuple_directory(nodes, &at, input, chain), err);
    return RNT_OK;
}

rnt_status rnt_nodes_init(rnt_nodes *nodes, rnt_id root_id, rnt_arena *arena, rnt_error *err)
{
    *nodes = (rnt_nodes){.root_id = root_id, .arena = arena};
    branch *root = rnt_arena_alloc(arena, 1, sizeof *root);
    RNT_TRY_ALLOC(nodes->branch = root, err);
    *root = (branch){.path = "", .npy = {.parent = &root->plain, .name = ".npy"}, .has_npy = true};
    RNT_TRY_ALLOC(add_node(nodes, (rnt_node){.n_links = 1}, &root->plain.node) &&
                      add_single_file(nodes, &root->plain, ".metrics", RNT_NODE_METRICS, NULL),
                  err);
    return RNT_OK;
}

void rnt_nodes_clear(rnt_nodes *nodes)
{
    for (uint32_t i = 0; i < RNT_BUF_COUNT(&nodes->nodes, rnt_node); i++)
        rnt_content_destroy(node_at(nodes, i)->content);
    rnt_buf_clear(&nodes->nodes);
    rnt_buf_clear(&nodes->edges);
}

static int by_parent_and_name(const void *a, const void *b)
{
    const rnt_edge *x = a, *y = b;
    return x->parent != y->parent ? (x->parent > y->parent) - (x->parent < y->parent) : strcmp(x->name, y->name);
}

rnt_status rnt_nodes_finish(rnt_nodes *nodes, rnt_error *err)
{
    rnt_edge *edges = nodes->edges.data;
    size_t n = RNT_BUF_COUNT(&nodes->edges, rnt_edge);
    qsort(edges, n, sizeof *edges, by_parent_and_name);
    for (uint32_t i = 0; i < n; i++) {
        rnt_node *parent = node_at(nodes, edges[i].parent);
        if (!parent->n_edges++)
            parent->first_edge = i;
        else if (by_parent_and_name(&edges[i - 1], &edges[i]) == 0)
            return rnt_fail(err, RNT_ECORRUPT, "two fields or attribute sets would both be called %s", edges[i].name);
    }
    return RNT_OK;
}

rnt_node *rnt_nodes_get(const rnt_nodes *nodes, rnt_id id)
{
    uint64_t index = id - nodes->root_id;
    return index < RNT_BUF_COUNT(&nodes->nodes, rnt_node) ? node_at(nodes, (uint32_t)index) : NULL;
}

const rnt_edge *rnt_nodes_edges(const rnt_nodes *nodes, const rnt_node *directory_node)
{
    return (const rnt_edge *)nodes->edges.data + directory_node->first_edge;
}

rnt_id rnt_nodes_find(const rnt_nodes *nodes, const rnt_node *directory_node, const char *name)
{
    rnt_edge key = {.parent = (uint32_t)(directory_node - node_at(nodes, 0)), .name = name};
    const rnt_edge *edge =
        bsearch(&key, rnt_nodes_edges(nodes, directory_node), directory_node->n_edges, sizeof key, by_parent_and_name);
    return edge ? nodes->root_id + edge->child : 0;
}
