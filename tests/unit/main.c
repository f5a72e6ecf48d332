/* The main of every Check suite. Check's own variables, such as CK_RUN_CASE and CK_FORK, apply. */
#include "suite.h"

#include <stdlib.h>

enum { EXIT_SKIPPED = 77 };

int main(void)
{
    /* Check's default of 4 s is too short under sanitizers and emulators. */
    setenv("CK_DEFAULT_TIMEOUT", "120", 0);
    Suite *suite = test_suite();
    if (!suite)
        return EXIT_SKIPPED;
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int n_failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return n_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
