/* The columns of the reads whose shape is fixed. */
#include "common/plan/selection.h"

static void
add(GArray *columns, const char *name, TlType type, gboolean key)
{
    g_array_append_val(columns, ((TlColumn){.name = name, .type = type, .nullable = !key, .key = key}));
}

static void
add_reading(GArray *columns, const TlSourceSpec *spec)
{
    gboolean history = spec->read == TL_READ_RAW || spec->read == TL_READ_AGGREGATED;
    add(columns, "Timestamp", TL_TIMESTAMP, history);
    add(columns, "Value", spec->value_type, FALSE);
    add(columns, "Quality", TL_STRING, FALSE);
}

static void
add_levels(GArray *columns, const TlSourceSpec *spec, const TlModel *model)
{
    size_t count = 0;
    const TlElement *elements = model != NULL ? tl_model_elements(model, &count) : NULL;
    guint deepest = 0;
    for (size_t i = 0; i < count; i++) {
        guint depth = 0;
        for (const TlElement *element = &elements[i]; element != NULL; element = element->parent)
            depth++;
        if (depth > deepest && tl_selection_takes(spec->asset_path, tl_text(elements[i].path)))
            deepest = depth;
    }
    for (guint level = 1; level <= MIN(deepest, TL_COLUMNS_MAX - 1); level++) {
        g_autofree char *name = g_strdup_printf("Level%u", level);
        add(columns, g_intern_string(name), TL_STRING, FALSE);
    }
}

static void
add_fault(GArray *columns, TlFaultKind kind)
{
    add(columns, "asset", TL_STRING, TRUE);
    add(columns, "fault", TL_STRING, TRUE);
    add(columns, "start_time", TL_TIMESTAMP, TRUE);
    add(columns, "end_time", TL_TIMESTAMP, FALSE);
    if (kind != TL_FAULT_INCIDENTS) {
        add(columns, "cause", TL_STRING, TRUE);
        add(columns, "probability", TL_DOUBLE, FALSE);
    }
}

static void
add_interval(GArray *columns)
{
    static const char *const parts[] = {"Year", "Quarter", "Month", "Day", "Weekday", "Hour", "Minute"};
    add(columns, "StartTime", TL_TIMESTAMP, TRUE);
    add(columns, "EndTime", TL_TIMESTAMP, FALSE);
    add(columns, "Date", TL_DATE, FALSE);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        add(columns, parts[i], TL_INT32, FALSE);
}

const TlSchema *
tl_source_spec_schema(TlSourceSpec *spec, const TlModel *model)
{
    TlRead read = spec->read;
    if (spec->schema != NULL || read == TL_READ_READINGS || read == TL_READ_RECORDS || read == TL_READ_ALARMS)
        return spec->schema;

    GArray *columns = g_array_new(FALSE, FALSE, sizeof(TlColumn));
    if (read == TL_READ_FAULTS)
        add_fault(columns, spec->fault_kind);
    else if (read == TL_READ_TIME)
        add_interval(columns);
    else
        add(columns, spec->points != NULL ? "PointName" : "AssetPath", TL_STRING, TRUE);

    if (spec->property_filter != NULL)
        add(columns, "PropertyName", TL_STRING, TRUE);
    if (tl_read_takes_readings(read))
        add_reading(columns, spec);
    else if (read == TL_READ_ASSETS && spec->compatibility_schema)
        add(columns, "Name", TL_STRING, FALSE);
    else if (read == TL_READ_ASSETS)
        add_levels(columns, spec, model);

    spec->schema = g_new0(TlSchema, 1);
    spec->schema->count = columns->len;
    spec->schema->columns = (const TlColumn *)(void *)g_array_free(columns, FALSE);
    return spec->schema;
}
