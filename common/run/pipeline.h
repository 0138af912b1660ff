/* pipeline.h: numbered jobs done on many threads, whose results are delivered one at a time, in the jobs' order.
 *
 * No thread is set aside for delivery: whichever finds the next result ready delivers it. So the outcome is that of
 * one thread doing every job in turn, and a thread waits only when it is far ahead. */
#pragma once

#include <glib.h>

/* One thread's place in a pipeline. */
typedef struct TlLane TlLane;

/* Any function here that returns FALSE stops the pipeline, with or without an error. */
typedef struct {
    guint threads;
    const gint *cancel; /* May be NULL. */
    void *user;
    /* Either the number of jobs, or a function that takes the next: numbered from 0 with no gap, then -1. */
    gint64 job_count;
    gboolean (*take)(void *user, TlLane *lane, gint64 *job, GError **error);
    gboolean (*work)(void *user, TlLane *lane, gint64 job, GError **error);
    void (*delivered)(void *user, gint64 job); /* Optional: follows the job's last delivery. */
} TlPipeline;

/* Returns when every job is done and delivered. The calling thread is lane 0. */
gboolean tl_pipeline_run(const TlPipeline *pipeline, GError **error);

/* Below the pipeline's count of threads. */
guint tl_lane_number(const TlLane *lane);

typedef struct {
    gboolean (*deliver)(void *user, void *data, GError **error); /* Takes data. */
    void (*discard)(void *user, void *data); /* Called in its place once the pipeline has stopped. */
    void *user, *data;
    size_t bytes; /* Roughly. */
} TlParcel;

/* Sends a result of the lane's job. FALSE once the pipeline has stopped; the cause is then kept already. */
gboolean tl_lane_send(TlLane *lane, TlParcel parcel);
