/* The inside of a row_layout, which row_layout.c makes. */
#pragma once

#include "rows.h"
#include "window.h"

typedef struct node {
    const rnt_field *field; /* never a wrapper */
    const char *name;       /* of the field, or of the wrapper around it */
    size_t column, index_column;
    text key;     /* in a JSON object */
    size_t width; /* of a top-level field in a table */
    struct node *children;
} node;

struct row_layout {
    rnt_tree *tree;
    const rnt_ntuple *ntuple;
    row_style style;
    unsigned json_flags;
    node *nodes;     /* the top-level fields */
    window *columns; /* what each writer's windows start as */
    size_t n_columns;
    size_t number_width;
};
