#include "codec/checksum.h"

#include "base/cursor.h"

#ifdef RNT_HAVE_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#else
#include <xxhash.h>
#endif

uint64_t rnt_checksum(const void *data, size_t bytes)
{
    return XXH3_64bits(data, bytes);
}

bool rnt_checksum_follows(const void *data, size_t bytes)
{
    rnt_cursor stored = rnt_cursor_over((const char *)data + bytes, RNT_CHECKSUM_BYTES);
    return rnt_checksum(data, bytes) == rnt_cursor_le64(&stored);
}

bool rnt_checksum_append(rnt_buf *buf, size_t start)
{
    if (buf->failed)
        return false;
    uint64_t checksum = rnt_checksum((const char *)buf->data + start, buf->bytes - start);
    return RNT_BUF_PUSH(buf, checksum);
}
