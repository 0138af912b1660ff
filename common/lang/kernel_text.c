#include "common/lang/kernel.h"
#include "common/lang/wildcard.h"

enum {
    LONGEST_CHARACTER = 4
};

/* Inlined into each kernel. compute sees no null, and up to three arguments. */
static inline __attribute__((always_inline)) void
each_row(const TlWork *work, TlValue (*compute)(const TlWork *work, const TlValue *arguments))
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue arguments[3] = {0};
        gboolean has_null = FALSE;
        for (guint argument = 0; argument < work->argument_count; argument++) {
            arguments[argument] = tl_operand(work->arguments[argument], i);
            has_null |= tl_is_null(arguments[argument]);
        }
        work->out[i] = has_null ? TL_NULL_VALUE : compute(work, arguments);
    }
}

/* Ends a text that was written at the arena's latest allocation. */
static inline TlValue
finish_text(TlArena *arena, char *start, const char *end)
{
    tl_arena_shrink(arena, start, (size_t)(end - start));
    return tl_string((TlText){start, (size_t)(end - start)});
}

static inline char *
write_text(char *out, const char *data, size_t length)
{
    return length > 0 ? mempcpy(out, data, length) : out;
}

static TlValue
concat_row(const TlWork *work, size_t row)
{
    size_t room = 0;
    for (guint argument = 0; argument < work->argument_count; argument++) {
        TlValue value = tl_operand(work->arguments[argument], row);
        if (tl_is_null(value) && !work->variant)
            return TL_NULL_VALUE;
        room += tl_type_is_text(value.type) ? value.length : TL_VALUE_TEXT_MAX;
    }
    if (room > TL_LONGEST_TEXT)
        return TL_NULL_VALUE;
    char *start = tl_arena_alloc(work->arena, room), *end = start, buffer[TL_VALUE_TEXT_MAX];
    for (guint argument = 0; argument < work->argument_count; argument++) {
        TlText text = tl_value_show(tl_operand(work->arguments[argument], row), buffer);
        end = write_text(end, text.data, text.length);
    }
    return finish_text(work->arena, start, end);
}

/* With a variant of TRUE, null is empty. */
void
tl_kernel_concat(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++)
        work->out[i] = concat_row(work, i);
}

static inline TlValue
change_case(const TlWork *work, const TlValue *arguments)
{
    TlText text = tl_value_text(arguments[0]);
    /* The other case of a character is at most twice as long. */
    char *start = tl_arena_alloc(work->arena, text.length * 2 + LONGEST_CHARACTER), *end = start;
    for (size_t at = 0; at < text.length;) {
        char byte = text.data[at];
        gunichar character = (guint8)byte < 0x80 ? 0 : g_utf8_get_char_validated(text.data + at, text.length - at);
        if (character == 0 || !g_unichar_validate(character)) {
            *end++ = work->variant ? g_ascii_toupper(byte) : g_ascii_tolower(byte);
            at++;
        } else {
            end += g_unichar_to_utf8(work->variant ? g_unichar_toupper(character) : g_unichar_tolower(character), end);
            at += (size_t)g_unichar_to_utf8(character, NULL);
        }
    }
    return finish_text(work->arena, start, end);
}

/* With a variant of TRUE, to upper case. */
void
tl_kernel_case(const TlWork *work)
{
    each_row(work, change_case);
}

static inline TlValue
trim(const TlWork *work G_GNUC_UNUSED, const TlValue *arguments)
{
    return tl_string(tl_text_trim(tl_value_text(arguments[0])));
}

void
tl_kernel_trim(const TlWork *work)
{
    each_row(work, trim);
}

static inline gboolean
continues_character(char byte)
{
    return ((guint8)byte & 0xc0) == 0x80;
}

static size_t
skip_characters(TlText text, size_t at, gint64 count)
{
    for (; count > 0 && at < text.length; count--)
        for (at++; at < text.length && continues_character(text.data[at]);)
            at++;
    return at;
}

/* As in SQL, places before the first count toward the length. */
static inline TlValue
substring(const TlWork *work, const TlValue *arguments)
{
    TlText text = tl_value_text(arguments[0]);
    gint64 first = CLAMP(arguments[1].integer, G_MININT32, G_MAXINT32) - 1;
    gint64 length = work->argument_count > 2 ? MIN(arguments[2].integer, G_MAXUINT32) : G_MAXINT64;
    if (length < 0)
        return TL_NULL_VALUE;
    size_t from = skip_characters(text, 0, first), to = skip_characters(text, from, length + MIN(first, 0));
    return tl_string((TlText){to > from ? text.data + from : "", to - from});
}

void
tl_kernel_substring(const TlWork *work)
{
    each_row(work, substring);
}

/* text.length when part is not there. */
static inline size_t
find_part(TlText text, size_t from, TlText part)
{
    const char *found =
        from < text.length ? memmem(text.data + from, text.length - from, part.data, part.length) : NULL;
    return found != NULL ? (size_t)(found - text.data) : text.length;
}

static inline TlValue
replace(const TlWork *work, const TlValue *arguments)
{
    TlText text = tl_value_text(arguments[0]), old = tl_value_text(arguments[1]), new = tl_value_text(arguments[2]);
    size_t hits = 0;
    for (size_t at = 0; old.length > 0 && (at = find_part(text, at, old)) < text.length; at += old.length)
        hits++;
    if (hits == 0)
        return arguments[0];
    size_t length = text.length - hits * old.length + hits * new.length, from = 0;
    if (length > TL_LONGEST_TEXT)
        return TL_NULL_VALUE;
    char *start = tl_arena_alloc(work->arena, length), *end = start;
    for (; hits > 0; hits--) {
        size_t at = find_part(text, from, old);
        end = write_text(write_text(end, text.data + from, at - from), new.data, new.length);
        from = at + old.length;
    }
    return finish_text(work->arena, start, write_text(end, text.data + from, text.length - from));
}

void
tl_kernel_replace(const TlWork *work)
{
    each_row(work, replace);
}

static inline TlValue
count_characters(const TlWork *work G_GNUC_UNUSED, const TlValue *arguments)
{
    gint64 count = 0;
    for (size_t at = 0; at < arguments[0].length; at++)
        count += !continues_character(arguments[0].text[at]);
    return tl_int64(count);
}

void
tl_kernel_length(const TlWork *work)
{
    each_row(work, count_characters);
}

static inline TlValue
contains(const TlWork *work G_GNUC_UNUSED, const TlValue *arguments)
{
    TlText text = tl_value_text(arguments[0]), part = tl_value_text(arguments[1]);
    return tl_boolean(part.length == 0 || find_part(text, 0, part) < text.length);
}

void
tl_kernel_contains(const TlWork *work)
{
    each_row(work, contains);
}

/* A state holds for many rows, and a match is dear, so a repeat takes the answer before it. */
void
tl_kernel_matches(const TlWork *work)
{
    TlValue last = TL_NULL_VALUE, answer = TL_NULL_VALUE;
    for (size_t i = 0; i < work->count; i++) {
        TlValue value = tl_operand(work->arguments[0], i);
        if (!tl_value_same(value, last))
            answer =
                tl_is_null(value) ? TL_NULL_VALUE : tl_boolean(tl_regex_matches(work->prepared, tl_value_text(value)));
        last = value;
        work->out[i] = answer;
    }
}
