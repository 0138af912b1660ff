#include "common/sink/targets.h"

#include "common/base/error.h"
#include "common/base/names.h"

enum {
    HASH_DIGITS = 12,
    TABLE_MAX = 63,
    TOPIC_MAX = 249,
    STEP_MAX = 220,
    PATH_BYTES_MAX = 700
};

static TlText
target_text(TlValue target)
{
    return tl_is_null(target) ? tl_text("") : tl_value_text(target);
}

static void
number_targets(const TlRows *rows, TlNames *names, guint32 *numbers)
{
    for (size_t row = 0; row < rows->count; row++) {
        TlText name = target_text(rows->targets[row]);
        gboolean repeats = row > 0 && tl_text_equal(name, target_text(rows->targets[row - 1]));
        numbers[row] = repeats ? numbers[row - 1] : tl_names_add(names, name);
    }
}

guint32 *
tl_targets_order(const guint32 *numbers, size_t rows, guint count, TlArena *arena, size_t **ends)
{
    size_t *next = *ends = memset(tl_arena_array(arena, size_t, count + 1), 0, (count + 1) * sizeof(size_t));
    guint32 *order = tl_arena_array(arena, guint32, rows);
    for (size_t row = 0; row < rows; row++)
        next[numbers[row] + 1]++;
    for (guint i = 1; i < count; i++)
        next[i] += next[i - 1];
    for (size_t row = 0; row < rows; row++)
        order[next[numbers[row]]++] = (guint32)row;
    return order;
}

TlTargetRows *
tl_targets_group(const TlWrite *write, TlArena *arena, guint *count)
{
    const TlRows *rows = write->rows;
    if (write->target != NULL || rows->targets == NULL) {
        TlTargetRows *only = tl_arena_array(arena, TlTargetRows, 1);
        *only = (TlTargetRows){tl_text(write->target != NULL ? write->target : write->plan->target), *rows};
        *count = rows->count > 0;
        return only;
    }
    g_autoptr(TlNames) names = tl_names_new(FALSE);
    g_autofree guint32 *numbers = g_new(guint32, rows->count);
    number_targets(rows, names, numbers);
    *count = tl_names_count(names);

    size_t *ends;
    const guint32 *order = tl_targets_order(numbers, rows->count, *count, arena, &ends);
    TlTargetRows *groups = tl_arena_array(arena, TlTargetRows, *count);
    for (guint i = 0; i < *count; i++) {
        TlText name = tl_names_get(names, i);
        size_t start = i > 0 ? ends[i - 1] : 0;
        groups[i].name = (TlText){tl_arena_copy(arena, name.data, name.length), name.length};
        groups[i].rows = *count == 1 ? *rows : tl_rows_select(rows, order + start, ends[i] - start, arena);
    }
    return groups;
}

gboolean
tl_targets_admit(guint open, GError **error)
{
    return open < TL_TARGETS_MAX ||
           tl_fail(error, TL_ERROR_FATAL,
                   "mapping.name gives more than %d targets at once; name them by something coarser, such as the day "
                   "or the asset, or run a shorter window",
                   TL_TARGETS_MAX);
}

/* Cuts out so that it fits limit with the mark and a hash of name after it. */
static void
end_with_hash(GString *out, size_t limit, const char *mark, TlText name)
{
    size_t keep = MIN(out->len, limit - strlen(mark) - HASH_DIGITS);
    while (keep > 0 && (out->str[keep] & 0xc0) == 0x80)
        keep--;
    g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)name.data, name.length);
    g_string_append_printf(g_string_truncate(out, keep), "%s%.*s", mark, HASH_DIGITS, hash);
}

/* Such a name is changed too, or it could be the changed form of another. */
static gboolean
looks_hashed(const GString *name, const char *mark)
{
    size_t tail = strlen(mark) + HASH_DIGITS;
    return name->len >= tail && g_str_has_prefix(name->str + name->len - tail, mark) &&
           strspn(name->str + name->len - HASH_DIGITS, "0123456789abcdef") == HASH_DIGITS;
}

/* Where a format's extension starts in step, or its length. */
static size_t
extension_start(TlText step)
{
    const char *dot = step.length > 0 ? memrchr(step.data, '.', step.length) : NULL;
    for (int format = TL_FORMAT_CSV; dot != NULL && tl_format_names[format] != NULL; format++)
        if (tl_text_equal((TlText){dot + 1, (size_t)(step.data + step.length - dot - 1)},
                          tl_text(tl_format_names[format])))
            return (size_t)(dot - step.data);
    return step.length;
}

/* Every % in the result starts an escape, which is what keeps names apart. */
static void
append_step(GString *path, TlText step, gboolean folder)
{
    /* The folder "a.csv" would take the place of the file of the target "a". */
    size_t extension = folder ? extension_start(step) : step.length;
    g_autoptr(GString) out = g_string_new(step.length == 0 ? "%empty" : "");
    for (size_t i = 0; i < step.length; i++) {
        guchar byte = (guchar)step.data[i];
        if (g_ascii_iscntrl(byte) || byte == '%' || byte == '\\' || (byte == '.' && (i == 0 || i == extension)))
            g_string_append_printf(out, "%%%02X", byte);
        else
            g_string_append_c(out, (char)byte);
    }
    if (out->len > STEP_MAX)
        end_with_hash(out, STEP_MAX, "%~", step);
    g_string_append(path, out->str);
}

static char *
make_path(TlText name, gboolean folder)
{
    GString *path = g_string_new(NULL);
    size_t start = 0;
    for (size_t at = 0; at < name.length; at++) {
        if (name.data[at] != '/')
            continue;
        append_step(path, (TlText){name.data + start, at - start}, TRUE);
        g_string_append_c(path, '/');
        start = at + 1;
    }
    append_step(path, (TlText){name.data + start, name.length - start}, folder);
    if (path->len > PATH_BYTES_MAX)
        end_with_hash(path, PATH_BYTES_MAX, "%~", name);
    return g_string_free(path, FALSE);
}

char *
tl_target_path(TlText name)
{
    return make_path(name, FALSE);
}

char *
tl_target_folder(TlText name)
{
    return make_path(name, TRUE);
}

char *
tl_target_table(TlText name)
{
    GString *out = g_string_new_len(name.data, (gssize)name.length);
    g_string_truncate(out, strlen(out->str));
    if (out->len != name.length || out->len == 0 || out->len > TABLE_MAX || looks_hashed(out, "~"))
        end_with_hash(out, TABLE_MAX, "~", name);
    return g_string_free(out, FALSE);
}

char *
tl_target_topic(TlText name)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < name.length; i++) {
        char byte = name.data[i];
        g_string_append_c(out, g_ascii_isalnum(byte) || byte == '.' || byte == '-' ? byte : '_');
    }
    if (!tl_text_equal(name, (TlText){out->str, out->len}) || strspn(out->str, ".") == out->len ||
        out->len > TOPIC_MAX || g_str_has_prefix(out->str, "__") || looks_hashed(out, "--"))
        end_with_hash(out, TOPIC_MAX, "--", name);
    return g_string_free(out, FALSE);
}
