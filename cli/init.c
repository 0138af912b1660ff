#include <errno.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/init_assets.h"
#include "cli/init_shape.h"
#include "cli/source_trial.h"
#include "cli/table.h"
#include "common/base/error.h"
#include "common/io/kafka.h"

enum {
    READINGS_SAMPLED = 20000000,
    TAGS_MAX = 500000
};

static struct {
    char *folder, *source;
    gboolean force;
} given;

static const GOptionEntry options[] = {
    {"output", 0, 0, G_OPTION_ARG_FILENAME, &given.folder, "Where to write task.json and assets.json (default here)",
     "FOLDER"},
    {"source", 0, 0, G_OPTION_ARG_FILENAME, &given.source,
     "Settings of the source that the sample cannot show, as a JSON object", "JSON"},
    {"force", 0, 0, G_OPTION_ARG_NONE, &given.force, "Replace those files if they exist", NULL},
    G_OPTION_ENTRY_NULL,
};

/* What exports write where there is no value. */
static const char *const missing_words[] = {"NA",  "N/A",  "n/a",  "#N/A",        "NaN",         "NAN",
                                            "nan", "NULL", "null", "UNAVAILABLE", "Unavailable", "No Data"};

typedef struct {
    TlNames *tags;
    GArray *kinds; /* TlTagKinds, by tag. */
    gboolean met[G_N_ELEMENTS(missing_words)];
    guint64 readings, rejects;
    char *first_reject;
    gint full;
} Census;

static guint32
number_tag(void *user, TlText tag)
{
    Census *census = user;
    if (census->kinds->len == TAGS_MAX || memchr(tag.data, '\0', tag.length) != NULL) {
        census->full |= census->kinds->len == TAGS_MAX;
        return TL_NONE;
    }
    g_array_set_size(census->kinds, census->kinds->len + 1);
    return tl_names_add(census->tags, tag);
}

static void
see_word(Census *census, TlTagKinds *kinds, TlText word)
{
    TlValue number;
    for (size_t i = 0; i < G_N_ELEMENTS(missing_words); i++) {
        if (tl_text_equal(word, tl_text(missing_words[i]))) {
            census->met[i] = TRUE;
            return;
        }
    }
    ++*(tl_csv_number(&(TlCsvLayout){0}, word, &number) ? &kinds->numbers : &kinds->words);
}

static void
see_readings(void *user, const TlReading *readings, size_t count)
{
    Census *census = user;
    for (const TlReading *reading = readings; reading < readings + count; reading++) {
        TlTagKinds *kinds = &g_array_index(census->kinds, TlTagKinds, reading->tag);
        if (reading->value.type == TL_STRING)
            see_word(census, kinds, tl_value_text(reading->value));
        else
            kinds->numbers += reading->value.type != TL_NULL;
    }
    census->readings += count;
    census->full |= census->readings >= READINGS_SAMPLED;
}

static void
note_reject(void *user, const TlReject *reject)
{
    Census *census = user;
    if (census->rejects++ == 0)
        census->first_reject = g_strdup_printf("%s: %s", reject->place, reject->message);
}

static void
add_missing(const Census *census, json_t *source)
{
    g_autoptr(json_t) missing = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(missing_words); i++)
        if (census->met[i])
            json_array_append_new(missing, json_string(missing_words[i]));
    if (json_array_size(missing) > 0 && json_object_get(source, "missing") == NULL)
        json_object_set(source, "missing", missing);
}

/* Reads the sample as the source now says, and returns a model of its tags. */
static json_t *
propose_model(const TlConfig *config, const char *input, json_t *task, GError **error)
{
    json_t *source = json_object_get(task, "source"), *raw = json_deep_copy(source);
    json_object_set_new(raw, "read", json_string("raw"));
    g_autoptr(TlPlan) plan = tl_trial_plan(raw, error);
    g_autoptr(TlNames) tags = tl_names_new(TRUE);
    g_autoptr(GArray) kinds = g_array_new(FALSE, TRUE, sizeof(TlTagKinds));
    Census census = {tags, .kinds = kinds};
    TlDecodeTo to = {tags, see_readings, &census, {note_reject, &census}, .unknown_tag = number_tag};
    gboolean read = plan != NULL && tl_trial_read(plan, config, input, &to, &census.full, error);
    g_autofree char *first_reject = census.first_reject;
    if (read && census.readings == 0)
        read = tl_fail(error, TL_ERROR_FATAL,
                       "%s\nGive init such a setting with --source, as in --source '{\"quality_codes\": \"opc_ua\"}'.",
                       first_reject != NULL ? first_reject : "the sample holds no readings");
    if (!read)
        return NULL;

    g_printerr("found %u tag%s in %s%" G_GUINT64_FORMAT " readings\n", kinds->len, kinds->len == 1 ? "" : "s",
               census.full ? "the first " : "", census.readings);
    if (first_reject != NULL)
        tl_print_message("  %" G_GUINT64_FORMAT " could not be read, the first at %s", census.rejects, first_reject);
    add_missing(&census, source);
    json_object_set_new(task, "assets", json_string("assets.json"));
    return tl_init_propose(tags, &g_array_index(kinds, TlTagKinds, 0), json_string_value(json_object_get(task, "name")),
                           task);
}

/* The sample's stem, as a name that suits a table, a topic or a file. */
static json_t *
task_name(const char *sample, gboolean is_file)
{
    g_autofree char *base = g_path_get_basename(sample);
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = base; *at != '\0' && !(is_file && *at == '.') && name->len < 40; at++)
        if (g_ascii_isalnum(*at) || (name->len > 0 && name->str[name->len - 1] != '_'))
            g_string_append_c(name, g_ascii_isalnum(*at) ? g_ascii_tolower(*at) : '_');
    if (g_str_has_suffix(name->str, "_"))
        g_string_truncate(name, name->len - 1);
    /* The task's name is its target's, which must not be the topic that it reads. */
    return json_sprintf("%s%s", name->len > 0 ? name->str : "plant", is_file ? "" : "_rows");
}

/* Paths in a task start from its own folder. One that was given whole stays so, unless it lies within that. */
static json_t *
path_from(const char *folder, const char *sample)
{
    char real[PATH_MAX];
    g_autofree char *base = g_canonicalize_filename(realpath(folder, real) != NULL ? real : folder, NULL);
    g_autofree char *whole = g_canonicalize_filename(sample, NULL);
    g_autoptr(GString) path = g_string_new(NULL);
    size_t length = strcmp(base, "/") == 0 ? 0 : strlen(base);
    for (; strncmp(whole, base, length) != 0 || whole[length] != '/'; g_string_append(path, "../"))
        while (base[--length] != '/')
            continue;
    return json_string(path->len > 0 && g_path_is_absolute(sample) ? whole
                                                                   : g_string_append(path, whole + length + 1)->str);
}

static gboolean
check_free(const char *folder, GError **error)
{
    for (const char *const *name = (const char *const[]){"task.json", "assets.json", NULL}; *name != NULL; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (!given.force && g_file_test(path, G_FILE_TEST_EXISTS))
            return tl_fail(error, TL_ERROR_INVALID, "%s exists: choose another folder with --output, or pass --force",
                           path);
    }
    return TRUE;
}

static gboolean
write_json(const char *folder, const char *name, const json_t *json, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *dumped = json_dumps(json, JSON_INDENT(2));
    g_autofree char *text = g_strconcat(dumped, "\n", NULL);
    free(dumped);
    g_autoptr(GError) failure = NULL;
    if (g_mkdir_with_parents(folder, 0777) != 0 || !g_file_set_contents(path, text, -1, &failure))
        return tl_fail(error, TL_ERROR_FATAL, "could not write %s: %s", path,
                       failure != NULL ? failure->message : g_strerror(errno));
    g_printerr("wrote %s\n", path);
    return TRUE;
}

static json_t *
start_task(const char *sample, gboolean is_file, GError **error)
{
    g_autoptr(json_t) settings = json_loads(given.source != NULL ? given.source : "{}", 0, NULL);
    if (!json_is_object(settings) || strcmp(sample, "-") == 0 || !g_utf8_validate(sample, -1, NULL)) {
        tl_fail(error, TL_ERROR_INVALID,
                json_is_object(settings)
                    ? "the sample must be a topic, or a file whose name is UTF-8, since the task names it"
                    : "--source must be a JSON object, such as '{\"encoding\": \"windows-1252\"}'");
        return NULL;
    }
    json_t *source = json_pack("{ss}", is_file ? "file" : "topic", sample);
    json_object_update(source, settings);
    return json_pack("{soso}", "name", task_name(sample, is_file), "source", source);
}

static gboolean
write_project(const TlCall *call, const char *folder, const char *input, json_t *task, GError **error)
{
    json_t *source = json_object_get(task, "source");
    gboolean has_times = json_object_get(source, "fields") != NULL || json_object_get(source, "preset") != NULL;
    if (!has_times && !tl_init_find_shape(call->config, input, source, &has_times, error))
        return FALSE;
    g_autoptr(json_t) model = has_times ? propose_model(call->config, input, task, error) : NULL;
    if (has_times && (model == NULL || !write_json(folder, "assets.json", model, error)))
        return FALSE;
    if (has_times)
        g_printerr("  assets: %zu, templates: %zu; the task covers the template with the most tags\n",
                   json_array_size(json_object_get(model, "elements")),
                   json_object_size(json_object_get(model, "templates")));
    else
        g_printerr("the sample has no column of times, so the task reads it as records\n");
    if (input != NULL)
        json_object_set_new(source, "file", path_from(folder, input));
    return write_json(folder, "task.json", task, error);
}

static TlExit
init(const TlCall *call)
{
    const char *sample = call->arguments[0], *folder = given.folder != NULL ? given.folder : ".";
    gboolean is_file = g_file_test(sample, G_FILE_TEST_EXISTS) || call->config->brokers == NULL ||
                       !tl_kafka_topic_name_valid(tl_text(sample));
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) task = check_free(folder, &error) ? start_task(sample, is_file, &error) : NULL;
    if (task == NULL || !write_project(call, folder, is_file ? sample : NULL, task, &error))
        return tl_command_fail(error);
    g_autofree char *path = g_build_filename(folder, "task.json", NULL);
    g_printerr("next: tagloom preview %s\n", path);
    return TL_EXIT_DONE;
}

static const TlCommand init_command = {
    .name = "init",
    .arguments = "SAMPLE",
    .summary = "Write a task and an asset model to start from, made from a file or topic",
    .example = "tagloom init readings.csv --output plant",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .run = init,
};
TL_COMMAND(init_command)
