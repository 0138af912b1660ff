/* suite.h: each tests/unit/test_*.c defines one suite, which main.c runs as a program of its own. */
#pragma once

#include <check.h>

Suite *tl_test_suite(void);
