/* client.h: the cluster's commands, as clients of the coordinator's API. */
#pragma once

#include "cli/command.h"

typedef struct TlClient TlClient;

/* Does not connect yet. Of the addresses in config->urls, it uses the first that answers. */
TlClient *tl_client_new(const TlConfig *config);
void tl_client_free(TlClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlClient, tl_client_free)

/* path is below /api/v1, and body may be NULL. A coordinator or broker that is down is TL_ERROR_TRANSIENT, and a
 * refused request or task TL_ERROR_INVALID. */
json_t *tl_client_call(TlClient *client, const char *method, const char *path, const json_t *body, GError **error);

/* The same for /tasks/NAME and then rest. */
json_t *tl_client_call_task(TlClient *client, const char *method, const char *name, const char *rest,
                            const json_t *body, GError **error);
json_t *tl_client_upload(TlClient *client, GBytes *bytes, GError **error);

/* After a failed call: the errors that the coordinator found in the task, if that was the cause. */
const json_t *tl_client_refusal(const TlClient *client);

/* Gives the task once all that is now in its source is settled in its target. timeout may be TL_TIME_MAX. */
json_t *tl_client_wait(TlClient *client, const char *name, TlTime timeout, GError **error);

/* All of a command that posts action for the task that it names, maybe waits, and prints "NAME: outcome". */
TlExit tl_client_act(const TlCall *call, const char *action, const json_t *body, gboolean wait, const char *outcome);
