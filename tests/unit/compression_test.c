/* The blocks come from codecs.root, which ROOT wrote with each of its algorithms. */
#include "base/arith.h"
#include "codec/compression.h"
#include "suite.h"
#include "walk.h"

#include <string.h>

enum { HEADER_BYTES = 9 };
static const char tags[][4] = {"ZS\1", "ZL\10", "L4\1", "XZ\0", "CS\10"};

typedef struct sample {
    uint8_t block[1 << 15], out[1 << 17];
    size_t bytes, length;
} sample;

static sample *find_block(const char *tag)
{
    static sample found;
    RNT_AUTO_BUF file = {0};
    load_file(FIXTURE("codecs.root"), &file);
    const uint8_t *at = memmem(file.data, file.bytes, tag, 3);
    ck_assert_ptr_nonnull(at);
    memcpy(&found.bytes, at + 3, 3);
    memcpy(&found.length, at + 6, 3);
    found.bytes += HEADER_BYTES;
    ck_assert_uint_le(found.length, sizeof found.block / 2);
    memcpy(found.block, at, found.bytes);
    return &found;
}

static rnt_status decompress(sample *s, size_t bytes, size_t length, rnt_error *err)
{
    RNT_AUTO_DECOMPRESSOR decompressor = {0};
    return rnt_block_decompress(&decompressor, s->block, bytes, s->out, length, 2, err);
}

START_TEST(chunks_are_joined)
{
    sample *s = find_block(tags[_i]);
    memcpy(s->block + s->bytes, s->block, s->bytes);
    ck_assert_int_eq(decompress(s, 2 * s->bytes, 2 * s->length, NULL), RNT_OK);
    ck_assert_mem_eq(s->out, s->out + s->length, s->length);
}
END_TEST

START_TEST(wrong_sizes_are_refused)
{
    sample *s = find_block(tags[_i]);
    rnt_error error;
    ck_assert_int_eq(decompress(s, s->bytes - 1, s->length, &error), RNT_ECORRUPT);
    ck_assert_int_eq(decompress(s, s->bytes + 1, s->length, &error), RNT_ECORRUPT);
    ck_assert_int_eq(decompress(s, s->bytes, s->bytes - 1, &error), RNT_ECORRUPT);
    ck_assert_int_eq(decompress(s, s->bytes, s->length + 1, &error), RNT_ECORRUPT);
    ck_assert_ptr_nonnull(strstr(error.message, "instead of"));
    size_t longer = s->length + 1;
    memcpy(s->block + 6, &longer, 3);
    ck_assert_int_eq(decompress(s, s->bytes, longer, &error), RNT_ECORRUPT);
    ck_assert_ptr_nonnull(strstr(error.message, "damaged"));
}
END_TEST

START_TEST(lz4_checksum_is_verified)
{
    sample *s = find_block("L4\1");
    s->block[HEADER_BYTES] ^= 1;
    rnt_error error;
    ck_assert_int_eq(decompress(s, s->bytes, s->length, &error), RNT_ECORRUPT);
    ck_assert_str_eq(error.message, "damaged LZ4 data");
}
END_TEST

START_TEST(lzma_check_and_index_are_verified)
{
    sample *s = find_block("XZ\0");
    for (size_t from_end = 1; from_end <= 32; from_end++) {
        s->block[s->bytes - from_end] ^= 1;
        ck_assert_int_eq(decompress(s, s->bytes, s->length, NULL), RNT_ECORRUPT);
        s->block[s->bytes - from_end] ^= 1;
    }
}
END_TEST

START_TEST(a_block_of_its_own_length_is_raw_whatever_it_starts_with)
{
    sample *s = find_block("ZS\1");
    ck_assert_int_eq(decompress(s, s->bytes, s->bytes, NULL), RNT_OK);
    ck_assert_mem_eq(s->out, s->block, s->bytes);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("compression");
    TCase *tests = tcase_create("compression");
    tcase_add_loop_test(tests, chunks_are_joined, 0, RNT_COUNT(tags));
    tcase_add_loop_test(tests, wrong_sizes_are_refused, 0, RNT_COUNT(tags));
    tcase_add_test(tests, lz4_checksum_is_verified);
    tcase_add_test(tests, lzma_check_and_index_are_verified);
    tcase_add_test(tests, a_block_of_its_own_length_is_raw_whatever_it_starts_with);
    suite_add_tcase(suite, tests);
    return suite;
}
