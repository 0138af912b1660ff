#include "common/lang/properties.h"

#include "common/base/error.h"
#include "common/base/hint.h"

#define GMT_EXAMPLE "2026-01-31T08:00:00Z"

#define FIXED(name, id, summary, example)                                                                              \
    {                                                                                                                  \
        name, TL_PROPERTY_##id, TL_STRING, TL_PER_MATCH, summary, example                                              \
    }

#define TIMES(rate, whose)                                                                                             \
    {"gmttime", TL_PROPERTY_GMTTIME, TL_TIMESTAMP, rate, whose " time, in UTC", GMT_EXAMPLE},                          \
        {"lcltime",                                                                                                    \
         TL_PROPERTY_LCLTIME,                                                                                          \
         TL_TIMESTAMP,                                                                                                 \
         rate,                                                                                                         \
         whose " time, in the task's timezone",                                                                        \
         "2026-01-31T09:00:00+01:00"},                                                                                 \
        {"utcsec", TL_PROPERTY_UTCSEC, TL_INT64, rate, whose " time, in seconds since 1970", "1769846400"},            \
    {                                                                                                                  \
        "utcmsec", TL_PROPERTY_UTCMSEC, TL_INT64, rate, whose " time, in milliseconds since 1970", "1769846400000"     \
    }

#define SAMPLED                                                                                                        \
    {"value", TL_PROPERTY_VALUE, TL_NULL, TL_PER_ROW, "What the slot holds at the row's time", "42.7"},                \
        {"quality", TL_PROPERTY_QUALITY, TL_STRING, TL_PER_ROW, "good, uncertain or bad", "good"},                     \
        FIXED("uom", UOM, "The unit of measure", "bar"),                                                               \
        FIXED("datatype", DATATYPE, "The type of the value", "double"),                                                \
        FIXED("tag", TAG, "The tag that it reads", "North.P101.PT"), TIMES(TL_PER_ROW, "The reading's")

static const TlProperty element[] = {
    FIXED("name", NAME, "The last part of its path", "P101"),
    FIXED("path", PATH, "Its place in the model", "North/P101"),
    FIXED("description", DESCRIPTION, "Its description", "Feed pump"),
    FIXED("template", TEMPLATE, "Its template", "Pump"),
    FIXED("categories", CATEGORIES, "Its categories, joined by ;", "Rotating;Critical"),
    FIXED("id", ID, "Its id, or else its path", "p-1"),
};

static const TlProperty attribute[] = {
    SAMPLED,
    FIXED("name", NAME, "Its name", "Pressure"),
    FIXED("path", PATH, "Its element's path, a bar and its name", "North/P101|Pressure"),
    FIXED("description", DESCRIPTION, "Its description", "Discharge pressure"),
    FIXED("template", TEMPLATE, "Its template, if it has one", ""),
    FIXED("categories", CATEGORIES, "Its categories, joined by ;", "Process"),
    FIXED("id", ID, "Its id, if it has one", ""),
};

static const TlProperty channel[] = {
    SAMPLED,
    FIXED("name", NAME, "Its tag", "North.P101.PT"),
    FIXED("path", PATH, "Empty for a tag", ""),
    FIXED("description", DESCRIPTION, "Empty for a tag", ""),
    FIXED("template", TEMPLATE, "Empty for a tag", ""),
    FIXED("categories", CATEGORIES, "Empty for a tag", ""),
    FIXED("id", ID, "Empty for a tag", ""),
};

static const TlProperty column[] = {
    {"value", TL_PROPERTY_VALUE, TL_NULL, TL_PER_ROW, "Its value; null for a missing field", "17.5"},
    {"quality", TL_PROPERTY_QUALITY, TL_STRING, TL_PER_ROW, "The worst of the tokens that it came from", "good"},
};

static const TlProperty frame[] = {
    {"value", TL_PROPERTY_VALUE, TL_NULL, TL_PER_ROW, "The value that held throughout", "RUN"},
    {"name", TL_PROPERTY_NAME, TL_STRING, TL_PER_ROW, "Its name", "High P101"},
    {"id", TL_PROPERTY_ID, TL_STRING, TL_PER_ROW, "An id that is the same in every run", ""},
    {"starttime", TL_PROPERTY_STARTTIME, TL_TIMESTAMP, TL_PER_ROW, "When it began", GMT_EXAMPLE},
    {"endtime", TL_PROPERTY_ENDTIME, TL_TIMESTAMP, TL_PER_ROW, "When it ended; null while open",
     "2026-01-31T08:01:30Z"},
    {"duration", TL_PROPERTY_DURATION, TL_DOUBLE, TL_PER_ROW, "Its length in seconds", "90"},
};

static const TlProperty scope[] = {
    TIMES(TL_PER_ROW, "The row's"),
    {"gmt", TL_PROPERTY_GMTTIME, TL_TIMESTAMP, TL_PER_ROW, "The same as gmttime", GMT_EXAMPLE},
    {"page", TL_PROPERTY_PAGE, TL_INT64, TL_PER_PAGE, "The row's time divided by rows.page", "491624"},
    {"firstutc", TL_PROPERTY_FIRSTUTC, TL_TIMESTAMP, TL_PER_PAGE, "The start of that page", GMT_EXAMPLE},
    {"lastutc", TL_PROPERTY_LASTUTC, TL_TIMESTAMP, TL_PER_PAGE, "The end of that page", "2026-01-31T09:00:00Z"},
    {"index", TL_PROPERTY_INDEX, TL_INT64, TL_PER_ROW, "The row's number within its match and page", "0"},
};

static const TlProperty run[] = {
    TIMES(TL_PER_RUN, "The run's starting"),
    {"task", TL_PROPERTY_TASK, TL_STRING, TL_PER_RUN, "The task's name", "pumps"},
};

#define KEY(kind, key, summary)                                                                                        \
    {                                                                                                                  \
#kind, key, summary, kind, G_N_ELEMENTS(kind)                                                                  \
    }

static const TlKeyInfo keys[TL_KEY_KINDS] = {
    [TL_KEY_ELEMENT] = KEY(element, "e1", "An element slot"),
    [TL_KEY_ATTRIBUTE] = KEY(attribute, "a1", "An attribute slot"),
    [TL_KEY_CHANNEL] = KEY(channel, "c1", "A channel slot"),
    [TL_KEY_COLUMN] = KEY(column, "y1", "A step's column or a record's field"),
    [TL_KEY_FRAME] = KEY(frame, "tf1", "The frame"),
    [TL_KEY_SCOPE] = KEY(scope, "scope", "The row"),
    [TL_KEY_RUN] = KEY(run, "run", "The run"),
};

const TlKeyInfo *
tl_key_info(TlKeyKind kind)
{
    return &keys[kind];
}

const TlProperty *
tl_property_find(TlKeyKind kind, const char *name, GError **error)
{
    const TlKeyInfo *key = &keys[kind];
    if (name == NULL || name[0] == '\0')
        name = "value";
    g_autofree const char **names = g_new0(const char *, key->count + 1);
    for (guint i = 0; i < key->count; i++) {
        if (g_ascii_strcasecmp(name, key->properties[i].name) == 0)
            return &key->properties[i];
        names[i] = key->properties[i].name;
    }
    g_autofree char *hint = tl_hint_among(name, names, "properties");
    tl_fail(error, TL_ERROR_INVALID, "%c%s has no property \"%s\"%s", g_ascii_tolower(key->summary[0]),
            key->summary + 1, name, hint);
    return NULL;
}

const char *
tl_rate_name(TlRate rate)
{
    static const char *const names[] = {"run", "match", "page", "row"};
    return names[rate];
}
