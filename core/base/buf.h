/* A growing buffer of bytes, or of items of one type. A zeroed one is empty. A failed allocation is sticky: later
 * appends do nothing, so a caller writes a whole record and checks `failed` once. */
#pragma once

#include "base/error.h"

typedef struct rnt_buf {
    void *data;
    size_t bytes, capacity;
    bool failed;
} rnt_buf;

/* Grows the buffer by `bytes` bytes, which it leaves unset, and returns them; NULL once failed. */
void *rnt_buf_extend(rnt_buf *buf, size_t bytes);

/* These return false once failed. */
bool rnt_buf_append(rnt_buf *buf, const void *data, size_t bytes);
bool rnt_buf_fill(rnt_buf *buf, uint8_t value, size_t bytes);
/* Leaves a NUL after the text, which `bytes` does not count. */
RNT_PRINTF(2) bool rnt_buf_printf(rnt_buf *buf, const char *format, ...);

#define RNT_BUF_PUSH(buf, item) rnt_buf_append(buf, &(item), sizeof(item))
#define RNT_BUF_COUNT(buf, type) ((buf)->bytes / sizeof(type))

void rnt_buf_clear(rnt_buf *buf);
#define RNT_AUTO_BUF __attribute__((cleanup(rnt_buf_clear))) rnt_buf
