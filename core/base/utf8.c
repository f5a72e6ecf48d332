#include "base/utf8.h"

#include "base/arith.h"

size_t rnt_utf8_decode(const char *text, size_t bytes, uint32_t *code)
{
    static const uint32_t lowest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const uint8_t *at = (const uint8_t *)text;
    if (*at < 0x80) {
        *code = *at;
        return 1;
    }
    size_t length = *at >= 0xF0 ? 4 : *at >= 0xE0 ? 3 : 2;
    if (*at < 0xC0 || *at > 0xF4 || length > bytes)
        return 0;
    uint32_t value = *at & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (at[i] & 0x3FU);
    }
    if (value < lowest[length] || value > 0x10FFFF || (value >= 0xD800 && value < 0xE000))
        return 0;
    *code = value;
    return length;
}

bool rnt_utf8_append(rnt_buf *buf, const char *text, size_t bytes, rnt_utf8_repair repair)
{
    size_t start = 0;
    for (size_t at = 0, step; at < bytes; at += RNT_MAX(step, 1)) {
        if ((step = rnt_utf8_decode(text + at, bytes - at, &(uint32_t){0})))
            continue;
        rnt_buf_append(buf, text + start, at - start);
        if (repair == RNT_UTF8_ESCAPE)
            rnt_buf_printf(buf, "%%%02X", (uint8_t)text[at]);
        else
            rnt_buf_append(buf, "\xEF\xBF\xBD", 3);
        start = at + 1;
    }
    return rnt_buf_append(buf, text + start, bytes - start);
}
