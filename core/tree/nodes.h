/* The files and directories of a data set. The same sources always give the same nodes in the same order, so a data
 * set can be dropped and read again while the kernel holds their ids. */
#pragma once

#include "tree/views.h"

typedef struct rnt_node {
    rnt_node_kind kind;
    uint32_t parent, n_links;
    uint32_t first_edge, n_edges;
    rnt_status status; /* of an ntuple that cannot be read, with `message` */
    const char *message;
    rnt_chain *chain;
    rnt_array *array;
    const rnt_dimension *dimensions;
    _Atomic(rnt_content *) content; /* made on first use */
} rnt_node;

typedef struct rnt_edge {
    uint32_t parent, child;
    const char *name;
} rnt_edge;

typedef struct rnt_nodes {
    rnt_id root_id; /* of node 0; the others count on from it */
    rnt_arena *arena;
    rnt_buf nodes; /* of rnt_node */
    rnt_buf edges; /* of rnt_edge; once finished, sorted by parent and name */
    uint64_t column_bytes;
    /* While building: the directories of the ntuple that came last, and their twins under .npy. */
    struct rnt_branch *branch;
} rnt_nodes;

/* Starts with a root that holds .metrics. */
RNT_CHECKED rnt_status rnt_nodes_init(rnt_nodes *nodes, rnt_id root_id, rnt_arena *arena, rnt_error *err);
void rnt_nodes_clear(rnt_nodes *nodes);

/* Adds an ntuple at `input->path`, and its views. Ntuples must come in the order of their paths. `chain` is NULL if
 * `input` cannot be read. Gives the fields their file ids. */
RNT_CHECKED rnt_status rnt_nodes_add_ntuple(rnt_nodes *nodes, const rnt_input_ntuple *input, rnt_chain *chain,
                                            rnt_error *err);

/* Likewise for an attribute set of the ntuple that came last. */
RNT_CHECKED rnt_status rnt_nodes_add_attribute_set(rnt_nodes *nodes, const rnt_input_ntuple *input, rnt_chain *chain,
                                                   rnt_error *err);

RNT_CHECKED rnt_status rnt_nodes_finish(rnt_nodes *nodes, rnt_error *err);

/* NULL if there is no such node. */
rnt_node *rnt_nodes_get(const rnt_nodes *nodes, rnt_id id);
const rnt_edge *rnt_nodes_edges(const rnt_nodes *nodes, const rnt_node *directory_node);
/* 0 if there is no such entry. */
rnt_id rnt_nodes_find(const rnt_nodes *nodes, const rnt_node *directory_node, const char *name);
