/* The tool's conversion of numbers, against the C library's. */
#include "decimal.h"
#include "suite.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char spelt[DECIMAL_BYTES];

static const char *spell(double value, bool single)
{
    *(single ? decimal_float(spelt, (float)value) : decimal_double(spelt, value)) = '\0';
    return spelt;
}

static bool reads_as(const char *text, double value, bool single)
{
    return (single ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

static int significant_digits(const char *text)
{
    int n = 0, last = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        n += *text != '.';
        last = *text > '0' ? n : last;
    }
    return last;
}

/* The text reads back, no shorter one does, and it is the nearest of its length if that reads back. */
static void check(double value, bool single)
{
    if (!isfinite(value) || value == 0)
        return;
    const char *text = spell(value, single);
    int n = significant_digits(text);
    char shorter[DECIMAL_BYTES], nearest[DECIMAL_BYTES];
    snprintf(shorter, sizeof shorter, "%.*e", n > 1 ? n - 2 : 0, value);
    snprintf(nearest, sizeof nearest, "%.*e", n - 1, value);
    if (!reads_as(text, value, single) || (n > 1 && reads_as(shorter, value, single)) ||
        (reads_as(nearest, value, single) && strtold(nearest, NULL) != strtold(text, NULL)))
        ck_abort_msg("%a is spelt %s", value, text);
}

START_TEST(floats_are_shortest_across_their_range)
{
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += bits < 2000 ? 1 : 9973) {
        float value;
        memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
        check(value, true);
    }
}
END_TEST

START_TEST(doubles_are_shortest_across_their_range)
{
    for (uint64_t i = 0; i < 200000; i++) {
        double value;
        memcpy(&value, &(uint64_t){i < 2000 ? i : i * 0x9E3779B97F4A7C15}, sizeof value);
        check(value, false);
        check((double)i / 1000, false);
    }
}
END_TEST

START_TEST(powers_of_two_and_ten_and_their_neighbours_are_shortest)
{
    for (int exponent = -1074; exponent < 1024; exponent++) {
        for (int base = 2; base <= 10; base += 8) {
            double value = pow(base, exponent);
            for (int side = -1; side <= 1; side++) {
                check(side ? nextafter(value, side * DBL_MAX) : value, false);
                check(side ? nextafterf((float)value, (float)side * FLT_MAX) : (float)value, true);
            }
        }
    }
}
END_TEST

START_TEST(layout_is_as_documented)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0.0, "0.0"},
                 {-0.0, "-0.0"},
                 {3, "3.0"},
                 {-12.5, "-12.5"},
                 {1e15, "1000000000000000.0"},
                 {1e16, "1e16"},
                 {1e-4, "0.0001"},
                 {1.5e-5, "1.5e-5"},
                 {NAN, "NaN"},
                 {-NAN, "NaN"},
                 {INFINITY, "Infinity"},
                 {-INFINITY, "-Infinity"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ck_assert_str_eq(spell(cases[i].value, false), cases[i].text);
        ck_assert_str_eq(spell(cases[i].value, true), cases[i].text);
    }
}
END_TEST

START_TEST(integers_match_printf)
{
    char expected[DECIMAL_BYTES];
    for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
        const uint64_t values[] = {power - 1, power, -power, UINT64_C(1) << 63};
        for (size_t k = 0; k < sizeof values / sizeof *values; k++) {
            *decimal_unsigned(spelt, values[k]) = '\0';
            snprintf(expected, sizeof expected, "%" PRIu64, values[k]);
            ck_assert_str_eq(spelt, expected);
            *decimal_signed(spelt, (int64_t)values[k]) = '\0';
            snprintf(expected, sizeof expected, "%" PRId64, (int64_t)values[k]);
            ck_assert_str_eq(spelt, expected);
        }
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("decimal");
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 300);
    tcase_add_test(tests, floats_are_shortest_across_their_range);
    tcase_add_test(tests, doubles_are_shortest_across_their_range);
    tcase_add_test(tests, powers_of_two_and_ten_and_their_neighbours_are_shortest);
    tcase_add_test(tests, layout_is_as_documented);
    tcase_add_test(tests, integers_match_printf);
    suite_add_tcase(suite, tests);
    return suite;
}
