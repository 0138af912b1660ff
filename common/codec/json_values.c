/* The parts of json_reader.h that need no C++. */
#include "common/base/number.h"
#include "common/codec/json_reader.h"
#include "common/codec/json_writer.h"

TlJson
tl_json_member(TlJson object, TlText name)
{
    TlJson found = {0};
    if (tl_json_kind(object) != TL_JSON_OBJECT)
        return found;
    for (TlJsonItems items = tl_json_items(object); tl_json_next(&items);) {
        if (tl_text_equal(items.name, name))
            return items.value;
        if (found.word == NULL && tl_text_equal_fold(items.name, name))
            found = items.value;
    }
    return found;
}

static void
append_container(GString *out, TlJson json)
{
    TlJsonItems items = tl_json_items(json);
    g_string_append_c(out, items.named ? '{' : '[');
    for (gboolean first = TRUE; tl_json_next(&items); first = FALSE) {
        if (!first)
            g_string_append_c(out, ',');
        if (items.named) {
            tl_json_append_string(out, items.name);
            g_string_append_c(out, ':');
        }
        tl_json_append(out, items.value);
    }
    g_string_append_c(out, items.named ? '}' : ']');
}

void
tl_json_append(GString *out, TlJson json)
{
    if (tl_json_is_container(json))
        append_container(out, json);
    else if (tl_json_kind(json) == TL_JSON_STRING)
        tl_json_append_string(out, tl_json_text(json));
    else if (tl_json_kind(json) == TL_JSON_NULL)
        g_string_append(out, "null");
    else if (tl_json_kind(json) == TL_JSON_UNSIGNED)
        g_string_append_printf(out, "%" G_GUINT64_FORMAT, json.word[1]);
    else
        tl_value_append(out, tl_json_value(json, NULL));
}

TlValue
tl_json_keep(TlJson json, TlArena *arena)
{
    g_autoptr(GString) text = g_string_sized_new(256);
    tl_json_append(text, json);
    return (TlValue){.text = tl_arena_copy(arena, text->str, text->len), .length = (guint32)text->len, .type = TL_JSON};
}
