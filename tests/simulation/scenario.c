/* The plant has two sites with a weather station each, and up to six pumps. Every version changes the calculation and
 * the filter; some add a pump or a tag. */
#include "tests/simulation/world.h"

enum {
    PUMPS = 6,
    FIRST_PUMPS = 4
};

const TlTime scenario_start = G_GINT64_CONSTANT(1767225600) * TL_SECOND;

typedef struct {
    const char *rows;
    const char *pressure, *air; /* More fields for those slots. */
    const char *column;         /* The value of one more column. */
    const char *step;
    gboolean compresses;
} Kind;

#define OWNERS_LOOKUP ",{'lookup':'owners.csv','keys':{'Mode':'[mode]'},'results':['Owner'],'on_miss':'reject'}"

static const Kind kinds[] = {
    {"{'every':'5s','max_gap':'40s'}", ",'stale_after':'20s'", "", "[p.gmttime]", "", FALSE},
    {"{'on':['p','air']}", "", "", "[mode]", "", FALSE},
    {"{'on':['p','mode']}", "", "", "[Owner]", OWNERS_LOOKUP, FALSE},
    {"{'every':'4s','reach':'15s'}", ",'sample':'interpolated'", ",'sample':'interpolated'", "[p.quality]", "", FALSE},
    {"{'every':'20s'}", ",'sample':'average'", ",'sample':'maximum'", "[p.quality]", "", FALSE},
    {"{'every':'15s','max_gap':'50s'}", ",'sample':'total','stale_after':'25s'", ",'sample':'time_average'",
     "[air.quality]", "", FALSE},
    {"{'on':['p'],'page':'30s'}", "", "", "[scope.index]", "", FALSE},
    {"{'frames':{'while':'[p] > 2','for':'4s'}}", ",'stale_after':'30s'", ",'sample':'maximum'", "[tf1.endtime]", "",
     FALSE},
    {"{'frames':{'by':'[mode]','open':true,'for':'2s'}}", "", "", "[tf1.endtime]", "", FALSE},
    {"{'frames':{'while':'[p] > 1','open':true},'max_gap':'40s'}", ",'sample':'count'", ",'sample':'time_average'",
     "[tf1.duration]", "", FALSE},
    {"{'every':'3s','page':'30s'}", "", "", "", "", TRUE},
};

static GBytes *
bytes_of(char *text)
{
    return g_bytes_new_take(g_strdelimit(text, "'", '"'), strlen(text));
}

static char *
model_text(guint pumps)
{
    GString *text = g_string_new("{'templates':{'Station':{'attributes':{'T':{'tag':'{parent}.T','stepped':false}}},"
                                 "'Pump':{'attributes':{'P':{'tag':'{name}.P'},'V':{'tag':'{name}.V'},"
                                 "'M':{'tag':'{name}.M','datatype':'string'}}}},'elements':["
                                 "{'path':'S0/WS','template':'Station'},{'path':'S1/WS','template':'Station'}");
    for (guint pump = 0; pump < pumps; pump++)
        g_string_append_printf(text, ",{'path':'S%u/P%u','template':'Pump'}", pump % 2, pump);
    return g_string_free(g_string_append(text, "]}"), FALSE);
}

static char *
task_text(const Scenario *scenario, guint version)
{
    const Kind *kind = &kinds[scenario->kind];
    GString *text = g_string_new("{'name':'sim','assets':'assets.json','source':{'topic':'readings'},");
    g_string_append_printf(
        text, "'shards':%u,'lateness':'%" G_GINT64_FORMAT "ms','idle_after':'5s','repair_horizon':'%s',",
        scenario->shards, scenario->lateness / TL_MILLISECOND, scenario->short_horizon ? "60s" : "7d");
    g_string_append_printf(text,
                           "'pattern':{'ws':{'template':'Station'},'pump':{'template':'Pump','sibling_of':'ws'},"
                           "'p':{'of':'pump','attribute':'P'%s},'air':{'of':'ws','attribute':'T'%s},"
                           "'mode':{'of':'pump','attribute':'M'}%s},'rows':%s,",
                           kind->pressure, kind->air, version >= 2 ? ",'v':{'of':'pump','attribute':'V'}" : "",
                           kind->rows);
    g_string_append_printf(text,
                           "'steps':[{'add_column':'y','expression':'[p] * %u + coalesce([air], 0) + %s'},"
                           "{'filter':'coalesce([p], 0) != %u'}%s],",
                           version + 1, version >= 2 ? "coalesce([v], 0)" : "0", 3 + version % 2, kind->step);
    if (kind->compresses)
        g_string_append(text, "'mapping':{'write_back':[{'value':'[y]','to':'[pump.name].Y'}]},"
                              "'output':{'mode':'insert_compressed','deviation':1.5}}");
    else
        g_string_append_printf(
            text,
            "'mapping':{'name':'%s','columns':[{'name':'time','value':'[scope.gmttime]'},"
            "{'name':'pump','value':'[pump.path]'},{'name':'y','value':'[y]'},{'name':'more','value':'%s'}]}}",
            scenario->per_asset ? "rows_[pump.name]" : "rows", kind->column);
    return g_string_free(text, FALSE);
}

void
scenario_add_version(World *world)
{
    guint number = world->task.versions->len;
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_hash_table_insert(files, g_strdup("assets.json"),
                        bytes_of(model_text(MIN(FIRST_PUMPS + (number + 1) / 2, PUMPS))));
    g_hash_table_insert(files, g_strdup("owners.csv"), bytes_of(g_strdup("Mode,Owner\nm0,a\nm0,b\nm1,b\n")));
    g_autoptr(GBytes) text = bytes_of(task_text(&world->scenario, number));
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) task = tl_json_parse(text, "task", &error);
    g_assert_no_error(error);
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlBundle) bundle = tl_bundle_new(task, files, NULL, scenario_start, problems);
    TlVersion *version = g_new(TlVersion, 1);
    version->plan = bundle != NULL ? tl_plan_compile(bundle, problems) : NULL;
    tl_problems_pass(problems, &error);
    g_assert_no_error(error);
    version->placement = tl_placement_new(version->plan, number > 0 ? tl_task_newest(&world->task)->placement : NULL);
    g_ptr_array_add(world->task.versions, version);
    TlJob job = {.kind = TL_JOB_VERSION, .version = number};
    g_array_append_val(world->task.jobs, job);
}

void
scenario_add_replay(World *world, TlWindow window, const char *into)
{
    TlJob job = {TL_JOB_REPLAY, world->task.versions->len - 1, window, TL_MODE_DEFAULT, g_strdup(into), 0};
    g_array_append_val(world->task.jobs, job);
}

void
scenario_draw(World *world)
{
    Scenario *scenario = &world->scenario;
    scenario->kind = draw(world, G_N_ELEMENTS(kinds));
    scenario->shards = 1 + draw(world, SHARDS_MAX);
    scenario->punctual = one_in(world, 6);
    scenario->short_horizon = one_in(world, 3);
    scenario->per_asset = one_in(world, 4);
    scenario->lateness = draw(world, 3) * TL_SECOND;
    scenario->memory = (size_t)2048 << draw(world, 8);
    world->partition_count = 1 + draw(world, PARTITIONS_MAX - 1);

    const Kind *kind = &kinds[scenario->kind];
    world->task.rewritable = kind->compresses || strstr(kind->rows, "open") != NULL || !one_in(world, 6);
    world->task.short_history = one_in(world, 2) ? 0 : draw(world, 300);
    world->task.mode = kind->compresses          ? TL_MODE_INSERT_COMPRESSED
                       : !world->task.rewritable ? TL_MODE_KEEP_EXISTING
                       : one_in(world, 2)        ? TL_MODE_INSERT
                                                 : TL_MODE_REPLACE;
}

/* Pumps that no version has yet report too, and half seconds make ties of tag and time common. */
static void
publish_reading(World *world, guint sensor, TlTime time)
{
    guint pump = sensor / 4;
    char letter = "PPMV"[sensor % 4];
    g_autofree char *tag =
        pump >= PUMPS ? g_strdup_printf("S%u.T", sensor % 2) : g_strdup_printf("P%u.%c", pump, letter);
    g_autofree char *value = pump < PUMPS && letter == 'M'
                                 ? g_strdup_printf("'m%u'", draw(world, 3))
                                 : g_strdup_printf("%u%s", draw(world, 6), one_in(world, 4) ? ".25" : "");
    char *text = g_strdup_printf("{'tag':'%s','time':%" G_GINT64_FORMAT ",'value':%s,'quality':'%s'}", tag,
                                 time / (TL_SECOND / 2) * 500, value, one_in(world, 12) ? "bad" : "good");
    guint partition = (one_in(world, 8) ? draw(world, PARTITIONS_MAX) : sensor) % world->partition_count;
    log_append(world, &world->partitions[partition].log, bytes_of(text));
}

static guint
draw_sensor(World *world)
{
    return draw(world, (PUMPS + 1) * 4);
}

static TlTime
draw_past(World *world, guint seconds)
{
    return world->now - draw(world, seconds * 2 + 1) * (TL_SECOND / 2);
}

void
scenario_publish_history(World *world)
{
    for (guint left = one_in(world, 2) ? 0 : draw(world, 150); left > 0; left--)
        publish_reading(world, draw_sensor(world), world->now - left * TL_SECOND);
    for (guint left = one_in(world, 2) ? 0 : draw(world, 150); left > 0; left--)
        publish_reading(world, draw_sensor(world), draw_past(world, 150));
    for (guint partition = 0; partition < world->partition_count; partition++)
        g_array_append_val(world->task.history_ends, world->partitions[partition].log.end);
}

void
scenario_publish(World *world)
{
    guint sensor = draw_sensor(world), luck = world->scenario.punctual ? 0 : draw(world, 24);
    guint reach = world->scenario.short_horizon && !one_in(world, 6) ? 40 : 300;
    if (luck < 18) {
        for (guint left = 1 + draw(world, 4); left > 0; left--)
            publish_reading(world, draw_sensor(world), world->now + TL_SECOND / 2);
    } else if (luck < 21) {
        publish_reading(world, sensor, draw_past(world, luck == 18 ? 5 : reach));
    } else if (luck == 21) {
        for (TlTime time = draw_past(world, reach), end = MIN(time + TL_MINUTE, world->now); time < end;
             time += 5 * TL_SECOND)
            publish_reading(world, sensor, time);
    } else if (luck == 22) {
        publish_reading(world, sensor, world->now + draw(world, 30) * TL_SECOND);
    } else {
        log_append(world, &world->partitions[sensor % world->partition_count].log, bytes_of(g_strdup("{'tag':")));
    }
}
