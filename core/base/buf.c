#include "base/buf.h"

#include "base/arith.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *rnt_buf_extend(rnt_buf *buf, size_t bytes)
{
    buf->failed |= bytes > SIZE_MAX / 4 - buf->bytes;
    if (buf->failed)
        return NULL;
    size_t end = buf->bytes + bytes;
    if (end > buf->capacity || !buf->data) {
        size_t capacity = RNT_MAX(end, 2 * buf->capacity + 64);
        void *data = realloc(buf->data, capacity);
        buf->failed = !data;
        if (!data)
            return NULL;
        buf->data = data;
        buf->capacity = capacity;
    }
    buf->bytes = end;
    return (char *)buf->data + end - bytes;
}

bool rnt_buf_append(rnt_buf *buf, const void *data, size_t bytes)
{
    void *room = rnt_buf_extend(buf, bytes);
    if (room && bytes)
        memcpy(room, data, bytes);
    return room;
}

bool rnt_buf_fill(rnt_buf *buf, uint8_t value, size_t bytes)
{
    void *room = rnt_buf_extend(buf, bytes);
    return room && memset(room, value, bytes);
}

bool rnt_buf_printf(rnt_buf *buf, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int bytes = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (bytes < 0) {
        buf->failed = true;
        return false;
    }
    if (rnt_buf_append(buf, text, (size_t)bytes + 1))
        buf->bytes--;
    free(text);
    return !buf->failed;
}

void rnt_buf_clear(rnt_buf *buf)
{
    free(buf->data);
    *buf = (rnt_buf){0};
}
