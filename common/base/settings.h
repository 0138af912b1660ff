/* settings.h: reads a JSON object that a user wrote, and reports what is wrong with it by path.
 *
 * A getter returns its fallback when the key is absent or wrong, so reading goes on and finds every error. */
#pragma once

#include <jansson.h>

#include "common/base/problems.h"
#include "common/base/value.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A task, model or configuration without the byte-order mark that it may start with. */
TlText tl_json_file_text(GBytes *bytes);

/* Parses such a file. The error names line and column. */
json_t *tl_json_parse(GBytes *bytes, const char *name, GError **error);

/* Between JSON's scalars and null, boolean, int64, double and string. Anything else is null. */
TlValue tl_value_from_jansson(const json_t *json); /* Borrows its text. */
json_t *tl_value_to_jansson(TlValue value);

/* Whether json is that boolean, or its text. */
gboolean tl_json_says(const json_t *json, gboolean truth);

typedef struct {
    json_t *object; /* Borrowed. NULL reads as an empty object. */
    char *path;
    TlProblems *problems;
    GPtrArray *asked; /* The keys that a getter was called with, which must outlive this. */
} TlSettings;

/* Reports json if it is neither NULL nor an object. */
TlSettings *tl_settings_open(json_t *json, const char *path, TlProblems *problems);
TlSettings *tl_settings_child(TlSettings *settings, const char *key);

/* Reports each key that no getter asked for, but "description", with the nearest that one did. */
void tl_settings_close(TlSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlSettings, tl_settings_close)

/* Reports a problem with key, or with the object itself when key is NULL. */
void tl_settings_problem(TlSettings *settings, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);
char *tl_settings_path(const TlSettings *settings, const char *key);

/* Results are borrowed from the JSON. */
json_t *tl_settings_json(TlSettings *settings, const char *key);
gboolean tl_settings_require(TlSettings *settings, const char *key);
const char *tl_settings_string(TlSettings *settings, const char *key, const char *fallback);
gboolean tl_settings_boolean(TlSettings *settings, const char *key, gboolean fallback);
gint64 tl_settings_integer(TlSettings *settings, const char *key, gint64 fallback, gint64 least, gint64 most);
double tl_settings_number(TlSettings *settings, const char *key, double fallback);
TlTime tl_settings_duration(TlSettings *settings, const char *key, TlTime fallback);

/* The position of the key's text in choices, which is NULL-terminated. */
int tl_settings_choice(TlSettings *settings, const char *key, const char *const *choices, int fallback);

/* An array of strings, or one string. NULL when absent; the caller frees it. */
GStrv tl_settings_strings(TlSettings *settings, const char *key);
