/* The parse_gps step. Text that is no location gives nulls of bad quality, as a failed change_type does. */
#include "common/engine/flow.h"
#include "common/engine/gps.h"

gboolean
tl_step_parse_gps(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    const TlValue *values = tl_sheet_run(sheet, &step->term);
    TlValue *parts[3];
    for (guint i = 0; i < G_N_ELEMENTS(parts); i++)
        parts[i] = tl_sheet_repeat(sheet, TL_NULL_VALUE);
    for (size_t row = 0; row < sheet->count; row++) {
        TlLocation location;
        if (!tl_type_is_text(values[row].type) || !tl_location_parse(tl_value_text(values[row]), &location))
            continue;
        const double numbers[] = {location.latitude, location.longitude, location.altitude};
        for (guint i = 0; i < G_N_ELEMENTS(parts); i++) {
            parts[i][row] = tl_double(numbers[i]);
            parts[i][row].quality = MAX(parts[i][row].quality, values[row].quality);
        }
    }
    guint position = tl_sheet_vacate(sheet, step->column);
    for (guint i = 0; i < step->count && i < G_N_ELEMENTS(parts); i++) {
        guint before = sheet->column_count;
        tl_sheet_put(sheet, position, (TlSheetColumn){.name = step->names[i], .type = TL_DOUBLE, .values = parts[i]});
        position += sheet->column_count - before;
    }
    return tl_flow_on(evaluator, step, sheet, error);
}
