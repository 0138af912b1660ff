/* bundle.h: a task with the files that it names, complete enough to compile on any machine. */
#pragma once

#include "common/base/settings.h"

typedef struct {
    json_t *task;      /* With its parameters filled in, and the zone "local" named. */
    GHashTable *files; /* The model and the lookups: the name in the task to its GBytes. */
    char *folder;      /* What other paths in the task are relative to; NULL away from the task's file. */
    TlTime now;        /* The run's start, or when the version was applied. */
} TlBundle;

/* settings are "name=value" overrides of parameters, or NULL. NULL if it added to problems' errors. */
TlBundle *tl_bundle_load(const char *path, const char *const *settings, TlTime now, TlProblems *problems);

/* The same for a task in memory. Takes a reference to files, and reads nothing from disk. */
TlBundle *tl_bundle_new(json_t *task, GHashTable *files, const char *const *settings, TlTime now, TlProblems *problems);

/* Bundles are counted references, safe on any thread. */
TlBundle *tl_bundle_ref(TlBundle *bundle);
void tl_bundle_unref(TlBundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlBundle, tl_bundle_unref)
