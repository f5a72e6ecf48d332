/* Specification: "Footer Envelope". */
#pragma once

#include "base/arena.h"
#include "format/anchor.h"
#include "format/envelope.h"

typedef struct rnt_cluster_group {
    uint64_t first_entry, n_entries;
    uint32_t n_clusters;
    rnt_link page_list;
} rnt_cluster_group;

typedef struct rnt_attribute_set {
    rnt_text name;
    uint16_t major_version;
    rnt_anchor_place anchor;
} rnt_attribute_set;

typedef struct rnt_footer {
    uint64_t header_checksum;
    rnt_cursor extension; /* borrowed from the envelope's bytes */
    rnt_cluster_group *groups;
    rnt_attribute_set *attribute_sets;
    uint32_t n_groups, n_attribute_sets;
} rnt_footer;

RNT_CHECKED rnt_status rnt_footer_parse(rnt_cursor payload, rnt_arena *arena, rnt_footer *out, rnt_error *err);

/* The payload of a footer with no schema extension and no attribute sets. */
void rnt_footer_put(rnt_buf *buf, const rnt_footer *footer);
