/* A cursor over bytes from a file. An overrun is sticky and later reads give zero, so a parser reads a whole record
 * and checks once, before it uses any value. */
#pragma once

#include "base/error.h"

#include <endian.h>
#include <string.h>

_Static_assert(__BYTE_ORDER == __LITTLE_ENDIAN && sizeof(size_t) == 8, "needs a 64-bit little-endian machine");

typedef struct rnt_cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
} rnt_cursor;

/* Bytes that need not end in a NUL, and may hold one. */
typedef struct rnt_text {
    const char *data;
    size_t bytes;
} rnt_text;

static inline rnt_cursor rnt_cursor_over(const void *data, size_t bytes)
{
    return (rnt_cursor){.at = data, .left = bytes};
}

static inline void rnt_cursor_fail(rnt_cursor *cur)
{
    cur->failed = true;
    cur->left = 0;
}

/* Steps over `bytes` bytes and returns a cursor over them, which has failed if `cur` has. */
static inline rnt_cursor rnt_cursor_take(rnt_cursor *cur, uint64_t bytes)
{
    if (bytes > cur->left) {
        rnt_cursor_fail(cur);
        return *cur;
    }
    rnt_cursor part = {.at = cur->at, .left = bytes, .failed = cur->failed};
    cur->at += bytes;
    cur->left -= bytes;
    return part;
}

static inline rnt_text rnt_cursor_text(rnt_cursor *cur, uint64_t bytes)
{
    rnt_cursor part = rnt_cursor_take(cur, bytes);
    return (rnt_text){(const char *)part.at, part.left};
}

#define RNT_CURSOR_READER(name, type, to_host)                \
    static inline type rnt_cursor_##name(rnt_cursor *cur)     \
    {                                                         \
        type value = 0;                                       \
        rnt_cursor part = rnt_cursor_take(cur, sizeof value); \
        if (part.left)                                        \
            memcpy(&value, part.at, sizeof value);            \
        return to_host(value);                                \
    }
RNT_CURSOR_READER(u8, uint8_t, )
RNT_CURSOR_READER(le16, uint16_t, le16toh)
RNT_CURSOR_READER(le32, uint32_t, le32toh)
RNT_CURSOR_READER(le64, uint64_t, le64toh)
RNT_CURSOR_READER(f64, double, )
RNT_CURSOR_READER(be16, uint16_t, be16toh)
RNT_CURSOR_READER(be32, uint32_t, be32toh)
RNT_CURSOR_READER(be64, uint64_t, be64toh)
#undef RNT_CURSOR_READER

static inline rnt_status rnt_cursor_check(const rnt_cursor *cur, const char *what, rnt_error *err)
{
    return cur->failed ? rnt_fail(err, RNT_ECORRUPT, "malformed %s", what) : RNT_OK;
}

/* NULL is the empty text. */
static inline rnt_text rnt_text_of(const char *string)
{
    return string ? (rnt_text){string, strlen(string)} : (rnt_text){"", 0};
}

static inline bool rnt_text_is(rnt_text text, const char *literal)
{
    return text.bytes == strlen(literal) && (!text.bytes || memcmp(text.data, literal, text.bytes) == 0);
}

static inline int rnt_text_compare(rnt_text a, rnt_text b)
{
    size_t common = a.bytes < b.bytes ? a.bytes : b.bytes;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.bytes > b.bytes) - (a.bytes < b.bytes);
}
