/* Starting the parser costs as much as a small message does, so many are joined into one object and parsed at once:
 *
 *     {"KEY":first\n,"KEY":second\n}
 *
 * No string can run over a line break, and no message knows the random KEY. So if the whole parses into as many members
 * as there were messages, all named KEY, each member is exactly one message. If not, each is tried alone, and those
 * that pass are joined again. */
#include <simdjson.h>
#include <vector>

#include <glib.h>

#include "common/codec/json_reader.h"

namespace
{
constexpr size_t KEY_LENGTH = 8;
constexpr size_t LABEL_LENGTH = KEY_LENGTH + sizeof ",\"\":" - 1;
} // namespace

struct TlJsonReader {
    simdjson::dom::parser parser;
    std::vector<char> joined;
    char label[LABEL_LENGTH];
    TlJsonTape tape;
};

TlJsonReader *
tl_json_reader_new(void)
{
    auto *reader = new TlJsonReader;
    memcpy(reader->label, ",\"........\":", LABEL_LENGTH);
    for (size_t i = 0; i < KEY_LENGTH; i++)
        reader->label[2 + i] = static_cast<char>(g_random_int_range('#', '\\'));
    /* A level for the joining object, and one that the parser keeps for itself. */
    if (reader->parser.allocate(0, TL_JSON_DEPTH_MAX + 2) != simdjson::SUCCESS)
        g_error("out of memory");
    return reader;
}

void
tl_json_reader_free(TlJsonReader *reader)
{
    delete reader;
}

static const char *
explain(simdjson::error_code code)
{
    switch (code) {
    case simdjson::UTF8_ERROR:
        return "it is not UTF-8";
    case simdjson::DEPTH_ERROR:
        return "it nests deeper than the limit of 64 levels";
    case simdjson::NUMBER_ERROR:
        return "it has a number that is malformed, or an integer beyond 64 bits";
    case simdjson::UNCLOSED_STRING:
    case simdjson::UNESCAPED_CHARS:
    case simdjson::STRING_ERROR:
        return "it has a string that is not closed, or that holds a control character or a wrong escape";
    default:
        return "a comma, colon, quote or bracket is missing or out of place, or a word such as NaN is not quoted";
    }
}

/* Parses the texts that have no problem yet. */
static simdjson::error_code
parse_joined(TlJsonReader *reader, const TlText *texts, size_t count, TlJson *roots, const char *const *problems)
{
    size_t size = simdjson::SIMDJSON_PADDING + 2;
    for (size_t i = 0; i < count; i++)
        size += LABEL_LENGTH + texts[i].length + 1;
    if (reader->joined.size() < size)
        reader->joined.resize(size + size / 8);

    char *start = reader->joined.data(), *end = start;
    for (size_t i = 0; i < count; i++) {
        if (problems[i] != nullptr)
            continue;
        memcpy(end, reader->label, LABEL_LENGTH);
        end = static_cast<char *>(mempcpy(end + LABEL_LENGTH, texts[i].data, texts[i].length));
        *end++ = '\n';
    }
    if (end == start)
        return simdjson::SUCCESS;
    *start = '{';
    *end++ = '}';

    simdjson::error_code code = reader->parser.parse(start, static_cast<size_t>(end - start), false).error();
    if (code == simdjson::MEMALLOC)
        g_error("out of memory");
    if (code != simdjson::SUCCESS)
        return code;

    reader->tape = {reinterpret_cast<const guint64 *>(reader->parser.doc.tape.get()),
                    reinterpret_cast<const char *>(reader->parser.doc.string_buf.get())};
    TlJsonItems members = tl_json_items({reader->tape.words + 1, &reader->tape});
    for (size_t i = 0; i < count; i++) {
        if (problems[i] != nullptr)
            continue;
        if (!tl_json_next(&members) || !tl_text_equal(members.name, {reader->label + 2, KEY_LENGTH}))
            return simdjson::TAPE_ERROR;
        roots[i] = members.value;
    }
    return tl_json_next(&members) ? simdjson::TAPE_ERROR : simdjson::SUCCESS;
}

void
tl_json_read(TlJsonReader *reader, const TlText *texts, size_t count, TlJson *roots, const char **problems)
{
    for (size_t i = 0; i < count; i++)
        problems[i] = texts[i].length == 0 ? "it is empty" : nullptr;
    if (parse_joined(reader, texts, count, roots, problems) == simdjson::SUCCESS)
        return;

    for (size_t i = 0; i < count; i++) {
        simdjson::error_code code = parse_joined(reader, texts + i, 1, roots + i, problems + i);
        if (code != simdjson::SUCCESS)
            problems[i] = explain(code);
    }
    if (parse_joined(reader, texts, count, roots, problems) != simdjson::SUCCESS)
        g_error("documents that parse alone did not parse together");
}

gboolean
tl_utf8_valid(TlText text)
{
    return text.length == 0 || simdjson::validate_utf8(text.data, text.length);
}
