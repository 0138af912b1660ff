#include "common/base/value.h"

#include <math.h>

#include "common/base/number.h"
#include "common/base/settings.h"
#include "common/base/time_text.h"

G_STATIC_ASSERT(sizeof(TlValue) == 16);
G_STATIC_ASSERT((int)TL_VALUE_TEXT_MAX >= (int)TL_TIME_TEXT_MAX && (int)TL_VALUE_TEXT_MAX >= (int)TL_NUMBER_TEXT_MAX);

#define TWO_TO_63 9223372036854775808.0
#define TWO_TO_53 9007199254740992.0

static const char *const type_names[] = {
    [TL_NULL] = "any",      [TL_BOOLEAN] = "boolean", [TL_INT64] = "int64",
    [TL_DOUBLE] = "double", [TL_STRING] = "string",   [TL_INT32] = "int32",
    [TL_FLOAT] = "float",   [TL_DATE] = "date",       [TL_TIMESTAMP] = "timestamp",
    [TL_JSON] = "json",     [TL_ABSENT] = "absent",
};

const char *
tl_type_name(TlType type)
{
    return type_names[type];
}

gboolean
tl_type_from_name(const char *name, TlType *type)
{
    for (TlType candidate = TL_BOOLEAN; candidate <= TL_JSON; candidate++) {
        if (g_ascii_strcasecmp(name, type_names[candidate]) == 0) {
            *type = candidate;
            return TRUE;
        }
    }
    return FALSE;
}

const char *
tl_quality_name(TlQuality quality)
{
    static const char *const names[] = {"good", "uncertain", "bad"};
    return names[quality];
}

TlText
tl_value_show(TlValue value, char buffer[TL_VALUE_TEXT_MAX])
{
    char *end = buffer;
    switch ((TlType)value.type) {
    case TL_STRING:
    case TL_JSON:
        return tl_value_text(value);
    case TL_BOOLEAN:
        return tl_text(value.integer ? "true" : "false");
    case TL_INT64:
    case TL_INT32:
        end = tl_write_integer(buffer, value.integer);
        break;
    case TL_DOUBLE:
        end = tl_write_double(buffer, value.real);
        break;
    case TL_FLOAT:
        end = tl_write_float(buffer, (float)value.real);
        break;
    case TL_DATE:
        end = tl_date_write(buffer, value.integer);
        break;
    case TL_TIMESTAMP:
        end = tl_time_write(buffer, value.integer, value.offset_minutes);
        break;
    case TL_NULL:
    case TL_ABSENT:
        break;
    }
    return (TlText){buffer, (size_t)(end - buffer)};
}

void
tl_value_append(GString *out, TlValue value)
{
    char buffer[TL_VALUE_TEXT_MAX];
    TlText text = tl_value_show(value, buffer);
    tl_string_append(out, text.data, text.length);
}

static gboolean
parse_boolean(TlText text, gint64 *truth)
{
    *truth = tl_text_equal_fold(text, tl_text("true"));
    return *truth || tl_text_equal_fold(text, tl_text("false"));
}

static gboolean
to_real(TlValue value, double *real)
{
    gint64 truth;
    if (tl_type_is_real(value.type)) {
        *real = value.real;
    } else if (tl_type_is_text(value.type)) {
        TlText text = tl_text_trim(tl_value_text(value));
        if (tl_parse_double(text.data, text.length, real))
            return TRUE;
        if (!parse_boolean(text, &truth))
            return FALSE;
        *real = (double)truth;
    } else {
        *real = tl_type_is_time(value.type) ? (double)value.integer / TL_MILLISECOND : (double)value.integer;
    }
    return TRUE;
}

static gboolean
to_integer(TlValue value, gint64 *integer)
{
    double real, limit = TWO_TO_63;
    if (tl_type_is_text(value.type)) {
        /* Zero decimals are dropped first, since a double would round a long number. */
        TlText text = tl_text_trim(tl_value_text(value));
        size_t length = text.length;
        while (length > 0 && text.data[length - 1] == '0')
            length--;
        if (tl_parse_integer(text.data, length > 0 && text.data[length - 1] == '.' ? length - 1 : text.length, integer))
            return TRUE;
        limit = TWO_TO_53;
    } else if (!tl_type_is_real(value.type)) {
        *integer = tl_type_is_time(value.type) ? tl_floor_divide(value.integer, TL_MILLISECOND) : value.integer;
        return TRUE;
    }
    if (!to_real(value, &real) || real < -limit || real >= limit)
        return FALSE;
    *integer = (gint64)real;
    return (double)*integer == real;
}

static gboolean
to_time(TlValue value, const TlZone *zone, TlTime *time)
{
    gboolean zoned = value.type != TL_DATE;
    gint64 epoch;
    double real;
    TlTime later;
    if (tl_type_is_time(value.type)) {
        *time = value.integer;
    } else if (value.type == TL_BOOLEAN) {
        return FALSE;
    } else if (value.type != TL_STRING || !tl_time_parse(tl_value_text(value), time, &zoned)) {
        /* Text as short as 20260131 is more likely a date in another form than an early day of 1970. */
        if (tl_type_is_text(value.type) && value.length < 9)
            return FALSE;
        if (to_integer(value, &epoch))
            *time = tl_time_from_epoch(epoch);
        else if (to_real(value, &real) && fabs(real) < 1e14)
            *time = llround(real * (fabs(real) < 1e11 ? TL_SECOND : TL_MILLISECOND));
        else
            return FALSE;
    }
    if (!zoned)
        tl_zone_resolve(zone, *time, time, &later);
    return TRUE;
}

/* Only a midnight is a date: where the value shows, or else in zone. */
static gboolean
to_date(TlValue value, const TlZone *zone, TlTime *date)
{
    TlTime time;
    if (!to_time(value, zone, &time))
        return FALSE;
    *date = time + value.offset_minutes * TL_MINUTE;
    if (*date % TL_DAY == 0)
        return TRUE;
    *date = tl_floor_divide(time + tl_zone_offset(zone, time) * TL_SECOND, TL_DAY) * TL_DAY;
    return tl_grid_floor(zone, TL_DAY, time) == time;
}

static TlText
keep_text(TlText text, TlArena *arena)
{
    return (TlText){tl_arena_copy(arena, text.data, text.length), text.length};
}

static gboolean
to_json(TlValue value, TlArena *arena, TlText *json)
{
    char buffer[TL_VALUE_TEXT_MAX];
    TlText text = tl_value_show(value, buffer), trimmed = tl_text_trim(text);
    if (value.type == TL_BOOLEAN || tl_type_is_number(value.type)) {
        *json = keep_text(text, arena);
        return TRUE;
    }
    g_autoptr(json_t) parsed = NULL;
    if (trimmed.length > 0 && (trimmed.data[0] == '{' || trimmed.data[0] == '['))
        parsed = json_loadb(trimmed.data, trimmed.length, 0, NULL);
    if (parsed != NULL) {
        /* In valid JSON a line break can only be spacing. The text is kept, so its numbers keep their digits. */
        char *line = tl_arena_copy(arena, trimmed.data, trimmed.length);
        *json = (TlText){g_strdelimit(line, "\r\n", ' '), trimmed.length};
        return TRUE;
    }
    parsed = json_stringn(text.length > 0 ? text.data : "", text.length);
    if (parsed == NULL)
        return FALSE;
    size_t room = text.length * strlen("\\u0000") + 2;
    char *quoted = tl_arena_alloc(arena, room);
    *json = (TlText){quoted, json_dumpb(parsed, quoted, room, JSON_ENCODE_ANY)};
    return TRUE;
}

static gboolean
convert(TlValue value, TlValue *result, const TlZone *zone, TlArena *arena)
{
    char buffer[TL_VALUE_TEXT_MAX];
    TlText text = tl_value_text(value);
    switch ((TlType)result->type) {
    case TL_BOOLEAN:
        return !tl_type_is_time(value.type) && to_integer(value, &result->integer) && (guint64)result->integer <= 1;
    case TL_INT64:
        return to_integer(value, &result->integer);
    case TL_INT32:
        return to_integer(value, &result->integer) && result->integer >= G_MININT32 && result->integer <= G_MAXINT32;
    case TL_DOUBLE:
        return to_real(value, &result->real);
    case TL_FLOAT:
        if (!to_real(value, &result->real))
            return FALSE;
        result->real = (float)result->real;
        return isfinite(result->real);
    case TL_TIMESTAMP:
        return to_time(value, zone, &result->integer);
    case TL_DATE:
        return to_date(value, zone, &result->integer);
    case TL_JSON:
        if (!to_json(value, arena, &text))
            return FALSE;
        break;
    default:
        if (value.type != TL_JSON)
            text = keep_text(tl_value_show(value, buffer), arena);
    }
    result->text = text.data;
    result->length = (guint32)text.length;
    return TRUE;
}

gboolean
tl_value_convert(TlValue *value, TlType type, const TlZone *zone, TlArena *arena)
{
    if (G_LIKELY(value->type == type) || tl_is_null(*value) || type == TL_NULL)
        return TRUE;
    TlValue result = {.type = type, .quality = value->quality};
    if (!convert(*value, &result, zone != NULL ? zone : tl_zone_utc(), arena)) {
        if (value->type != TL_STRING || tl_text_trim(tl_value_text(*value)).length > 0)
            return FALSE;
        result = TL_NULL_VALUE;
    }
    *value = result;
    return TRUE;
}

gboolean
tl_value_same(TlValue a, TlValue b)
{
    if (tl_is_null(a) || tl_is_null(b))
        return tl_is_null(a) && tl_is_null(b);
    if (a.type != b.type)
        return FALSE;
    if (tl_type_is_text(a.type))
        return tl_text_equal(tl_value_text(a), tl_value_text(b));
    return tl_type_is_real(a.type) ? a.real == b.real : a.integer == b.integer;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Exact, where a double would round the integer. */
static int
compare_mixed(gint64 integer, double real)
{
    if ((double)integer != real)
        return ORDER((double)integer, real);
    return real >= TWO_TO_63 ? -1 : ORDER(integer, (gint64)real);
}

int
tl_value_compare(TlValue a, TlValue b)
{
    static const guint8 ranks[TL_ABSENT + 1] = {
        [TL_BOOLEAN] = 1, [TL_INT64] = 2,     [TL_INT32] = 2,  [TL_DOUBLE] = 2, [TL_FLOAT] = 2,
        [TL_DATE] = 3,    [TL_TIMESTAMP] = 3, [TL_STRING] = 4, [TL_JSON] = 4,
    };
    if (ranks[a.type] != ranks[b.type] || tl_is_null(a))
        return ORDER(ranks[a.type], ranks[b.type]);
    if (tl_type_is_text(a.type)) {
        size_t shared = MIN(a.length, b.length);
        int order = shared > 0 ? memcmp(a.text, b.text, shared) : 0;
        return order != 0 ? ORDER(order, 0) : ORDER(a.length, b.length);
    }
    if (tl_type_is_real(a.type))
        return tl_type_is_real(b.type) ? ORDER(a.real, b.real) : -compare_mixed(b.integer, a.real);
    return tl_type_is_real(b.type) ? compare_mixed(a.integer, b.real) : ORDER(a.integer, b.integer);
}

TlValue
tl_value_keep(TlValue value, TlArena *arena)
{
    if (tl_type_is_text(value.type))
        value.text = tl_arena_copy(arena, value.text, value.length);
    return value;
}
