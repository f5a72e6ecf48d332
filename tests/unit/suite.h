/* What a Check suite and the shared main know of each other. */
#pragma once

#include <check.h>

/* The path of a file in tests/fixtures. `name` is a string literal. */
#define FIXTURE(name) RNT_FIXTURES_DIR "/" name

/* Each suite defines this. A suite that returns NULL is shown as skipped. */
Suite *test_suite(void);
