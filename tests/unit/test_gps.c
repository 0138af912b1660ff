#include <math.h>

#include "common/engine/gps.h"
#include "tests/unit/suite.h"

static const struct {
    const char *text;
    TlLocation location;
} locations[] = {
    {"52.5,13.25", {52.5, 13.25, NAN}},
    {" -52.5 ; -13.25 ; -4 ", {-52.5, -13.25, -4}},
    {"(52 13 30)", {52, 13, 30}},
    {"geo:52.5,13.25", {52.5, 13.25, NAN}},
    {"+52.5-013.25/", {52.5, -13.25, NAN}},
    {"+5230-01315+34.5CRSWGS_84/", {52.5, -13.25, 34.5}},
    {"-523036.0+0131536.0/", {-52.51, 13.26, NAN}},
    {"52°30'36\"N 13°15'36\"W 34m", {52.51, -13.26, 34}},
    {"52° 30′, -13° 15′", {52.5, -13.25, NAN}},
    {"S 52 30.6 E 13 15", {-52.51, 13.25, NAN}},
    {"13.25E 52.5N", {52.5, 13.25, NAN}},
    {"5230.0,N,01315.0,W", {52.5, -13.25, NAN}},
};

static const char *const nonsense[] = {
    "", "52.5", "91,0", "0,181", "52°61'N 13°E", "52N 13S", "52N 13", "-52N 13E", "1,2,3,4", "1.2.3,4", "north", "N E",
};

START_TEST(test_reads_each_spelling)
{
    TlLocation got;
    TlLocation wanted = locations[_i].location;
    ck_assert_msg(tl_location_parse(tl_text(locations[_i].text), &got), "%s", locations[_i].text);
    ck_assert_double_eq_tol(got.latitude, wanted.latitude, 1e-9);
    ck_assert_double_eq_tol(got.longitude, wanted.longitude, 1e-9);
    ck_assert(isnan(wanted.altitude) ? isnan(got.altitude) : got.altitude == wanted.altitude);
}
END_TEST

START_TEST(test_refuses_what_is_no_location)
{
    TlLocation got;
    ck_assert_msg(!tl_location_parse(tl_text(nonsense[_i]), &got), "%s", nonsense[_i]);
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("gps");
    TCase *cases = tcase_create("gps");
    tcase_add_loop_test(cases, test_reads_each_spelling, 0, G_N_ELEMENTS(locations));
    tcase_add_loop_test(cases, test_refuses_what_is_no_location, 0, G_N_ELEMENTS(nonsense));
    suite_add_tcase(suite, cases);
    return suite;
}
