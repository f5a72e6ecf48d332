/* A column type, its width, the field's type and an element count, then a page: compressed, or raw if too long. */
#include "base/cursor.h"
#include "base/scope.h"
#include "codec/compression.h"
#include "codec/unpack.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    rnt_cursor cur = rnt_cursor_over(data, bytes);
    rnt_column_format format = {.type = rnt_column_type_find(rnt_cursor_u8(&cur)), .min = -1, .max = 3};
    unsigned bits = rnt_cursor_u8(&cur);
    rnt_type type = rnt_cursor_u8(&cur);
    size_t n_elements = rnt_cursor_le16(&cur);
    if (cur.failed || !n_elements || !format.type || !rnt_type_describe(type))
        return 0;
    format.bits = format.type->min_bits + bits % (format.type->max_bits - format.type->min_bits + 1U);
    if (format.type->family == RNT_FAMILY_INDEX || format.type->family == RNT_FAMILY_SWITCH)
        type = RNT_TYPE_U64;
    else if (format.type->family != rnt_type_family(type))
        return 0;

    size_t length = rnt_packed_bytes(&format, n_elements);
    RNT_AUTO_FREE uint8_t *packed = malloc(length);
    RNT_AUTO_FREE void *out = malloc(n_elements * rnt_type_describe(type)->bytes);
    RNT_AUTO_DECOMPRESSOR decompressor = {0};
    rnt_error error = {""};
    if ((rnt_block_decompress(&decompressor, cur.at, cur.left < length ? cur.left : length, packed, length, 1,
                              &error) != RNT_OK ||
         rnt_unpack(&format, packed, n_elements, type, out, &error) != RNT_OK) &&
        !*error.message)
        abort();
    return 0;
}
