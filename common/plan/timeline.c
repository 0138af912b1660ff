#include "common/plan/timeline.h"

#include "common/base/hint.h"

TlType
tl_sample_type(TlSample sample, TlType datatype)
{
    switch (sample) {
    case TL_SAMPLE_INTERPOLATED:
        return datatype == TL_INT64 ? TL_DOUBLE : datatype;
    case TL_SAMPLE_AVERAGE:
    case TL_SAMPLE_TIME_AVERAGE:
    case TL_SAMPLE_TOTAL:
    case TL_SAMPLE_STDDEV:
        return datatype == TL_STRING ? TL_NULL : TL_DOUBLE;
    case TL_SAMPLE_RANGE:
    case TL_SAMPLE_DELTA:
        return datatype == TL_STRING ? TL_NULL : datatype == TL_DOUBLE ? TL_DOUBLE : TL_INT64;
    case TL_SAMPLE_COUNT:
        return TL_INT64;
    case TL_SAMPLE_PERCENT_GOOD:
    case TL_SAMPLE_PERCENT_BAD:
        return TL_DOUBLE;
    default:
        return datatype;
    }
}

gint64
tl_timeline_page(const TlTimeline *timeline, TlTime time)
{
    return tl_floor_divide(time, timeline->page);
}

TlTime
tl_timeline_page_start(const TlTimeline *timeline, TlTime time)
{
    return tl_timeline_page(timeline, time) * timeline->page;
}

static TlTime
read_interval(TlSettings *settings, const char *key, TlTime fallback)
{
    TlTime duration = tl_settings_duration(settings, key, fallback);
    if (duration > 0)
        return duration;
    tl_settings_problem(settings, key, "must be longer than zero; write a duration such as \"1m\"");
    return fallback;
}

static double
read_percent(TlSettings *settings, const char *key, double fallback)
{
    double percent = tl_settings_number(settings, key, fallback);
    if (percent < 0 || percent > 100)
        tl_settings_problem(settings, key, "%g is not a percentage; give a number from 0 to 100", percent);
    return percent;
}

static gboolean
slot_has_tag(const TlMatches *matches, guint slot)
{
    for (guint32 match = 0; matches->slots[slot].kind != TL_SLOT_ELEMENT && match < matches->count; match++) {
        const TlFill *fill = tl_matches_fill(matches, match, slot);
        for (guint32 member = 0; member < fill->count; member++)
            if (fill->members[member].tag != TL_NONE)
                return TRUE;
    }
    return FALSE;
}

static void
report_unknown_slot(TlSettings *settings, const TlMatches *matches, const gboolean *usable, const char *key)
{
    g_autofree const char **keys = g_new0(const char *, matches->slot_count + 1);
    for (guint slot = 0, count = 0; slot < matches->slot_count; slot++)
        if (usable[slot])
            keys[count++] = matches->slots[slot].key;
    g_autofree char *hint = tl_hint_among(key, keys, "slots with a tag");
    tl_settings_problem(settings, "on", "the pattern has no slot \"%s\"%s", key, hint);
}

/* Narrows the triggers, which start as every slot that has readings, to those that keys names. */
static void
choose_triggers(TlTimeline *timeline, TlSettings *settings, const TlMatches *matches, GStrv keys)
{
    g_autofree gboolean *usable = g_steal_pointer(&timeline->triggers);
    timeline->triggers = g_new0(gboolean, matches->slot_count);
    if (keys[0] == NULL)
        tl_settings_problem(settings, "on", "names no slot; list at least one, or leave \"on\" out to use them all");
    for (GStrv key = keys; *key != NULL; key++) {
        int slot = tl_slot_find(matches, *key);
        if (slot < 0)
            report_unknown_slot(settings, matches, usable, *key);
        else if (!usable[slot])
            tl_settings_problem(settings, "on",
                                "\"%s\" has no readings to give rows: it is an element, a static value or a tag that "
                                "this task writes; name an attribute or channel that it reads",
                                *key);
        else
            timeline->triggers[slot] = TRUE;
    }
}

static void
examine_slots(TlTimeline *timeline, TlSettings *settings, const TlMatches *matches, const gboolean *written)
{
    gboolean any_trigger = FALSE;
    timeline->triggers = g_new0(gboolean, matches->slot_count);
    for (guint i = 0; i < matches->slot_count; i++) {
        const TlSlot *slot = &matches->slots[i];
        timeline->triggers[i] = !written[i] && slot_has_tag(matches, i);
        any_trigger |= timeline->triggers[i];
        if (slot->kind == TL_SLOT_ELEMENT || !tl_sample_is_aggregate(slot->sample))
            continue;
        timeline->aggregates = TRUE;
        g_autofree char *path = g_strdup_printf("pattern.%s.sample", slot->key);
        if (timeline->kind == TL_ROWS_ON)
            tl_problem(settings->problems, path,
                       "\"%s\" needs an interval to aggregate over; set \"rows\" to {\"every\": \"1m\"} or to frames",
                       tl_sample_names[slot->sample]);
        if (slot->datatype == TL_STRING && tl_sample_type(slot->sample, slot->datatype) == TL_NULL)
            tl_problem(
                settings->problems, path,
                "\"%s\" needs numbers, and this slot holds text; use start, end or count, or change its datatype",
                tl_sample_names[slot->sample]);
    }
    if (!any_trigger)
        tl_problem(
            settings->problems, "pattern",
            "no slot has a tag to read, so there would be no rows; add an attribute that has a tag, or a channel");
}

static TlProgram *
compile(TlSettings *settings, const char *key, const TlLanguage *language,
        TlProgram *(*compiler)(const char *, const TlLanguage *, GError **))
{
    const char *text = tl_settings_string(settings, key, NULL);
    if (text == NULL)
        return NULL;
    g_autoptr(GError) error = NULL;
    TlProgram *program = compiler(text, language, &error);
    if (program == NULL)
        tl_settings_problem(settings, key, "%s", error->message);
    return program;
}

static void
parse_frames(TlTimeline *timeline, TlSettings *rows, const TlLanguage *language)
{
    g_autoptr(TlSettings) settings = tl_settings_child(rows, "frames");
    gboolean has_while = tl_settings_json(settings, "while") != NULL;
    timeline->frames.by_value = tl_settings_json(settings, "by") != NULL;
    timeline->frames.ended_from = TL_TIME_MIN;
    timeline->frames.open = tl_settings_boolean(settings, "open", FALSE);
    timeline->frames.least_duration = tl_settings_duration(settings, "for", 0);
    if (has_while == timeline->frames.by_value)
        tl_settings_problem(settings, NULL,
                            "give exactly one of \"while\" (a condition, such as \"[a1] > 5\") and \"by\" (a value)");

    const char *key = has_while ? "while" : "by";
    TlProgram *condition = timeline->frames.condition = compile(settings, key, language, tl_compile_expression);
    timeline->frames.name = compile(settings, "name", language, tl_compile_value);
    if (condition == NULL)
        return;
    TlType type = tl_program_type(condition);
    if (has_while && type != TL_BOOLEAN && type != TL_NULL)
        tl_settings_problem(settings, key,
                            "gives a %s, not true or false; compare it, as in \"[a1] > 0\", or use \"by\"",
                            tl_type_name(type));
    else if (tl_program_rate(condition) != TL_PER_ROW)
        tl_settings_problem(settings, key, "reads no slot that has a tag, so no frame could start; use one in it");
}

TlTimeline *
tl_timeline_parse(TlSettings *settings, const TlMatches *matches, const gboolean *written, const TlLanguage *language)
{
    TlTimeline *timeline = g_new0(TlTimeline, 1);
    g_auto(GStrv) on = tl_settings_strings(settings, "on");
    gboolean every = tl_settings_json(settings, "every") != NULL;
    gboolean frames = tl_settings_json(settings, "frames") != NULL;
    if ((on != NULL) + every + frames > 1)
        tl_settings_problem(settings, NULL, "give only one of \"on\", \"every\" and \"frames\"");

    timeline->kind = frames ? TL_ROWS_FRAMES : every ? TL_ROWS_EVERY : TL_ROWS_ON;
    timeline->zone = language->zone;
    timeline->every = every ? read_interval(settings, "every", TL_MINUTE) : 0;
    timeline->max_gap = tl_settings_duration(settings, "max_gap", MAX(TL_DAY, 2 * timeline->every));
    timeline->reach = tl_settings_duration(settings, "reach", TL_HOUR);
    timeline->page = read_interval(settings, "page", TL_HOUR);
    timeline->percent_good = read_percent(settings, "percent_good", 100);
    timeline->percent_bad = read_percent(settings, "percent_bad", 0);
    timeline->uncertain_is_bad = tl_settings_boolean(settings, "uncertain_is_bad", TRUE);
    if (frames)
        parse_frames(timeline, settings, language);
    if (matches != NULL)
        examine_slots(timeline, settings, matches, written);
    if (matches != NULL && on != NULL)
        choose_triggers(timeline, settings, matches, on);
    return timeline;
}

void
tl_timeline_free(TlTimeline *timeline)
{
    if (timeline == NULL)
        return;
    g_clear_pointer(&timeline->frames.condition, tl_program_free);
    g_clear_pointer(&timeline->frames.name, tl_program_free);
    g_free(timeline->triggers);
    g_free(timeline);
}
