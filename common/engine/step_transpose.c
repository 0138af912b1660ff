/* The transpose step: holds every group of rows until the input ends, then gives a row for each. */
#include "common/base/error.h"
#include "common/engine/flow.h"
#include "common/plan/identity.h"

enum {
    BATCH = 1024
};

/* Columns that grow by group. A group that one has not reached has no cell in it. */
typedef struct {
    TlNames *names;
    GPtrArray *cells; /* By name, a GArray of TlValue. */
} Growing;

typedef struct {
    TlIdentities groups;
    Growing others, pivots;
    TlArena *arena;
    /* While rows are given. */
    const TlStep *step;
    size_t first_row;
    char place[64];
} Table;

static Growing
new_growing(void)
{
    return (Growing){tl_names_new(FALSE), g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
}

static void
free_table(void *data)
{
    Table *table = data;
    tl_identities_clear(&table->groups);
    tl_names_free(table->others.names);
    tl_names_free(table->pivots.names);
    g_ptr_array_unref(table->others.cells);
    g_ptr_array_unref(table->pivots.cells);
    tl_arena_free(table->arena);
    g_free(table);
}

static guint32
column_named(Growing *growing, TlText name)
{
    guint32 number = tl_names_add(growing->names, name);
    if (number == growing->cells->len)
        g_ptr_array_add(growing->cells, g_array_new(FALSE, FALSE, sizeof(TlValue)));
    return number;
}

static void
set_cell(Table *table, Growing *growing, guint32 column, guint32 group, TlValue value)
{
    GArray *cells = g_ptr_array_index(growing->cells, column);
    while (cells->len <= group)
        g_array_append_vals(cells, &TL_NULL_VALUE, 1);
    g_array_index(cells, TlValue, group) = tl_is_null(value) ? TL_NULL_VALUE : tl_value_keep(value, table->arena);
}

static TlValue
get_cell(const GArray *cells, guint32 group)
{
    return group < cells->len ? g_array_index(cells, TlValue, group) : TL_NULL_VALUE;
}

/* others has the sheet's values for each of the table's other columns, or NULL where it lacks one. */
static guint32
find_group(Table *table, const TlValue *const *others, size_t row)
{
    guint count = table->others.cells->len;
    for (guint i = 0; i < count; i++) {
        if (others[i] != NULL && !tl_is_null(others[i][row])) {
            tl_identities_add_part(&table->groups, tl_int64(i));
            tl_identities_add_part(&table->groups, others[i][row]);
        }
    }
    guint32 fresh = tl_names_count(table->groups.seen);
    guint32 group = tl_identities_number(&table->groups);
    for (guint i = 0; group == fresh && i < count; i++)
        if (others[i] != NULL)
            set_cell(table, &table->others, i, group, others[i][row]);
    return group;
}

static const TlValue **
list_others(Table *table, const TlStep *step, const TlSheet *sheet)
{
    size_t most = table->others.cells->len + sheet->column_count;
    const TlValue **others = memset(tl_arena_array(sheet->arena, const TlValue *, most), 0, most * sizeof *others);
    for (const TlSheetColumn *column = sheet->columns; column < sheet->columns + sheet->column_count; column++)
        if (g_ascii_strcasecmp(column->name, step->column) != 0 &&
            g_ascii_strcasecmp(column->name, step->transpose.values) != 0)
            others[column_named(&table->others, tl_text(column->name))] = column->values;
    return others;
}

typedef struct {
    const GArray *cells;
    int direction;
} Order;

static int
compare_groups(const void *a, const void *b, void *user)
{
    const Order *order = user;
    return order->direction *
           tl_value_compare(get_cell(order->cells, *(const guint32 *)a), get_cell(order->cells, *(const guint32 *)b));
}

static int
compare_names(const void *a, const void *b, void *names)
{
    return strcmp(tl_names_get(names, *(const guint32 *)a).data, tl_names_get(names, *(const guint32 *)b).data);
}

static GArray *
count_up(guint32 count)
{
    GArray *numbers = g_array_sized_new(FALSE, FALSE, sizeof(guint32), count);
    for (guint32 i = 0; i < count; i++)
        g_array_append_val(numbers, i);
    return numbers;
}

static GArray *
order_groups(const Table *table, const TlStep *step)
{
    GArray *groups = count_up(tl_names_count(table->groups.seen));
    for (guint32 i = 0; step->transpose.sort != NULL && i < table->others.cells->len; i++) {
        if (tl_text_equal_fold(tl_names_get(table->others.names, i), tl_text(step->transpose.sort))) {
            Order order = {g_ptr_array_index(table->others.cells, i), step->transpose.descending ? -1 : 1};
            g_array_sort_with_data(groups, compare_groups, &order);
            break;
        }
    }
    return groups;
}

/* Sorting by the pivot orders the columns that it makes. */
static GArray *
order_pivots(const Table *table, const TlStep *step)
{
    GArray *pivots = count_up(table->pivots.cells->len);
    if (step->transpose.sort == NULL || g_ascii_strcasecmp(step->transpose.sort, step->column) != 0)
        return pivots;
    g_array_sort_with_data(pivots, compare_names, table->pivots.names);
    for (guint i = 0; step->transpose.descending && i < pivots->len / 2; i++) {
        guint32 first = g_array_index(pivots, guint32, i);
        g_array_index(pivots, guint32, i) = g_array_index(pivots, guint32, pivots->len - 1 - i);
        g_array_index(pivots, guint32, pivots->len - 1 - i) = first;
    }
    return pivots;
}

/* The one type of a column's cells, or TL_NULL. */
static TlType
common_type(const GArray *cells)
{
    TlType type = TL_NULL;
    for (guint i = 0; i < cells->len; i++) {
        TlType own = g_array_index(cells, TlValue, i).type;
        if (own != TL_NULL && type != TL_NULL && own != type)
            return TL_NULL;
        type = MAX(type, own);
    }
    return type;
}

typedef struct {
    const char *name;
    TlType type;
    const GArray *cells;
} Finished;

static void
add_finished(GArray *columns, const Growing *growing, guint32 number)
{
    const GArray *cells = g_ptr_array_index(growing->cells, number);
    Finished column = {tl_names_get(growing->names, number).data, common_type(cells), cells};
    g_array_append_val(columns, column);
}

static void
describe_row(void *user, guint32 row, const char **place, TlText *original)
{
    Table *table = user;
    g_snprintf(table->place, sizeof table->place, "row %zu of %s", table->first_row + row + 1, table->step->path);
    *place = table->place;
    *original = tl_text("");
}

static gboolean
give_batch(TlEvaluator *evaluator, Table *table, const GArray *columns, const GArray *groups, GError **error)
{
    tl_arena_reset(evaluator->arena);
    TlSheet sheet = tl_sheet_new(evaluator->plan, MIN(groups->len - table->first_row, BATCH), evaluator->arena);
    sheet.origins = &(TlOrigins){describe_row, table};
    for (guint i = 0; i < columns->len; i++) {
        const Finished *column = &g_array_index(columns, Finished, i);
        TlValue *values = tl_arena_array(sheet.arena, TlValue, sheet.count);
        for (size_t row = 0; row < sheet.count; row++)
            values[row] = get_cell(column->cells, g_array_index(groups, guint32, table->first_row + row));
        tl_sheet_put(&sheet, i, (TlSheetColumn){.name = column->name, .type = column->type, .values = values});
    }
    return tl_flow_on(evaluator, table->step, &sheet, error);
}

static gboolean
finish(TlEvaluator *evaluator, const TlStep *step, GError **error)
{
    Table *table = tl_flow_state(evaluator, step)->held;
    g_autoptr(GArray) groups = order_groups(table, step);
    g_autoptr(GArray) pivots = order_pivots(table, step);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(Finished));
    for (guint32 i = 0; i < table->others.cells->len; i++)
        add_finished(columns, &table->others, i);
    for (guint i = 0; i < pivots->len; i++) {
        TlText name = tl_names_get(table->pivots.names, g_array_index(pivots, guint32, i));
        if (tl_names_find(table->others.names, name) != TL_NONE)
            return tl_fail(error, TL_ERROR_FATAL,
                           "%s: %s has the value \"%s\", which is a column's name; rename that column first",
                           step->path, step->column, name.data);
        add_finished(columns, &table->pivots, g_array_index(pivots, guint32, i));
    }
    table->step = step;
    for (table->first_row = 0; table->first_row < groups->len; table->first_row += BATCH)
        if (!give_batch(evaluator, table, columns, groups, error))
            return FALSE;
    return TRUE;
}

static Table *
held_table(TlStepState *state)
{
    if (state->held == NULL) {
        Table table = {
            .groups = tl_identities_new(), .others = new_growing(), .pivots = new_growing(), .arena = tl_arena_new()};
        state->held = g_memdup2(&table, sizeof table);
        state->finish = finish;
        state->free_held = free_table;
    }
    return state->held;
}

gboolean
tl_step_transpose(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    Table *table = held_table(tl_flow_state(evaluator, step));
    const TlValue *pivots = tl_sheet_run(sheet, &step->term);
    const TlValue *cells = tl_sheet_run(sheet, &step->transpose.cells);
    const TlValue **others = list_others(table, step, sheet);
    for (size_t row = 0; row < sheet->count; row++) {
        char buffer[TL_VALUE_TEXT_MAX];
        TlText name = tl_value_show(pivots[row], buffer);
        if (name.length == 0 || memchr(name.data, '\0', name.length) != NULL) {
            tl_sheet_reject(sheet, row, &evaluator->receiver->rejects, "bad_pivot",
                            "%s is %s, which cannot name a column; filter such rows out before %s", step->column,
                            tl_sheet_quote(sheet, pivots[row]), step->path);
            continue;
        }
        guint32 column = column_named(&table->pivots, name);
        if (table->pivots.cells->len + table->others.cells->len > TL_COLUMNS_MAX)
            return tl_fail(error, TL_ERROR_FATAL,
                           "%s: %s has so many values that they pass the limit of %d columns; filter the rows first",
                           step->path, step->column, TL_COLUMNS_MAX);
        set_cell(table, &table->pivots, column, find_group(table, others, row), cells[row]);
    }
    return TRUE;
}
