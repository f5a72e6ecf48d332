/* The conversions that the specification allows on reading and that ROOT's writer never needs. */
#include "base/arith.h"
#include "codec/unpack.h"
#include "suite.h"

#include <math.h>
#include <string.h>

static rnt_column_format format_named(const char *name)
{
    unsigned id = 0;
    while (strcmp(rnt_column_type_find(id)->name, name) != 0)
        id++;
    return (rnt_column_format){.type = rnt_column_type_find(id), .bits = rnt_column_type_find(id)->min_bits};
}

static const struct {
    const char *column;
    int64_t stored;
    rnt_type type;
    bool fits;
    int64_t read;
} integers[] = {
    {"Int8", -128, RNT_TYPE_I64, true, -128},      {"Int8", -1, RNT_TYPE_U64, false, 0},
    {"UInt8", 255, RNT_TYPE_I16, true, 255},       {"UInt8", 128, RNT_TYPE_I8, false, 0},
    {"Int32", -32768, RNT_TYPE_I16, true, -32768}, {"Int32", -32769, RNT_TYPE_I16, false, 0},
    {"UInt64", -1, RNT_TYPE_I64, false, 0},        {"Int64", UINT32_MAX, RNT_TYPE_U32, true, UINT32_MAX},
    {"Int16", 256, RNT_TYPE_BOOL, true, 1},        {"Bit", 1, RNT_TYPE_I32, true, 1},
    {"UInt8", 200, RNT_TYPE_CHAR, true, 200},      {"SplitInt16", 5, RNT_TYPE_I64, true, -3},
};

START_TEST(integers_convert_or_name_the_value_that_does_not_fit)
{
    rnt_column_format format = format_named(integers[_i].column);
    int64_t out = 0;
    rnt_error error;
    rnt_status status = rnt_unpack(&format, (const uint8_t *)&integers[_i].stored, 1, integers[_i].type, &out, &error);
    ck_assert_int_eq(status, integers[_i].fits ? RNT_OK : RNT_ECORRUPT);
    if (integers[_i].fits)
        ck_assert_mem_eq(&out, &integers[_i].read, rnt_type_describe(integers[_i].type)->bytes);
    else
        ck_assert_ptr_nonnull(strstr(error.message, "does not fit"));
}
END_TEST

START_TEST(every_split_half_widens_as_ieee_754_defines_it)
{
    enum { N = 1 << 16 };
    static uint8_t packed[2 * N];
    static double out[N];
    for (int i = 0; i < N; i++) {
        packed[i] = (uint8_t)i;
        packed[N + i] = (uint8_t)(i >> 8);
    }
    rnt_column_format format = format_named("SplitReal16");
    ck_assert_int_eq(rnt_unpack(&format, packed, N, RNT_TYPE_F64, out, NULL), RNT_OK);
    int n_wrong = 0;
    for (int i = 0; i < N; i++) {
        int exponent = i >> 10 & 31, fraction = i & 1023;
        double size = exponent == 31 ? INFINITY
                      : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                     : ldexp(fraction, -24);
        n_wrong += !(exponent == 31 && fraction ? isnan(out[i]) : fabs(out[i]) == size) || !!signbit(out[i]) != i >> 15;
    }
    ck_assert_int_eq(n_wrong, 0);
}
END_TEST

START_TEST(doubles_narrow_to_a_float_field)
{
    const double stored[] = {0.1, -1e30};
    float out[2];
    rnt_column_format format = format_named("Real64");
    ck_assert_int_eq(rnt_unpack(&format, (const uint8_t *)stored, 2, RNT_TYPE_F32, out, NULL), RNT_OK);
    ck_assert_float_eq(out[0], 0.1F);
    ck_assert_float_eq(out[1], -1e30F);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("unpack");
    TCase *tests = tcase_create("unpack");
    tcase_add_loop_test(tests, integers_convert_or_name_the_value_that_does_not_fit, 0, RNT_COUNT(integers));
    tcase_add_test(tests, every_split_half_widens_as_ieee_754_defines_it);
    tcase_add_test(tests, doubles_narrow_to_a_float_field);
    suite_add_tcase(suite, tests);
    return suite;
}
