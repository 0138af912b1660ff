#include "common/plan/schedule.h"

#include "common/base/error.h"

enum {
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    FIELD_COUNT
};

/* The 29th of February falls on any given weekday within this many days, even across a missing leap year. */
enum {
    SEARCH_DAYS = 41 * 366
};

struct TlSchedule {
    const TlZone *zone;
    TlTime every;             /* 0 for cron. */
    guint64 due[FIELD_COUNT]; /* A bit for each number. */
    gboolean either_day;      /* Both day fields are restricted, so by cron's custom either will do. */
};

typedef struct {
    const char *name;
    int least, most;
    const char *words; /* Three letters and a space for each number from least. */
} Field;

static const Field fields[FIELD_COUNT] = {
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day of the month", 1, 31, ""},
    {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec "},
    {"day of the week", 0, 7, "sun mon tue wed thu fri sat "},
};

static const char *const shorthands[][2] = {
    {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},  {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"},
};

static gboolean
read_number(const char **text, const char *words, int least, int most, int *number)
{
    for (size_t i = 0; words[4 * i] != '\0'; i++) {
        if (g_ascii_strncasecmp(*text, &words[4 * i], 3) == 0) {
            *text += 3;
            *number = least + (int)i;
            return TRUE;
        }
    }
    if (!g_ascii_isdigit(**text))
        return FALSE;
    guint64 value = g_ascii_strtoull(*text, (char **)text, 10);
    *number = (int)MIN(value, (guint64)most + 1);
    return *number >= least && *number <= most;
}

/* One of *, N and N-M, with an optional /STEP. */
static gboolean
read_range(const char **text, const Field *field, guint64 *due)
{
    int from = field->least, to = field->most, step = 1;
    if (**text == '*') {
        ++*text;
    } else if (!read_number(text, field->words, field->least, field->most, &from)) {
        return FALSE;
    } else if (**text == '-') {
        ++*text;
        if (!read_number(text, field->words, field->least, field->most, &to))
            return FALSE;
        if (field == &fields[WEEKDAY] && to == 0 && from > 0)
            to = 7;
    } else if (**text != '/') {
        to = from;
    }
    if (**text == '/') {
        ++*text;
        if (!read_number(text, "", 1, field->most, &step))
            return FALSE;
    }
    for (int number = from; number <= to; number += step)
        *due |= G_GUINT64_CONSTANT(1) << number;
    return from <= to;
}

static gboolean
read_field(const char *text, const Field *field, guint64 *due, GError **error)
{
    for (const char *rest = text; read_range(&rest, field, due); rest++) {
        if (*rest == '\0')
            return TRUE;
        if (*rest != ',')
            break;
    }
    return tl_fail(error, TL_ERROR_INVALID,
                   "the %s is \"%s\"; write *, or numbers from %d to %d as a list (1,5), a range (1-5) or steps (*/5)",
                   field->name, text, field->least, field->most);
}

static gboolean
read_cron(TlSchedule *schedule, const char *text, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++)
        if (g_ascii_strcasecmp(text, shorthands[i][0]) == 0)
            text = shorthands[i][1];
    g_auto(GStrv) pieces = g_strsplit_set(text, " \t", -1);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char **piece = pieces; *piece != NULL; piece++)
        if (**piece != '\0')
            g_ptr_array_add(words, *piece);
    if (words->len != FIELD_COUNT)
        return tl_fail(error, TL_ERROR_INVALID,
                       "\"%s\" has %u fields; cron takes five: minute, hour, day of the month, month and day of the "
                       "week, as in \"30 6 * * mon-fri\"",
                       text, words->len);
    for (int i = 0; i < FIELD_COUNT; i++)
        if (!read_field(words->pdata[i], &fields[i], &schedule->due[i], error))
            return FALSE;
    schedule->due[WEEKDAY] |= (schedule->due[WEEKDAY] & 1) << 7; /* Sunday is 0 or 7. */
    schedule->either_day = *(char *)words->pdata[DAY] != '*' && *(char *)words->pdata[WEEKDAY] != '*';
    if (tl_schedule_next(schedule, 0) == TL_TIME_MAX)
        return tl_fail(error, TL_ERROR_INVALID, "\"%s\" is never due, as those months have no such day", text);
    return TRUE;
}

TlSchedule *
tl_schedule_parse(json_t *json, const TlZone *zone, TlProblems *problems)
{
    guint errors_before = problems->errors->len;
    g_autoptr(TlSchedule) schedule = g_new0(TlSchedule, 1);
    schedule->zone = zone;
    TlSettings *settings = tl_settings_open(json, "schedule", problems);
    schedule->every = tl_settings_duration(settings, "every", -1);
    const char *cron = tl_settings_string(settings, "cron", NULL);
    g_autoptr(GError) error = NULL;
    if (schedule->every >= 0 && schedule->every < TL_SECOND)
        tl_settings_problem(settings, "every", "runs must be at least 1s apart");
    else if (problems->errors->len == errors_before && (cron != NULL) == (schedule->every >= 0))
        tl_settings_problem(settings, NULL,
                            "give one of \"every\", such as \"15m\", and \"cron\", such as \"0 6 * * *\"");
    schedule->every = MAX(schedule->every, 0);
    if (cron != NULL && !read_cron(schedule, cron, &error))
        tl_settings_problem(settings, "cron", "%s", error->message);
    tl_settings_close(settings);
    return problems->errors->len == errors_before ? g_steal_pointer(&schedule) : NULL;
}

void
tl_schedule_free(TlSchedule *schedule)
{
    g_free(schedule);
}

static gboolean
is_due(const TlSchedule *schedule, int field, int number)
{
    return (schedule->due[field] >> number & 1) != 0;
}

static gboolean
is_due_day(const TlSchedule *schedule, TlTime midnight)
{
    TlCivil date = tl_civil_from_time(midnight);
    gboolean day = is_due(schedule, DAY, date.day), weekday = is_due(schedule, WEEKDAY, date.weekday);
    return is_due(schedule, MONTH, date.month) && (schedule->either_day ? day || weekday : day && weekday);
}

/* Where the clocks change, local times are out of order, so the whole day is searched. */
static TlTime
next_within_day(const TlSchedule *schedule, TlTime midnight, TlTime time)
{
    gboolean every_hour = schedule->due[HOUR] == (1 << 24) - 1;
    TlTime next = TL_TIME_MAX;
    for (int minute = 0; minute < 24 * 60; minute++) {
        if (!is_due(schedule, HOUR, minute / 60) || !is_due(schedule, MINUTE, minute % 60))
            continue;
        TlTime earlier, later;
        tl_zone_resolve(schedule->zone, midnight + minute * TL_MINUTE, &earlier, &later);
        if (earlier > time)
            next = MIN(next, earlier);
        else if (later > time && every_hour)
            next = MIN(next, later);
    }
    return next;
}

TlTime
tl_schedule_next(const TlSchedule *schedule, TlTime time)
{
    if (schedule->every > 0)
        return tl_grid_next(schedule->zone, schedule->every, time);
    TlTime local = time + tl_zone_offset(schedule->zone, time) * TL_SECOND;
    TlTime midnight = tl_grid_floor(tl_zone_utc(), TL_DAY, local) - TL_DAY, next = TL_TIME_MAX;
    for (int day = 0; day < SEARCH_DAYS && next == TL_TIME_MAX; day++, midnight += TL_DAY)
        if (is_due_day(schedule, midnight))
            next = next_within_day(schedule, midnight, time);
    return next;
}
