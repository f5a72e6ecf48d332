/* Finds the ntuples in a ROOT file or a bare container. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "format/anchor.h"

/* A directory or ntuple, by its name and the directory that it is in. */
typedef struct rnt_key_path {
    const struct rnt_key_path *parent; /* NULL at the top */
    rnt_text name;
} rnt_key_path;

typedef struct rnt_contained {
    rnt_key_path path;
    rnt_anchor_place anchor;
} rnt_contained;

typedef struct rnt_container {
    rnt_arena arena;
    rnt_buf ntuples; /* of rnt_contained: the highest cycle of each name */
    bool has_ttree;
} rnt_container;

/* `out` starts zeroed, and must be cleared after a failure too. A sound file without ntuples is no failure. */
RNT_CHECKED rnt_status rnt_container_scan(rnt_meta *meta, rnt_container *out, rnt_error *err);
void rnt_container_clear(rnt_container *container);
#define RNT_AUTO_CONTAINER __attribute__((cleanup(rnt_container_clear))) rnt_container
