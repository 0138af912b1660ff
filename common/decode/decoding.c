#include "common/decode/decoding.h"

enum {
    EXCERPT_MAX = 60,
    WHOLE_MESSAGE_MAX = 1024
};

void
tl_decoding_describe(TlDecoding *decoding, const TlItem *item, const char **place, TlText *original)
{
    const TlOrigin *origin = item->origin;
    if (origin->line > 0)
        g_string_printf(decoding->place, "%s:%" G_GUINT64_FORMAT, decoding->stream.name, origin->line);
    else
        g_string_printf(decoding->place, "%s/%u@%" G_GINT64_FORMAT, decoding->stream.name,
                        TL_POSITION_PARTITION(origin->position), TL_POSITION_OFFSET(origin->position));
    if (item->number > 0)
        g_string_append_printf(decoding->place, "#%u", item->number + 1);
    *place = decoding->place->str;
    *original = origin->original;

    /* A large message may hold thousands of bad items, which must not each carry all of it. */
    if (item->json.word != NULL && origin->original.length > WHOLE_MESSAGE_MAX) {
        tl_json_append(g_string_truncate(decoding->original, 0), item->json);
        *original = (TlText){decoding->original->str, decoding->original->len};
    }
}

void
tl_decoding_reject(TlDecoding *decoding, const TlItem *item, const char *reason, const char *format, ...)
{
    if (decoding->to.rejects.add == NULL || decoding->stream.survey != NULL)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    TlReject reject = {.reason = reason, .message = message};
    tl_decoding_describe(decoding, item, &reject.place, &reject.original);
    decoding->to.rejects.add(decoding->to.rejects.user, &reject);
}

gboolean
tl_decoding_is_missing(const TlDecoding *decoding, TlValue value)
{
    const TlFields *fields = decoding->fields;
    if (fields->missing == NULL)
        return FALSE;
    if (value.type == TL_STRING)
        return tl_names_find(fields->missing, tl_text_trim(tl_value_text(value))) != TL_NONE;
    for (guint i = 0; tl_type_is_number(value.type) && i < fields->missing_numbers->len; i++)
        if (tl_value_compare(value, g_array_index(fields->missing_numbers, TlValue, i)) == 0)
            return TRUE;
    return FALSE;
}

char *
tl_value_excerpt(TlValue value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    value.length = MIN(value.length, EXCERPT_MAX);
    tl_value_append(text, value);
    return g_utf8_make_valid(text->str, (gssize)text->len);
}
