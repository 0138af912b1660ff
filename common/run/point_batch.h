/* point_batch.h: the records of a read by point, on their way to the steps. Their columns are a point's name (or an
 * asset's path and a property), a time, a value and its quality. */
#pragma once

#include "common/plan/plan.h"

typedef struct {
    const TlPlan *plan;
    TlArena *arena;
    TlRows rows;
    GString *place, *original;
} TlPointBatch;

void tl_point_batch_init(TlPointBatch *batch, const TlPlan *plan, const TlSchema *schema);
void tl_point_batch_clear(TlPointBatch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TlPointBatch, tl_point_batch_clear)

/* Empties it, and makes room for so many records. */
void tl_point_batch_start(TlPointBatch *batch, size_t room);

/* Borrows name, and property, which is NULL for a point. The value is copied, as the source's value_type. */
void tl_point_batch_add(TlPointBatch *batch, TlText name, const char *property, TlValue time, TlValue value);

/* For a TlOrigins whose user is the batch. */
void tl_point_batch_describe(void *batch, guint32 row, const char **place, TlText *original);
