/* The input is a container file; or else a schema on its first line, and then data of that schema. */
#include "common/codec/avro_container.h"
#include "common/codec/avro_reader.h"
#include "tests/fuzz/files.h"

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    static const TlPlan *plan;
    if (plan == NULL)
        plan = plan_for("{`file`: `f`, `format`: `avro`}");
    const char *text = (const char *)data, *ending = size > 0 ? memchr(text, '\n', size) : NULL;
    if (tl_avro_is_container((TlText){text, size}) || ending == NULL) {
        read_as_file(plan, data, size);
        return 0;
    }
    g_autoptr(TlAvroSchema) schema = tl_avro_schema_new((TlText){text, (size_t)(ending - text)}, NULL);
    if (schema == NULL)
        return 0;
    tl_avro_schema_fingerprint(schema);
    g_autoptr(GString) json = g_string_new(NULL);
    TlText rest = {ending + 1, (size_t)(text + size - ending - 1)};
    for (int i = 0; i < 8 && tl_avro_read(schema, &rest, json, NULL); i++)
        g_assert(rest.data + rest.length == text + size);
    return 0;
}
