/* avro_framing.h: finds the schema with which a topic's Avro message was written. One thread uses each. */
#pragma once

#include "common/codec/avro_reader.h"
#include "common/decode/decoder.h"

enum {
    TL_REGISTRY_PREFIX_SIZE = 5
};

typedef struct TlAvroFraming TlAvroFraming;

/* Borrows source, for the schemas that the task gives. */
TlAvroFraming *tl_avro_framing_new(const TlSourceSpec *source, TlSchemaFinder finder);
void tl_avro_framing_free(TlAvroFraming *framing);

/* header is the message's schema_id. Moves *message past any prefix. The schema lives as long as framing. Any error but
 * TL_ERROR_DATA is an outage. */
TlAvroSchema *tl_avro_framing_open(TlAvroFraming *framing, TlText header, TlText *message, GError **error);
