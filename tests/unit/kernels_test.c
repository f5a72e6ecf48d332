#include "kernel_comparison.h"
#include "suite.h"

#include <stdio.h>
#include <stdlib.h>

START_TEST(vector_kernels_agree_with_scalar)
{
    const rnt_kernels *kernels = rnt_kernels_at((size_t)_i);
    const char *fault = compare_with_scalar(kernels);
    ck_assert_msg(!fault, "%s: %s differs", kernels->name, fault);
}
END_TEST

START_TEST(environment_selects_a_table)
{
    setenv("RNT_KERNELS", "scalar", 1);
    ck_assert_str_eq(rnt_kernels_get()->name, "scalar");
}
END_TEST

Suite *test_suite(void)
{
    int n_tables = 1;
    while (rnt_kernels_at((size_t)n_tables))
        n_tables++;
    printf("instruction sets beyond %s are skipped: this CPU lacks them\n", rnt_kernels_at((size_t)n_tables - 1)->name);
    Suite *suite = suite_create("kernels");
    TCase *tests = tcase_create("kernels");
    tcase_add_loop_test(tests, vector_kernels_agree_with_scalar, 1, n_tables);
    tcase_add_test(tests, environment_selects_a_table);
    suite_add_tcase(suite, tests);
    return suite;
}
