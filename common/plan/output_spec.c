#include "common/plan/output_spec.h"

const char *const tl_format_names[] = {"default", "csv", "json", "jsonl", "avro", "parquet", NULL};
const char *const tl_mode_names[] = {"default",           "replace", "insert", "keep_existing",
                                     "insert_compressed", "append",  NULL};
const char *const tl_ingest_names[] = {"default", "copy_into", "view", "none", "custom", NULL};

static int
read_choice(TlSettings *settings, const char *key, const char *const *names)
{
    return tl_settings_choice(settings, key, names + 1, -1) + 1;
}

static char
read_delimiter(TlSettings *settings)
{
    const char *text = tl_settings_string(settings, "delimiter", ",");
    if (g_ascii_strcasecmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        return '\t';
    /* Those left out occur in numbers, times, quoting and line ends. */
    if (strlen(text) == 1 && !g_ascii_isalnum(text[0]) && strchr("\"'.:+-\r\n", text[0]) == NULL)
        return text[0];
    tl_settings_problem(settings, "delimiter",
                        "\"%s\" cannot separate cells; use one character, such as \",\", \";\", \"|\" or \"tab\"",
                        text);
    return ',';
}

static const char *
read_newline(TlSettings *settings)
{
    static const char *const spellings[][2] = {{"LF", "\n"}, {"CRLF", "\r\n"}, {"CR", "\r"}, {"", "\n"}};
    const char *text = tl_settings_string(settings, "newline", "LF");
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (g_ascii_strcasecmp(text, spellings[i][0]) == 0 || strcmp(text, spellings[i][1]) == 0)
            return spellings[i][1];
    tl_settings_problem(settings, "newline", "\"%s\" is not a line ending; use \"LF\", \"CRLF\" or \"CR\"", text);
    return "\n";
}

static void
read_compression(TlSettings *settings, TlOutputSpec *spec)
{
    spec->deviation = tl_settings_number(settings, "deviation", 0);
    spec->min_interval = tl_settings_duration(settings, "min_interval", 0);
    spec->max_interval = tl_settings_duration(settings, "max_interval", 0);
    if (spec->deviation < 0)
        tl_settings_problem(settings, "deviation", "is negative; give the error to allow, in the value's own unit");
    if (spec->max_interval > 0 && spec->max_interval < spec->min_interval)
        tl_settings_problem(settings, "max_interval", "is shorter than min_interval; lengthen it");
}

static void
read_lake(TlSettings *settings, TlOutputSpec *spec)
{
    spec->ingest = read_choice(settings, "ingest", tl_ingest_names);
    spec->table = tl_settings_string(settings, "table", NULL);
    spec->statement = tl_settings_string(settings, "statement", NULL);
    spec->create_table = tl_settings_boolean(settings, "create_table", spec->ingest != TL_INGEST_CUSTOM);
    spec->partition_folders = tl_settings_boolean(settings, "partition_folders", FALSE);
    if (spec->ingest == TL_INGEST_CUSTOM && spec->statement == NULL)
        tl_settings_problem(settings, "statement", "is needed with \"ingest\": \"custom\"; give the SQL to run");
    if (spec->ingest != TL_INGEST_CUSTOM && spec->statement != NULL)
        tl_settings_problem(settings, "statement", "would never run; add \"ingest\": \"custom\", or remove it");
}

TlOutputSpec *
tl_output_spec_parse(TlSettings *settings)
{
    TlOutputSpec *spec = g_new0(TlOutputSpec, 1);
    spec->endpoint = tl_settings_string(settings, "endpoint", NULL);
    spec->format = read_choice(settings, "format", tl_format_names);
    spec->mode = read_choice(settings, "mode", tl_mode_names);
    spec->registry = tl_settings_string(settings, "registry", NULL);
    spec->csv.delimiter = read_delimiter(settings);
    spec->csv.newline = read_newline(settings);
    spec->csv.header = tl_settings_boolean(settings, "header", TRUE);
    spec->csv.spreadsheet_safe = tl_settings_boolean(settings, "spreadsheet_safe", TRUE);
    spec->part_interval = tl_settings_duration(settings, "part_interval", TL_MINUTE);
    spec->every_reading = tl_settings_boolean(settings, "every_reading", FALSE);
    read_compression(settings, spec);
    read_lake(settings, spec);
    return spec;
}

void
tl_output_spec_free(TlOutputSpec *spec)
{
    g_free(spec);
}
