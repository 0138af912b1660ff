/* compile_steps.h: reads "steps" into the plan, and keeps the scope as each step leaves it. */
#pragma once

#include "common/plan/compiler.h"
#include "common/plan/steps.h"

void tl_compile_steps(TlCompiler *compiler, json_t *steps);

void tl_compile_lookup(TlCompiler *compiler, TlSettings *settings, TlStep *step);

/* Makes room for the columns that a step makes or lists. */
void tl_step_allocate(TlCompiler *compiler, TlStep *step, guint count);

/* Reads the column that key names into the step's column and term. */
void tl_step_read_column(TlCompiler *compiler, TlSettings *settings, const char *key, TlStep *step);
