/* postgres_sql.h: the text of the statements that write rows and define tables. The caller frees each. */
#pragma once

#include "common/sink/postgres_layout.h"

char *tl_pg_sql_copy(const TlPgLayout *layout);
char *tl_pg_sql_merge(const TlPgLayout *layout, const TlPgShape *shape);

/* The unique index that the layout's table lacks. */
char *tl_pg_sql_unique_index(const TlPgLayout *layout);

char *tl_pg_sql_create(const TlPgShape *shape, const TlPostgresTable *table);

/* Adds the columns that paired lacks, and with indexes those that the shape asks for. "" if there is nothing to add. */
char *tl_pg_sql_extend(const TlPgShape *shape, const TlPostgresTable *table, const TlPostgresColumn *const *paired,
                       gboolean indexes);

/* Whether the table must have this column for the shape: one that holds only nulls of no type can wait. */
gboolean tl_pg_needs_column(const TlPgShape *shape, guint column);
