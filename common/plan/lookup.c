#include "common/plan/lookup.h"

#include "common/plan/identity.h"

enum {
    PROBLEMS_SHOWN = 5
};

/* Stands between the parts of a key. No UTF-8 holds it. */
#define SEPARATOR '\xff'

typedef struct {
    TlLookup *lookup;
    const TlLookupColumns *columns;
    const TlCsvLayout *layout;
    TlProblems *problems;
    guint problem_count;
    GString *key;
    GArray *groups; /* guint32, by row in file order. */
    GArray *cells;  /* TlValue, likewise. */
} Loader;

static void
report_row(Loader *self, const TlCsvRow *row, char *message)
{
    if (self->problem_count++ < PROBLEMS_SHOWN)
        tl_problem(self->problems, self->columns->path, "%s:%" G_GUINT64_FORMAT ": %s", self->columns->file, row->line,
                   message);
    g_free(message);
}

static gboolean
is_missing(const Loader *self, TlText cell)
{
    for (const char *const *missing = self->columns->missing; missing != NULL && *missing != NULL; missing++)
        if (tl_text_equal(cell, tl_text(*missing)))
            return TRUE;
    return FALSE;
}

static gboolean
convert_cell(const Loader *self, TlText cell, TlType type, TlValue *value)
{
    const TlLookupColumns *columns = self->columns;
    TlTime time;
    gboolean zoned;
    if (!tl_type_is_time(type) || columns->time_format == NULL ||
        !tl_date_pattern_parse(columns->time_format, cell, &time, &zoned))
        return tl_csv_convert(self->layout, cell, type, columns->zone, self->lookup->arena, value);
    TlTime later;
    if (!zoned && type == TL_TIMESTAMP)
        tl_zone_resolve(columns->zone, time, &time, &later);
    *value = tl_timestamp(time);
    return tl_value_convert(value, type, columns->zone, self->lookup->arena);
}

static TlValue
read_result(Loader *self, const TlCsvRow *row, guint result)
{
    guint column = self->columns->results[result];
    TlType type = self->columns->types[result];
    TlText cell = row->cells[column];
    TlValue value;
    if (is_missing(self, cell))
        return TL_NULL_VALUE;
    if (convert_cell(self, cell, type, &value))
        return tl_value_keep(value, self->lookup->arena);
    report_row(self, row,
               g_strdup_printf("\"%.*s\" in the column %s is no %s; correct it, %sor list it under \"missing\"",
                               TL_TEXT_ARGS(cell), self->layout->columns[column], tl_type_name(type),
                               tl_type_is_time(type) ? "give a \"time_format\" such as \"dd/MM/yyyy\", " : ""));
    return TL_NULL_VALUE;
}

static void
add_row(Loader *self, const TlCsvRow *row)
{
    const TlLookupColumns *columns = self->columns;
    g_string_truncate(self->key, 0);
    for (guint i = 0; i < columns->key_count; i++) {
        TlText cell = row->cells[columns->keys[i]];
        if (is_missing(self, cell))
            return;
        if (i > 0)
            g_string_append_c(self->key, SEPARATOR);
        tl_string_append(self->key, cell.data, cell.length);
    }
    guint32 group = tl_names_add(self->lookup->keys, (TlText){self->key->str, self->key->len});
    g_array_append_val(self->groups, group);
    for (guint result = 0; result < columns->result_count; result++) {
        TlValue value = read_result(self, row, result);
        g_array_append_val(self->cells, value);
    }
}

static void
read_rows(Loader *self, TlCsvReader *reader)
{
    TlCsvRow row;
    while (tl_csv_reader_next(reader, &row)) {
        if (self->groups->len == TL_LOOKUP_ROWS_MAX) {
            tl_problem(self->problems, self->columns->path, "%s has more rows than the limit of 10 million",
                       self->columns->file);
            break;
        }
        if (row.problem != NULL)
            report_row(self, &row, g_strdup(row.problem));
        else
            add_row(self, &row);
    }
    if (self->problem_count > PROBLEMS_SHOWN)
        tl_problem(self->problems, self->columns->path, "%s has %u more such problems", self->columns->file,
                   self->problem_count - PROBLEMS_SHOWN);
}

/* A counting sort, which keeps file order within a group. */
static void
sort_by_group(TlLookup *lookup, const GArray *groups, const TlValue *cells)
{
    guint32 group_count = tl_names_count(lookup->keys);
    size_t width = lookup->result_count;
    guint32 *next = g_new0(guint32, group_count + 2);
    for (guint row = 0; row < groups->len; row++)
        next[g_array_index(groups, guint32, row) + 2]++;
    for (guint32 group = 0; group < group_count; group++)
        next[group + 2] += next[group + 1];
    lookup->cells = g_new(TlValue, groups->len * width + 1);
    for (guint row = 0; row < groups->len; row++) {
        size_t place = next[g_array_index(groups, guint32, row) + 1]++;
        for (size_t result = 0; result < width; result++)
            lookup->cells[place * width + result] = cells[row * width + result];
    }
    lookup->starts = next;
}

/* Whether seen lacked this row of this group, going by the chosen results, or by all when that is NULL. */
static gboolean
is_new(const TlLookup *lookup, guint32 group, guint32 row, const gboolean *chosen, TlIdentities *seen)
{
    tl_identities_add_part(seen, tl_int64(group));
    for (guint result = 0; result < lookup->result_count; result++)
        if (chosen == NULL || chosen[result])
            tl_identities_add_part(seen, lookup->cells[(size_t)row * lookup->result_count + result]);
    return tl_identities_is_new(seen);
}

static void
drop_repeats(TlLookup *lookup)
{
    g_auto(TlIdentities) seen = tl_identities_new();
    guint32 group_count = tl_names_count(lookup->keys);
    size_t width = lookup->result_count;
    guint32 kept = 0;
    for (guint32 group = 0; group < group_count; group++) {
        guint32 first = lookup->starts[group];
        guint32 end = lookup->starts[group + 1];
        lookup->starts[group] = kept;
        for (guint32 row = first; row < end; row++)
            if (end - first == 1 || is_new(lookup, group, row, NULL, &seen))
                memmove(&lookup->cells[kept++ * width], &lookup->cells[row * width], width * sizeof(TlValue));
        lookup->largest = MAX(lookup->largest, kept - lookup->starts[group]);
    }
    lookup->starts[group_count] = kept;
}

TlLookup *
tl_lookup_load(TlCsvReader *reader, const TlLookupColumns *columns, TlProblems *problems)
{
    TlLookup *lookup = g_new(TlLookup, 1);
    *lookup = (TlLookup){.file = columns->file,
                         .key_count = columns->key_count,
                         .result_count = columns->result_count,
                         .keys = tl_names_new(FALSE),
                         .arena = tl_arena_new()};
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(TlValue));
    Loader loader = {lookup, columns, tl_csv_reader_layout(reader), problems, 0, key, groups, cells};
    read_rows(&loader, reader);
    sort_by_group(lookup, groups, (const TlValue *)(void *)cells->data);
    drop_repeats(lookup);
    return lookup;
}

void
tl_lookup_free(TlLookup *lookup)
{
    tl_names_free(lookup->keys);
    g_free(lookup->starts);
    g_free(lookup->cells);
    tl_arena_free(lookup->arena);
    g_free(lookup);
}

void
tl_lookup_find(const TlLookup *lookup, const TlValue *const *keys, size_t count, guint32 *groups)
{
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t row = 0; row < count; row++) {
        key->len = 0;
        guint part = 0;
        for (; part < lookup->key_count && !tl_is_null(keys[part][row]); part++) {
            if (part > 0)
                g_string_append_c(key, SEPARATOR);
            tl_value_append(key, keys[part][row]);
        }
        groups[row] = part == lookup->key_count ? tl_names_find(lookup->keys, (TlText){key->str, key->len}) : TL_NONE;
    }
}

void
tl_lookup_gather(const TlLookup *lookup, guint result, const guint32 *rows, size_t count, TlValue *values)
{
    const TlValue *cells = lookup->cells + result;
    size_t width = lookup->result_count;
    for (size_t i = 0; i < count; i++)
        values[i] = rows[i] != TL_NONE ? cells[rows[i] * width] : TL_NULL_VALUE;
}

gboolean
tl_lookup_tells_apart(const TlLookup *lookup, const gboolean *chosen)
{
    g_auto(TlIdentities) seen = tl_identities_new();
    for (guint32 group = 0; group < tl_names_count(lookup->keys); group++) {
        guint32 first = lookup->starts[group];
        guint32 end = lookup->starts[group + 1];
        for (guint32 row = first; end - first > 1 && row < end; row++)
            if (!is_new(lookup, group, row, chosen, &seen))
                return FALSE;
    }
    return TRUE;
}

char *
tl_lookup_key_text(const TlLookup *lookup, guint32 group)
{
    TlText key = tl_names_get(lookup->keys, group);
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < key.length; i++) {
        if (key.data[i] == SEPARATOR)
            g_string_append(out, ", ");
        else
            g_string_append_c(out, key.data[i]);
    }
    return g_string_free(out, FALSE);
}

const TlDataType *
tl_data_type_find(TlValue cell)
{
    static const TlDataType types[] = {
        {"number", TL_DOUBLE, FALSE},       {"string", TL_STRING, FALSE},       {"boolean", TL_BOOLEAN, FALSE},
        {"array<number>", TL_DOUBLE, TRUE}, {"array<string>", TL_STRING, TRUE},
    };
    for (guint i = 0; cell.type == TL_STRING && i < G_N_ELEMENTS(types); i++)
        if (tl_text_equal_fold(tl_value_text(cell), tl_text(types[i].name)))
            return &types[i];
    return NULL;
}
