/* Starting the parser costs as much as a small message does, so many are joined into one object and parsed at once:
 *
 *     {"KEY":first\n,"KEY":second\n}
 *
 * No string can run over a line break, and no message knows the random KEY. So if the whole parses into as many members
 * as there were messages, all named KEY, each member is exactly one message. If not, each is tried alone, and those
 * that pass are joined again. */
#include "common/codec/json_reader.h"

#include "common/codec/json_writer.h"

enum {
    KEY_LENGTH = 8,
    LABEL_LENGTH = KEY_LENGTH + 4
};

struct TlJsonReader {
    TlJsonParser *parser;
    GString *joined;
    char label[LABEL_LENGTH];
    TlJsonTape tape;
};

TlJsonReader *
tl_json_reader_new(void)
{
    TlJsonReader *reader = g_new0(TlJsonReader, 1);
    reader->parser = tl_json_parser_new(TL_JSON_DEPTH_MAX + 1);
    reader->joined = g_string_new(NULL);
    memcpy(reader->label, ",\"........\":", LABEL_LENGTH);
    for (size_t i = 0; i < KEY_LENGTH; i++)
        reader->label[2 + i] = (char)g_random_int_range('#', '\\');
    return reader;
}

void
tl_json_reader_free(TlJsonReader *reader)
{
    if (reader == NULL)
        return;
    tl_json_parser_free(reader->parser);
    g_string_free(reader->joined, TRUE);
    g_free(reader);
}

/* Parses the texts that have no problem yet. Returns what is wrong with the whole, or NULL. */
static const char *
parse_joined(TlJsonReader *reader, const TlText *texts, size_t count, TlJson *roots, const char *const *problems)
{
    size_t size = TL_JSON_PADDING + 1;
    for (size_t i = 0; i < count; i++)
        size += LABEL_LENGTH + texts[i].length + 1;
    char *start = tl_string_reserve(reader->joined, size), *end = start;
    for (size_t i = 0; i < count; i++) {
        if (problems[i] != NULL)
            continue;
        end = mempcpy(mempcpy(end, reader->label, LABEL_LENGTH), texts[i].data, texts[i].length);
        *end++ = '\n';
    }
    if (end == start)
        return NULL;
    *start = '{';
    *end++ = '}';

    const char *problem = tl_json_parser_run(reader->parser, start, (size_t)(end - start), &reader->tape);
    if (problem != NULL)
        return problem;
    TlJsonItems members = tl_json_items((TlJson){reader->tape.words + 1, &reader->tape});
    for (size_t i = 0; i < count; i++) {
        if (problems[i] != NULL)
            continue;
        if (!tl_json_next(&members) || members.name.length != KEY_LENGTH ||
            memcmp(members.name.data, reader->label + 2, KEY_LENGTH) != 0)
            return tl_json_syntax_problem;
        roots[i] = members.value;
    }
    return tl_json_next(&members) ? tl_json_syntax_problem : NULL;
}

static size_t
non_finite_length(const char *at, const char *end)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        size_t length = strlen(words[i]);
        if ((size_t)(end - at) >= length && memcmp(at, words[i], length) == 0)
            return length;
    }
    return 0;
}

/* A copy of text with null for each NaN or infinity outside its strings. */
static TlText
with_nulls(TlText text, TlArena *arena)
{
    char *copy = tl_arena_alloc(arena, text.length + text.length / strlen("NaN")), *out = copy;
    gboolean in_string = FALSE, escaped = FALSE;
    for (const char *at = text.data, *end = at + text.length; at < end;) {
        size_t length = in_string ? 0 : non_finite_length(at, end);
        if (length > 0) {
            out = mempcpy(out, "null", strlen("null"));
            at += length;
            continue;
        }
        in_string ^= *at == '"' && !escaped;
        escaped = *at == '\\' && !escaped;
        *out++ = *at++;
    }
    return (TlText){copy, (size_t)(out - copy)};
}

void
tl_json_read(TlJsonReader *reader, const TlText *texts, size_t count, TlJson *roots, const char **problems)
{
    for (size_t i = 0; i < count; i++)
        problems[i] = texts[i].length == 0 ? "it is empty" : NULL;
    if (parse_joined(reader, texts, count, roots, problems) == NULL)
        return;
    g_autoptr(TlArena) arena = tl_arena_new();
    TlText *mended = tl_arena_array(arena, TlText, count);
    for (size_t i = 0; i < count; i++) {
        mended[i] = texts[i];
        if (problems[i] == NULL && parse_joined(reader, mended + i, 1, roots + i, problems + i) != NULL) {
            mended[i] = with_nulls(texts[i], arena);
            problems[i] = parse_joined(reader, mended + i, 1, roots + i, problems + i);
        }
    }
    if (parse_joined(reader, mended, count, roots, problems) != NULL)
        g_error("documents that parse alone did not parse together");
}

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
