/* The tool's histogram, on values that no fixture holds. */
#include "histogram.h"
#include "suite.h"

#include <float.h>
#include <math.h>

enum { N_VALUES = 8 };

static const struct {
    double values[N_VALUES], mean;
} cases[] = {
    {{1e300, 1, -1e300, 1, 1, 1, 1, 3}, 1},
    {{DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX}, DBL_MAX},
    {{DBL_MAX, -DBL_MAX}, 0},
    {{-DBL_TRUE_MIN, DBL_TRUE_MIN}, 0},
    {{-1e-300, 1e-300, -1e200, 1e200}, 0},
    {{0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1}, 0.1},
    {{1, 1, 1, 1, 1 + 2 * DBL_EPSILON, 1 + 2 * DBL_EPSILON, 1 + 2 * DBL_EPSILON, 1 + 2 * DBL_EPSILON}, 1 + DBL_EPSILON},
    {{NAN, INFINITY, -INFINITY, -NAN, 1, 2, 4, 9}, 4},
    {{-0.0, 0.0}, 0},
};

START_TEST(every_value_is_in_its_bin_however_it_arrives)
{
    const double *values = cases[_i].values;
    for (size_t step = 1; step <= N_VALUES; step *= 2) {
        histogram bins = {.type = RNT_TYPE_F64, .max_bins = step == 2 ? HISTOGRAM_MIN_BINS : HISTOGRAM_MAX_BINS};
        for (size_t i = 0; i < N_VALUES; i += step)
            histogram_add(&bins, values + i, step * sizeof *values);
        uint64_t total = bins.n_nan + bins.n_infinite[0] + bins.n_infinite[1];
        for (unsigned bin = 0; bin < bins.n_bins; bin++) {
            uint64_t expected = 0;
            for (size_t i = 0; i < N_VALUES; i++)
                expected += values[i] >= histogram_edge(&bins, bin) && values[i] < histogram_edge(&bins, bin + 1);
            ck_assert_uint_eq(histogram_count(&bins, bin), expected);
            total += expected;
        }
        ck_assert_uint_eq(total, N_VALUES);
        ck_assert_uint_le(bins.n_bins, bins.max_bins);
        ck_assert_double_eq((double)histogram_mean(&bins), cases[_i].mean);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("histogram");
    TCase *tests = tcase_create("all");
    tcase_add_loop_test(tests, every_value_is_in_its_bin_however_it_arrives, 0, sizeof cases / sizeof *cases);
    suite_add_tcase(suite, tests);
    return suite;
}
