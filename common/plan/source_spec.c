#include "common/plan/source_spec.h"

#include "common/base/number.h"
#include "common/codec/avro_reader.h"
#include "common/model/pattern.h"
#include "common/plan/fields.h"
#include "common/plan/selection.h"

static const char *const read_names[] = {
    "readings", "records",          "raw",  "aggregated", "current", "property_values", "alarms", "faults",
    "assets",   "asset_properties", "tags", "time",       NULL};

const char *
tl_read_name(TlRead read)
{
    return read_names[read];
}

static char *
argument_text(const json_t *argument)
{
    char digits[TL_NUMBER_TEXT_MAX];
    if (json_is_real(argument))
        return g_strndup(digits, (size_t)(tl_write_double(digits, json_real_value(argument)) - digits));
    if (json_is_string(argument) || json_is_null(argument))
        return g_strdup(json_string_value(argument));
    return json_dumps(argument, JSON_ENCODE_ANY | JSON_COMPACT);
}

static void
parse_arguments(TlSourceSpec *spec, TlSettings *settings)
{
    json_t *arguments = tl_settings_json(settings, "arguments"), *argument;
    if (arguments != NULL && (spec->place != TL_FROM_QUERY || !json_is_array(arguments)))
        tl_settings_problem(settings, "arguments", "must be a list of the values for $1, $2 and so on in \"query\"");
    size_t i;
    json_array_foreach (arguments, i, argument)
        g_ptr_array_add(spec->arguments, argument_text(argument));
}

static void
parse_place(TlSourceSpec *spec, TlSettings *settings)
{
    static const char *const keys[] = {
        [TL_FROM_TOPIC] = "topic", [TL_FROM_FILE] = "file", [TL_FROM_TABLE] = "table", [TL_FROM_QUERY] = "query"};
    for (TlPlace place = TL_FROM_TOPIC; place <= TL_FROM_QUERY; place++) {
        const char *name = tl_settings_string(settings, keys[place], NULL);
        if (name != NULL && spec->place != TL_FROM_NOWHERE) {
            tl_settings_problem(settings, keys[place], "a source has one place: remove \"%s\" or \"%s\"",
                                keys[spec->place], keys[place]);
        } else if (name != NULL) {
            if (*name == '\0')
                tl_settings_problem(settings, keys[place], "must not be empty");
            spec->place = place;
            spec->name = name;
        }
    }
    spec->endpoint = tl_settings_string(settings, "endpoint", spec->place >= TL_FROM_TABLE ? "postgres" : NULL);
    spec->poll = tl_settings_duration(settings, "poll", 0);
    if (spec->poll != 0 && (spec->place != TL_FROM_FILE || strcmp(spec->name, "-") == 0))
        tl_settings_problem(settings, "poll", "only files can be followed: give a path or a glob as \"file\"");
    parse_arguments(spec, settings);
}

static TlTime
parse_bound(TlSettings *settings, const char *key, const TlZone *zone, TlTime now, TlTime fallback)
{
    json_t *given = tl_settings_json(settings, key);
    if (json_is_integer(given))
        return tl_time_from_epoch(json_integer_value(given));
    const char *text = tl_settings_string(settings, key, NULL);
    g_autoptr(GError) error = NULL;
    TlTime time = fallback;
    if (text != NULL && !tl_time_parse_bound(text, zone, now, &time, &error))
        tl_settings_problem(settings, key, "%s", error->message);
    return error == NULL ? time : fallback;
}

static void
parse_window(TlSourceSpec *spec, TlSettings *settings, const TlZone *zone, TlTime now)
{
    gboolean generated = spec->read == TL_READ_TIME;
    spec->window.from = parse_bound(settings, "from", zone, now, generated ? now : TL_TIME_MIN);
    spec->window.to = parse_bound(settings, "to", zone, now, generated ? spec->window.from + TL_HOUR : TL_TIME_MAX);
    if (spec->window.from >= spec->window.to)
        tl_settings_problem(settings, "to", "must be later than \"from\"");
}

static void
parse_schemas(TlSourceSpec *spec, TlSettings *settings)
{
    json_t *given = tl_settings_json(settings, "schema");
    size_t count = given == NULL ? 0 : json_is_array(given) ? json_array_size(given) : 1;
    for (size_t i = 0; i < count; i++) {
        json_t *schema = json_is_array(given) ? json_array_get(given, i) : given;
        char *text = json_dumps(schema, JSON_COMPACT);
        g_autoptr(GError) error = NULL;
        g_autoptr(TlAvroSchema) parsed = json_is_object(schema) ? tl_avro_schema_new(tl_text(text), &error) : NULL;
        if (parsed != NULL)
            g_ptr_array_add(spec->schemas, g_strdup(text));
        else
            tl_settings_problem(settings, "schema", "%s",
                                error != NULL ? error->message
                                              : "must be an Avro schema as an object, or a list of them");
        free(text);
    }
}

static void
parse_format(TlSourceSpec *spec, TlSettings *settings)
{
    static const char *const formats[] = {"json", "jsonl", "csv", "avro", NULL};
    spec->registry = tl_settings_string(settings, "registry", NULL);
    parse_schemas(spec, settings);
    spec->format = TL_INPUT_JSON + tl_settings_choice(settings, "format", formats, -1);
    if (spec->place == TL_FROM_TOPIC && spec->format == TL_INPUT_BY_CONTENT && spec->schemas->len > 0)
        spec->format = TL_INPUT_AVRO;
    if (spec->place == TL_FROM_TOPIC && spec->format == TL_INPUT_AVRO && spec->registry == NULL &&
        spec->schemas->len == 0)
        tl_settings_problem(settings, "format", "Avro on a topic needs \"registry\" (an endpoint) or \"schema\"");
    tl_csv_options_parse(&spec->csv, settings);
}

static void
define_column(TlSourceSpec *spec, TlSettings *settings, const char *name, const char *type)
{
    TlColumn column = {.name = name, .nullable = TRUE};
    if (name == NULL || type == NULL)
        tl_settings_problem(settings, "definition", "must give each column a type, as {\"count\": \"int64\"} does");
    else if (!tl_type_from_name(type, &column.type))
        tl_settings_problem(
            settings, "definition",
            "\"%s\" is no type: use boolean, int32, int64, float, double, string, date, timestamp or json", type);
    else
        g_array_append_val(spec->definition, column);
}

static void
parse_definition(TlSourceSpec *spec, TlSettings *settings)
{
    json_t *definition = tl_settings_json(settings, "definition"), *entry;
    const char *name;
    size_t i;
    json_object_foreach (definition, name, entry)
        define_column(spec, settings, name, json_string_value(entry));
    json_array_foreach (definition, i, entry)
        define_column(spec, settings, json_string_value(json_object_get(entry, "name")),
                      json_string_value(json_object_get(entry, "type")));
    if (definition != NULL && !json_is_object(definition) && !json_is_array(definition))
        define_column(spec, settings, NULL, NULL);
}

static void
parse_value_type(TlSourceSpec *spec, TlSettings *settings)
{
    static const char *const names[] = {"native", "boolean", "int64", "double", "string", "int32", "float", NULL};
    spec->value_type = tl_settings_choice(settings, "value_type", names, TL_NULL);
}

static double
parse_percentage(TlSettings *settings, const char *key, double fallback)
{
    double percentage = tl_settings_number(settings, key, fallback);
    if (percentage < 0 || percentage > 100)
        tl_settings_problem(settings, key, "must be from 0 to 100");
    return percentage;
}

static TlTime
parse_interval(TlSettings *settings, const char *key)
{
    TlTime interval = tl_settings_duration(settings, key, TL_HOUR);
    if (interval <= 0)
        tl_settings_problem(settings, key, "must be longer than 0");
    return interval > 0 ? interval : TL_HOUR;
}

static void
parse_aggregation(TlSourceSpec *spec, TlSettings *settings)
{
    const char *const *aggregates = tl_sample_names + TL_SAMPLE_INTERPOLATED;
    tl_settings_require(settings, "aggregate");
    tl_settings_require(settings, "interval");
    spec->aggregate = aggregates[tl_settings_choice(settings, "aggregate", aggregates, 1)];
    spec->interval = parse_interval(settings, "interval");
    spec->percent_good = parse_percentage(settings, "percent_good", 100);
    spec->percent_bad = parse_percentage(settings, "percent_bad", 0);
    spec->uncertain_is_bad = tl_settings_boolean(settings, "uncertain_is_bad", TRUE);
}

static void
warn_of_no_effect(TlSettings *settings, const char *key, const char *why)
{
    g_autofree char *path = tl_settings_path(settings, key);
    tl_problem_warn(settings->problems, path, "has no effect, and can be removed: %s", why);
}

static void
parse_pacing(TlSourceSpec *spec, TlSettings *settings)
{
    static const char why[] =
        "it governs the fetches from a \"table\" or \"query\", and files and topics are read in one pass";
    spec->batch_size = (guint)tl_settings_integer(settings, "batch_size", 0, 1, G_MAXINT32);
    spec->timeout = tl_settings_duration(settings, "timeout", 0);
    spec->batch_delay = tl_settings_duration(settings, "batch_delay", 0);
    if (spec->place >= TL_FROM_TABLE)
        return;
    if (spec->batch_size > 0)
        warn_of_no_effect(settings, "batch_size", why);
    if (spec->timeout > 0)
        warn_of_no_effect(settings, "timeout", why);
    if (spec->batch_delay > 0)
        warn_of_no_effect(settings, "batch_delay", why);
}

static void
parse_alarms(TlSourceSpec *spec, TlSettings *settings)
{
    g_auto(GStrv) entries = tl_settings_strings(settings, "event_fields");
    g_autofree char *joined = entries != NULL ? g_strjoinv(";", entries) : g_strdup("");
    g_auto(GStrv) fields = g_strsplit(joined, ";", -1);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **field = fields; *field != NULL; field++)
        if (*g_strstrip(*field) != '\0')
            g_strv_builder_add(kept, *field);
    spec->event_fields = g_strv_builder_end(kept);
    if (spec->event_fields[0] == NULL)
        g_clear_pointer(&spec->event_fields, g_strfreev);
    spec->qualify_columns = tl_settings_boolean(settings, "qualify_columns", TRUE);
}

#define READS(read) (1U << TL_READ_##read)

/* Only a read's own options are asked for, so that any other is reported. */
static void
parse_read_options(TlSourceSpec *spec, TlSettings *settings)
{
    guint read = 1U << spec->read, of_points = READS(RAW) | READS(AGGREGATED) | READS(CURRENT);
    guint of_properties = READS(PROPERTY_VALUES) | READS(ASSET_PROPERTIES);
    guint of_newest = READS(CURRENT) | READS(PROPERTY_VALUES);
    if (read & (of_points | READS(ALARMS) | READS(TAGS)))
        spec->points = tl_selection_parse(settings, "points", TRUE);
    if (read & (of_points | READS(PROPERTY_VALUES)))
        parse_value_type(spec, settings);
    if (read & (of_properties | READS(FAULTS) | READS(ASSETS)))
        spec->asset_path = tl_selection_parse(settings, "asset_path", TRUE);
    if (read & of_properties)
        spec->property_filter = tl_selection_parse(settings, "property_filter", FALSE);
    if ((read & of_newest) || spec->place >= TL_FROM_TABLE)
        parse_pacing(spec, settings);
    if ((read & of_newest) && tl_settings_duration(settings, "bad_quality_delay", 0) > 0)
        warn_of_no_effect(
            settings, "bad_quality_delay",
            "a run reads its source as it stood at the start, so no good value can arrive while it waits");
    if (read & (READS(RECORDS) | READS(ALARMS)))
        parse_definition(spec, settings);
    if (read & READS(AGGREGATED))
        parse_aggregation(spec, settings);
    if (read & READS(ALARMS))
        parse_alarms(spec, settings);
    if (read & READS(ASSETS))
        spec->compatibility_schema = tl_settings_boolean(settings, "compatibility_schema", FALSE);
    if (read & READS(TIME))
        spec->interval = parse_interval(settings, "resolution");
    if (read & READS(FAULTS)) {
        static const char *const kinds[] = {"incidents", "causes", "latest_causes", NULL};
        spec->fault_kind = tl_settings_choice(settings, "kind", kinds, TL_FAULT_INCIDENTS);
        spec->fault_name = tl_selection_parse(settings, "fault_name", FALSE);
    }
}

TlSourceSpec *
tl_source_spec_parse(TlSettings *settings, gboolean has_pattern, const TlZone *zone, TlTime now)
{
    TlSourceSpec *spec = g_new0(TlSourceSpec, 1);
    spec->arguments = g_ptr_array_new_with_free_func(g_free);
    spec->schemas = g_ptr_array_new_with_free_func(g_free);
    spec->definition = g_array_new(FALSE, FALSE, sizeof(TlColumn));
    TlRead usual = has_pattern ? TL_READ_READINGS : TL_READ_RECORDS;
    spec->read = tl_settings_choice(settings, "read", read_names, usual);
    if (has_pattern != (spec->read == TL_READ_READINGS)) {
        if (has_pattern)
            tl_settings_problem(settings, "read",
                                "a task with a pattern reads \"readings\": remove \"read\" or the pattern");
        else
            tl_settings_problem(settings, "read",
                                "\"readings\" needs a pattern; \"raw\" gives a row per reading without one");
        spec->read = usual;
    }
    parse_place(spec, settings);
    parse_window(spec, settings, zone, now);
    parse_format(spec, settings);
    parse_read_options(spec, settings);

    gboolean of_readings = tl_read_takes_readings(spec->read) || spec->read == TL_READ_TAGS;
    spec->fields = tl_fields_parse(settings, !of_readings, zone);
    spec->csv.expected = (const char *const *)spec->fields->expected->pdata;
    spec->csv.verbatim = spec->read == TL_READ_RECORDS;
    return spec;
}

void
tl_source_spec_free(TlSourceSpec *spec)
{
    if (spec == NULL)
        return;
    tl_csv_options_clear(&spec->csv);
    tl_fields_free(spec->fields);
    g_ptr_array_unref(spec->arguments);
    g_ptr_array_unref(spec->schemas);
    g_array_unref(spec->definition);
    tl_selection_free(spec->points);
    tl_selection_free(spec->asset_path);
    tl_selection_free(spec->property_filter);
    tl_selection_free(spec->fault_name);
    g_strfreev(spec->event_fields);
    if (spec->schema != NULL)
        g_free((TlColumn *)spec->schema->columns);
    g_free(spec->schema);
    g_free(spec);
}
