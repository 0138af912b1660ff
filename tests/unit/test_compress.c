#include <math.h>

#include "common/engine/compress.h"
#include "tests/unit/suite.h"

enum {
    COUNT = 300
};

typedef struct {
    TlTime times[COUNT];
    TlValue values[COUNT];
    gboolean keep[COUNT];
} Signal;

/* A drifting, noisy walk with jumps and the odd bad reading. */
static void
make_signal(Signal *signal, GRand *random)
{
    double level = 0;
    double drift = 0;
    double noise = g_rand_double_range(random, 0, 2);
    for (int i = 0; i < COUNT; i++) {
        signal->times[i] = (i > 0 ? signal->times[i - 1] : 0) + g_rand_int_range(random, 1, 20) * TL_SECOND;
        drift += g_rand_double_range(random, -0.05, 0.05);
        level += drift + (g_rand_int_range(random, 0, 50) == 0 ? g_rand_double_range(random, -30, 30) : 0);
        signal->values[i] =
            g_rand_int_range(random, 0, 60) == 0 ? TL_NULL_VALUE : tl_double(level + noise * g_rand_double(random));
    }
}

static void
assert_line_fits(const Signal *signal, int from, int to, const TlOutputSpec *output, guint32 seed)
{
    TlTime span = signal->times[to] - signal->times[from];
    if (to > from + 1 && output->max_interval > 0 && output->min_interval == 0 && span > output->max_interval)
        ck_abort_msg("seed %u: nothing kept from reading %d to %d", seed, from, to);
    for (int i = from + 1; i < to; i++) {
        TlTime since = signal->times[i] - signal->times[from];
        if (signal->values[i].quality != signal->values[from].quality ||
            signal->values[i].quality != signal->values[to].quality)
            ck_abort_msg("seed %u: the change of quality at reading %d is lost", seed, i);
        double line = signal->values[from].real +
                      (signal->values[to].real - signal->values[from].real) * (double)since / (double)span;
        if (since >= output->min_interval && fabs(line - signal->values[i].real) > output->deviation + 1e-9)
            ck_abort_msg("seed %u: reading %d is %g from the line", seed, i, fabs(line - signal->values[i].real));
    }
}

START_TEST(what_is_dropped_lies_within_the_deviation_of_what_is_kept)
{
    int dropped = 0;
    for (guint32 seed = 0; seed < 2000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Signal signal;
        make_signal(&signal, random);
        TlOutputSpec output = {.deviation = seed % 10 == 0 ? 0 : g_rand_double_range(random, 0, 4),
                               .min_interval = seed % 3 == 0 ? 30 * TL_SECOND : 0,
                               .max_interval = seed % 4 == 0 ? 90 * TL_SECOND : 0};
        tl_compress(&output, signal.times, signal.values, COUNT, signal.keep);
        ck_assert(signal.keep[0] && signal.keep[COUNT - 1]);
        for (int from = 0, to = 1; to < COUNT; to++) {
            dropped += !signal.keep[to];
            if (signal.keep[to]) {
                assert_line_fits(&signal, from, to, &output, seed);
                from = to;
            }
        }
    }
    ck_assert_int_gt(dropped, 2000 * COUNT / 2);
}
END_TEST

static void
assert_kept(const TlOutputSpec *output, const TlValue *values, const char *expected)
{
    size_t count = strlen(expected);
    TlTime times[16] = {0};
    gboolean keep[16];
    char kept[17] = "";
    for (size_t i = 0; i < count; i++)
        times[i] = (TlTime)i * TL_SECOND;
    tl_compress(output, times, values, count, keep);
    for (size_t i = 0; i < count; i++)
        kept[i] = keep[i] ? 'x' : '.';
    ck_assert_str_eq(kept, expected);
}

START_TEST(ramps_keep_their_corners_and_states_their_changes)
{
    TlValue ramp[9];
    TlValue zigzag[9];
    TlValue counter[9];
    for (int i = 0; i < 9; i++) {
        ramp[i] = tl_double(MIN(i, 4));
        zigzag[i] = tl_double(i % 2 * 100);
        counter[i] = tl_int64((G_GINT64_CONSTANT(1) << 60) + MIN(i, 4));
    }
    assert_kept(&(TlOutputSpec){.deviation = 0.1}, ramp, "x...x...x");
    assert_kept(&(TlOutputSpec){.deviation = 0.1}, counter, "x...x...x");
    assert_kept(&(TlOutputSpec){.deviation = 9, .max_interval = 3 * TL_SECOND}, ramp, "x..x..x.x");
    assert_kept(&(TlOutputSpec){.deviation = 1, .min_interval = 3 * TL_SECOND}, zigzag, "x..x..x.x");
    TlValue run = tl_string(tl_text("RUN"));
    TlValue stop = tl_string(tl_text("STOP"));
    assert_kept(&(TlOutputSpec){.deviation = 1}, (TlValue[]){run, run, run, stop, stop, stop}, "x.xx.x");
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("compress");
    TCase *tests = tcase_create("compress");
    tcase_add_test(tests, what_is_dropped_lies_within_the_deviation_of_what_is_kept);
    tcase_add_test(tests, ramps_keep_their_corners_and_states_their_changes);
    suite_add_tcase(suite, tests);
    return suite;
}
