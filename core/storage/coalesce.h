/* Joins the byte ranges that a reader wants into fewer, larger reads. */
#pragma once

#include "storage/storage.h"

typedef struct rnt_read_plan {
    rnt_range *reads; /* the caller's room, for as many as there are wanted ranges */
    size_t n_reads;
    size_t payload_bytes; /* wanted, counting shared ranges once */
    size_t total_bytes;   /* the payload and the gaps read with it */
} rnt_read_plan;

/* Sorts `wanted` by offset and plans the reads: ranges that touch are joined, then those with the smallest gaps
 * between them, until the gaps would pass a quarter of the payload, or `free_gap_bytes` if that is more. */
void rnt_read_plan_make(rnt_read_plan *plan, rnt_range **wanted, size_t n_wanted, size_t free_gap_bytes);

/* Places the reads in `buffer`, of `total_bytes` bytes, and points each wanted range at its part. */
void rnt_read_plan_place(rnt_read_plan *plan, rnt_range **wanted, size_t n_wanted, void *buffer);
