#include "base/arith.h"
#include "storage/coalesce.h"
#include "suite.h"

enum { MAX_RANGES = 5 };

static const struct {
    uint64_t wanted[MAX_RANGES][2], reads[MAX_RANGES][2]; /* offset and size */
    size_t free_gap_bytes, payload_bytes;
} cases[] = {
    /* Ranges that touch or repeat cost nothing. */
    {{{200, 100}, {100, 100}, {100, 100}}, {{100, 200}}, 0, 200},
    /* A gap of exactly a quarter is joined, and one byte more is not. */
    {{{0, 200}, {300, 200}}, {{0, 500}}, 0, 400},
    {{{0, 200}, {301, 200}}, {{0, 200}, {301, 200}}, 0, 400},
    /* Of the gaps 80, 30 and 60, a budget of 100 pays for the two smallest. */
    {{{0, 100}, {180, 100}, {310, 100}, {470, 100}}, {{0, 100}, {180, 390}}, 0, 400},
    /* Of equal gaps, as many as fit. */
    {{{0, 100}, {140, 100}, {280, 100}, {420, 100}}, {{0, 380}, {420, 100}}, 0, 400},
    /* A remote store tolerates more. */
    {{{0, 10}, {1000, 10}, {9000, 10}}, {{0, 1010}, {9000, 10}}, 2000, 30},
};

START_TEST(smallest_gaps_are_joined_within_the_budget)
{
    rnt_range ranges[MAX_RANGES], reads[MAX_RANGES], *wanted[MAX_RANGES];
    size_t n = 0;
    for (; cases[_i].wanted[n][1]; n++) {
        ranges[n] = (rnt_range){.offset = cases[_i].wanted[n][0], .bytes = cases[_i].wanted[n][1]};
        wanted[n] = &ranges[n];
    }
    rnt_read_plan plan = {.reads = reads};
    rnt_read_plan_make(&plan, wanted, n, cases[_i].free_gap_bytes);
    static uint16_t buffer[2000];
    rnt_read_plan_place(&plan, wanted, n, buffer);

    size_t total_bytes = 0;
    for (size_t i = 0; i < plan.n_reads; total_bytes += reads[i++].bytes) {
        ck_assert_uint_eq(reads[i].offset, cases[_i].reads[i][0]);
        ck_assert_uint_eq(reads[i].bytes, cases[_i].reads[i][1]);
        for (size_t k = 0; k < reads[i].bytes; k++)
            ((uint8_t *)reads[i].data)[k] = (uint8_t)((reads[i].offset + k) % 251);
    }
    ck_assert_uint_eq(cases[_i].reads[plan.n_reads][1], 0);
    ck_assert_uint_eq(plan.total_bytes, total_bytes);
    ck_assert_uint_eq(plan.payload_bytes, cases[_i].payload_bytes);
    for (size_t i = 0; i < n; i++)
        ck_assert_uint_eq(*(uint8_t *)ranges[i].data, ranges[i].offset % 251);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("coalesce");
    TCase *tests = tcase_create("coalesce");
    tcase_add_loop_test(tests, smallest_gaps_are_joined_within_the_budget, 0, RNT_COUNT(cases));
    suite_add_tcase(suite, tests);
    return suite;
}
