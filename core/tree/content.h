/* What a virtual file holds: a sequence of extents, each literal bytes, padding or a slice of a column. The views
 * differ only in how they find the extent at an offset. Thread-safe once made. */
#pragma once

#include "tree/array.h"

typedef struct rnt_extent {
    uint64_t offset, bytes; /* in the file */
    const void *literal;
    rnt_array *array; /* with neither this nor a literal, the extent is padding */
    size_t member;
    rnt_slice slice;
} rnt_extent;

typedef struct rnt_content rnt_content;

/* Finds the extent that holds `offset`. A literal made for the occasion goes into `scratch`. May let go of the pins
 * of `holder`. */
typedef rnt_status rnt_locate(rnt_content *content, uint64_t offset, rnt_buf *scratch, rnt_holder *holder,
                              rnt_extent *out, rnt_error *err);

struct rnt_content {
    rnt_locate *locate;
    uint64_t bytes;
    uint64_t readahead_bytes; /* UINT64_MAX unless the file interleaves columns */
    rnt_arena arena;          /* holds the content itself too */
};

/* Starts a content of a type that begins with an rnt_content. NULL when out of memory. */
void *rnt_content_create(size_t type_bytes, rnt_locate *locate);
void rnt_content_destroy(rnt_content *content);
RNT_DEFINE_AUTO(rnt_content, rnt_content_destroy)

/* A copy of `head` followed by the column file of `array`, which may be NULL. */
RNT_CHECKED rnt_status rnt_content_flat(const void *head, size_t head_bytes, rnt_array *array, rnt_content **out,
                                        rnt_error *err);

uint64_t rnt_column_file_bytes(const rnt_array *array);
