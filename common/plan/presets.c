/* The shapes that need no "fields": the default one, and those of the common gateways. */
#include "common/plan/fields.h"

const char *const tl_preset_names[] = {"kepware",  "telegraf",       "umh", "opc_publisher", "litmus",
                                       "sitewise", "sparkplug_json", NULL};

/* With ` for ", to keep them legible. */
static const char *const preset_fields[] = {
    "{`each`: `values`, `tag`: `[id]`, `time`: `[t]`, `value`: `[v]`, `quality`: `[q]`}",

    "{`each`: [`metrics?`, `fields`], `time`: `[timestamp]`, `value`: `[$value]`, `quality`: `[fields.Quality]`,"
    " `tag`: {`expression`: `concat([name], if(isnull([tags.*]), '', concat('.', [tags.*])), '.', [$name])`},"
    " `where`: {`expression`: `[$name] != 'Quality'`}}",

    "{`tag`: `[$key]`, `time`: `[timestamp_ms]`, `value`: `[value]`}",

    "{`each`: [`Messages?`, `Payload`], `tag`: `[$name]`, `quality_codes`: `opc_ua`,"
    " `time`: {`expression`: `coalesce([SourceTimestamp], [ServerTimestamp], [Timestamp])`},"
    " `value`: {`expression`: `coalesce([Value.Body], [Value], [$value])`},"
    " `quality`: {`expression`: `coalesce([StatusCode.Code], [StatusCode.Symbol], [StatusCode], [Status])`}}",

    "{`tag`: `[deviceName].[tagName]`, `time`: `[timestamp]`, `value`: `[value]`, `quality`: `[success]`}",

    "{`each`: `payload.values`, `quality`: `[quality]`, `time_unit`: `us`,"
    " `tag`: {`expression`: `coalesce([propertyAlias], concat([assetId], '.', [propertyId]))`},"
    " `time`: {`expression`:"
    "   `[timestamp.timeInSeconds] * 1000000 + floor(coalesce([timestamp.offsetInNanos], 0) / 1000)`},"
    " `value`: {`expression`:"
    "   `coalesce([value.doubleValue], [value.integerValue], [value.booleanValue], [value.stringValue], null)`}}",

    "{`each`: `payload.metrics`, `time`: `[timestamp]`, `value`: {`expression`: `coalesce([value], null)`},"
    " `tag`: {`expression`: `concat([topic.groupId], '.', [topic.edgeNodeId], '.',"
    "   if(isnull([topic.deviceId]), '', concat([topic.deviceId], '.')), [name])`},"
    " `where`: {`expression`: `coalesce([name], '') != 'bdSeq'`}}",
};

json_t *
tl_preset_fields(guint preset)
{
    g_assert(preset < G_N_ELEMENTS(preset_fields));
    g_autofree char *text = g_strdelimit(g_strdup(preset_fields[preset]), "`", '"');
    return json_loads(text, 0, NULL);
}

const char *const *
tl_part_aliases(TlPart part)
{
    static const char *const aliases[][16] = {
        [TL_PART_TAG] = {"tag", "tagname", "tag_name", "tag name", "pointname", "point_name", "point name", "point",
                         "tagpath", "tag_path", "tagid", "tag_id", "name"},
        /* The last is a first column with no name, which is how data frames are saved. */
        [TL_PART_TIME] = {"time", "timestamp", "ts", "datetime", "date_time", "date time", "date/time", "time_stamp",
                          "time stamp", "timestamp_ms", "sourcetimestamp", "t_stamp", "t", "date", "column1"},
        [TL_PART_VALUE] = {"value", "val", "v", "tagvalue", "tag_value"},
        [TL_PART_QUALITY] = {"quality", "qual", "q", "qualitycode", "quality_code", "statuscode", "status_code",
                             "status"},
    };
    return aliases[part];
}
