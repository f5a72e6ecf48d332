/* Large decoded pages in nameless temporary files.
 *
 * A page is decoded whole. Reading several columns side by side whose pages do not fit the pool together, as those of
 * uproot may not, would decode each again for every read. So a large page that keeps coming back moves to a file,
 * where the kernel caches it as it sees fit, and the process holds only what is being read. */
#pragma once

#include "base/arith.h"

#define RNT_MIN_SPILLED_BYTES (4 * RNT_MIB)
#define RNT_DECODES_BEFORE_SPILL 2U
/* The pool is charged this fraction of a spilled page, which bounds the files at so many times its budget. */
#define RNT_SPILL_RATIO 64U

/* A read-only mapping of a copy of `data`. NULL if there is no room for one. */
void *rnt_spill(const void *data, size_t bytes);

/* Lets go of the memory that reads have touched; the mapping stays valid. */
void rnt_spill_rest(void *mapping, size_t bytes);
void rnt_spill_close(void *mapping, size_t bytes);
