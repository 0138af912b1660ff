#include "common/run/point_batch.h"

void
tl_point_batch_init(TlPointBatch *batch, const TlPlan *plan, const TlSchema *schema)
{
    *batch = (TlPointBatch){plan, tl_arena_new(), {.schema = schema}, g_string_new(NULL), g_string_new(NULL)};
}

void
tl_point_batch_clear(TlPointBatch *batch)
{
    tl_arena_free(batch->arena);
    g_string_free(batch->place, TRUE);
    g_string_free(batch->original, TRUE);
}

void
tl_point_batch_start(TlPointBatch *batch, size_t room)
{
    const TlSchema *schema = batch->rows.schema;
    tl_arena_reset(batch->arena);
    batch->rows = (TlRows){.schema = schema,
                           .cells = tl_arena_array(batch->arena, TlValue *, schema->count),
                           .matches = tl_arena_array(batch->arena, guint32, room)};
    for (guint column = 0; column < schema->count; column++)
        batch->rows.cells[column] = tl_arena_array(batch->arena, TlValue, room);
}

void
tl_point_batch_add(TlPointBatch *batch, TlText name, const char *property, TlValue time, TlValue value)
{
    TlRows *rows = &batch->rows;
    TlType type = batch->plan->source->value_type;
    if ((type != TL_NULL && !tl_value_convert(&value, type, batch->plan->zone, batch->arena)) || tl_is_null(value))
        value = TL_NULL_VALUE;
    size_t row = rows->count++;
    guint column = 0;
    rows->matches[row] = (guint32)row;
    rows->cells[column++][row] = tl_string(name);
    if (property != NULL)
        rows->cells[column++][row] = tl_string(tl_text(property));
    rows->cells[column++][row] = time;
    rows->cells[column++][row] = tl_value_keep(value, batch->arena);
    rows->cells[column][row] = tl_string(tl_text(tl_quality_name(value.quality)));
}

void
tl_point_batch_describe(void *user, guint32 row, const char **place, TlText *original)
{
    TlPointBatch *batch = user;
    guint time_column = batch->rows.schema->count - 3;
    g_string_truncate(batch->place, 0);
    for (guint column = 0; column <= time_column; column++) {
        g_string_append(batch->place, column == 0 ? "" : column == time_column ? " at " : "|");
        tl_value_append(batch->place, batch->rows.cells[column][row]);
    }
    tl_value_append(g_string_truncate(batch->original, 0), batch->rows.cells[time_column + 1][row]);
    *place = batch->place->str;
    *original = (TlText){batch->original->str, batch->original->len};
}
