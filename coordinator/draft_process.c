#include "coordinator/draft_process.h"

#include <gio/gio.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    PROCESSES_MAX = 4,
    QUEUE_SECONDS = 5,
    ANSWER_SECONDS = 20,
    NICENESS = 5
};

struct TlDraftProcesses {
    GCancellable *stopping;
    GMutex lock;
    GCond freed;
    guint running;
};

TlDraftProcesses *
tl_draft_processes_new(void)
{
    TlDraftProcesses *processes = g_new0(TlDraftProcesses, 1);
    processes->stopping = g_cancellable_new();
    return processes;
}

void
tl_draft_processes_free(TlDraftProcesses *processes)
{
    g_object_unref(processes->stopping);
    g_free(processes);
}

void
tl_draft_processes_cancel(TlDraftProcesses *processes)
{
    g_cancellable_cancel(processes->stopping);
}

static gboolean
take_place(TlDraftProcesses *processes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&processes->lock);
    gint64 deadline = g_get_monotonic_time() + QUEUE_SECONDS * TL_SECOND;
    while (processes->running == PROCESSES_MAX)
        if (!g_cond_wait_until(&processes->freed, &processes->lock, deadline))
            return FALSE;
    processes->running++;
    return TRUE;
}

static void
leave_place(TlDraftProcesses *processes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&processes->lock);
    processes->running--;
    g_cond_signal(&processes->freed);
}

static json_t *
read_answer(GSubprocess *child, GBytes *output, GError **error)
{
    if (g_subprocess_get_if_signaled(child) && g_subprocess_get_term_sig(child) == SIGALRM)
        return tl_refuse(error, TL_REFUSAL_TOO_SLOW,
                         "this took over %d seconds and was stopped; narrow the pattern or the source, or use the "
                         "command line, which has no such limit",
                         ANSWER_SECONDS);
    g_autoptr(json_t) reply =
        json_loadb(g_bytes_get_data(output, NULL), g_bytes_get_size(output), JSON_ALLOW_NUL, NULL);
    json_t *answer = json_object_get(reply, "answer");
    if (answer != NULL)
        return json_incref(answer);
    if (reply != NULL)
        return tl_refuse(error, (TlRefusal)json_integer_value(json_object_get(reply, "status")), "%s",
                         json_string_value(json_object_get(reply, "error")));
    tl_fail(error, TL_ERROR_FATAL, "the work on this draft ended early, most likely for want of memory");
    return NULL;
}

static json_t *
run_child(TlDraftProcesses *processes, const TlConfig *config, GBytes *input, GError **error)
{
    const char *words[] = {"/proc/self/exe", TL_DRAFT_COMMAND, "--config", config->path ? config->path : "", NULL};
    g_autoptr(GSubprocess) child =
        g_subprocess_newv(words, G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, error);
    if (child == NULL)
        return NULL;
    g_autoptr(GBytes) output = NULL;
    if (g_subprocess_communicate(child, input, processes->stopping, &output, NULL, error))
        return read_answer(child, output, error);
    g_subprocess_force_exit(child);
    g_subprocess_wait(child, NULL, NULL);
    return NULL;
}

json_t *
tl_draft_ask(TlDraftProcesses *processes, const char *question, const TlDraft *draft, GError **error)
{
    if (!take_place(processes))
        return tl_refuse(error, TL_REFUSAL_BUSY, "%d drafts are being worked on already; try again shortly",
                         PROCESSES_MAX);
    g_autoptr(json_t) message = json_pack("{s:s, s:O, s:o, s:o, s:b}", "question", question, "request", draft->request,
                                          "uploads", tl_json_text(draft->uploads), "folder",
                                          tl_json_text(draft->folder), "may_connect", draft->may_connect);
    char *text = json_dumps(message, JSON_COMPACT);
    g_autoptr(GBytes) input = g_bytes_new_with_free_func(text, strlen(text), free, text);
    json_t *answer = run_child(processes, draft->config, input, error);
    leave_place(processes);
    return answer;
}

static void
limit_this_process(void)
{
    alarm(ANSWER_SECONDS);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    /* In a container the kernel's limit may come first, and must choose this process. */
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score != NULL) {
        fputs("1000", score);
        fclose(score);
    }
#ifndef __SANITIZE_ADDRESS__ /* Which reserves terabytes. */
    rlim_t half = (rlim_t)sysconf(_SC_PHYS_PAGES) * (rlim_t)sysconf(_SC_PAGESIZE) / 2;
    setrlimit(RLIMIT_DATA, &(struct rlimit){half, half});
#endif
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

void
tl_draft_serve(const TlConfig *config, TlDraftAnswerer answerer)
{
    limit_this_process();
    g_autoptr(json_t) message = json_loadf(stdin, 0, NULL);
    TlDraft draft = {
        json_object_get(message, "request"), config, json_string_value(json_object_get(message, "uploads")),
        json_string_value(json_object_get(message, "folder")), json_is_true(json_object_get(message, "may_connect"))};
    const char *question = json_string_value(json_object_get(message, "question"));
    g_autoptr(GError) error = NULL;
    json_t *answer = answerer(question != NULL ? question : "", &draft, &error);
    g_autoptr(json_t) reply = answer != NULL ? json_pack("{s:o}", "answer", answer)
                                             : json_pack("{s:i, s:o}", "status", tl_error_status(error), "error",
                                                         tl_json_text(error->message));
    json_dumpf(reply, stdout, JSON_COMPACT);
}
