/* A source in memory. */
#pragma once

#include "base/arith.h"
#include "storage/storage.h"

#include <string.h>

typedef struct memory_storage {
    rnt_storage storage;
    const uint8_t *data; /* borrowed */
    unsigned n_reads;
} memory_storage;

static inline rnt_status memory_storage_read(rnt_storage *self, const rnt_range *ranges, size_t n_ranges,
                                             rnt_counters *counters, rnt_error *err)
{
    (void)counters, (void)err;
    memory_storage *memory = RNT_CONTAINER(self, memory_storage, storage);
    memory->n_reads++;
    for (size_t i = 0; i < n_ranges; i++) {
        if (!ranges[i].bytes || !rnt_fits(ranges[i].offset, ranges[i].bytes, self->bytes))
            abort(); /* the caller has broken the contract */
        memcpy(ranges[i].data, memory->data + ranges[i].offset, ranges[i].bytes);
    }
    return RNT_OK;
}

/* Needs no closing. */
static inline memory_storage memory_storage_over(const void *data, size_t bytes, bool remote)
{
    static const rnt_storage_ops ops = {.read = memory_storage_read};
    return (memory_storage){.storage = {.ops = &ops, .name = "memory", .bytes = bytes, .host = remote ? &ops : NULL},
                            .data = data};
}
