/* json_parser.h: simdjson, for C. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The parser may read this far past the end of a text. */
enum {
    TL_JSON_PADDING = 128
};

/* A parsed document, in simdjson's documented tape format. The first word is the root's marker. */
typedef struct {
    const guint64 *words;
    const char *strings;
} TlJsonTape;

typedef struct TlJsonParser TlJsonParser;

TlJsonParser *tl_json_parser_new(size_t depth_max);
void tl_json_parser_free(TlJsonParser *parser);

/* NULL, with a tape that lasts until the next call; or a fixed text that says what is wrong. */
const char *tl_json_parser_run(TlJsonParser *parser, const char *text, size_t length, TlJsonTape *tape);

/* Many times faster than GLib's check, and NUL passes. */
gboolean tl_utf8_check(const char *text, size_t length);

extern const char tl_json_syntax_problem[];

G_END_DECLS
