/* draft.h: one output file in the making, in any format.
 *
 * Rows become a piece on any thread, and pieces are added to the draft in order. A piece is usually finished bytes.
 * It is the rows themselves when the file's header depends on rows yet to come, or when they are too few for a Parquet
 * row group; the draft holds those until it can encode them. */
#pragma once

#include "common/plan/plan.h"
#include "common/sink/spool.h"

typedef struct {
    GString *bytes;    /* NULL if the piece is rows. */
    GPtrArray *groups; /* The Parquet row groups in bytes. */
    TlRows rows;
} TlPiece;

/* What the piece keeps of rows goes in arena. */
TlPiece tl_piece_encode(TlFormat format, const TlPlan *plan, const TlRows *rows, TlArena *arena);
void tl_piece_clear(TlPiece *piece);

/* How many rows make a Parquet row group. schema may be NULL. */
size_t tl_draft_group_rows(const TlSchema *schema);

/* Whether the plan fixes every column and its type. */
gboolean tl_draft_is_typed(const TlPlan *plan);

typedef struct TlDraft TlDraft;

/* Takes stream, which gets the file's bytes as they come. With NULL they go to a file in scratch. */
TlDraft *tl_draft_new(TlFormat format, const TlPlan *plan, TlScratch *scratch, TlSpool *stream);
void tl_draft_free(TlDraft *draft);

gboolean tl_draft_add(TlDraft *draft, TlPiece *piece, GError **error);
gboolean tl_draft_is_empty(const TlDraft *draft);

/* Returns the whole file, which the draft owns. With existing, the content of the file called name, that is existing
 * with the draft's rows added; it is an error if their columns differ. */
TlSpool *tl_draft_finish(TlDraft *draft, GBytes *existing, const char *name, GError **error);
