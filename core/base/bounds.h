/* The limits on what a source may claim. Each lies above anything real; docs/reliability.md lists them for users. */
#pragma once

#include "base/arith.h"

#define RNT_MAX_ENVELOPE_BYTES RNT_GIB        /* a header, footer, page list or key list, uncompressed */
#define RNT_MAX_PAGE_LIST_BYTES (4 * RNT_GIB) /* all page lists of an ntuple, uncompressed */
#define RNT_MAX_PAGE_BYTES (4 * RNT_GIB - 2)  /* one page, stored or decoded */
#define RNT_MAX_FIELDS 1000000U               /* in one ntuple */
#define RNT_MAX_COLUMNS 4000000U              /* in one ntuple, aliases included */
#define RNT_MAX_DEPTH 128U                    /* of fields in fields, and of directories in a ROOT file */
#define RNT_MAX_ALTERNATIVES 127U             /* of a variant, whose tags are int8 */
#define RNT_MAX_ELEMENTS ((uint64_t)1 << 55)  /* in one column file, and entries in one ntuple */
#define RNT_MAX_SOURCES 1000000U              /* in a chain */
