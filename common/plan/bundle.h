/* bundle.h: a task with the files that it names, complete enough to compile on any machine. */
#pragma once

#include "common/base/settings.h"

typedef struct {
    json_t *task;       /* With its parameters filled in, and the zone "local" named. */
    GHashTable *files;  /* The model and the lookups: the name in the task to its GBytes. */
    char *folder;       /* What other paths in the task are relative to; NULL away from the task's file. */
    TlTime now;         /* The run's start, or when the version was applied. */
    GHashTable *unread; /* The name of a file that could not be read to the reason; or NULL. */
} TlBundle;

/* settings are "name=value" overrides of parameters, or NULL. NULL if it added to problems' errors. */
TlBundle *tl_bundle_load(const char *path, const char *const *settings, TlTime now, TlProblems *problems);

/* The same for a task in memory. Takes a reference to files, and reads nothing from disk. */
TlBundle *tl_bundle_new(json_t *task, GHashTable *files, const char *const *settings, TlTime now, TlProblems *problems);

/* Rebuilds a bundle from the task and files of another, whose parameters are already filled in. References both. */
TlBundle *tl_bundle_restore(json_t *task, GHashTable *files, TlTime now);

/* Adds each file that the task names and the bundle lacks. One that read cannot give is reported by the compiler. */
typedef GBytes *(*TlBundleReadFunc)(void *user, const char *name, GError **error);
void tl_bundle_read_files(TlBundle *bundle, TlBundleReadFunc read, void *user);

/* Borrows a file that the task names at path. NULL if it added to problems' errors. */
GBytes *tl_bundle_file(const TlBundle *bundle, const char *name, const char *path, TlProblems *problems);

/* Bundles are counted references, safe on any thread. */
TlBundle *tl_bundle_ref(TlBundle *bundle);
void tl_bundle_unref(TlBundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlBundle, tl_bundle_unref)
