/* lookup.h: a lookup file, indexed by its key. Read-only once loaded.
 *
 * The rows that share a key are a group, and lie together in file order. */
#pragma once

#include "common/base/names.h"
#include "common/base/time_text.h"
#include "common/codec/csv_reader.h"

enum {
    TL_LOOKUP_ROWS_MAX = 10 * 1000 * 1000
};

typedef struct {
    const char *file;
    const char *path; /* Of the step, for problems. */
    const TlZone *zone;
    const TlDatePattern *time_format; /* For dates and timestamps; NULL for the usual spellings. */
    const char *const *missing;       /* The cells that mean null, NULL-terminated; or NULL. */
    const guint *keys;                /* Columns of the file. */
    guint key_count;
    const guint *results;
    const TlType *types; /* By result. */
    guint result_count;
} TlLookupColumns;

typedef struct {
    const char *file;
    guint key_count, result_count;
    TlNames *keys;   /* Numbers the groups. */
    guint32 *starts; /* By group, and one more: its first row. */
    TlValue *cells;  /* [row * result_count + result] */
    guint32 largest; /* The rows of the largest group. */
    TlArena *arena;
} TlLookup;

/* Reads the rest of reader. Never NULL, though it may add to problems' errors. */
TlLookup *tl_lookup_load(TlCsvReader *reader, const TlLookupColumns *columns, TlProblems *problems);
void tl_lookup_free(TlLookup *lookup);

/* Sets groups[i] to the group whose key is keys[0][i], keys[1][i]..., or to TL_NONE. */
void tl_lookup_find(const TlLookup *lookup, const TlValue *const *keys, size_t count, guint32 *groups);

/* Sets values[i] to a result of rows[i], or to null for TL_NONE. */
void tl_lookup_gather(const TlLookup *lookup, guint result, const guint32 *rows, size_t count, TlValue *values);

/* Whether the rows of every group differ in the results that are chosen, by result. */
gboolean tl_lookup_tells_apart(const TlLookup *lookup, const gboolean *chosen);

/* A group's key for people to read. The caller frees it. */
char *tl_lookup_key_text(const TlLookup *lookup, guint32 group);

/* What a dataType cell makes of the column that a lookup collects. */
typedef struct {
    const char *name;
    TlType type; /* TL_DOUBLE stands for any number. */
    gboolean array;
} TlDataType;

const TlDataType *tl_data_type_find(TlValue cell); /* NULL if it names none. */
