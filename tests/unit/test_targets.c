#include "common/sink/targets.h"
#include "tests/unit/suite.h"

static const struct {
    char *(*make)(TlText name);
    const char *legal;
    size_t longest;
} kinds[] = {
    {tl_target_path, "^[^./\\\\[:cntrl:]][^/\\\\[:cntrl:]]{0,219}(/[^./\\\\[:cntrl:]][^/\\\\[:cntrl:]]{0,219})*$", 700},
    {tl_target_table, "(?s)^.+$", 63},
    {tl_target_topic, "^(?!\\.+$)[A-Za-z0-9._-]+$", 249},
};

static GString *
random_name(GRand *random)
{
    static const char *const pieces[] = {"a",   "b",      "/", ".", "..", "\\", "%",
                                         "%2E", "%empty", "é", " ", "_",  "\n", ".csv"};
    GString *name = g_string_new(NULL);
    int length =
        g_rand_int_range(random, 0, 20) == 0 ? g_rand_int_range(random, 30, 500) : g_rand_int_range(random, 0, 5);
    while (length-- > 0)
        g_string_append(name, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return name;
}

START_TEST(names_are_legal_and_never_shared)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GRegex) legal = g_regex_new(kinds[_i].legal, G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (int i = 0; i < 4000; i++) {
        g_autoptr(GString) name = random_name(random);
        /* The second time round, the name is what the first gave. */
        for (int round = 0; round < 2; round++) {
            char *target = kinds[_i].make(tl_text(name->str));
            const char *owner = g_hash_table_lookup(owners, target);
            ck_assert(g_utf8_validate(target, -1, NULL) && strlen(target) <= kinds[_i].longest);
            ck_assert_msg(g_regex_match(legal, target, 0, NULL), "%s", target);
            ck_assert_str_eq(owner != NULL ? owner : name->str, name->str);
            g_hash_table_replace(owners, target, g_strdup(name->str));
            g_string_assign(name, target);
        }
    }
}
END_TEST

START_TEST(a_legal_name_is_kept)
{
    g_autofree char *target = kinds[_i].make(tl_text("Plant-1.pump_power"));
    ck_assert_str_eq(target, "Plant-1.pump_power");
}
END_TEST

START_TEST(rows_are_grouped_in_their_order)
{
    TlValue b = tl_string(tl_text("b")), a = tl_string(tl_text("a")), targets[] = {b, a, a, TL_NULL_VALUE, b};
    TlValue cells[] = {tl_int64(0), tl_int64(1), tl_int64(2), tl_int64(3), tl_int64(4)};
    TlRows rows = {&(TlSchema){&(TlColumn){.name = "n"}, .count = 1}, 5, (TlValue *[]){cells}, .targets = targets};
    g_autoptr(TlArena) arena = tl_arena_new();
    guint count;
    const TlTargetRows *groups = tl_targets_group(&(TlWrite){.rows = &rows}, arena, &count);
    g_autoptr(GString) seen = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_string_append_printf(seen, "/%s:", groups[i].name.data);
        for (size_t row = 0; row < groups[i].rows.count; row++)
            tl_value_append(seen, groups[i].rows.cells[0][row]);
    }
    ck_assert_str_eq(seen->str, "/b:04/a:12/:3");
    groups = tl_targets_group(&(TlWrite){.rows = &rows, .target = "other"}, arena, &count);
    ck_assert(count == 1 && groups[0].rows.count == 5 && g_str_equal(groups[0].name.data, "other"));
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("targets");
    TCase *tests = tcase_create("targets");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, names_are_legal_and_never_shared, 0, G_N_ELEMENTS(kinds));
    tcase_add_loop_test(tests, a_legal_name_is_kept, 0, G_N_ELEMENTS(kinds));
    tcase_add_test(tests, rows_are_grouped_in_their_order);
    suite_add_tcase(suite, tests);
    return suite;
}
