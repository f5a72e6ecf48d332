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

/* The length of the character that starts `text`; 0 if it is not well-formed. */
static size_t character_bytes(const uint8_t *text, size_t left)
{
    size_t bytes = *text < 0x80 ? 1 : *text < 0xC2 ? 0 : *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : *text < 0xF5 ? 4 : 0;
    uint8_t low = *text == 0xE0 ? 0xA0 : *text == 0xF0 ? 0x90 : 0x80;
    uint8_t high = *text == 0xED ? 0x9F : *text == 0xF4 ? 0x8F : 0xBF;
    for (size_t i = 1; i < bytes; i++, low = 0x80, high = 0xBF)
        if (i == left || text[i] < low || text[i] > high)
            return 0;
    return bytes;
}

bool rnt_buf_append_utf8(rnt_buf *buf, const char *text, size_t bytes)
{
    size_t start = 0;
    for (size_t at = 0, step; at < bytes; at += RNT_MAX(step, 1)) {
        if ((step = character_bytes((const uint8_t *)text + at, bytes - at)))
            continue;
        rnt_buf_append(buf, text + start, at - start);
        rnt_buf_append(buf, "\xEF\xBF\xBD", 3);
        start = at + 1;
    }
    return rnt_buf_append(buf, text + start, bytes - start);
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
