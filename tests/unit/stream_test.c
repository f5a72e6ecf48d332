#include "read/stream.h"
#include "suite.h"

#define STEP UINT64_C(4096)

START_TEST(a_reader_from_the_start_is_known_by_its_second_read)
{
    rnt_streams streams = RNT_STREAMS_INIT;
    rnt_stream stream;
    ck_assert(!rnt_streams_note(&streams, 0, STEP, &stream));
    ck_assert(rnt_streams_note(&streams, STEP, STEP, &stream));
    ck_assert(rnt_streams_note(&streams, 3 * STEP, STEP, &stream));
    ck_assert(rnt_streams_note(&streams, 2 * STEP, STEP, &stream));
    ck_assert(!stream.backward);
    ck_assert_uint_eq(stream.streak_bytes, 4 * STEP);
}
END_TEST

START_TEST(interleaved_readers_keep_their_own_directions)
{
    rnt_streams streams = RNT_STREAMS_INIT;
    for (uint64_t turn = 0; turn < 10; turn++) {
        for (uint64_t reader = 1; reader <= 8; reader++) {
            rnt_stream stream;
            uint64_t block = 1000 * reader + (reader % 2 ? -turn : turn);
            ck_assert_int_eq(rnt_streams_note(&streams, block * STEP, STEP, &stream), turn >= 2);
            ck_assert(turn < 2 || stream.backward == reader % 2);
        }
    }
}
END_TEST

START_TEST(random_and_repeated_reads_are_no_sequence)
{
    rnt_streams streams = RNT_STREAMS_INIT;
    rnt_stream stream;
    for (uint64_t i = 1; i < 1000; i++)
        ck_assert(!rnt_streams_note(&streams, i * 7919 % 16384 * STEP, STEP, &stream));
    for (int i = 0; i < 10; i++)
        ck_assert(!rnt_streams_note(&streams, 100000 * STEP, STEP, &stream));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("stream");
    TCase *tests = tcase_create("stream");
    tcase_add_test(tests, a_reader_from_the_start_is_known_by_its_second_read);
    tcase_add_test(tests, interleaved_readers_keep_their_own_directions);
    tcase_add_test(tests, random_and_repeated_reads_are_no_sequence);
    suite_add_tcase(suite, tests);
    return suite;
}
