#include "cli/table.h"

#include <stdio.h>

struct TlTable {
    guint column_count;
    GPtrArray *cells;
};

static char *format_safely(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);

static char *
format_safely(const char *format, va_list arguments)
{
    g_autofree char *bytes = g_strdup_vprintf(format, arguments);
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    GString *safe = g_string_new(NULL);
    for (const char *c = text; *c != '\0'; c = g_utf8_next_char(c))
        g_string_append_unichar(safe, g_unichar_iscntrl(g_utf8_get_char(c)) ? ' ' : g_utf8_get_char(c));
    return g_string_free(safe, FALSE);
}

static size_t
width_of(const char *text)
{
    size_t width = 0;
    for (; *text != '\0'; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(c) ? 0 : 1 + (size_t)g_unichar_iswide(c);
    }
    return width;
}

TlTable *
tl_table_new(const char *const *headings)
{
    g_assert(headings[0] != NULL);
    TlTable *table = g_new0(TlTable, 1);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    for (; headings[table->column_count] != NULL; table->column_count++)
        tl_table_add(table, "%s", headings[table->column_count]);
    return table;
}

void
tl_table_add(TlTable *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(table->cells, format_safely(format, arguments));
    va_end(arguments);
}

void
tl_table_add_json(TlTable *table, const json_t *value)
{
    if (value == NULL || json_is_null(value) || json_is_string(value)) {
        tl_table_add(table, "%s", json_is_string(value) ? json_string_value(value) : "-");
        return;
    }
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    tl_table_add(table, "%s", text);
    free(text);
}

void
tl_table_print(TlTable *table)
{
    g_autofree size_t *widths = g_new0(size_t, table->column_count + 1);
    for (guint i = 0; i < table->cells->len; i++)
        widths[i % table->column_count] = MAX(widths[i % table->column_count], width_of(table->cells->pdata[i]));
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < table->cells->len; i++) {
        const char *cell = table->cells->pdata[i];
        g_string_append_printf(line, "%s%*s", cell, (int)(widths[i % table->column_count] - width_of(cell) + 2), "");
        if ((i + 1) % table->column_count == 0) {
            puts(g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
    g_ptr_array_unref(table->cells);
    g_free(table);
}

void
tl_print_objects(const json_t *objects, const char *const *headings, const char *const *keys)
{
    TlTable *table = tl_table_new(headings);
    for (size_t i = 0; i < json_array_size(objects); i++)
        for (const char *const *key = keys; *key != NULL; key++)
            tl_table_add_json(table, json_object_get(json_array_get(objects, i), *key));
    tl_table_print(table);
}

void
tl_print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = format_safely(format, arguments);
    va_end(arguments);
    puts(line);
}

void
tl_print_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = format_safely(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\n", line);
}
