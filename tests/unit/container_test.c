#include "format/container.h"
#include "format/descriptor.h"
#include "memory_storage.h"
#include "suite.h"
#include "walk.h"

START_TEST(a_remote_file_opens_in_one_vector_read)
{
    RNT_AUTO_BUF file = {0};
    load_file(FIXTURE("sample.root"), &file);
    memory_storage memory = memory_storage_over(file.data, file.bytes, true);
    RNT_AUTO_META meta = rnt_meta_over(&memory.storage);
    RNT_AUTO_CONTAINER container = {0};
    ck_assert_int_eq(rnt_container_scan(&meta, &container, NULL), RNT_OK);
    const rnt_contained *ntuple = container.ntuples.data;
    ck_assert_str_eq(ntuple->path.name.data, "Events");

    rnt_schemas schemas = RNT_SCHEMAS_INIT;
    rnt_descriptor first = {0}, second = {0};
    ck_assert_int_eq(rnt_descriptor_load(&meta, &ntuple->anchor, &schemas, &first, NULL), RNT_OK);
    ck_assert_int_eq(rnt_descriptor_load(&meta, &ntuple->anchor, &schemas, &second, NULL), RNT_OK);
    ck_assert_uint_eq(memory.n_reads, 1);
    ck_assert_ptr_eq(first.schema, second.schema);
    rnt_descriptor_clear(&first);
    rnt_descriptor_clear(&second);
    rnt_schemas_clear(&schemas);
}
END_TEST

START_TEST(feature_flags_count_across_words)
{
    const uint64_t known[] = {1}, unknown[] = {UINT64_C(1) << 63 | 1, UINT64_C(1) << 63, 1 << 11};
    rnt_error error;
    rnt_cursor cur = rnt_cursor_over(known, sizeof known);
    ck_assert_int_eq(rnt_feature_flags_parse(&cur, &error), RNT_OK);
    cur = rnt_cursor_over(unknown, sizeof unknown);
    ck_assert_int_eq(rnt_feature_flags_parse(&cur, &error), RNT_EUNSUPPORTED);
    ck_assert_ptr_nonnull(strstr(error.message, "flag 137"));
    cur = rnt_cursor_over(unknown, 2 * sizeof *unknown);
    ck_assert_int_eq(rnt_feature_flags_parse(&cur, &error), RNT_ECORRUPT);
}
END_TEST

START_TEST(large_locators_are_read_and_object_stores_refused)
{
    uint32_t words[] = {-(1U << 24 | 20), 7, 1, 9, 2};
    rnt_cursor cur = rnt_cursor_over(words, sizeof words);
    rnt_link link;
    ck_assert_int_eq(rnt_locator_parse(&cur, &link, NULL), RNT_OK);
    ck_assert_uint_eq(link.stored_bytes, 0x100000007);
    ck_assert_uint_eq(link.offset, 0x200000009);
    ck_assert_uint_eq(cur.left, 0);
    words[0] = -(2U << 24 | 20);
    cur = rnt_cursor_over(words, sizeof words);
    ck_assert_int_eq(rnt_locator_parse(&cur, &link, NULL), RNT_EUNSUPPORTED);
}
END_TEST

START_TEST(frames_skip_what_newer_writers_add_and_bound_their_counts)
{
    const uint32_t words[] = {16, 0, 5, 0xAAAAAAAA, -20U, -1U, 3, 0, 0};
    rnt_cursor cur = rnt_cursor_over(words, sizeof words);
    rnt_cursor record = rnt_record_frame_parse(&cur);
    ck_assert_uint_eq(rnt_cursor_le32(&record), 5);
    ck_assert_uint_eq(cur.left, 20);
    uint32_t n_items;
    rnt_cursor again = cur;
    ck_assert(!rnt_list_frame_parse(&again, 2, &n_items).failed);
    ck_assert_uint_eq(n_items, 3);
    ck_assert(rnt_list_frame_parse(&cur, 4, &n_items).failed);
    ck_assert_uint_eq(n_items, 0);
}
END_TEST

START_TEST(metadata_past_the_limit_is_refused_before_it_is_allocated)
{
    static const char block[100];
    memory_storage memory = memory_storage_over(block, sizeof block, false);
    RNT_AUTO_META meta = rnt_meta_over(&memory.storage);
    RNT_AUTO_BUF out = {0};
    rnt_error error;
    ck_assert_int_eq(rnt_meta_load(&meta, &(rnt_link){0, 100, RNT_GIB + 1}, 1, 0, &out, &error), RNT_EUNSUPPORTED);
    ck_assert_ptr_nonnull(strstr(error.message, "limit"));
    ck_assert_int_eq(rnt_meta_load(&meta, &(rnt_link){0, 100, RNT_GIB}, 1, 0, &out, &error), RNT_ECORRUPT);
    ck_assert_uint_lt(out.capacity, RNT_MIB);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("container");
    TCase *tests = tcase_create("container");
    tcase_add_test(tests, a_remote_file_opens_in_one_vector_read);
    tcase_add_test(tests, feature_flags_count_across_words);
    tcase_add_test(tests, large_locators_are_read_and_object_stores_refused);
    tcase_add_test(tests, frames_skip_what_newer_writers_add_and_bound_their_counts);
    tcase_add_test(tests, metadata_past_the_limit_is_refused_before_it_is_allocated);
    suite_add_tcase(suite, tests);
    return suite;
}
