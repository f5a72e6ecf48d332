/* The entries of a folder: its directories and its ROOT files, as they are on disk now. Opens no file. */
#pragma once

#include "tree/unit.h"

/* The .metrics of a tree whose root is a folder. */
#define RNT_FOLDER_METRICS_ID (RNT_ROOT_ID + 1)

/* Takes the folder's owner, mode and time from the disk again. */
RNT_CHECKED rnt_status rnt_folder_refresh(rnt_unit *folder, rnt_place *place, rnt_error *err);

RNT_CHECKED rnt_status rnt_folder_lookup(rnt_unit *folder, const char *name, rnt_stat *out, rnt_error *err);

/* Appends rnt_entries, unsorted, to `entries`, with their names in `arena`. */
RNT_CHECKED rnt_status rnt_folder_list(rnt_unit *folder, rnt_arena *arena, rnt_buf *entries, rnt_error *err);
