#include "base/arena.h"
#include "base/arith.h"
#include "base/buf.h"
#include "base/cursor.h"
#include "base/workers.h"
#include "suite.h"

#include <stdatomic.h>

START_TEST(cursor_overrun_is_sticky)
{
    rnt_cursor cur = rnt_cursor_over("\1\2\3\4\5\6", 6);
    ck_assert_uint_eq(rnt_cursor_le16(&cur), 0x0201);
    ck_assert_uint_eq(rnt_cursor_be16(&cur), 0x0304);
    ck_assert_uint_eq(rnt_cursor_le32(&cur), 0);
    ck_assert_uint_eq(rnt_cursor_u8(&cur), 0);
    ck_assert(rnt_cursor_take(&cur, 0).failed);
    rnt_error error;
    ck_assert_int_eq(rnt_cursor_check(&cur, "thing", &error), RNT_ECORRUPT);
    ck_assert_str_eq(error.message, "malformed thing");
}
END_TEST

START_TEST(messages_stay_one_line_of_text)
{
    rnt_error error;
    rnt_error_set(&error, "%s", "a\nb\x1b[2J\xC2\x9B \xC3\xA9");
    rnt_error_prefix(&error, "file %d", 3);
    ck_assert_str_eq(error.message, "file 3: a?b?[2J?? \xC3\xA9");
}
END_TEST

START_TEST(long_messages_keep_their_cause)
{
    rnt_error error;
    rnt_error_set(&error, "the cause");
    for (int i = 0; i < 3; i++)
        rnt_error_prefix(&error, "%2000d", i);
    ck_assert_str_eq(error.message + strlen(error.message) - 11, ": the cause");
}
END_TEST

START_TEST(sizes_that_overflow_fail_cleanly)
{
    RNT_AUTO_ARENA arena = {0};
    ck_assert_ptr_null(rnt_arena_alloc(&arena, SIZE_MAX / 4, 8));
    RNT_AUTO_BUF buf = {0};
    ck_assert(rnt_buf_printf(&buf, "%d", 42));
    ck_assert_ptr_null(rnt_buf_extend(&buf, SIZE_MAX - 1));
    ck_assert(!rnt_buf_fill(&buf, 0, 1));
    ck_assert_str_eq(buf.data, "42");
}
END_TEST

START_TEST(floor_takes_the_last_of_equal_keys)
{
    const uint64_t keys[] = {0, 0, 5, 5, 5, 9};
    const size_t expected[] = {1, 1, 1, 1, 1, 4, 4, 4, 4, 5, 5};
    for (uint64_t value = 0; value < RNT_COUNT(expected); value++)
        ck_assert_uint_eq(rnt_find_floor(keys, sizeof *keys, RNT_COUNT(keys), value), expected[value]);
}
END_TEST

static rnt_status fail_from_500(void *sum, size_t index, rnt_error *err)
{
    *(atomic_size_t *)sum += index < 500 ? index : 0;
    return index < 500 ? RNT_OK : rnt_fail(err, RNT_EIO, "task %zu", index);
}

START_TEST(parallel_loop_reports_its_first_failure)
{
    atomic_size_t sum = 0;
    rnt_error error;
    ck_assert_int_eq(rnt_parallel_for(8, 1000, fail_from_500, &sum, &error), RNT_EIO);
    ck_assert_str_eq(error.message, "task 500");
    ck_assert_uint_eq(sum, 499 * 500 / 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("base");
    TCase *tests = tcase_create("base");
    tcase_add_test(tests, cursor_overrun_is_sticky);
    tcase_add_test(tests, messages_stay_one_line_of_text);
    tcase_add_test(tests, long_messages_keep_their_cause);
    tcase_add_test(tests, sizes_that_overflow_fail_cleanly);
    tcase_add_test(tests, floor_takes_the_last_of_equal_keys);
    tcase_add_test(tests, parallel_loop_reports_its_first_failure);
    suite_add_tcase(suite, tests);
    return suite;
}
