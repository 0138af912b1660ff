/* decoder_input.h: how files and tables feed a decoder, beside the messages of decoder.h. */
#pragma once

#include "common/codec/avro_reader.h"
#include "common/decode/table_walk.h"

/* How much of a message that is past the limit its reject keeps. */
enum {
    TL_OVERSIZE_KEPT = 4096
};

/* What the input that follows is part of; at first, the source's topic. Flush before changing it. Borrows its texts. */
void tl_decoder_set_stream(TlDecoder *decoder, const TlStream *stream);

/* A JSON document, which is origin's original, and is borrowed until the next flush. */
void tl_decoder_add_json(TlDecoder *decoder, const TlOrigin *origin);

/* The Avro record at the start of *data, which moves past it. Borrows schema until the next flush. */
gboolean tl_decoder_add_avro(TlDecoder *decoder, TlAvroSchema *schema, const TlOrigin *origin, TlText *data,
                             GError **error);

/* Nothing else may be added until the walk is ended. */
TlTableWalk *tl_decoder_walk_table(TlDecoder *decoder, const TlTable *table, GError **error);

void tl_decoder_reject(TlDecoder *decoder, const TlOrigin *origin, const char *reason, const char *message);
