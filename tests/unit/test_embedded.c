#include "common/base/embedded.h"
#include "tests/unit/suite.h"

START_TEST(a_file_outside_the_embedded_folders_is_absent)
{
    ck_assert_ptr_null(tl_embedded("Makefile"));
    ck_assert_ptr_null(tl_embedded("schemas/../Makefile"));
    ck_assert_ptr_null(tl_embedded(""));
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("embedded");
    TCase *tests = tcase_create("embedded");
    tcase_add_test(tests, a_file_outside_the_embedded_folders_is_absent);
    suite_add_tcase(suite, tests);
    return suite;
}
