#include "common/codec/json_writer.h"

#include "common/codec/scalar_text.h"

/* Keys are copied in whole steps, which needs no call. */
enum {
    STEP = 32,
    LONGEST_ESCAPE = 6
};

typedef struct {
    guint column;
    size_t key_length;
    char *key; /* ,"name": and room to read a whole last step. */
    TlRepeat repeat;
} Field;

struct TlJsonWriter {
    gboolean document;
    size_t room; /* For a row, apart from its text. */
    guint count;
    Field fields[];
};

static inline gboolean
word_needs_escape(guint64 word)
{
    const guint64 ones = G_GUINT64_CONSTANT(0x0101010101010101);
    guint64 borrows = (word - ones * ' ') | ((word ^ (ones * '"')) - ones) | ((word ^ (ones * '\\')) - ones);
    return (borrows & ~word & (ones * 0x80)) != 0;
}

static char *
write_escape(char *out, guchar byte)
{
    static const char letters[] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    static const char digits[] = "0123456789abcdef";
    *out++ = '\\';
    if (letters[byte] != 0) {
        *out++ = letters[byte];
        return out;
    }
    out = mempcpy(out, "u00", 3);
    *out++ = digits[byte >> 4];
    *out++ = digits[byte & 15];
    return out;
}

/* Copies text a word at a time, the last overlapping. FALSE if it needs an escape. */
static inline gboolean
copy_plain(char *out, const char *text, size_t length, size_t word_size)
{
    gboolean escapes = FALSE;
    for (size_t at = 0, last = length - word_size;; at = MIN(at + word_size, last)) {
        guint64 word = 0;
        memcpy(&word, text + at, word_size);
        memcpy(out + at, &word, word_size);
        escapes |= word_needs_escape(word_size == sizeof word ? word : word | word << 32);
        if (at == last)
            return !escapes;
    }
}

static char *
write_escaped(char *out, const char *text, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        guchar byte = (guchar)text[at];
        if (byte < ' ' || byte == '"' || byte == '\\')
            out = write_escape(out, byte);
        else
            *out++ = (char)byte;
    }
    return out;
}

G_ALWAYS_INLINE static inline char *
write_string(char *out, const char *text, size_t length)
{
    *out++ = '"';
    gboolean plain = length >= 8 ? copy_plain(out, text, length, 8) : length >= 4 && copy_plain(out, text, length, 4);
    out = plain ? out + length : write_escaped(out, text, length);
    *out++ = '"';
    return out;
}

void
tl_json_append_string(GString *out, TlText text)
{
    char *at = tl_string_reserve(out, LONGEST_ESCAPE * text.length + 2);
    tl_string_commit(out, write_string(at, text.data, text.length));
}

void
tl_json_append_value(GString *out, TlValue value)
{
    if (tl_is_null(value))
        tl_string_append(out, "null", 4);
    else if (value.type == TL_STRING)
        tl_json_append_string(out, tl_value_text(value));
    else if (value.type == TL_JSON)
        tl_string_append(out, value.text, value.length);
    else
        tl_string_commit(out, tl_scalar_write(tl_string_reserve(out, TL_SCALAR_TEXT_MAX), &value, TRUE));
}

TlJsonWriter *
tl_json_writer_new(const TlSchema *schema, gboolean keys_only)
{
    TlJsonWriter *writer = g_malloc0(sizeof *writer + sizeof(Field) * schema->count);
    writer->document = schema->document && !keys_only;
    writer->room = 2;
    for (guint column = 0; column < schema->count; column++) {
        if (keys_only && !schema->columns[column].key)
            continue;
        TlText name = tl_text(schema->columns[column].name);
        Field *field = &writer->fields[writer->count++];
        field->column = column;
        field->key = g_malloc0(LONGEST_ESCAPE * name.length + 4 + STEP);
        field->key[0] = ',';
        char *end = write_string(field->key + 1, name.data, name.length);
        *end++ = ':';
        field->key_length = (size_t)(end - field->key);
        writer->room += field->key_length + TL_SCALAR_TEXT_MAX;
    }
    return writer;
}

void
tl_json_writer_free(TlJsonWriter *writer)
{
    for (guint i = 0; i < writer->count; i++)
        g_free(writer->fields[i].key);
    g_free(writer);
}

void
tl_json_writer_row(TlJsonWriter *writer, const TlRows *rows, size_t row, GString *out)
{
    if (writer->document) {
        tl_json_append_value(out, rows->cells[0][row]);
        return;
    }
    const size_t start = out->len, room = writer->room;
    const gboolean more = row + 1 < rows->count;
    TlValue *const *cells = rows->cells;
    char *at = tl_string_reserve(out, room);
    for (Field *field = writer->fields, *end = field + writer->count; field < end; field++) {
        const TlValue *cell = &cells[field->column][row];
        const TlType type = cell->type;
        if (type == TL_ABSENT)
            continue;
        memcpy(at, field->key, STEP);
        for (size_t i = STEP; G_UNLIKELY(i < field->key_length); i += STEP)
            memcpy(at + i, field->key + i, STEP);
        at += field->key_length;
        if (tl_type_is_text(type)) {
            out->len = (size_t)(at - out->str);
            at = tl_string_reserve(out, room + (size_t)LONGEST_ESCAPE * cell->length);
            at = type == TL_STRING ? write_string(at, cell->text, cell->length) : mempcpy(at, cell->text, cell->length);
        } else if (type == TL_NULL) {
            at = mempcpy(at, "null", 4);
        } else {
            at = tl_repeat_write(&field->repeat, at, cell, more, TRUE);
        }
    }
    /* The brace takes the place of the first key's comma. */
    at += at == out->str + start;
    out->str[start] = '{';
    *at++ = '}';
    tl_string_commit(out, at);
}
