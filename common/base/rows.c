#include "common/base/rows.h"

static TlRows
allocate_like(const TlRows *rows, size_t count, TlArena *arena)
{
    TlRows result = {
        .schema = rows->schema,
        .count = count,
        .cells = tl_arena_array(arena, TlValue *, rows->schema->count),
        .times = rows->times != NULL ? tl_arena_array(arena, TlTime, count) : NULL,
        .matches = rows->matches != NULL ? tl_arena_array(arena, guint32, count) : NULL,
        .targets = rows->targets != NULL ? tl_arena_array(arena, TlValue, count) : NULL,
    };
    for (guint column = 0; column < rows->schema->count; column++)
        result.cells[column] = tl_arena_array(arena, TlValue, count);
    return result;
}

TlRows
tl_rows_select(const TlRows *rows, const guint32 *chosen, size_t count, TlArena *arena)
{
    TlRows result = allocate_like(rows, count, arena);
    for (guint column = 0; column < rows->schema->count; column++)
        for (size_t i = 0; i < count; i++)
            result.cells[column][i] = rows->cells[column][chosen[i]];
    for (size_t i = 0; i < count; i++) {
        if (rows->times != NULL)
            result.times[i] = rows->times[chosen[i]];
        if (rows->matches != NULL)
            result.matches[i] = rows->matches[chosen[i]];
        if (rows->targets != NULL)
            result.targets[i] = rows->targets[chosen[i]];
    }
    return result;
}

void
tl_cells_keep(TlValue *to, const TlValue *from, size_t count, TlArena *texts)
{
    for (size_t row = 0; row < count; row++) {
        to[row] = from[row];
        if (!tl_type_is_text(from[row].type))
            continue;
        gboolean repeats = row > 0 && from[row - 1].type == from[row].type && from[row - 1].text == from[row].text &&
                           from[row - 1].length == from[row].length;
        to[row].text = repeats ? to[row - 1].text : tl_arena_copy(texts, from[row].text, from[row].length);
    }
}

TlRows
tl_rows_keep(const TlRows *rows, TlArena *arena)
{
    TlRows result = allocate_like(rows, rows->count, arena);
    for (guint column = 0; column < rows->schema->count; column++)
        tl_cells_keep(result.cells[column], rows->cells[column], rows->count, arena);
    if (rows->times != NULL)
        memcpy(result.times, rows->times, rows->count * sizeof *rows->times);
    if (rows->matches != NULL)
        memcpy(result.matches, rows->matches, rows->count * sizeof *rows->matches);
    if (rows->targets != NULL)
        tl_cells_keep(result.targets, rows->targets, rows->count, arena);
    return result;
}

const TlSchema *
tl_schema_keep(const TlSchema *schema, TlArena *arena)
{
    TlColumn *columns = tl_arena_array(arena, TlColumn, schema->count);
    for (guint i = 0; i < schema->count; i++) {
        columns[i] = schema->columns[i];
        columns[i].name = tl_arena_copy(arena, columns[i].name, strlen(columns[i].name));
    }
    TlSchema *kept = tl_arena_array(arena, TlSchema, 1);
    *kept = (TlSchema){columns, schema->count, schema->document};
    return kept;
}
