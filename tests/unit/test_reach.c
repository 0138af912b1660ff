/* Random tasks on random readings, against what slice.h, reach.h and sampler.h promise. The cluster's repairs are right
 * only if these hold. Times are whole seconds in a short span, so that every boundary is hit exactly, and often. */
#include "common/engine/evaluate.h"
#include "common/engine/reach.h"
#include "common/engine/series.h"
#include "common/engine/store.h"
#include "tests/unit/suite.h"

enum {
    SEEDS = 400,
    TRIES = 12,
    SPAN = 200,
    MATCHES = 3
};

#define START (G_GINT64_CONSTANT(1767225600) * TL_SECOND)

static const char model[] =
    "{'templates': {'P': {'attributes': {'A': {'tag': '{name}.A'}, 'B': {'tag': '{name}.B', 'stepped': false},"
    "'W': {'tag': 'W', 'stepped': false}}}, 'M': {'attributes': {'X': {'tag': '{name}.X'}}}},"
    "'elements': [{'path': 'p1', 'template': 'P'}, {'path': 'p2', 'template': 'P', 'attributes': {'B': null}},"
    "{'path': 'p3', 'template': 'P'}, {'path': 'm1', 'template': 'M'}, {'path': 'm2', 'template': 'M'}]}";

static const char *const row_settings[] = {
    "'on': ['a']",
    "'on': ['b', 'x']",
    "'every': '5s', 'max_gap': '12s'",
    "'every': '7s', 'max_gap': '3s'",
    "'every': '10s'",
    "'frames': {'while': '[a] > 1'}, 'max_gap': '9s'",
    "'frames': {'while': '[a] + sum([x]) > 3', 'for': '4s', 'open': true}",
    "'frames': {'by': 'coalesce([b], [w])', 'open': true, 'name': 'n [a]'}, 'max_gap': '15s'",
};

enum {
    FIRST_WITH_INTERVALS = 2,
    FIRST_WITH_FRAMES = 5,
    WITH_EVERY_FRAME = 7
};

typedef struct {
    guint32 seed;
    GRand *random;
    TlPlan *plan;
    TlEvaluator *evaluator;
    TlTime *look_ahead;
    guint32 tag_count;
    TlStore *store;
    TlTime newest;
} World;

typedef struct {
    TlTime time;
    guint32 match;
    char *text;
} Row;

static int
pick(World *world, int count)
{
    return g_rand_int_range(world->random, 0, count);
}

static TlTime
pick_time(World *world)
{
    return START + pick(world, SPAN) * TL_SECOND;
}

static char *
write_task(World *world, int rows)
{
    GString *task = g_string_new("{'name': 't', 'assets': 'model.json', 'source': {'topic': 'r'}, 'pattern': {"
                                 "'e': {'template': 'P'}, 'm': {'template': 'M', 'all': true}");
    for (const char *slot = "abwx"; *slot != '\0'; slot++) {
        int sample = pick(world, rows < FIRST_WITH_INTERVALS || pick(world, 3) == 0 ? 2 : TL_SAMPLE_PERCENT_BAD + 1);
        g_string_append_printf(task, ", '%c': {'of': '%s', 'attribute': '%c', 'sample': '%s'%s}", *slot,
                               *slot == 'x' ? "m" : "e", *slot, tl_sample_names[sample],
                               pick(world, 3) == 0 ? ", 'stale_after': '6s'" : "");
    }
    g_string_append_printf(task, "}, 'rows': {%s, 'reach': '8s', 'page': '30s'}, 'mapping': {'columns': [",
                           row_settings[rows]);
    g_string_append_printf(task,
                           "{'name': 'v', 'value': '[a] [a.quality] [a.utcsec] [b] [b.quality] [w] [w.quality]%s%s'}",
                           pick(world, 4) == 0 ? " [scope.index]" : "",
                           rows >= FIRST_WITH_FRAMES ? " [tf1.name] [tf1.value] [tf1.id]" : "");
    g_string_append_printf(task, ", {'name': 's', 'value': '[s] [s.quality]'}%s]},",
                           rows >= FIRST_WITH_FRAMES ? ", {'name': 'end', 'value': '[tf1.endtime]'}" : "");
    g_string_append(task, "'steps': [{'add_column': 's', 'expression': 'sum([x])'}]}");
    return g_strdelimit(g_string_free(task, FALSE), "'", '"');
}

static TlPlan *
compile(const char *task_text)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_hash_table_insert(files, g_strdup("model.json"),
                        g_bytes_new_take(g_strdelimit(g_strdup(model), "'", '"'), strlen(model)));
    g_autoptr(json_t) task = json_loads(task_text, 0, NULL);
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlBundle) bundle = tl_bundle_new(task, files, NULL, START, problems);
    TlPlan *plan = bundle != NULL ? tl_plan_compile(bundle, problems) : NULL;
    g_autoptr(GError) error = NULL;
    if (!tl_problems_pass(problems, &error))
        ck_abort_msg("%s\n%s", task_text, error->message);
    return plan;
}

static TlReading
pick_reading(World *world, guint32 tag, TlTime time)
{
    TlReading reading = {time, pick(world, 20) == 0 ? tl_string(tl_text("I/O Timeout")) : tl_double(pick(world, 4)), 0,
                         tag};
    reading.value.quality = pick(world, 6) == 0 ? pick(world, 3) : TL_GOOD;
    return reading;
}

static World
make_world(guint32 seed, int rows)
{
    World world = {.seed = seed, .random = g_rand_new_with_seed(seed), .newest = START + (SPAN - 1) * TL_SECOND};
    g_autofree char *task = write_task(&world, rows);
    world.plan = compile(task);
    world.evaluator = tl_evaluator_new(world.plan);
    world.look_ahead = tl_reach_look_ahead(world.plan);
    world.tag_count = tl_names_count(world.plan->matches->tags);
    world.store = tl_store_new(world.tag_count, FALSE);
    for (guint32 tag = 0; tag < world.tag_count; tag++) {
        for (int left = pick(&world, 2) == 0 ? pick(&world, 6) : pick(&world, 60); left > 0; left--) {
            TlReading reading = pick_reading(&world, tag, pick_time(&world));
            tl_store_add(world.store, &reading, 1);
        }
    }
    return world;
}

static void
clear_world(World *world)
{
    tl_store_free(world->store);
    g_free(world->look_ahead);
    tl_evaluator_free(world->evaluator);
    tl_plan_free(world->plan);
    g_rand_free(world->random);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, clear_world)

static void
clear_row(void *row)
{
    g_free(((Row *)row)->text);
}

static gboolean
keep_rows(void *user, const TlRows *rows, GError **error G_GNUC_UNUSED)
{
    for (size_t i = 0; i < rows->count; i++) {
        GString *text = g_string_new(NULL);
        for (guint column = 0; column < rows->schema->count; column++)
            tl_value_append(g_string_append_c(text, '|'), rows->cells[column][i]);
        Row row = {rows->times[i], rows->matches[i], g_string_free(text, FALSE)};
        g_array_append_val(user, row);
    }
    return TRUE;
}

static void
refuse_reject(void *user G_GNUC_UNUSED, const TlReject *reject)
{
    ck_abort_msg("%s", reject->message);
}

/* The rows of one match, or with MATCHES of all. */
static GArray *
evaluate(World *world, const TlSlice *slice, guint32 match, TlWindow window)
{
    static const guint32 numbers[] = {0, 1, 2};
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_set_clear_func(rows, clear_row);
    TlMatchSet matches = match == MATCHES ? (TlMatchSet){numbers, MATCHES} : (TlMatchSet){numbers + match, 1};
    ck_assert(tl_evaluate(world->evaluator, slice, matches, window,
                          &(TlReceiver){keep_rows, rows, {refuse_reject, NULL}}, NULL));
    return rows;
}

static TlSlice
whole_slice(World *world)
{
    return (TlSlice){tl_store_settle(world->store), TL_ALL_TIME, world->newest};
}

static char *
show(const GArray *rows, guint32 match, TlWindow window)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        if ((match == MATCHES || row->match == match) && row->time >= window.from && row->time < window.to)
            g_string_append_printf(text, "%g #%u %s\n", (double)(row->time - START) / TL_SECOND, row->match, row->text);
    }
    return g_string_free(text, FALSE);
}

static void
assert_same(const World *world, const GArray *got, const GArray *expected, guint32 match, TlWindow window)
{
    g_autofree char *got_text = show(got, match, window);
    g_autofree char *expected_text = show(expected, match, window);
    size_t line = 0;
    for (size_t i = 0; got_text[i] == expected_text[i] && got_text[i] != '\0'; i++)
        line = got_text[i] == '\n' ? i + 1 : line;
    if (!g_str_equal(got_text, expected_text))
        ck_abort_msg("seed %u, from %g s to %g s:\n%.300s\nbut expected\n%.300s", world->seed,
                     (double)(window.from - START) / TL_SECOND, (double)(window.to - START) / TL_SECOND,
                     got_text + line, expected_text + line);
}

/* No more of each series than a slice that is complete over window must hold. */
static TlSeries *
least_series(World *world, TlWindow window)
{
    TlSeries *least = g_memdup2(tl_store_settle(world->store), world->tag_count * sizeof(TlSeries));
    for (guint32 tag = 0; tag < world->tag_count; tag++) {
        TlSeries *series = &least[tag];
        size_t first = MAX(tl_series_search(series, 0, window.from - 1), 1) - 1;
        size_t end = tl_series_search(series, 0, window.to - 1);
        end += end < series->count && series->points[end].time < window.to + world->look_ahead[tag];
        if (series->count > 0)
            *series = (TlSeries){series->points + first, end - first};
    }
    return least;
}

START_TEST(any_window_of_any_matches_needs_only_the_readings_in_its_reach)
{
    guint row_count = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = make_world(seed, (int)(seed % G_N_ELEMENTS(row_settings)));
        TlSlice whole = whole_slice(&world);
        g_autoptr(GArray) all = evaluate(&world, &whole, MATCHES, TL_ALL_TIME);
        row_count += all->len;
        for (int i = 0; i < TRIES; i++) {
            TlWindow window = {pick_time(&world) + pick(&world, 2), 0};
            window.to = window.from + pick(&world, 40) * TL_SECOND + pick(&world, 2);
            TlWindow reach = tl_reach_readings(world.plan, window);
            g_autofree TlSeries *series = least_series(&world, reach);
            guint32 match = (guint32)pick(&world, MATCHES + 1);
            g_autoptr(GArray) part = evaluate(&world, &(TlSlice){series, reach, world.newest}, match, window);
            assert_same(&world, part, all, match, window);
            for (guint row = 0; row < part->len; row++)
                if (g_array_index(part, Row, row).time < window.from || g_array_index(part, Row, row).time >= window.to)
                    ck_abort_msg("seed %u: a row outside the window", seed);
        }
    }
    ck_assert_uint_gt(row_count, 20 * SEEDS);
}
END_TEST

/* Widens window to the frames that run at its start, and then to whole pages. */
static TlWindow
with_frames(World *world, TlSampler *sampler, guint32 match, TlWindow window, TlTime from)
{
    TlSlice slice = whole_slice(world);
    TlTime start = tl_frame_start(sampler, &slice, match, from);
    window.from = MIN(window.from, tl_reach_readings(world->plan, (TlWindow){start, start + 1}).from);
    return window;
}

START_TEST(a_reading_changes_only_the_rows_that_it_is_said_to_affect)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = make_world(seed, (int)(seed % G_N_ELEMENTS(row_settings)));
        TlSampler *sampler = tl_sampler_new(world.plan);
        TlSlice slice = whole_slice(&world);
        g_autoptr(GArray) before = evaluate(&world, &slice, MATCHES, TL_ALL_TIME);
        for (int i = 0; i < TRIES; i++) {
            guint32 tag = (guint32)pick(&world, (int)world.tag_count);
            TlReading late = pick_reading(&world, tag, pick_time(&world));
            const TlSeries *series = &slice.series[tag];
            size_t earlier = tl_series_search(series, 0, late.time - 1);
            size_t later = tl_series_search(series, 0, late.time);
            TlWindow affected = tl_reach_affected(
                world.plan, world.look_ahead[tag], earlier > 0 ? series->points[earlier - 1].time : TL_TIME_MIN,
                late.time, later < series->count ? series->points[later].time : TL_TIME_MAX);
            tl_store_add(world.store, &late, 1);
            slice = whole_slice(&world);
            GArray *after = evaluate(&world, &slice, MATCHES, TL_ALL_TIME);
            for (guint32 match = 0; match < MATCHES; match++) {
                TlWindow changed = with_frames(&world, sampler, match, affected, affected.from);
                assert_same(&world, after, before, match, (TlWindow){TL_TIME_MIN, changed.from});
                assert_same(&world, after, before, match, (TlWindow){changed.to, TL_TIME_MAX});
            }
            g_array_unref(before);
            before = after;
        }
        tl_sampler_free(sampler);
    }
}
END_TEST

START_TEST(final_rows_do_not_depend_on_the_newest_reading)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = make_world(seed, (int)(seed % G_N_ELEMENTS(row_settings)));
        TlSampler *sampler = tl_sampler_new(world.plan);
        TlSlice slice = whole_slice(&world);
        g_autoptr(GArray) all = evaluate(&world, &slice, MATCHES, TL_ALL_TIME);
        for (int i = 0; i < TRIES / 3; i++) {
            slice.newest = pick_time(&world);
            g_autoptr(GArray) so_far = evaluate(&world, &slice, MATCHES, TL_ALL_TIME);
            ck_assert(so_far->len == 0 || g_array_index(so_far, Row, so_far->len - 1).time <= slice.newest);
            for (guint32 match = 0; match < MATCHES; match++) {
                TlTime final = MIN(tl_reach_final(world.plan, slice.newest),
                                   tl_frame_start(sampler, &slice, match, slice.newest + 1));
                assert_same(&world, so_far, all, match, (TlWindow){TL_TIME_MIN, final});
            }
        }
        tl_sampler_free(sampler);
    }
}
END_TEST

/* By the rows, whose last cell is the frame's end. */
static TlTime
start_of_running_frame(const GArray *rows, guint32 match, TlTime time)
{
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        TlValue end = tl_string(tl_text(strrchr(row->text, '|') + 1));
        ck_assert(tl_value_convert(&end, TL_TIMESTAMP, tl_zone_utc(), NULL));
        if (row->match == match && row->time < time && (tl_is_null(end) || end.integer >= time))
            return row->time;
    }
    return time;
}

START_TEST(the_start_of_a_running_frame_is_that_of_its_row)
{
    for (guint32 seed = 0; seed < SEEDS / 8; seed++) {
        g_auto(World) world = make_world(seed, WITH_EVERY_FRAME);
        TlSampler *sampler = tl_sampler_new(world.plan);
        TlSlice whole = whole_slice(&world);
        g_autoptr(GArray) rows = evaluate(&world, &whole, MATCHES, TL_ALL_TIME);
        for (int i = 0; i < 2 * TRIES; i++) {
            TlTime time = pick_time(&world) + pick(&world, 2);
            guint32 match = (guint32)pick(&world, MATCHES);
            TlTime expected = start_of_running_frame(rows, match, time);
            ck_assert_int_eq(tl_frame_start(sampler, &whole, match, time), expected);
            TlWindow complete = {time - pick(&world, 20) * TL_SECOND, time};
            g_autofree TlSeries *series = least_series(&world, complete);
            ck_assert_int_eq(tl_frame_start(sampler, &(TlSlice){series, complete, world.newest}, match, time),
                             expected < complete.from ? TL_TIME_MIN : expected);
        }
        tl_sampler_free(sampler);
    }
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("reach");
    TCase *tests = tcase_create("reach");
    tcase_add_test(tests, any_window_of_any_matches_needs_only_the_readings_in_its_reach);
    tcase_add_test(tests, a_reading_changes_only_the_rows_that_it_is_said_to_affect);
    tcase_add_test(tests, final_rows_do_not_depend_on_the_newest_reading);
    tcase_add_test(tests, the_start_of_a_running_frame_is_that_of_its_row);
    suite_add_tcase(suite, tests);
    return suite;
}
