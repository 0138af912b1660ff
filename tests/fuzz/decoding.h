/* decoding.h: what the fuzzers of input share: plans to decode with, and a receiver that checks all that it is given.
 */
#pragma once

#include "common/codec/json_reader.h"
#include "common/decode/decoder.h"

/* source is JSON, with ` for ". The plan is never freed. */
static inline const TlPlan *
plan_for(const char *source)
{
    g_autofree char *text =
        g_strdelimit(g_strdup_printf("{`name`: `t`, `timezone`: `Europe/Berlin`, `source`: %s}", source), "`", '"');
    g_autoptr(json_t) task = json_loads(text, 0, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(TlBundle) bundle = tl_bundle_restore(task, files, 0);
    g_autoptr(TlProblems) problems = tl_problems_new();
    const TlPlan *plan = tl_plan_compile(bundle, problems);
    g_assert(plan != NULL);
    return plan;
}

static inline void
check_value(TlValue value)
{
    g_assert((value.type != TL_STRING && value.type != TL_JSON) || tl_utf8_valid(tl_value_text(value)));
    g_assert(value.type != TL_DOUBLE || __builtin_isfinite(value.real));
}

static inline guint32
check_tag(void *user G_GNUC_UNUSED, TlText tag)
{
    g_assert(tag.length > 0 && tl_utf8_valid(tag));
    return 0;
}

static inline void
check_readings(void *user G_GNUC_UNUSED, const TlReading *readings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        check_value(readings[i].value);
        g_assert(readings[i].value.type <= TL_STRING && readings[i].time > 0);
        g_assert(readings[i].value.type != TL_NULL || readings[i].value.quality == TL_BAD);
    }
}

static inline void
check_reject(void *user G_GNUC_UNUSED, const TlReject *reject)
{
    g_assert(g_utf8_validate(reject->message, -1, NULL) && *reject->place != '\0');
    g_free(g_memdup2(reject->original.data, reject->original.length));
}

static inline gboolean
check_records(void *user G_GNUC_UNUSED, const TlRows *rows, const TlOrigins *origins, GError **error G_GNUC_UNUSED)
{
    for (guint column = 0; column < rows->schema->count; column++) {
        TlType type = rows->schema->columns[column].type;
        for (const TlValue *cell = rows->cells[column]; cell < rows->cells[column] + rows->count; cell++) {
            check_value(*cell);
            g_assert(type == TL_NULL || tl_is_null(*cell) || cell->type == type);
        }
    }
    TlReject last = {.message = ""};
    origins->describe(origins->user, (guint32)rows->count - 1, &last.place, &last.original);
    check_reject(NULL, &last);
    return TRUE;
}

static const TlDecodeTo checker = {
    .readings = check_readings, .rejects.add = check_reject, .unknown_tag = check_tag, .records = check_records};
