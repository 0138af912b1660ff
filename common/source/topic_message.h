/* topic_message.h: a record of a source's topic, as a message for its decoder. */
#pragma once

#include "common/decode/decoder.h"
#include "common/io/kafka_intake.h"

/* Borrows from record. */
static inline TlMessage
tl_topic_message(const TlSourceSpec *source, const TlKafkaRecord *record)
{
    gboolean asks_registry = source->format == TL_INPUT_AVRO && source->registry != NULL;
    return (TlMessage){{record->value.data, record->value.length},
                       {record->key.data, record->key.length},
                       TL_POSITION(record->partition, record->offset),
                       G_LIKELY(record->timestamp >= 0) ? record->timestamp : g_get_real_time(),
                       asks_registry ? tl_kafka_record_header(record, "__value_schema_id") : (TlText){NULL, 0}};
}
