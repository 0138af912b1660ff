/* schedule.h: when a scheduled task is due. Read-only once parsed. */
#pragma once

#include "common/base/settings.h"

typedef struct TlSchedule TlSchedule;

/* json is a task's "schedule": {"every": "15m"} or {"cron": "0 6 * * mon-fri"}. NULL if it added to problems' errors.
 */
TlSchedule *tl_schedule_parse(json_t *json, const TlZone *zone, TlProblems *problems);
void tl_schedule_free(TlSchedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlSchedule, tl_schedule_free)

/* The first due time after time. A run is due, or was missed, when this of the last run's start is not in the future.
 * A local time that the clocks skip moves forward. One that occurs twice is due once, unless every hour is due. */
TlTime tl_schedule_next(const TlSchedule *schedule, TlTime time);
