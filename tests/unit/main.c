/* Runs one suite. CK_RUN_CASE picks a test case, and CK_FORK=no suits a debugger. */
#include <stdlib.h>

#include "tests/unit/suite.h"

int
main(void)
{
    /* Check's own four seconds would fail sound tests on a busy machine. */
    setenv("CK_DEFAULT_TIMEOUT", "120", 0);

    SRunner *runner = srunner_create(tl_test_suite());
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
