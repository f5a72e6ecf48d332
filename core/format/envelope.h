/* Envelopes and what they are made of. Specification: "Basic Types", "Frames", "Locators and Envelope Links" and
 * "Envelopes". A parser without a status leaves its cursor failed if the item is malformed. */
#pragma once

#include "base/cursor.h"
#include "format/meta.h"
#include "format/put.h"

typedef enum rnt_envelope_type {
    RNT_ENVELOPE_HEADER = 1,
    RNT_ENVELOPE_FOOTER,
    RNT_ENVELOPE_PAGE_LIST
} rnt_envelope_type;

typedef struct rnt_envelope {
    rnt_cursor payload; /* borrowed from the envelope's bytes */
    uint64_t checksum;
} rnt_envelope;

/* Checks the checksum, type and length of an uncompressed envelope. */
RNT_CHECKED rnt_status rnt_envelope_parse(const rnt_buf *bytes, rnt_envelope_type type, rnt_envelope *out,
                                          rnt_error *err);

/* Refuses every flag that this reader does not implement. */
RNT_CHECKED rnt_status rnt_feature_flags_parse(rnt_cursor *cur, rnt_error *err);

/* Steps over a whole frame, whatever a newer writer has added to it, and returns its contents. */
static inline rnt_cursor rnt_record_frame_parse(rnt_cursor *cur)
{
    return rnt_cursor_take(cur, rnt_cursor_le64(cur) - 8);
}

/* Likewise. The frame must have room for `*n_items` of `min_item_bytes`, so the count is safe to allocate for. */
static inline rnt_cursor rnt_list_frame_parse(rnt_cursor *cur, size_t min_item_bytes, uint32_t *n_items)
{
    rnt_cursor frame = rnt_cursor_take(cur, -rnt_cursor_le64(cur) - 8);
    *n_items = rnt_cursor_le32(&frame);
    if (frame.failed || *n_items * min_item_bytes > frame.left) {
        *n_items = 0;
        rnt_cursor_fail(cur);
        return *cur;
    }
    return frame;
}

static inline rnt_text rnt_string_parse(rnt_cursor *cur)
{
    return rnt_cursor_text(cur, rnt_cursor_le32(cur));
}

/* Sets the offset and stored size of `out`. Refuses a locator into an object store. */
RNT_CHECKED rnt_status rnt_locator_parse(rnt_cursor *cur, rnt_link *out, rnt_error *err);

/* An envelope takes the whole of `buf`, which starts empty. Ending it gives its checksum. */
void rnt_envelope_begin(rnt_buf *buf);
uint64_t rnt_envelope_end(rnt_buf *buf, rnt_envelope_type type);

/* Beginning a frame gives the position by which it is ended. */
size_t rnt_record_frame_begin(rnt_buf *buf);
size_t rnt_list_frame_begin(rnt_buf *buf, uint32_t n_items);
void rnt_record_frame_end(rnt_buf *buf, size_t start);
void rnt_list_frame_end(rnt_buf *buf, size_t start);

void rnt_string_put(rnt_buf *buf, rnt_text text);

/* `stored_bytes` is below 2^31. */
void rnt_locator_put(rnt_buf *buf, uint64_t offset, uint64_t stored_bytes);
