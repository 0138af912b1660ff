/* names.h: numbers distinct names from 0, and finds them fast. Any thread may search while none adds. */
#pragma once

#include "common/base/text.h"

#define TL_NONE G_MAXUINT32

/* For sorting and searching arrays of guint32. */
static inline int
tl_number_compare(const void *a, const void *b)
{
    return (*(const guint32 *)a > *(const guint32 *)b) - (*(const guint32 *)a < *(const guint32 *)b);
}

typedef struct TlNames TlNames;

/* With fold_case, a search ignores ASCII case, except among names that differ only so. */
TlNames *tl_names_new(gboolean fold_case);
void tl_names_free(TlNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlNames, tl_names_free)

/* Copies name, which may hold any bytes, unless that exact name is there already. Returns its number. */
guint32 tl_names_add(TlNames *names, TlText name);
guint32 tl_names_find(const TlNames *names, TlText name); /* TL_NONE if absent. */

/* The same for a few hundred at a time, which is much faster once the names outgrow the cache. */
void tl_names_add_all(TlNames *names, const TlText *texts, size_t count, guint32 *numbers);
void tl_names_find_all(const TlNames *names, const TlText *texts, size_t count, guint32 *numbers);

/* Makes room for count names in all, in one step. */
void tl_names_reserve(TlNames *names, size_t count);

TlText tl_names_get(const TlNames *names, guint32 number);  /* NUL-terminated, and lives as long as names. */
void tl_names_require_case(TlNames *names, guint32 number); /* From now on, only its exact spelling finds it. */
guint32 tl_names_count(const TlNames *names);
