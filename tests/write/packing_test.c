/* Rounding, packing, and compression. */
#include "base/arith.h"
#include "base/scope.h"
#include "codec/compression.h"
#include "codec/kernels.h"
#include "codec/pack.h"
#include "codec/unpack.h"
#include "suite.h"

#include <math.h>
#include <string.h>

/* Exactly `bytes` bytes, so that a sanitizer sees any overrun. */
static void *noise(size_t bytes, unsigned mask)
{
    uint8_t *data = malloc(RNT_MAX(bytes, 1U));
    for (size_t i = 0; i < bytes; i++)
        data[i] = (uint8_t)((unsigned)random() & mask);
    return data;
}

static uint16_t half_of(float value)
{
    uint16_t half;
    rnt_kernels_get()->narrow_floats(&half, &value, 1);
    return half;
}

START_TEST(halves_round_to_nearest_even)
{
    for (uint16_t half = 0; half < 0x7BFF; half++) {
        float pair[2];
        rnt_kernels_get()->widen_halves(pair, (uint16_t[]){half, half + 1U}, 2);
        float tie = (pair[0] + pair[1]) / 2;
        if (half_of(pair[0]) != half || half_of(-pair[0]) != (half | 0x8000) || half_of(tie) != half + half % 2 ||
            half_of(nextafterf(tie, 0)) != half || half_of(nextafterf(tie, INFINITY)) != half + 1)
            ck_abort_msg("wrong around %04x", half);
    }
    ck_assert_uint_eq(half_of(65519.9F), 0x7BFF);
    ck_assert_uint_eq(half_of(65520), 0x7C00);
    ck_assert_uint_eq(half_of(-INFINITY), 0xFC00);
    ck_assert_uint_eq(half_of(NAN), 0x7E00);
}

/* Whatever a page unpacks to must pack to that page. */
START_TEST(pack_inverts_unpack)
{
    const rnt_column_type *row = rnt_column_type_find((unsigned)_i);
    const size_t n = 2056;
    rnt_type type = row->family == RNT_FAMILY_REAL    ? RNT_TYPE_F64
                    : row->family == RNT_FAMILY_INDEX ? RNT_TYPE_U64
                                                      : row->type;
    for (unsigned bits = row->min_bits; bits <= row->max_bits; bits++) {
        rnt_column_format format = {row, bits, row->packing == RNT_PACKING_QUANTISED, -1.5, 7.25};
        if (!rnt_pack_supports(&format, row->family, type)) {
            ck_assert_str_eq(row->name, "SplitReal16");
            continue;
        }
        size_t bytes = rnt_packed_bytes(&format, n);
        RNT_AUTO_FREE uint8_t *page = noise(bytes, 0xFF);
        RNT_AUTO_FREE uint8_t *again = noise(bytes, 0xFF);
        RNT_AUTO_FREE uint64_t *values = noise(8 * n, 0);
        for (size_t i = 0; i < bytes && row->family == RNT_FAMILY_SWITCH; i++)
            page[i] = i % 12 == 7 || i % 12 > 8 ? 0 : page[i];
        ck_assert_int_eq(rnt_unpack(&format, page, n, type, values, NULL), RNT_OK);
        if (row->family == RNT_FAMILY_REAL && !format.has_range) { /* widening has made signalling NaNs quiet */
            ck_assert_int_eq(rnt_pack(&format, &(rnt_values){type, values, n, 0}, page, NULL), RNT_OK);
            RNT_AUTO_FREE uint64_t *same = noise(8 * n, 0);
            ck_assert_int_eq(rnt_unpack(&format, page, n, type, same, NULL), RNT_OK);
            ck_assert(memcmp(same, values, 8 * n) == 0);
        }
        uint64_t base = row->family == RNT_FAMILY_INDEX ? UINT64_C(1) << 40 : 0;
        for (size_t i = 0; i < n; i++)
            values[i] += base;
        ck_assert_int_eq(rnt_pack(&format, &(rnt_values){type, values, n, base}, again, NULL), RNT_OK);
        ck_assert_msg(memcmp(page, again, bytes) == 0, "%s with %u bits", row->name, bits);
    }
}

START_TEST(pack_refuses_what_does_not_fit)
{
    uint8_t page[64];
    rnt_error error;
    rnt_column_format quantised = {rnt_column_type_named("Real32Quant"), 8, true, 0, 1};
    ck_assert_int_eq(rnt_pack(&quantised, &(rnt_values){RNT_TYPE_F32, (float[]){0, 1.5F}, 2, 0}, page, &error),
                     RNT_EINVAL);
    ck_assert_str_eq(error.message, "the value 1.5 is outside the range from 0 to 1");
    ck_assert_int_eq(rnt_pack(&quantised, &(rnt_values){RNT_TYPE_F64, (double[]){NAN}, 1, 0}, page, NULL), RNT_EINVAL);
    rnt_column_format narrow = {.type = rnt_column_type_named("Index32"), .bits = 32};
    ck_assert_int_eq(rnt_pack(&narrow, &(rnt_values){RNT_TYPE_U64, (uint64_t[]){RNT_GIB * 4}, 1, 0}, page, NULL),
                     RNT_EINVAL);
}

/* Nothing, noise, a page in planes, and more than one chunk. */
START_TEST(blocks_decompress_again)
{
    static const struct {
        size_t length, n_planes;
        unsigned mask;
        bool shrinks;
    } cases[] = {{1, 1, 0, false}, {5000, 1, 0xFF, false}, {40000, 4, 1, true}, {17 * RNT_MIB, 4, 0, true}};
    rnt_compressor compressor = {0};
    RNT_AUTO_DECOMPRESSOR decompressor = {0};
    for (size_t i = 0; i < 2 * RNT_COUNT(cases); i++) {
        size_t length = cases[i / 2].length;
        rnt_compression compression = {(rnt_codec)_i, i % 2 && length < RNT_MIB ? 6 : 1};
        RNT_AUTO_FREE void *data = noise(length, cases[i / 2].mask);
        RNT_AUTO_FREE void *again = malloc(length);
        RNT_AUTO_BUF block = {0};
        ck_assert_int_eq(
            rnt_block_compress(&compressor, compression, data, length, cases[i / 2].n_planes, &block, NULL), RNT_OK);
        ck_assert_int_eq(block.bytes < length, cases[i / 2].shrinks && _i != RNT_CODEC_NONE);
        ck_assert_int_eq(rnt_block_decompress(&decompressor, block.data, block.bytes, again, length, 1, NULL), RNT_OK);
        ck_assert(memcmp(data, again, length) == 0);
    }
    rnt_compressor_clear(&compressor);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("packing");
    TCase *tests = tcase_create("packing");
    tcase_add_test(tests, halves_round_to_nearest_even);
    tcase_add_loop_test(tests, pack_inverts_unpack, 0, 0x1E);
    tcase_add_test(tests, pack_refuses_what_does_not_fit);
    tcase_add_loop_test(tests, blocks_decompress_again, RNT_CODEC_NONE, RNT_CODEC_LZMA + 1);
    suite_add_tcase(suite, tests);
    return suite;
}
