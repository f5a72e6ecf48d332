/* The mirror of the cursor: numbers appended to a buffer, whose failure is sticky. */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"

#define RNT_PUTTER(name, type, from_host)                       \
    static inline void rnt_put_##name(rnt_buf *buf, type value) \
    {                                                           \
        type stored = from_host(value);                         \
        RNT_BUF_PUSH(buf, stored);                              \
    }
RNT_PUTTER(u8, uint8_t, )
RNT_PUTTER(le16, uint16_t, htole16)
RNT_PUTTER(le32, uint32_t, htole32)
RNT_PUTTER(le64, uint64_t, htole64)
RNT_PUTTER(f64, double, )
RNT_PUTTER(be16, uint16_t, htobe16)
RNT_PUTTER(be32, uint32_t, htobe32)
RNT_PUTTER(be64, uint64_t, htobe64)
#undef RNT_PUTTER
