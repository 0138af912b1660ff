/* Any cron text is refused, or comes due after any time. */
#include "common/plan/schedule.h"

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autoptr(json_t) json = json_pack("{s:s%}", "cron", size > 0 ? (const char *)data : "", size);
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlSchedule) schedule = tl_schedule_parse(json, tl_zone_find("Europe/Berlin"), problems);
    g_assert((schedule == NULL) == (problems->errors->len > 0));
    if (schedule != NULL) {
        TlTime time = (TlTime)(tl_text_hash((TlText){(const char *)data, size}) % (40000 * TL_DAY));
        TlTime next = tl_schedule_next(schedule, time);
        g_assert(next > time && next < TL_TIME_MAX);
    }
    return 0;
}
