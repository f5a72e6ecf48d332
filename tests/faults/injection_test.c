/* Fails each allocation and each I/O call of a whole read in turn. A sanitizer build also sees any leak. */
#include "base/arith.h"
#include "injection.h"
#include "outcome.h"
#include "suite.h"

static const struct {
    const char *sources[3];
    rnt_options options;
} jobs[] = {
    {{FIXTURE("attributes.root")}, {.threads = 2}},
    {{FIXTURE("columnless.root")}, {.threads = 1}},
    {{FIXTURE("split-blobs.root")}, {.threads = 1}},
    {{FIXTURE("directories.root")}, {.threads = 1, .page_by_page = true}},
    {{FIXTURE("chain/a.root"), FIXTURE("chain/field-missing.root"), FIXTURE("chain/other-type.root")},
     {.threads = 2, .missing_zero = true}},
    {{FIXTURE("chain")}, {.threads = 1, .fields = (const char *[]){"id", NULL}}},
};

START_TEST(a_failing_call_gives_an_error_or_the_right_bytes)
{
    const char *const *sources = jobs[_i / N_CALL_KINDS].sources;
    const rnt_options *options = &jobs[_i / N_CALL_KINDS].options;
    size_t n_sources = sources[1] ? 3 : 1, n_errors = 0;
    static outcome known;
    known = (outcome){0};
    walk clean = outcome_walk(&known, sources, n_sources, options);
    ck_assert_msg(!clean.n_failures, "%s", clean.first_error.message);
    bool reached = true;
    for (long n = 1; reached; n++) {
        injection_arm((call_kind)(_i % N_CALL_KINDS), n);
        walk faulty = outcome_walk(&known, sources, n_sources, options);
        reached = injection_disarm();
        ck_assert_msg(!*known.wrong, "call %ld: %s has other bytes", n, known.wrong);
        ck_assert_msg(faulty.n_failures || faulty.n_files == clean.n_files, "call %ld: files vanished silently", n);
        ck_assert_msg(!faulty.n_failures ||
                          faulty.first_status == (_i % N_CALL_KINDS == ALLOCATION ? RNT_ENOMEM : RNT_EIO),
                      "call %ld: the wrong cause: %s", n, faulty.first_error.message);
        n_errors += faulty.n_failures > 0;
    }
    ck_assert_uint_gt(n_errors, 5);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("injection");
    TCase *tests = tcase_create("injection");
    tcase_add_loop_test(tests, a_failing_call_gives_an_error_or_the_right_bytes, 0, N_CALL_KINDS * RNT_COUNT(jobs));
    suite_add_tcase(suite, tests);
    return suite;
}
