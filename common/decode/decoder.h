/* decoder.h: the messages of a topic become readings or records. One thread uses each decoder. */
#pragma once

#include "common/base/names.h"
#include "common/base/reading.h"
#include "common/base/reject.h"
#include "common/engine/evaluate.h"
#include "common/plan/plan.h"

typedef struct {
    TlText value, key;
    TlPosition position;
    TlTime arrival;   /* The record's timestamp, or the wall clock if it has none. */
    TlText schema_id; /* The header that names the value's schema in a registry; empty without one. */
} TlMessage;

/* Finds the text of the Avro schema that a registry knows as "ids/ID" or "guids/GUID". TL_ERROR_DATA if there is none;
 * any other error is an outage. */
typedef struct {
    char *(*fetch)(void *user, const char *name, GError **error);
    void *user;
} TlSchemaFinder;

typedef struct {
    const TlNames *tags; /* Numbers the readings. Those of other tags are counted and skipped. */
    TlReadingsFunc readings;
    void *user;
    TlRejects rejects;
    TlSchemaFinder schemas; /* fetch is NULL without a registry. */
    /* Optional: hears of each reading whose tag is not in tags, and gives it a number, or TL_NONE to skip it. It may
     * add to tags, if no other thread uses them. */
    guint32 (*unknown_tag)(void *user, TlText tag);
    /* When set, the input becomes records, for tl_evaluate_records; tags and readings are then unused. Both arguments
     * are borrowed for the call. No message is split over two calls. FALSE stops the decoding, with that error. */
    gboolean (*records)(void *user, const TlRows *records, const TlOrigins *origins, GError **error);
} TlDecodeTo;

typedef struct {
    guint64 messages, empty_messages, readings, unused_readings, records;
} TlDecodeCounts;

static inline void
tl_decode_counts_add(TlDecodeCounts *total, TlDecodeCounts counts)
{
    total->messages += counts.messages;
    total->empty_messages += counts.empty_messages;
    total->readings += counts.readings;
    total->unused_readings += counts.unused_readings;
    total->records += counts.records;
}

typedef struct TlDecoder TlDecoder;

/* Borrows plan, for its source and zone, and copies to. */
TlDecoder *tl_decoder_new(const TlPlan *plan, const TlDecodeTo *to);
void tl_decoder_free(TlDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlDecoder, tl_decoder_free)

/* Copies what it needs, and may hold it back so as to decode many messages at once. Each message gives the same
 * readings whatever came before it. Bad data is a reject; FALSE means an outage, after which the decoder is unusable.
 */
gboolean tl_decoder_add(TlDecoder *decoder, const TlMessage *message, GError **error);

/* Gives all that is held back. */
gboolean tl_decoder_flush(TlDecoder *decoder, GError **error);

/* The counts since the last call. */
TlDecodeCounts tl_decoder_take_counts(TlDecoder *decoder);
