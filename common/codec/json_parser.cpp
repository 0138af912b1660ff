#include "common/codec/json_parser.h"

#include <simdjson.h>

static_assert(TL_JSON_PADDING >= simdjson::SIMDJSON_PADDING);

struct TlJsonParser {
    simdjson::dom::parser dom;
};

const char tl_json_syntax_problem[] =
    "a comma, colon, quote or bracket is missing or out of place, or a word is not quoted";

TlJsonParser *
tl_json_parser_new(size_t depth_max)
{
    auto *parser = new TlJsonParser;
    /* The parser keeps one level for itself. */
    if (parser->dom.allocate(0, depth_max + 1) != simdjson::SUCCESS)
        g_error("out of memory");
    return parser;
}

void
tl_json_parser_free(TlJsonParser *parser)
{
    delete parser;
}

const char *
tl_json_parser_run(TlJsonParser *parser, const char *text, size_t length, TlJsonTape *tape)
{
    /* Its buffers would otherwise be made anew for each text that is a little longer than any before. */
    simdjson::error_code code = length > parser->dom.capacity()
                                    ? parser->dom.allocate(length + length / 8, parser->dom.max_depth())
                                    : simdjson::SUCCESS;
    switch (code == simdjson::SUCCESS ? parser->dom.parse(text, length, false).error() : code) {
    case simdjson::SUCCESS:
        tape->words = reinterpret_cast<const guint64 *>(parser->dom.doc.tape.get());
        tape->strings = reinterpret_cast<const char *>(parser->dom.doc.string_buf.get());
        return nullptr;
    case simdjson::MEMALLOC:
        g_error("out of memory");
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
        return tl_json_syntax_problem;
    }
}

gboolean
tl_utf8_check(const char *text, size_t length)
{
    return length == 0 || simdjson::validate_utf8(text, length);
}
