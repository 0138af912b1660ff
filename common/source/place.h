/* place.h: what each kind of source implements. */
#pragma once

#include "common/decode/decoder_input.h"
#include "common/source/source.h"

enum {
    TL_PIECE_BYTES = 1 << 20
};

/* One reader's piece, whose memory serves again for its next. */
typedef struct {
    GString *bytes;
    GArray *origins;  /* TlOrigin: the documents of a JSON file. */
    GArray *messages; /* TlMessage: those of a topic. */
    TlArena *arena;
    guint64 offset, line;     /* Where it starts. */
    const char *reason, *why; /* Set when the piece is one reject. */
    void *held;               /* What else it needs, until release is called on it. */
    GDestroyNotify release;
} TlPiece;

TlPiece *tl_piece_new(void);
void tl_piece_empty(TlPiece *piece);
void tl_piece_free(TlPiece *piece);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlPiece, tl_piece_free)

typedef struct TlPlaceReader TlPlaceReader;

typedef struct {
    /* Fills an empty piece, or leaves *found FALSE at the end. Calls never overlap. */
    gboolean (*take)(TlPlaceReader *place, TlPiece *piece, gboolean *found, GError **error);
    /* Calls may overlap. It gives the piece to decoder and flushes that, or else gives records straight to to. */
    gboolean (*decode)(TlPlaceReader *place, const TlPiece *piece, TlDecoder *decoder, const TlDecodeTo *to,
                       GError **error);
    char *(*cursor)(TlPlaceReader *place); /* May be NULL. */
    void (*free)(TlPlaceReader *place);
} TlPlaceOps;

/* The first member of each kind's own state. */
struct TlPlaceReader {
    const TlPlaceOps *ops;
    const TlPlan *plan;
    guint64 taken, total; /* In any unit; total is 0 when unknown. */
};

TlPlaceReader *tl_files_open(const TlPlan *plan, const TlSourceOptions *options, GError **error);
TlPlaceReader *tl_topic_open(const TlPlan *plan, const TlConfig *config, GError **error);
TlPlaceReader *tl_database_open(const TlPlan *plan, const TlConfig *config, GError **error);

/* The reads that need no input: assets, asset_properties, time, and the tags of a model. */
TlPlaceReader *tl_listing_open(const TlPlan *plan, GError **error);

/* The reads that need all of their input before their first row. Both take inner. */
TlPlaceReader *tl_tag_list_open(TlPlaceReader *inner);
TlPlaceReader *tl_faults_open(TlPlaceReader *inner);
