#include "cli/client.h"

#include <unistd.h>

#include "cli/table.h"
#include "common/base/error.h"
#include "common/base/time_text.h"
#include "common/io/http.h"

/* Applying a task with a lookup of a gigabyte takes a while. */
#define PATIENCE (10 * TL_MINUTE)

struct TlClient {
    const TlConfig *config;
    TlHttp *http;
    guint current; /* In config->urls. */
    json_t *refusal;
};

TlClient *
tl_client_new(const TlConfig *config)
{
    TlClient *client = g_new0(TlClient, 1);
    client->config = config;
    client->http = tl_http_new();
    return client;
}

void
tl_client_free(TlClient *client)
{
    tl_http_free(client->http);
    json_decref(client->refusal);
    g_free(client);
}

static json_t *
read_answer(TlClient *client, const char *url, const TlHttpResponse *response, GError **error)
{
    g_autoptr(json_t) answer = tl_http_json(response);
    if (answer != NULL && response->status == 200)
        return g_steal_pointer(&answer);
    const char *message = tl_member_text(answer, "error");
    g_autofree char *address = tl_http_public_url(url);
    if (*message == '\0')
        tl_fail(error, response->status >= 500 ? TL_ERROR_TRANSIENT : TL_ERROR_FATAL,
                "%s answered with status %ld, and not as a coordinator does; check TAGLOOM_URL", address,
                response->status);
    else if (response->status == 400 || response->status == 413 || response->status == 422)
        tl_fail(error, TL_ERROR_INVALID, "%s", message);
    else
        tl_fail(error, response->status == 503 ? TL_ERROR_TRANSIENT : TL_ERROR_FATAL, "%s", message);
    if (json_object_get(answer, "errors") != NULL)
        client->refusal = g_steal_pointer(&answer);
    return NULL;
}

static json_t *
send_request(TlClient *client, TlHttpRequest request, const char *path, GError **error)
{
    const TlConfig *config = client->config;
    request.bearer = config->token != NULL ? config->token : config->read_token;
    request.ca_file = config->ca_file;
    request.any_status = TRUE;
    g_clear_pointer(&client->refusal, json_decref);
    g_autoptr(GString) causes = g_string_new(NULL);
    guint count = g_strv_length(config->urls);
    gboolean outage = TRUE;
    for (guint tried = 0; tried < count; tried++, client->current = (client->current + 1) % count) {
        const char *base = config->urls[client->current];
        g_autofree char *url = g_strconcat(base, "/api/v1", path, NULL);
        request.url = url;
        g_autoptr(GError) cause = NULL;
        g_autoptr(TlHttpResponse) response = tl_http_send(client->http, &request, &cause);
        if (response != NULL)
            return read_answer(client, base, response, error);
        outage = outage && cause->code == TL_ERROR_TRANSIENT;
        g_string_append_printf(causes, "%s; ", cause->message);
    }
    tl_fail(error, outage ? TL_ERROR_TRANSIENT : TL_ERROR_FATAL, "no coordinator answers: %s%s", causes->str,
            outage ? "start one with 'tagloom coordinator', or set TAGLOOM_URL to its address"
                   : "check TAGLOOM_URL and, for a private certificate, TAGLOOM_CA_FILE");
    return NULL;
}

json_t *
tl_client_call(TlClient *client, const char *method, const char *path, const json_t *body, GError **error)
{
    static const char *const headers[] = {"Content-Type: application/json", NULL};
    char *text = body != NULL ? json_dumps(body, JSON_COMPACT) : NULL;
    TlHttpRequest request = {.method = method, .headers = headers, .body = tl_text(text != NULL ? text : "")};
    request.patience = g_str_equal(path, "/tasks") ? PATIENCE : 0;
    json_t *answer = send_request(client, request, path, error);
    free(text);
    return answer;
}

json_t *
tl_client_call_task(TlClient *client, const char *method, const char *name, const char *rest, const json_t *body,
                    GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
    g_autofree char *path = g_strconcat("/tasks/", escaped, rest, NULL);
    return tl_client_call(client, method, path, body, error);
}

json_t *
tl_client_upload(TlClient *client, GBytes *bytes, GError **error)
{
    static const char *const headers[] = {"Content-Type: application/octet-stream", NULL};
    TlHttpRequest request = {.method = "POST", .headers = headers};
    request.body.data = g_bytes_get_data(bytes, &request.body.length);
    return send_request(client, request, "/files", error);
}

const json_t *
tl_client_refusal(const TlClient *client)
{
    return client->refusal;
}

/* What keeps the task from settling, or NULL if it is simply at work. */
static char *
describe_delay(const json_t *task)
{
    const char *state = tl_member_text(task, "state");
    if (g_str_equal(state, "waiting"))
        return g_strdup_printf("waiting for a worker in the collection \"%s\"", tl_member_text(task, "collection"));
    if (g_str_equal(state, "retrying"))
        return g_strdup_printf("retrying: %s", tl_member_text(task, "error"));
    const json_t *jobs = json_object_get(task, "jobs"), *job = json_array_get(jobs, json_array_size(jobs) - 1);
    if (!isatty(STDERR_FILENO) || g_str_equal(tl_member_text(job, "state"), "done"))
        return NULL;
    return g_strdup_printf("%s: %.0f%%", tl_member_text(job, "kind"),
                           100 * json_number_value(json_object_get(job, "progress")));
}

json_t *
tl_client_wait(TlClient *client, const char *name, TlTime timeout, GError **error)
{
    g_autoptr(json_t) body = json_object();
    g_autofree char *said = NULL;
    for (gint64 start = g_get_monotonic_time(); g_get_monotonic_time() - start <= timeout || said == NULL;) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(json_t) answer = tl_client_call_task(client, "POST", name, "/wait", body, &cause);
        if (json_is_true(json_object_get(answer, "done")))
            return json_incref(json_object_get(answer, "task"));
        /* Once the goal is set, an outage costs only time. */
        if (answer == NULL && (cause->code != TL_ERROR_TRANSIENT || json_object_size(body) == 0)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        char *delay = answer != NULL ? describe_delay(json_object_get(answer, "task")) : g_strdup(cause->message);
        if (delay != NULL && g_strcmp0(delay, said) != 0)
            tl_print_message("%s: %s", name, delay);
        g_free(said);
        said = delay != NULL ? delay : g_strdup("still at work");
        if (answer != NULL)
            json_object_set(body, "goal", json_object_get(answer, "goal"));
        else
            g_usleep(TL_SECOND / 2);
    }
    g_autofree char *waited = tl_duration_to_string(timeout);
    tl_fail(error, TL_ERROR_FATAL, "task \"%s\" has not settled after %s: %s", name, waited, said);
    return NULL;
}

TlExit
tl_client_act(const TlCall *call, const char *action, const json_t *body, gboolean wait, const char *outcome)
{
    const char *name = call->arguments[0];
    g_autoptr(GError) error = NULL;
    g_autoptr(TlClient) client = tl_client_new(call->config);
    g_autofree char *rest = g_strconcat("/", action, NULL);
    g_autoptr(json_t) task = tl_client_call_task(client, "POST", name, rest, body, &error);
    if (task != NULL && wait) {
        json_decref(task);
        task = tl_client_wait(client, name, TL_TIME_MAX, &error);
    }
    if (task == NULL)
        return tl_command_fail(error);
    if (call->json)
        tl_command_print_json(task);
    else
        tl_print_line("%s: %s", name, outcome);
    return TL_EXIT_DONE;
}
