/* json_reader.h: JSON data, parsed by simdjson and walked on its tape. One thread uses each reader. */
#pragma once

#include "common/base/value.h"
#include "common/codec/json_parser.h"

enum {
    TL_JSON_DEPTH_MAX = 64
};

/* A value in a parsed document, valid until its reader parses again. */
typedef struct {
    const guint64 *word; /* NULL for no value. */
    const TlJsonTape *tape;
} TlJson;

typedef struct TlJsonReader TlJsonReader;

TlJsonReader *tl_json_reader_new(void);
void tl_json_reader_free(TlJsonReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlJsonReader, tl_json_reader_free)

/* Parses count documents in one pass; a few hundred small ones at a time is fastest. For each text, either
 * problems[i] is NULL and roots[i] is its value, or problems[i] is a fixed text that says what is wrong with it.
 * A bare NaN, Infinity or -Infinity, as Python and others write them, is null. */
void tl_json_read(TlJsonReader *reader, const TlText *texts, size_t count, TlJson *roots, const char **problems);

typedef enum {
    TL_JSON_OBJECT = '{',
    TL_JSON_ARRAY = '[',
    TL_JSON_STRING = '"',
    TL_JSON_INTEGER = 'l',
    TL_JSON_UNSIGNED = 'u', /* Beyond int64. */
    TL_JSON_REAL = 'd',
    TL_JSON_TRUE = 't',
    TL_JSON_FALSE = 'f',
    TL_JSON_NULL = 'n',
} TlJsonKind;

/* A word of the tape is a kind in the top byte, over a payload. */
enum {
    TL_JSON_KIND_SHIFT = 56
};

static inline TlJsonKind
tl_json_kind(TlJson json)
{
    return (TlJsonKind)(*json.word >> TL_JSON_KIND_SHIFT);
}

static inline gboolean
tl_json_is_container(TlJson json)
{
    return tl_json_kind(json) == TL_JSON_OBJECT || tl_json_kind(json) == TL_JSON_ARRAY;
}

/* The word that follows a container's last. */
static inline const guint64 *
tl_json_after(TlJson container)
{
    return container.tape->words + (guint32)*container.word;
}

/* Of a string. The parser pads its strings, so 16 bytes can be read at the start of any. */
static inline TlText
tl_json_text(TlJson json)
{
    const char *stored = json.tape->strings + (guint32)*json.word;
    guint32 length;
    memcpy(&length, stored, sizeof length);
    return (TlText){stored + sizeof length, length};
}

/* The members of an object or the elements of an array, in order:
 *     for (TlJsonItems items = tl_json_items(json); tl_json_next(&items);) ... items.name, items.value ... */
typedef struct {
    TlText name; /* Empty in an array. */
    TlJson value;
    const guint64 *next, *end;
    gboolean named;
} TlJsonItems;

static inline TlJsonItems
tl_json_items(TlJson container)
{
    return (TlJsonItems){{"", 0},
                         container,
                         container.word + 1,
                         tl_json_after(container) - 1,
                         tl_json_kind(container) == TL_JSON_OBJECT};
}

static inline gboolean
tl_json_next(TlJsonItems *items)
{
    if (items->next == items->end)
        return FALSE;
    items->value.word = items->next;
    if (items->named) {
        items->name = tl_json_text(items->value);
        items->value.word++;
    }
    TlJsonKind kind = tl_json_kind(items->value);
    items->next = items->value.word + 1;
    if (kind == TL_JSON_STRING)
        return TRUE;
    if (tl_json_is_container(items->value))
        items->next = tl_json_after(items->value);
    else
        items->next += kind == TL_JSON_REAL || kind == TL_JSON_INTEGER || kind == TL_JSON_UNSIGNED;
    return TRUE;
}

/* The member of that name, ignoring ASCII case unless one has it exactly. Its word is NULL if there is none. */
TlJson tl_json_member(TlJson object, TlText name);

/* Writes the value on one line. */
void tl_json_append(GString *out, TlJson json);

/* The same, as a TL_JSON value in arena. */
TlValue tl_json_keep(TlJson json, TlArena *arena);

/* A string borrows from the reader. An object or an array is TL_JSON, in arena. */
static inline TlValue
tl_json_value(TlJson json, TlArena *arena)
{
    TlJsonKind kind = tl_json_kind(json);
    if (kind == TL_JSON_STRING)
        return tl_string(tl_json_text(json));
    if (kind == TL_JSON_REAL || kind == TL_JSON_INTEGER)
        return (TlValue){.integer = (gint64)json.word[1], .type = kind == TL_JSON_REAL ? TL_DOUBLE : TL_INT64};
    if (kind == TL_JSON_TRUE || kind == TL_JSON_FALSE)
        return tl_boolean(kind == TL_JSON_TRUE);
    if (kind == TL_JSON_UNSIGNED)
        return tl_double((double)json.word[1]);
    return kind == TL_JSON_NULL ? TL_NULL_VALUE : tl_json_keep(json, arena);
}

static inline gboolean
tl_utf8_valid(TlText text)
{
    return tl_utf8_check(text.data, text.length);
}
