/* metrics.h: Prometheus's text format, and the /metrics, /healthz and /readyz that both roles serve. */
#pragma once

#include "common/io/server.h"

/* Starts a family, whose samples must follow it together. One whose name ends in _total is a counter, any other a
 * gauge. */
void tl_metric_family(GString *out, const char *name, const char *help);

/* The rest are labels' names and values in turn. */
void tl_metric_sample(GString *out, const char *name, double value, ...) G_GNUC_NULL_TERMINATED;

guint64 tl_resident_bytes(void);

/* Both are called on the server's threads. */
typedef struct {
    void (*write_metrics)(void *user, GString *out); /* The process's memory and processor time are added. */
    gboolean (*ready)(void *user, GError **error);
    void *user;
} TlMonitor;

/* Answers the request if it is for one of the three paths. */
gboolean tl_monitor_handle(const TlMonitor *monitor, TlRequest *request);

/* A server of those alone. config and monitor must outlive it. */
TlServer *tl_monitor_start(const char *address, const TlConfig *config, const TlMonitor *monitor, GError **error);
