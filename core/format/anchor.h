/* The entry point of an ntuple. Specification: "Anchor schema". */
#pragma once

#include "format/meta.h"

typedef struct rnt_anchor {
    uint16_t version[4]; /* epoch, major, minor, patch */
    rnt_link header, footer;
    uint64_t max_key_bytes; /* 0 for no limit */
} rnt_anchor;

enum { RNT_ANCHOR_BYTES = 78 }; /* with its checksum; later versions may have more */

/* Where an anchor lies. */
typedef struct rnt_anchor_place {
    rnt_link link;
    bool bare;       /* in a bare container, whose checksum is little-endian */
    bool prerelease; /* under the class name of epoch 0 */
} rnt_anchor_place;

RNT_CHECKED rnt_status rnt_anchor_load(rnt_meta *meta, const rnt_anchor_place *place, rnt_anchor *out, rnt_error *err);

/* Appends RNT_ANCHOR_BYTES bytes. */
void rnt_anchor_put(rnt_buf *buf, const rnt_anchor *anchor, bool bare);
