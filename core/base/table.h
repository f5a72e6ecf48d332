/* uthash and utlist, set up to survive a failed allocation. Include this instead of either. */
#pragma once

#include "base/scope.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

/* After a HASH_ADD of `item`: whether there was memory for it. */
#define RNT_HASH_ADDED(item) ((item)->hh.tbl != NULL)

/* Frees a table but not its items. As the `release` of RNT_DEFINE_AUTO, it makes a guard for a table. */
#define RNT_HASH_CLEAR(table) HASH_CLEAR(hh, table)
