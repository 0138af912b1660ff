#include "common/io/metrics.h"

#include <time.h>
#include <unistd.h>

#include "common/base/number.h"

void
tl_metric_family(GString *out, const char *name, const char *help)
{
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void
append_label(GString *out, const char *name, const char *value)
{
    g_autofree char *text = g_utf8_make_valid(value, -1);
    g_string_append_printf(out, "%s=\"", name);
    for (const char *c = text; *c != '\0'; c++) {
        if (strchr("\\\"\n", *c) != NULL)
            g_string_append_c(out, '\\');
        g_string_append_c(out, *c == '\n' ? 'n' : *c);
    }
    g_string_append_c(out, '"');
}

void
tl_metric_sample(GString *out, const char *name, double value, ...)
{
    g_string_append(out, name);
    va_list labels;
    va_start(labels, value);
    guint count = 0;
    for (const char *label; (label = va_arg(labels, const char *)) != NULL; count++) {
        g_string_append_c(out, count == 0 ? '{' : ',');
        append_label(out, label, va_arg(labels, const char *));
    }
    va_end(labels);
    g_string_append(out, count > 0 ? "} " : " ");
    tl_string_commit(out, tl_write_double(tl_string_reserve(out, TL_NUMBER_TEXT_MAX), value));
    g_string_append_c(out, '\n');
}

guint64
tl_resident_bytes(void)
{
    g_autofree char *pages = NULL;
    const char *second = g_file_get_contents("/proc/self/statm", &pages, NULL, NULL) ? strchr(pages, ' ') : NULL;
    return second != NULL ? g_ascii_strtoull(second, NULL, 10) * (guint64)sysconf(_SC_PAGESIZE) : 0;
}

static void
respond_metrics(const TlMonitor *monitor, TlRequest *request)
{
    g_autoptr(GString) out = g_string_new(NULL);
    tl_metric_family(out, "tagloom_build_info", "The program's version.");
    tl_metric_sample(out, "tagloom_build_info", 1, "version", TL_VERSION, NULL);
    tl_metric_family(out, "process_resident_memory_bytes", "Resident memory.");
    tl_metric_sample(out, "process_resident_memory_bytes", (double)tl_resident_bytes(), NULL);
    tl_metric_family(out, "process_cpu_seconds_total", "Processor time used.");
    tl_metric_sample(out, "process_cpu_seconds_total", (double)clock() / CLOCKS_PER_SEC, NULL);
    monitor->write_metrics(monitor->user, out);
    tl_respond(request, 200, "text/plain; version=0.0.4; charset=utf-8", out->str, out->len);
}

gboolean
tl_monitor_handle(const TlMonitor *monitor, TlRequest *request)
{
    g_autoptr(GError) error = NULL;
    gboolean readiness = g_str_equal(request->path, "/readyz");
    if (g_str_equal(request->path, "/metrics"))
        respond_metrics(monitor, request);
    else if (readiness && !monitor->ready(monitor->user, &error))
        tl_respond_error(request, 503, "%s", error != NULL ? error->message : "not ready");
    else if (readiness || g_str_equal(request->path, "/healthz"))
        tl_respond(request, 200, "text/plain", "ok\n", 3);
    else
        return FALSE;
    return TRUE;
}

static void
handle(void *monitor, TlRequest *request)
{
    tl_monitor_handle(monitor, request);
}

TlServer *
tl_monitor_start(const char *address, const TlConfig *config, const TlMonitor *monitor, GError **error)
{
    TlServerOptions options = {.address = address, .config = config, .handle = handle, .user = (void *)monitor};
    return tl_server_start(&options, error);
}
