#include "common/model/pattern.h"
#include "tests/unit/suite.h"

/* JSON here is written with ` for its quotes. */
static const char plant[] =
    "{`templates`: {"
    " `Machine`: {`categories`: [`Asset`], `attributes`: {`Power`: {`value`: 55, `uom`: `kW`},"
    "   `Run`: {`tag`: `{id}.{attribute}`, `datatype`: `boolean`}}},"
    " `Pump`: {`extends`: `Machine`, `categories`: [`Rotating`, `Asset`], `attributes`: {"
    "   `Flow`: {`tag`: `{parent}.{name}.FT`, `uom`: `m3/h`, `stepped`: false}}},"
    " `Station`: {`attributes`: {`Air`: {`tag`: `TT-{@Site}`}}}},"
    " `elements`: ["
    " {`path`: `N/P2`, `template`: `Pump`, `attributes`: {`power`: {`value`: 7.5}, `Flow`: null, `Site`: {`value`: "
    "`n`}}},"
    " {`path`: `N/P1`, `template`: `Pump`, `id`: `p-1`, `categories`: [`Critical`], `attributes`: {`Site`: {`value`: "
    "`n`}}},"
    " {`path`: `N/W`, `template`: `Station`, `attributes`: {`Site`: {`value`: `n`}}},"
    " {`path`: `N-2/P4`, `template`: `Pump`, `attributes`: {`Flow`: {`value`: 3}, `Power`: {`tag`: `{{P4}}`}}},"
    " {`path`: `S/Hall/P3`, `template`: `Pump`, `attributes`: {`Site`: {`value`: `s`}}},"
    " {`path`: `S/W`, `template`: `Station`, `attributes`: {`Site`: {`value`: `s`}}}]}";

static TlProblems *problems;
static TlModel *model;
static TlMatches *matches;
static GString *text;

static void
set_up(void)
{
    problems = tl_problems_new();
    text = g_string_new(NULL);
}

static void
tear_down(void)
{
    g_clear_pointer(&matches, tl_matches_free);
    g_clear_pointer(&model, tl_model_free);
    tl_problems_free(problems);
    g_string_free(text, TRUE);
}

static void
load(const char *name, const char *source)
{
    char *copy = g_strdelimit(g_strdup(source), "`", '"');
    g_autoptr(GBytes) bytes = g_bytes_new_take(copy, strlen(copy));
    model = tl_model_load(name, bytes, problems);
}

static const char *
list(const GPtrArray *found)
{
    g_string_truncate(text, 0);
    for (guint i = 0; i < found->len; i++)
        g_string_append_printf(text, "%s: %s\n", ((TlProblem *)found->pdata[i])->path,
                               ((TlProblem *)found->pdata[i])->message);
    return text->str;
}

static void
assert_listed(const GPtrArray *found, const char *part)
{
    ck_assert_msg(strstr(list(found), part) != NULL, "no \"%s\" in: %s", part, text->str);
}

static void
match(const char *pattern)
{
    ck_assert_str_eq(list(problems->errors), "");
    g_autofree char *copy = g_strdelimit(g_strdup(pattern), "`", '"');
    g_autoptr(json_t) json = json_loads(copy, 0, NULL);
    ck_assert_ptr_nonnull(json);
    matches = tl_pattern_match(json, model, tl_zone_utc(), problems);
}

/* Each match's slots, with spaces between: elements by name, attributes by tag or value, and - for none. */
static const char *
show_matches(void)
{
    ck_assert_str_eq(list(problems->errors), "");
    for (size_t i = 0; i < (size_t)matches->count * matches->slot_count; i++) {
        guint slot = i % matches->slot_count;
        for (guint32 j = 0; j < matches->fills[i].count; j++) {
            const TlMember *member = &matches->fills[i].members[j];
            g_string_append(text, j > 0 ? "+" : slot > 0 ? " " : i > 0 ? ", " : "");
            if (matches->slots[slot].kind == TL_SLOT_ELEMENT)
                g_string_append(text, member->element->name);
            else if (member->tag != TL_NONE)
                g_string_append(text, tl_names_get(matches->tags, member->tag).data);
            else
                tl_value_append(text, member->attribute != NULL ? member->attribute->value : tl_string(tl_text("-")));
        }
    }
    return text->str;
}

static const char *
show_model(void)
{
    ck_assert_str_eq(list(problems->errors), "");
    size_t count;
    const TlElement *elements = tl_model_elements(model, &count);
    for (const TlElement *element = elements; element < elements + count; element++) {
        g_string_append_printf(text, "%s<%s>[%s]", element->path, element->template_name, element->categories);
        for (const TlAttribute *at = element->attributes; at < element->attributes + element->attribute_count; at++) {
            g_string_append_printf(text, " %s=%s", at->name, at->tag != NULL ? at->tag : "");
            tl_value_append(text, at->value);
            g_string_append_printf(text, ":%s:%s", tl_type_name(at->datatype), at->uom);
        }
        g_string_append_c(text, '\n');
    }
    return text->str;
}

START_TEST(elements_merge_over_their_templates)
{
    load("assets.json", plant);
    ck_assert_str_eq(show_model(),
                     "N<>[]\n"
                     "N-2<>[]\n"
                     "N-2/P4<Pump>[Asset;Rotating] Flow=3:int64:m3/h Power={P4}:double:kW Run=N-2/P4.Run:boolean:\n"
                     "N/P1<Pump>[Asset;Rotating;Critical] Flow=N.P1.FT:double:m3/h Power=55:int64:kW "
                     "Run=p-1.Run:boolean: Site=n:string:\n"
                     "N/P2<Pump>[Asset;Rotating] Power=7.5:double:kW Run=N/P2.Run:boolean: Site=n:string:\n"
                     "N/W<Station>[] Air=TT-n:double: Site=n:string:\n"
                     "S<>[]\n"
                     "S/Hall<>[]\n"
                     "S/Hall/P3<Pump>[Asset;Rotating] Flow=Hall.P3.FT:double:m3/h Power=55:int64:kW "
                     "Run=S/Hall/P3.Run:boolean: Site=s:string:\n"
                     "S/W<Station>[] Air=TT-s:double: Site=s:string:\n");
}
END_TEST

static const char *const bad_models[][3] = {
    {"a.json", "{`templates`: {`Pump`: {}}, `elements`: [{`path`: `a`, `template`: `Pmup`}]}", "did you mean \"Pump\""},
    {"a.json", "{`templates`: {`A`: {`extends`: `B`}, `B`: {`extends`: `A`}}, `elements`: []}", "back to itself"},
    {"a.json", "{`elements`: [{`path`: `a`}, {`path`: `a/`}]}", "elements[1].path: \"a/\" is also the path of"},
    {"a.json", "{`elements`: [{`path`: `a//b`}]}", "has an empty name"},
    {"a.json", "{`elements`: [{`path`: `a`, `id`: `b`}, {`path`: `b`}]}", "have the same id"},
    {"a.json", "{`elements`: [{`path`: `a`, `atributes`: {}}]}", "did you mean \"attributes\""},
    {"a.json", "{`elements`: [{`path`: `a`, `attributes`: {`x`: {`tag`: `{nmae}`}}}]}", "did you mean {name}"},
    {"a.json", "{`elements`: [{`path`: `a`, `attributes`: {`x`: {`tag`: `{@Loop}`}}}]}", "static value of \"Loop\""},
    {"a.json", "{`elements`: [{`path`: `a`, `attributes`: {`x`: {`tag`: `t`, `value`: 1}}}]}", "not both"},
    {"a.json", "{`elements`: [{`path`: `a`, `attributes`: {`x`: {`value`: 1.5, `datatype`: `int64`}}}]}", "no int64"},
    {"a.json", "{`elements`: [{`path`: `a`, `attributes`: {`x`: {}, `X`: {}}}]}", "already has the attribute"},
    {"a.json", "{`elements`: [3, {}]}", "elements[1]"},
    {"a.json", "{`elements`: ", "a.json: line 1, column 13"},
    {"a.json", "", "a.json: line 1"},
    {"a.json", "{`elements`: [{`path`: `a`, `attributes`: {`x`: NaN}}]}", "line 1, column"},
    {"a.json", "[]", "expected an object"},
    {"a.json", "{`Elements`: [{`path`: `a`}]}", "needs \"elements\""},
    {"a.json", "{`elements`: [], `elements`: []}", "duplicate object key"},
    {"a.json", "{`elements`: [{`path`: `a`},\n{`path`: `b`, `path`: `c`}]}",
     "line 2, column 20: not valid JSON: duplicate"},
    {"a.json", "{`elements`: [{`path`: `a\\u0000b`}]}", "line 1, column"},
    {"a.json", "{`elements`: [{`path`: `a`, `id\\u0000`: `b`}]}", "NUL byte"},
    {"a.json", "{`elements`: [{`path`: `a`, `attributes`: {`x`: {`value`: 9223372036854775808}}}]}", "too big integer"},
    {"a.json", "{`elements`: [{`path`: `a`, `id`: `x`}, {`path`: `b`, `id`: `x`}]}",
     "\"a\" and \"b\" have the same id"},
    {"a.csv", "path,attribute,value,uom\na,x,5,kW\nb,x,#N/A,kW\n", "a.csv:3: the value \"#N/A\" has a unit"},
    {"a.csv", "asset,tag\na,b\n", "needs the column \"path\""},
    {"a.csv", "path,atribute,tag\na,b,c\n", "did you mean \"attribute\""},
    {"a.csv", "path,template\na,Pump\na,Fan\n", "a.csv:3: \"a\" has the template \"Fan\" here"},
    {"a.csv", "path,attribute,tag\na,x,t\n,y,u\n", "a.csv:3: the path is empty"},
    {"a.csv", "path,attribute,value,datatype\na,x,high,double\n",
     "a.csv:2: \"high\" in the column \"value\" is no double"},
};

START_TEST(a_bad_model_is_refused_with_its_place_and_cause)
{
    load(bad_models[_i][0], bad_models[_i][1]);
    ck_assert_ptr_null(model);
    assert_listed(problems->errors, bad_models[_i][2]);
}
END_TEST

static const char *const sheets[] = {
    "path,template,categories,attribute,tag,value,uom,datatype\n"
    "N/P1,Pump,Rotating,Flow,{parent}.{name}.{@Loop},,m3/h,\nN/P1,,,Loop,,007,,\nN/P1,Pump,Rotating,Power,,7.5,kW,\n",
    "\xef\xbb\xbf"
    "Asset list;;;;;;;\r\n\r\nPath;Template;Categories;Attribute;Tag;Value;UOM;Data Type\r\n"
    "N/P1;Pump;Rotating; Flow ;{parent}.{name}.{@Loop};;m3/h;Double\r\nN/P1;;;Loop;;007;;\r\nN/P1;;;Power;;7,5;kW;\r\n",
    "Selected(x),Parent,Name,ObjectType,Template,Categories,AttributeDefaultUOM,AttributeType,AttributeValue,"
    "AttributeDataReference,AttributeConfigString\n"
    "x,,N,Element,,,,,,,\nx,\\\\af\\plant\\N,P1,Element,Pump,Rotating;,,,,,\n"
    "x,N\\P1,Flow,Attribute,,,L/s,Double,,PI Point,\\\\pi?1f\\%..\\Element%.%Element%.%@Loop%?12;UOM=m3/h\n"
    "x,N\\P1,Loop,Attribute,,,,String,007,,\nx,N\\P1,Power,Attribute,,,kW,Single,7.5 kW,,\n",
};

START_TEST(sheets_give_the_same_model_however_they_are_saved)
{
    load("assets.csv", sheets[_i]);
    ck_assert_str_eq(show_model(),
                     "N<>[]\nN/P1<Pump>[Rotating] Flow=N.P1.007:double:m3/h Loop=007:string: Power=7.5:double:kW\n");
}
END_TEST

START_TEST(a_pi_builder_sheet_has_templates_and_lists_what_is_skipped)
{
    load("af.csv", "Parent,Name,ObjectType,Template,BaseTemplate,AttributeDataReference,AttributeConfigString\n"
                   ",Pump,ElementTemplate,,Machine,,\n"
                   "Pump,Flow,AttributeTemplate,,,PI Point,\\\\%Server%\\%Element%.%Attribute%\n"
                   "Pump|Flow,High,AttributeTemplate,,,PI Point,\\\\pi\\%Element%.%Attribute%\n"
                   ",P1,Element,Pump,,,\n"
                   "P1,Head,Attribute,,,Formula,A=Flow;[A*2]\n"
                   "P1,Odd,Attribute,,,PI Point,\\\\pi\\%Database%.x\n"
                   "P1,Alarm,Analysis,,,,\n"
                   "A/C,Air,Attribute,,,PI Point,\\\\pi\\%Element%{1}\n");
    ck_assert_str_eq(show_model(), "A\u2215C<>[] Air=A/C{1}:double:\n"
                                   "P1<Pump>[] Flow=P1.Flow:double: Flow|High=P1.High:double:\n");
    assert_listed(problems->warnings, "skipped 1 with the data reference \"Formula\": Head (line 6)");
    assert_listed(problems->warnings, "substitution \"Database\": Odd (line 7)");
    assert_listed(problems->warnings, "ObjectType \"Analysis\": Alarm (line 8)");
    match("{`e`: {`template`: `Machine`}}");
    ck_assert_str_eq(show_matches(), "P1");
}
END_TEST

START_TEST(a_word_keeps_an_ending_that_spells_its_unit)
{
    load("af.csv", "Parent,Name,ObjectType,AttributeDefaultUOM,AttributeValue\nT1,Level,Attribute,m,Medium\n");
    ck_assert_str_eq(show_model(), "T1<>[] Level=Medium:string:m\n");
}
END_TEST

static const char *const patterns[][2] = {
    {"{`e`: {`template`: `machine`}}", "P4, P1, P2, P3"},
    {"{`e`: {`category`: `critical`}}", "P1"},
    {"{`e`: {`name`: `p?`, `path`: `s*`}}", "P3"},
    {"{`e`: {`path`: `^n/p\\\\d$`}}", "P1, P2"},
    {"{`w`: {`template`: `Station`}, `p`: {`name`: `P*`, `sibling_of`: `w`}}", "W P1, W P2"},
    {"{`a`: {`name`: `S`}, `b`: {`sibling_of`: `a`}}", "S N, S N-2"},
    {"{`s`: {`name`: `?`}, `p`: {`template`: `Pump`, `under`: `s`}}", "N P1, N P2, S P3"},
    {"{`s`: {`name`: `?`}, `p`: {`template`: `Pump`, `child_of`: `s`}}", "N P1, N P2"},
    {"{`p`: {`template`: `Pump`}, `s`: {`parent_of`: `p`}}", "P4 N-2, P1 N, P2 N, P3 Hall"},
    {"{`p`: {`template`: `Pump`}, `w`: {`name`: `W`, `same`: {`as`: `p`, `attribute`: `site`}},"
     " `t`: {`of`: `w`, `attribute`: `Air`}}",
     "P1 W TT-n, P2 W TT-n, P3 W TT-s"},
    {"{`a`: {`path`: `N/P*`}, `b`: {`path`: `N/P*`}}", "P1 P2, P2 P1"},
    {"{`e`: {`where`: `[Power] > 50`}}", "P1, P3"},
    {"{`e`: {`where`: `[r.value.Uom=W] < 8000 and [e.name] != 'x'`}, `r`: {`of`: `e`, `attribute`: `Power`}}",
     "P2 7.5"},
    {"{`a`: {`template`: `Pump`}, `b`: {`where`: `[b.Power] < [a.Power]`}}", "P1 P2, P3 P2"},
    {"{`e`: {`path`: `N/P*`}, `f`: {`of`: `e`, `attribute`: `flow`}}", "P1 N.P1.FT, P2 -"},
    {"{`e`: {`path`: `N/P*`}, `f`: {`of`: `e`, `attribute`: `flow`, `required`: true}}", "P1 N.P1.FT"},
    {"{`e`: {`path`: `N/*`}, `a`: {`of`: `e`, `attribute`: `*o*`}}", "P1 N.P1.FT, P1 55, P2 7.5, W -"},
    {"{`s`: {`name`: `?`}, `p`: {`template`: `Pump`, `under`: `s`, `all`: true}, `f`: {`of`: `p`, `attribute`: "
     "`Flow`}}",
     "N P1+P2 N.P1.FT+-, S P3 Hall.P3.FT"},
    {"{`rest`: {`path`: `N/*`, `all`: true}, `one`: {`path`: `N/P*`}}", "P2+W P1, P1+W P2"},
    {"{`p`: {`path`: `N/P*`, `all`: true}, `a`: {`of`: `p`, `attribute`: `*o*`}}", "P1+P2 N.P1.FT+-, P1+P2 55+7.5"},
    {"{`e`: {`path`: `N/P*`}, `c`: {`tag`: `[e.Site]-[e.name].VIB`}}", "P1 n-P1.VIB, P2 n-P2.VIB"},
    {"{`a`: {`tag`: `x`}, `b`: {`tag`: `X`}}", "x x"},
};

START_TEST(a_pattern_gives_its_matches_in_order)
{
    load("assets.json", plant);
    match(patterns[_i][0]);
    ck_assert_str_eq(show_matches(), patterns[_i][1]);
}
END_TEST

static const char *const bad_patterns[][2] = {
    {"{`e`: {`template`: `Pmup`}}", "pattern.e.template: no match"},
    {"{`e`: {`template`: `Pmup`}}", "did you mean \"Pump\""},
    {"{`e`: {`template`: `Station`, `category`: `Rotating`}}", "pattern.e.category: no match: of the 2 elements"},
    {"{`e`: {`name`: `W`}, `a`: {`of`: `e`, `attribute`: `Flow`, `required`: true}}", "pattern.a.required: no match"},
    {"{`e`: {`where`: `[Power] > 500`}}", "pattern.e.where: no match"},
    {"{`e`: {`where`: `[Powre] > 5`}}", "did you mean \"Power\""},
    {"{`e`: {`where`: `[Air] > 5`}}", "has a tag"},
    {"{`e`: {`where`: `[Power.Uom=bar] > 5`}}", "N/P1|Power"},
    {"{`w`: {`name`: `W`}, `p`: {`template`: `Pump`, `child_of`: `w`}}", "pattern.p.child_of: no match"},
    {"{`w`: {`path`: `S/W`}, `p`: {`name`: `P3`, `sibling_of`: `w`, `same`: {`as`: `w`, `attribute`: `Site`}}}",
     "pattern.p.sibling_of: no match"},
    {"{`a`: {`name`: `P1`}, `b`: {`name`: `P1`}}", "are distinct"},
    {"{`a`: {`child_of`: `b`}, `b`: {}}", "needs an earlier slot"},
    {"{`pump`: {}, `a`: {`of`: `pmup`, `attribute`: `x`}}", "did you mean \"pump\""},
    {"{`e`: {}, `a`: {`of`: `e`, `attribute`: `Flow`, `sample`: `avrage`}}", "did you mean \"average\""},
    {"{`e`: {`name`: `^(`}}", "pattern.e.name"},
    {"{`scope`: {}}", "another key"},
    {"{`e`: {}, `c`: {`tag`: `[scope.gmttime]`}}", "pattern.c.tag"},
};

START_TEST(a_bad_pattern_names_the_condition)
{
    load("assets.json", plant);
    match(bad_patterns[_i][0]);
    ck_assert_ptr_null(matches);
    assert_listed(problems->errors, bad_patterns[_i][1]);
}
END_TEST

START_TEST(a_slot_widens_to_the_types_of_its_assets)
{
    load("assets.json", plant);
    match("{`e`: {`path`: `N/P*`}, `a`: {`of`: `e`, `attribute`: `Power`}, `b`: {`of`: `e`, `attribute`: `Run`},"
          " `c`: {`of`: `e`, `attribute`: `Flwo`}}");
    ck_assert_int_eq(matches->slots[1].datatype, TL_DOUBLE);
    ck_assert_int_eq(matches->slots[2].datatype, TL_BOOLEAN);
    assert_listed(problems->warnings, "always empty; did you mean \"Flow\"");
}
END_TEST

START_TEST(text_among_numbers_is_pointed_out)
{
    load("a.csv", "path,attribute,value\na,x,1\nb,x,n/a\n");
    match("{`e`: {}, `x`: {`of`: `e`, `attribute`: `x`}}");
    ck_assert_int_eq(matches->slots[1].datatype, TL_STRING);
    assert_listed(problems->warnings, "\"x\" is text in \"b\"");
}
END_TEST

START_TEST(tags_ignore_case_unless_the_model_has_both)
{
    load("a.csv", "path,attribute,tag\na,x,Flow\na,y,Speed\nb,x,FLOW\n");
    match("{`e`: {`name`: `a`}, `x`: {`of`: `e`, `attribute`: `*`}}");
    ck_assert_uint_eq(tl_names_find(matches->tags, tl_text("Flow")), 0);
    ck_assert_uint_eq(tl_names_find(matches->tags, tl_text("FLOW")), TL_NONE);
    ck_assert_uint_eq(tl_names_find(matches->tags, tl_text("SPEED")), 1);
}
END_TEST

static void
load_many(guint count, guint attributes)
{
    g_autoptr(GString) source = g_string_new("{`templates`: {`T`: {`attributes`: {");
    for (guint i = 0; i < attributes; i++)
        g_string_append_printf(source, "%s`a%u`: {`tag`: `{path}.{attribute}`}", i > 0 ? "," : "", i);
    g_string_append(source, "}}}, `elements`: [");
    for (guint i = 0; i < count; i++)
        g_string_append_printf(source, "%s{`path`: `s%u/e%u`, `template`: `T`, `attributes`: {`k`: {`value`: %u}}}",
                               i > 0 ? "," : "", i / 10, i, i / 2);
    load("many.json", g_string_append(source, "]}")->str);
}

/* Without an index for each relation this would be refused as too much work. */
START_TEST(relations_are_indexed)
{
    load_many(30000, 1);
    match("{`a`: {`template`: `T`}, `b`: {`same`: {`as`: `a`, `attribute`: `k`}}, `s`: {`parent_of`: `a`},"
          " `c`: {`under`: `s`, `all`: true}, `d`: {`child_of`: `s`, `all`: true}, `e`: {`sibling_of`: `a`, `all`: "
          "true}}");
    ck_assert_str_eq(list(problems->errors), "");
    ck_assert_uint_eq(matches->count, 30000);
    ck_assert_uint_eq(tl_matches_fill(matches, 29999, 3)->count, 8);
}
END_TEST

START_TEST(tags_are_numbered_in_the_order_of_the_matches)
{
    load_many(301, 3);
    match("{`e`: {`template`: `T`}, `a`: {`of`: `e`, `attribute`: `a?`}}");
    ck_assert_uint_eq(tl_names_count(matches->tags), 903);
    for (guint32 i = 0; i < matches->count; i++) {
        const TlMember *member = tl_matches_fill(matches, i, 1)->members;
        ck_assert_uint_eq(member->tag, i);
        ck_assert_uint_eq(tl_names_find(matches->tags, tl_text(member->attribute->tag)), i);
    }
}
END_TEST

START_TEST(too_many_matches_are_refused)
{
    load_many(3000, 1);
    match("{`a`: {}, `b`: {}, `c`: {}}");
    assert_listed(problems->errors, "over 2000000 matches");
}
END_TEST

START_TEST(too_many_tags_are_refused)
{
    load_many(3000, 2000);
    assert_listed(problems->errors, "over 5000000 tags");
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("model");
    TCase *tests = tcase_create("model");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, elements_merge_over_their_templates);
    tcase_add_loop_test(tests, a_bad_model_is_refused_with_its_place_and_cause, 0, G_N_ELEMENTS(bad_models));
    tcase_add_loop_test(tests, sheets_give_the_same_model_however_they_are_saved, 0, G_N_ELEMENTS(sheets));
    tcase_add_test(tests, a_pi_builder_sheet_has_templates_and_lists_what_is_skipped);
    tcase_add_loop_test(tests, a_pattern_gives_its_matches_in_order, 0, G_N_ELEMENTS(patterns));
    tcase_add_loop_test(tests, a_bad_pattern_names_the_condition, 0, G_N_ELEMENTS(bad_patterns));
    tcase_add_test(tests, a_slot_widens_to_the_types_of_its_assets);
    tcase_add_test(tests, text_among_numbers_is_pointed_out);
    tcase_add_test(tests, tags_ignore_case_unless_the_model_has_both);
    tcase_add_test(tests, a_word_keeps_an_ending_that_spells_its_unit);
    tcase_add_test(tests, relations_are_indexed);
    tcase_add_test(tests, tags_are_numbered_in_the_order_of_the_matches);
    tcase_add_test(tests, too_many_matches_are_refused);
    tcase_add_test(tests, too_many_tags_are_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
