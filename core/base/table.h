/* uthash and utlist, set up to survive a failed allocation. Include this instead of either. */
#pragma once

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

/* After a HASH_ADD of `item`: whether there was memory for it. */
#define RNT_HASH_ADDED(item) ((item)->hh.tbl != NULL)
