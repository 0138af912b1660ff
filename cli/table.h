/* table.h: users' text on a terminal, in aligned columns and with its control characters made harmless. */
#pragma once

#include <jansson.h>

#include "common/base/text.h"

typedef struct TlTable TlTable;

/* headings is NULL-terminated, and has at least one. */
TlTable *tl_table_new(const char *const *headings);

/* Cells fill the rows from left to right. */
void tl_table_add(TlTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void tl_table_add_json(TlTable *table, const json_t *value); /* Null and NULL show as "-". */

/* Prints it to standard output, and frees it. */
void tl_table_print(TlTable *table);

/* Prints a table with a row for each of objects, and a column for each of keys. */
void tl_print_objects(const json_t *objects, const char *const *headings, const char *const *keys);

/* Prints a line to standard output. */
void tl_print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same to standard error. */
void tl_print_message(const char *format, ...) G_GNUC_PRINTF(1, 2);
