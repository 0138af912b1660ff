/* source_spec.h: a task's "source": where its input lies, and in what shape. */
#pragma once

#include "common/base/settings.h"
#include "common/base/value.h"

typedef enum { TL_FROM_NOWHERE, TL_FROM_TOPIC, TL_FROM_FILE, TL_FROM_TABLE, TL_FROM_QUERY } TlPlace;

typedef enum {
    TL_READ_READINGS,
    TL_READ_RECORDS,
    TL_READ_RAW,
    TL_READ_AGGREGATED,
    TL_READ_CURRENT,
    TL_READ_PROPERTY_VALUES,
    TL_READ_ALARMS,
    TL_READ_FAULTS,
    TL_READ_ASSETS,
    TL_READ_ASSET_PROPERTIES,
    TL_READ_TAGS,
    TL_READ_TIME,
} TlRead;

typedef struct {
    TlPlace place;
    const char *name;     /* The topic, path or glob, table, or query. */
    const char *endpoint; /* Of a table or query. */
    TlRead read;
    TlWindow window;
    TlTime poll; /* 0 unless files are followed. */
} TlSourceSpec;

/* Borrows the JSON, and leaves settings open for the options of each read. Never NULL. */
TlSourceSpec *tl_source_spec_parse(TlSettings *settings, gboolean has_pattern, const TlZone *zone, TlTime now);
void tl_source_spec_free(TlSourceSpec *spec);
