/* The sample is read as plain records, and its columns are judged by their names and by what they hold. */
#include "cli/init_shape.h"

#include "cli/source_trial.h"
#include "common/base/error.h"
#include "common/decode/spelling.h"

enum {
    SAMPLE_ROWS = 20000,
    NESTING_TRIED = 3,
    CODE_OPC_DA_GOOD = 192
};

typedef struct {
    char *name;
    TlNames *distinct;
    guint filled, numbers, instants, dates, clocks, lists;
    gboolean has_da_code, has_ua_code, used;
} Column;

typedef struct {
    const TlFields *fields;
    GPtrArray *columns;
    TlNames *names;
    TlArena *arena;
    guint rows;
    gint full;
    gboolean headless;
    char *first_reject;
} Sample;

static void
free_column(void *data)
{
    Column *column = data;
    g_free(column->name);
    tl_names_free(column->distinct);
    g_free(column);
}

static void
clear_sample(Sample *sample)
{
    g_clear_pointer(&sample->columns, g_ptr_array_unref);
    g_clear_pointer(&sample->names, tl_names_free);
    g_clear_pointer(&sample->arena, tl_arena_free);
    g_clear_pointer(&sample->first_reject, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, clear_sample)

static TlDayOrder
either_order(void *user G_GNUC_UNUSED)
{
    return TL_DAY_FIRST;
}

/* A plain number counts as a time only if it would be a recent one. */
static gboolean
is_time(const TlFields *fields, TlValue value)
{
    TlSpelledTime time;
    const TlTime year_2000 = 946684800 * TL_SECOND;
    return tl_read_time(fields, &(TlFileOrder){.day_order = either_order}, value, &time) == NULL &&
           (!time.zoned || (time.time >= year_2000 && time.time < g_get_real_time() + TL_DAY));
}

static void
see_cell(Sample *sample, Column *column, TlValue cell)
{
    column->lists += cell.type == TL_JSON && g_str_has_prefix(cell.text, "[{");
    if (tl_is_null(cell) || cell.type == TL_JSON || !tl_value_convert(&cell, TL_STRING, NULL, sample->arena) ||
        cell.length == 0)
        return;
    TlText text = tl_value_text(cell);
    TlValue number = TL_NULL_VALUE;
    gboolean numeric = tl_csv_number(&(TlCsvLayout){.delimiter = ';'}, text, &number);
    gboolean has_colon = memchr(text.data, ':', text.length) != NULL;
    column->filled++;
    column->numbers += numeric;
    column->has_da_code |= number.type == TL_INT64 && number.integer == CODE_OPC_DA_GOOD;
    column->has_ua_code |= number.type == TL_INT64 && ABS(number.integer / 2) > G_MAXINT16;
    if (is_time(sample->fields, cell))
        ++*(numeric || has_colon ? &column->instants : &column->dates);
    else
        column->clocks += has_colon && g_ascii_isdigit(text.data[0]);
    tl_names_add(column->distinct, text);
}

static gboolean
see_records(void *user, const TlRows *records, const TlOrigins *origins G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    Sample *sample = user;
    for (guint i = 0; i < records->schema->count && !sample->full; i++) {
        const char *name = records->schema->columns[i].name;
        guint32 number = tl_names_add(sample->names, tl_text(name));
        if (number == sample->columns->len)
            g_ptr_array_add(sample->columns,
                            g_memdup2(&(Column){g_strdup(name), .distinct = tl_names_new(FALSE)}, sizeof(Column)));
        for (size_t row = 0; row < records->count; row++)
            see_cell(sample, sample->columns->pdata[number], records->cells[i][row]);
    }
    sample->rows += sample->full ? 0 : (guint)records->count;
    sample->full = sample->rows >= SAMPLE_ROWS;
    return TRUE;
}

static void
note_reject(void *user, const TlReject *reject)
{
    Sample *sample = user;
    if (sample->first_reject == NULL)
        sample->first_reject = g_strdup_printf("%s: %s", reject->place, reject->message);
}

static gboolean
take_sample(Sample *sample, const TlConfig *config, const char *input, json_t *source, GError **error)
{
    clear_sample(sample);
    g_autoptr(TlPlan) plan = tl_trial_plan(json_deep_copy(source), error);
    if (plan == NULL)
        return FALSE;
    *sample = (Sample){plan->source->fields, g_ptr_array_new_with_free_func(free_column), tl_names_new(TRUE),
                       .arena = tl_arena_new()};
    TlDecodeTo to = {.records = see_records, .user = sample, .rejects = {note_reject, sample}};
    if (!tl_trial_read(plan, config, input, &to, &sample->full, error))
        return FALSE;
    if (sample->rows == 0)
        return tl_fail(error, TL_ERROR_FATAL, "%s",
                       sample->first_reject != NULL ? sample->first_reject : "the sample holds no records");
    /* A first row that holds a time is no header. */
    const Column *first = sample->columns->len > 0 ? sample->columns->pdata[0] : NULL;
    for (guint i = 0; first != NULL && i < MIN(sample->columns->len, 2); i++)
        sample->headless |= is_time(sample->fields, tl_string(tl_text(((Column *)sample->columns->pdata[i])->name)));
    return TRUE;
}

static Column *
column_named(const Sample *sample, const char *name)
{
    guint32 number = tl_names_find(sample->names, tl_text(name));
    return number != TL_NONE ? sample->columns->pdata[number] : NULL;
}

static Column *
column_of_part(const Sample *sample, TlPart part)
{
    Column *column = NULL;
    for (const char *const *name = tl_part_aliases(part); *name != NULL && column == NULL; name++)
        column = column_named(sample, *name);
    return column;
}

/* Each preset is known by two of its fields. */
static const char *
find_preset(const Sample *sample, gboolean on_topic)
{
    static const char *const signs[][3] = {
        {"timestamp", "values", "kepware"},        {"name", "fields", "telegraf"},
        {"deviceName", "tagName", "litmus"},       {"topic", "payload", "sparkplug_json"},
        {"Messages", "Messages", "opc_publisher"}, {"DataSetWriterId", "Payload", "opc_publisher"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (column_named(sample, signs[i][0]) != NULL && column_named(sample, signs[i][1]) != NULL)
            return signs[i][2];
    if (sample->columns->len <= 2 && column_named(sample, "metrics") != NULL &&
        column_of_part(sample, TL_PART_TIME) == NULL)
        return "telegraf";
    if (sample->columns->len <= 2 && column_named(sample, "payload") != NULL &&
        column_of_part(sample, TL_PART_TIME) == NULL)
        return "sitewise";
    gboolean keyed =
        on_topic && column_named(sample, "timestamp_ms") != NULL && column_of_part(sample, TL_PART_TAG) == NULL;
    return keyed && column_named(sample, "value") != NULL ? "umh" : NULL;
}

static gboolean
mostly(guint count, const Column *column)
{
    return 2 * count > column->filled;
}

static void
set_field(json_t *source, const char *key, json_t *value)
{
    if (json_object_get(source, "fields") == NULL)
        json_object_set_new(source, "fields", json_object());
    json_object_set_new(json_object_get(source, "fields"), key, value);
}

static void
append_token(GString *value, const char *joint, Column *column)
{
    column->used = TRUE;
    g_string_append_printf(value, "%s[%s]", value->len > 0 ? joint : "", column->name);
}

static gboolean
find_time(const Sample *sample, json_t *source)
{
    Column *usual = column_of_part(sample, TL_PART_TIME), *instant = NULL, *date = NULL, *clock = NULL;
    for (guint i = sample->columns->len; i-- > 0;) {
        Column *column = sample->columns->pdata[i];
        instant = mostly(column->instants, column) && (instant == NULL || instant != usual) ? column : instant;
        date = mostly(column->dates, column) ? column : date;
        clock = mostly(column->clocks, column) ? column : clock;
    }
    g_autoptr(GString) time = g_string_new(NULL);
    if (instant == NULL && date == NULL)
        return FALSE;
    append_token(time, "", instant != NULL ? instant : date);
    if (instant == NULL && clock != NULL)
        append_token(time, " ", clock);
    if (instant == NULL || instant != usual)
        set_field(source, "time", json_string(time->str));
    return TRUE;
}

/* Numbers settle their kind only by a code that the other kind does not use. */
static void
find_quality(const Sample *sample, json_t *source)
{
    Column *quality = column_of_part(sample, TL_PART_QUALITY);
    if (quality == NULL)
        return;
    quality->used = TRUE;
    if (quality->has_da_code != quality->has_ua_code)
        json_object_set_new(source, "quality_codes", json_string(quality->has_da_code ? "opc_da" : "opc_ua"));
}

/* Of a long table with no column named as a tag: the columns whose few values recur. */
static void
find_tag(const Sample *sample, json_t *source, gboolean on_topic)
{
    static const char *const beside[] = {"unit", "units", "uom", "description", "comment", "note", "notes", NULL};
    g_autoptr(GString) tag = g_string_new(NULL);
    for (guint i = 0; i < sample->columns->len; i++) {
        Column *column = sample->columns->pdata[i];
        g_autofree char *name = g_ascii_strdown(column->name, -1);
        gboolean identifies = !mostly(column->numbers, column) || g_str_has_suffix(name, "id");
        gboolean is_a_time = mostly(column->instants + column->dates + column->clocks, column);
        gboolean recurs = sample->rows < 100 || 2 * tl_names_count(column->distinct) <= column->filled ||
                          !g_str_has_suffix(name, "id");
        if (!column->used && column->filled == sample->rows && identifies && recurs && !is_a_time &&
            !g_strv_contains(beside, name))
            append_token(tag, ".", column);
    }
    set_field(source, "tag", json_string(tag->len > 0 ? tag->str : on_topic ? "[$key]" : "[$file]"));
}

/* A wide table whose times recur has a row for each of several things, which a column of text names. */
static void
find_wide_tag(const Sample *sample, json_t *source, gboolean many_files)
{
    static const char *const owners[] = {"asset", "device", "deviceId", "device_id", "machine", "equipment"};
    guint times = 0;
    for (guint i = 0; i < sample->columns->len; i++) {
        const Column *column = sample->columns->pdata[i];
        times = column->used ? MAX(times, 1) * tl_names_count(column->distinct) : times;
    }
    g_autoptr(GString) tag = g_string_new(many_files ? "[$file]" : "");
    Column *owner = column_of_part(sample, TL_PART_TAG);
    for (size_t i = 0; i < G_N_ELEMENTS(owners) && owner == NULL; i++)
        owner = column_named(sample, owners[i]);
    for (guint i = 0; i < sample->columns->len && owner == NULL && 3 * times < 2 * sample->rows; i++) {
        Column *column = sample->columns->pdata[i];
        if (!column->used && column->filled == sample->rows &&
            (column->numbers == 0 || g_ascii_strcasecmp(column->name, "id") == 0))
            owner = column;
    }
    if (owner != NULL)
        append_token(tag, ".", owner);
    set_field(source, "wide", json_true());
    if (tag->len > 0)
        set_field(source, "tag", json_sprintf("%s.[$name]", tag->str));
}

static void
name_headless_columns(const Sample *sample, json_t *source)
{
    json_t *names = json_array();
    const Column *second = sample->columns->len >= 3 ? sample->columns->pdata[1] : NULL;
    const Column *first = sample->columns->pdata[0];
    gboolean time_first = mostly(first->instants, first),
             is_long = second != NULL && (!time_first || !mostly(second->numbers, second));
    for (guint i = 0; i < (is_long ? 3 : sample->columns->len); i++)
        json_array_append_new(names, i == !time_first ? json_string("time")
                                     : !is_long       ? json_sprintf("value%u", i)
                                                      : json_string(i == 2 ? "value" : "tag"));
    json_object_set_new(source, "columns", names);
}

/* Goes into arrays of objects for as long as the records at hand have no value. */
static gboolean
sample_items(Sample *sample, const TlConfig *config, const char *input, json_t *source, GError **error)
{
    g_autoptr(json_t) each = json_array();
    for (guint i = 0; i < sample->columns->len && json_array_size(each) < NESTING_TRIED &&
                      column_of_part(sample, TL_PART_VALUE) == NULL;
         i++) {
        const Column *column = sample->columns->pdata[i];
        if (2 * column->lists <= sample->rows)
            continue;
        json_array_append_new(each, json_string(column->name));
        set_field(source, "each", json_incref(each));
        if (!take_sample(sample, config, input, source, error))
            return FALSE;
    }
    return TRUE;
}

gboolean
tl_init_find_shape(const TlConfig *config, const char *input, json_t *source, gboolean *has_times, GError **error)
{
    g_auto(Sample) sample = {0};
    if (!take_sample(&sample, config, input, source, error))
        return FALSE;
    const char *preset = find_preset(&sample, input == NULL);
    if ((*has_times = preset != NULL))
        return json_object_set_new(source, "preset", json_string(preset)) == 0;
    if (sample.headless) {
        name_headless_columns(&sample, source);
        if (!take_sample(&sample, config, input, source, error))
            return FALSE;
    }
    if (!sample_items(&sample, config, input, source, error))
        return FALSE;
    if (!(*has_times = find_time(&sample, source)))
        return TRUE;

    Column *value = column_of_part(&sample, TL_PART_VALUE);
    if (value == NULL) {
        find_wide_tag(&sample, source, input != NULL && !g_file_test(input, G_FILE_TEST_EXISTS));
        return TRUE;
    }
    value->used = TRUE;
    find_quality(&sample, source);
    if (column_of_part(&sample, TL_PART_TAG) == NULL)
        find_tag(&sample, source, input == NULL);
    return TRUE;
}
