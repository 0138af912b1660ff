#include "common/codec/csv_writer.h"

#include "common/base/number.h"
#include "common/codec/scalar_text.h"

/* Spreadsheets skip leading blanks before they look for a formula. */
static gboolean
is_formula(TlText text)
{
    size_t at = 0;
    while (at < text.length && text.data[at] == ' ')
        at++;
    if (at == text.length)
        return FALSE;
    char first = text.data[at];
    double number;
    if (first == '+' || first == '-')
        return !tl_parse_double(text.data + at, text.length - at, &number);
    return first == '=' || first == '@' || first == '\t' || first == '\r' || first == '\n';
}

static gboolean
needs_quotes(TlText text, char delimiter)
{
    /* Many readers trim a cell that has no quotes. */
    gboolean found = text.length == 0 || text.data[0] == ' ' || text.data[text.length - 1] == ' ';
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        found |= (byte == delimiter) | (byte == '"') | ((guchar)byte < ' ');
    }
    return found;
}

/* Needs twice the text's length and three bytes. */
static char *
write_text(const TlCsvStyle *style, char *out, TlText text)
{
    gboolean quoted = needs_quotes(text, style->delimiter);
    if (quoted)
        *out++ = '"';
    if (style->spreadsheet_safe && is_formula(text))
        *out++ = '\'';
    if (!quoted)
        return mempcpy(out, text.data, text.length);
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '"')
            *out++ = '"';
        *out++ = text.data[i];
    }
    *out++ = '"';
    return out;
}

void
tl_csv_write_header(const TlCsvStyle *style, const TlSchema *schema, GString *out)
{
    if (!style->header || schema->count == 0)
        return;
    for (guint column = 0; column < schema->count; column++) {
        TlText name = tl_text(schema->columns[column].name);
        if (column > 0)
            g_string_append_c(out, style->delimiter);
        tl_string_commit(out, write_text(style, tl_string_reserve(out, 2 * name.length + 3), name));
    }
    g_string_append(out, style->newline);
}

void
tl_csv_write_rows(const TlCsvStyle *style, const TlRows *rows, GString *out)
{
    const guint count = rows->schema->count;
    const size_t room = (size_t)count * (TL_SCALAR_TEXT_MAX + 1) + strlen(style->newline) + 2;
    g_autofree TlRepeat *repeats = g_new0(TlRepeat, count);
    for (size_t row = 0; row < rows->count; row++) {
        const size_t start = out->len;
        char *at = tl_string_reserve(out, room);
        for (guint column = 0; column < count; column++) {
            const TlValue *cell = &rows->cells[column][row];
            if (column > 0)
                *at++ = style->delimiter;
            if (tl_type_is_text(cell->type)) {
                out->len = (size_t)(at - out->str);
                at = write_text(style, tl_string_reserve(out, room + (size_t)2 * cell->length), tl_value_text(*cell));
            } else if (!tl_is_null(*cell)) {
                at = tl_repeat_write(&repeats[column], at, cell, row + 1 < rows->count, FALSE);
            }
        }
        /* Readers skip a blank line, which would lose a row of one null. */
        if (at == out->str + start)
            at = mempcpy(at, "\"\"", 2);
        for (const char *byte = style->newline; *byte != '\0'; byte++)
            *at++ = *byte;
        tl_string_commit(out, at);
    }
}
