#include "common/decode/alarms.h"

#include "common/decode/record_batch.h"
#include "common/decode/spelling.h"
#include "common/plan/selection.h"

/* Every event has the fields of this type. */
#define BASE_TYPE "BaseEventType"

typedef struct {
    const TlSourceSpec *source;
    const TlRows *events;
    const TlOrigins *origins;
    TlArena *arena;
    int type_column, source_column, time_column;
    guint32 *chosen;
    TlValue *times; /* By chosen row, as is each of cells. */
    size_t count;
    TlNames *names;
    GPtrArray *cells;
} Alarms;

static TlText
text_at(const Alarms *alarms, int column, size_t row, const char *fallback)
{
    const TlValue *cell = column >= 0 ? &alarms->events->cells[column][row] : NULL;
    return cell != NULL && cell->type == TL_STRING && cell->length > 0 ? tl_value_text(*cell) : tl_text(fallback);
}

static void
choose_events(Alarms *alarms, const TlRejects *rejects)
{
    const TlSourceSpec *source = alarms->source;
    for (guint32 row = 0; row < alarms->events->count; row++) {
        if (!tl_selection_takes(source->points, text_at(alarms, alarms->source_column, row, "")))
            continue;
        TlValue time = alarms->time_column >= 0 ? alarms->events->cells[alarms->time_column][row] : TL_NULL_VALUE;
        const char *problem = tl_read_timestamp(source->fields, &(TlFileOrder){0}, &time);
        if (problem != NULL) {
            g_autofree char *message =
                g_strconcat("the event's Time ", tl_is_null(time) ? "is missing" : problem, NULL);
            TlReject reject = {.reason = "bad_time", .message = message};
            alarms->origins->describe(alarms->origins->user, row, &reject.place, &reject.original);
            rejects->add(rejects->user, &reject);
            continue;
        }
        if (time.integer >= source->window.from && time.integer < source->window.to) {
            alarms->times[alarms->count] = time;
            alarms->chosen[alarms->count++] = row;
        }
    }
}

static TlValue *
column_named(Alarms *alarms, TlText name, TlValue filler)
{
    guint32 number = tl_names_add(alarms->names, name);
    if (number == alarms->cells->len) {
        TlValue *cells = tl_arena_array(alarms->arena, TlValue, alarms->count);
        for (size_t i = 0; i < alarms->count; i++)
            cells[i] = filler;
        g_ptr_array_add(alarms->cells, cells);
    }
    return alarms->cells->pdata[number];
}

static TlValue
field_at(const Alarms *alarms, int column, size_t chosen)
{
    return column == alarms->time_column ? alarms->times[chosen]
                                         : alarms->events->cells[column][alarms->chosen[chosen]];
}

/* entry is "Type.Field", or "Field" for events of any type. */
static void
take_entry(Alarms *alarms, const char *entry)
{
    const char *dot = strchr(entry, '.'), *field = dot != NULL ? dot + 1 : entry;
    TlText type = dot != NULL ? (TlText){entry, (size_t)(dot - entry)} : tl_text(BASE_TYPE);
    TlValue *cells = column_named(alarms, tl_text(alarms->source->qualify_columns ? entry : field), TL_NULL_VALUE);
    int column = tl_records_column(alarms->events, field);
    for (size_t i = 0; column >= 0 && i < alarms->count; i++)
        if (!tl_is_null(field_at(alarms, column, i)) &&
            (tl_text_equal_fold(type, tl_text(BASE_TYPE)) ||
             tl_text_equal_fold(type, text_at(alarms, alarms->type_column, alarms->chosen[i], BASE_TYPE))))
            cells[i] = field_at(alarms, column, i);
}

static void
take_all_fields(Alarms *alarms)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t i = 0; i < alarms->count; i++) {
        TlText type = text_at(alarms, alarms->type_column, alarms->chosen[i], BASE_TYPE);
        g_string_truncate(name, 0);
        if (alarms->source->qualify_columns)
            g_string_append_c(g_string_append_len(name, type.data, (gssize)type.length), '.');
        size_t prefix = name->len;
        for (guint column = 0; column < alarms->events->schema->count; column++) {
            TlValue value = field_at(alarms, (int)column, i);
            g_string_append(g_string_truncate(name, prefix), alarms->events->schema->columns[column].name);
            if (value.type != TL_ABSENT)
                column_named(alarms, (TlText){name->str, name->len}, TL_ABSENT_VALUE)[i] = value;
        }
    }
}

static void
describe(void *user, guint32 row, const char **place, TlText *original)
{
    const Alarms *alarms = user;
    alarms->origins->describe(alarms->origins->user, alarms->chosen[row], place, original);
}

gboolean
tl_alarms_give(const TlPlan *plan, const TlDecodeTo *to, const TlRows *events, const TlOrigins *origins, GError **error)
{
    g_autoptr(TlArena) arena = tl_arena_new();
    g_autoptr(TlNames) names = tl_names_new(FALSE);
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    Alarms alarms = {plan->source,
                     events,
                     origins,
                     arena,
                     tl_records_column(events, "EventType"),
                     tl_records_column(events, "SourceName"),
                     tl_records_column(events, "Time"),
                     tl_arena_array(arena, guint32, events->count),
                     tl_arena_array(arena, TlValue, events->count),
                     0,
                     names,
                     cells};
    choose_events(&alarms, &to->rejects);
    if (alarms.count == 0)
        return TRUE;
    if (plan->source->event_fields == NULL)
        take_all_fields(&alarms);
    for (char **entry = plan->source->event_fields; entry != NULL && *entry != NULL; entry++)
        take_entry(&alarms, *entry);

    TlColumn *columns = tl_arena_array(arena, TlColumn, cells->len);
    for (guint i = 0; i < cells->len; i++)
        columns[i] = (TlColumn){.name = tl_names_get(names, i).data, .nullable = TRUE};
    TlRows rows = {.schema = &(TlSchema){.columns = columns, .count = cells->len},
                   .count = alarms.count,
                   .cells = (TlValue **)cells->pdata,
                   .matches = tl_arena_array(arena, guint32, alarms.count)};
    for (size_t i = 0; i < alarms.count; i++)
        rows.matches[i] = events->matches[alarms.chosen[i]];
    return to->records(to->user, &rows, &(TlOrigins){describe, &alarms}, error);
}
