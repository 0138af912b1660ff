/* source_trial.h: reads a source on this thread, for the commands that run no task. */
#pragma once

#include "common/source/source.h"

/* The plan of a task that only reads source, which this takes. The error lists what is wrong with it. */
TlPlan *tl_trial_plan(json_t *source, GError **error);

/* Gives the source to to, piece by piece, until it ends or *stop is set. input is as in TlSourceOptions. */
gboolean tl_trial_read(const TlPlan *plan, const TlConfig *config, const char *input, const TlDecodeTo *to,
                       const gint *stop, GError **error);
