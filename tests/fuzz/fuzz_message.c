/* The first byte chooses a shape. The rest is a JSON file, and then, line by line, a topic's messages, which must give
 * the same counts together as alone. */
#include "tests/fuzz/files.h"

static const char *const sources[] = {
    "{`topic`: `t`, `read`: `raw`, `format`: `json`, `missing`: [`NA`, `-1`]}",
    "{`topic`: `t`, `definition`: {`time`: `timestamp`, `value`: `int32`, `tag`: `json`, `t`: `date`}}",
    "{`topic`: `t`, `fields`: {`each`: [`values?`, `.`]}}",
    "{`topic`: `t`, `read`: `alarms`}",
    "{`topic`: `t`, `read`: `raw`, `fields`: {`wide`: true}, `time_unit`: `s`}",
    "{`topic`: `t`, `read`: `raw`, `preset`: `kepware`, `quality_codes`: `opc_da`}",
    "{`topic`: `t`, `read`: `raw`, `preset`: `telegraf`}",
    "{`topic`: `t`, `read`: `raw`, `preset`: `opc_publisher`}",
    "{`topic`: `t`, `read`: `raw`, `preset`: `sitewise`}",
    "{`topic`: `t`, `read`: `raw`, `preset`: `sparkplug_json`}",
};

static TlDecodeCounts
decode_lines(const TlPlan *plan, const char *at, const char *end, gboolean alone)
{
    g_autoptr(TlDecoder) decoder = tl_decoder_new(plan, &checker);
    for (const char *stop; at < end; at = stop + 1) {
        stop = memchr(at, '\n', (size_t)(end - at));
        stop = stop != NULL ? stop : end;
        TlMessage message = {{at, (size_t)(stop - at)}, {"k", 1}, 0, .arrival = TL_TIME_MAX - 1};
        gboolean decoded = tl_decoder_add(decoder, &message, NULL) && (!alone || tl_decoder_flush(decoder, NULL));
        g_assert(decoded);
    }
    tl_decoder_flush(decoder, NULL);
    return tl_decoder_take_counts(decoder);
}

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    static const TlPlan *plans[G_N_ELEMENTS(sources)];
    if (size == 0)
        return 0;
    size_t choice = (guint8)(data[0] - '0') % G_N_ELEMENTS(sources);
    if (plans[choice] == NULL)
        plans[choice] = plan_for(sources[choice]);
    read_as_file(plans[choice], data + 1, size - 1);
    const char *text = (const char *)data;
    TlDecodeCounts together = decode_lines(plans[choice], text + 1, text + size, FALSE);
    TlDecodeCounts alone = decode_lines(plans[choice], text + 1, text + size, TRUE);
    g_assert(memcmp(&together, &alone, sizeof alone) == 0);
    return 0;
}
