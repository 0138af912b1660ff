/* operation.h: one method and path of the API, and what its function is given. */
#pragma once

#include "common/io/server.h"
#include "coordinator/access.h"
#include "coordinator/draft_process.h"
#include "coordinator/history.h"

typedef struct {
    TlRequest *request;
    const char *name; /* What the path has in place of the operation's *. */
    TlAccess access;
    TlDraft draft; /* Its request is the body: an object, maybe empty. */
    TlDraftProcesses *processes;
    TlCluster *cluster; /* NULL in a console on local files, as is history. */
    TlHistory *history;
} TlApiCall;

typedef struct {
    const char *method;
    const char *path; /* Below /api/v1. NULL ends a list. */
    TlAccess access;
    gboolean uploads; /* The body is any bytes, in the request's body_file. */
    /* Gives the answer, or NULL having either set error or responded itself. */
    json_t *(*run)(const TlApiCall *call, GError **error);
} TlOperation;

/* Those that every server has, those of a coordinator, and those of a console on local files. */
extern const TlOperation tl_editor_operations[], tl_cluster_operations[], tl_local_operations[];
