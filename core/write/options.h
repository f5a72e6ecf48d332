/* The defaults and limits of writing. */
#pragma once

#include "base/arith.h"
#include "base/error.h"

/* ROOT's limit on one key. Nothing that is written is larger, so nothing is split over several. */
#define RNT_MAX_KEY_BYTES RNT_GIB

/* Copies `given`, which may be NULL, with every default filled in. */
RNT_CHECKED rnt_status rnt_write_options_settle(const rnt_write_options *given, rnt_write_options *out, rnt_error *err);
