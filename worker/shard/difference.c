#include "worker/shard/difference.h"

#include "common/base/time_text.h"
#include "common/codec/json_writer.h"
#include "worker/shard/reopened.h"

typedef struct {
    guint32 batch, row;
    gboolean stays;
} OldRow;

typedef struct {
    TlReject reject;
    gboolean stays;
} OldReject;

typedef struct {
    TlShard *shard;
    TlDifference how;
    const TlSide *old, *new;
    TlArena *kept, *scratch;
    GString *key;
    GArray *batches; /* TlRows of the old side. */
    TlNames *keys;   /* Numbers rows. */
    GArray *rows;    /* OldRow */
    TlNames *reject_keys;
    GArray *rejects; /* OldReject */
    /* Rows with no key are told apart by their order within a match and time. */
    struct {
        TlTime time;
        guint32 match, ordinal;
    } last;
} Comparison;

static void
put_value(GString *key, TlValue value)
{
    gboolean is_text = value.type == TL_STRING || value.type == TL_JSON;
    tl_varint_append(key, tl_is_null(value) ? TL_NULL : value.type);
    tl_varint_append(key, is_text ? value.length : tl_is_null(value) ? 0 : (guint64)value.integer);
    if (is_text)
        tl_string_append(key, value.text, value.length);
}

static TlText
key_of(Comparison *comparison, const TlPlan *plan, const TlRows *rows, size_t row)
{
    GString *key = g_string_truncate(comparison->key, 0);
    put_value(key, rows->targets != NULL ? rows->targets[row] : tl_string(tl_text(plan->target)));
    for (guint column = 0; plan->keyed && column < rows->schema->count; column++)
        if (rows->schema->columns[column].key)
            put_value(key, rows->cells[column][row]);
    if (!plan->keyed) {
        gboolean follows = comparison->last.time == rows->times[row] && comparison->last.match == rows->matches[row];
        comparison->last.ordinal = follows ? comparison->last.ordinal + 1 : 0;
        comparison->last.time = rows->times[row];
        comparison->last.match = rows->matches[row];
        tl_string_append(key, &comparison->last, sizeof comparison->last);
    }
    return (TlText){key->str, key->len};
}

static TlText
key_of_reject(Comparison *comparison, const TlReject *reject)
{
    GString *key = g_string_truncate(comparison->key, 0);
    const TlText parts[] = {tl_text(reject->reason), tl_text(reject->place), tl_text(reject->message),
                            reject->original};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        put_value(key, tl_string(parts[i]));
    return (TlText){key->str, key->len};
}

static gboolean
keep_old_rows(void *user, const TlRows *rows, GError **error G_GNUC_UNUSED)
{
    Comparison *comparison = user;
    TlRows kept = tl_rows_keep(rows, comparison->kept);
    for (guint32 row = 0; row < rows->count; row++) {
        guint32 number = tl_names_add(comparison->keys, key_of(comparison, comparison->old->share->plan, rows, row));
        g_array_set_size(comparison->rows, MAX(comparison->rows->len, number + 1));
        g_array_index(comparison->rows, OldRow, number) = (OldRow){comparison->batches->len, row, FALSE};
    }
    g_array_append_val(comparison->batches, kept);
    return TRUE;
}

static void
keep_old_reject(void *user, const TlReject *reject)
{
    Comparison *comparison = user;
    if (tl_names_add(comparison->reject_keys, key_of_reject(comparison, reject)) < comparison->rejects->len)
        return;
    TlArena *arena = comparison->kept;
    OldReject old = {
        .reject = {tl_arena_copy(arena, reject->reason, strlen(reject->reason)),
                   tl_arena_copy(arena, reject->message, strlen(reject->message)),
                   tl_arena_copy(arena, reject->place, strlen(reject->place)),
                   {tl_arena_copy(arena, reject->original.data, reject->original.length), reject->original.length}}};
    g_array_append_val(comparison->rejects, old);
}

static void
take_new_reject(void *user, const TlReject *reject)
{
    Comparison *comparison = user;
    guint32 number =
        comparison->old != NULL ? tl_names_find(comparison->reject_keys, key_of_reject(comparison, reject)) : TL_NONE;
    if (number != TL_NONE)
        g_array_index(comparison->rejects, OldReject, number).stays = TRUE;
    else if (!comparison->how.again)
        comparison->shard->options.rejects.add(comparison->shard->options.rejects.user, reject);
}

static void
reject_rows(Comparison *comparison, const TlPlan *plan, const TlRows *rows, TlChange change)
{
    static const char *const effects[] = {[TL_ADD] = "add", [TL_REPLACE] = "change", [TL_REMOVE] = "remove"};
    TlShard *shard = comparison->shard;
    g_autofree char *message =
        g_strdup_printf("a late reading would %s this row, but the target cannot be rewritten; raise "
                        "lateness, and redo the window that status names",
                        effects[change]);
    g_autoptr(TlJsonWriter) writer = tl_json_writer_new(rows->schema, FALSE);
    g_autoptr(GString) place = g_string_new(NULL);
    g_autoptr(GString) original = g_string_new(NULL);
    for (size_t row = 0; row < rows->count; row++) {
        g_autofree char *time = tl_time_to_string(rows->times[row]);
        tl_matches_append_label(plan->matches, rows->matches[row], g_string_truncate(place, 0));
        g_string_append_printf(place, " at %s", time);
        tl_json_writer_row(writer, rows, row, g_string_truncate(original, 0));
        shard->options.rejects.add(shard->options.rejects.user,
                                   &(TlReject){"late_change", message, place->str, {original->str, original->len}});
        shard->progress.redo = tl_window_hull(shard->progress.redo, (TlWindow){rows->times[row], rows->times[row] + 1});
    }
}

static gboolean
send(Comparison *comparison, const TlSide *side, const TlRows *rows, TlChange change, GError **error)
{
    TlShard *shard = comparison->shard;
    if (rows->count == 0)
        return TRUE;
    TlWriting writing = comparison->how.writing;
    if (writing == TL_WRITE_NOTHING || (writing == TL_WRITE_ADDITIONS && change != TL_ADD)) {
        if (change == TL_REMOVE && side->share->frames)
            tl_reopened_add(shard, side->share, rows);
        reject_rows(comparison, side->share->plan, rows, change);
        return TRUE;
    }
    TlProgress *progress = &shard->progress;
    *(change == TL_ADD       ? &progress->rows
      : change == TL_REPLACE ? &progress->repaired_rows
                             : &progress->removed_rows) += rows->count;
    TlWrite write = {side->share->plan,    rows, change, comparison->how.mode, comparison->how.target,
                     shard->options.number};
    return tl_sink_write(shard->options.sink, &write, &shard->options.rejects, error);
}

static gboolean
send_chosen(Comparison *comparison, const TlSide *side, const TlRows *rows, const guint32 *chosen, size_t count,
            TlChange change, GError **error)
{
    TlRows selected = count == rows->count ? *rows : tl_rows_select(rows, chosen, count, comparison->scratch);
    return send(comparison, side, &selected, change, error);
}

static gboolean
same_row(const TlRows *a, size_t a_row, const TlRows *b, size_t b_row)
{
    for (guint column = 0; column < a->schema->count; column++)
        if (!tl_value_same(a->cells[column][a_row], b->cells[column][b_row]))
            return FALSE;
    return TRUE;
}

/* Under insert, the key may be someone else's. Removing the old row, which only takes if it is ours, and then adding
 * the new one leaves theirs alone. */
static gboolean
must_remove_first(const Comparison *comparison)
{
    return comparison->how.writing == TL_WRITE_CHANGES && comparison->shard->options.task->mode == TL_MODE_INSERT &&
           !comparison->new->share->plan->writes_back;
}

/* The chosen old rows, which are in rising order. */
static gboolean
remove_old(Comparison *comparison, const guint32 *numbers, size_t count, GError **error)
{
    guint32 *chosen = tl_arena_array(comparison->scratch, guint32, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        guint32 batch = g_array_index(comparison->rows, OldRow, numbers[first]).batch;
        for (; end < count && g_array_index(comparison->rows, OldRow, numbers[end]).batch == batch; end++)
            chosen[end] = g_array_index(comparison->rows, OldRow, numbers[end]).row;
        const TlRows *rows = &g_array_index(comparison->batches, TlRows, batch);
        if (!send_chosen(comparison, comparison->old, rows, chosen + first, end - first, TL_REMOVE, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
take_new_rows(void *user, const TlRows *rows, GError **error)
{
    Comparison *comparison = user;
    TlWriting writing = comparison->how.writing;
    if (comparison->old == NULL)
        return send(comparison, comparison->new, rows, writing == TL_WRITE_ALL ? TL_REPLACE : TL_ADD, error);

    tl_arena_reset(comparison->scratch);
    guint32 *added = tl_arena_array(comparison->scratch, guint32, rows->count);
    guint32 *changed = tl_arena_array(comparison->scratch, guint32, rows->count);
    size_t added_count = 0, changed_count = 0;
    gboolean remove_first = must_remove_first(comparison);
    for (guint32 row = 0; row < rows->count; row++) {
        guint32 number = tl_names_find(comparison->keys, key_of(comparison, comparison->new->share->plan, rows, row));
        OldRow *old = number != TL_NONE ? &g_array_index(comparison->rows, OldRow, number) : NULL;
        if (old != NULL)
            old->stays = TRUE;
        if (writing == TL_WRITE_ALL || (writing == TL_WRITE_ADDITIONS && old == NULL &&
                                        tl_reopened_has(comparison->shard, comparison->new->share, rows, row))) {
            changed[changed_count++] = row;
        } else if (old == NULL) {
            added[added_count++] = row;
        } else if (!same_row(rows, row, &g_array_index(comparison->batches, TlRows, old->batch), old->row)) {
            if (remove_first || writing == TL_WRITE_ADDITIONS)
                added[added_count++] = row;
            if (writing != TL_WRITE_ADDITIONS)
                changed[changed_count++] = remove_first ? number : row;
        }
    }
    gboolean sent = remove_first
                        ? remove_old(comparison, changed, changed_count, error)
                        : send_chosen(comparison, comparison->new, rows, changed, changed_count, TL_REPLACE, error);
    return sent && send_chosen(comparison, comparison->new, rows, added, added_count, TL_ADD, error);
}

static gboolean
withdraw_the_rest(Comparison *comparison, GError **error)
{
    TlShard *shard = comparison->shard;
    TlWriting writing = comparison->how.writing;
    for (guint i = 0; writing != TL_WRITE_NOTHING && i < comparison->rejects->len; i++) {
        const OldReject *old = &g_array_index(comparison->rejects, OldReject, i);
        if (!old->stays)
            shard->options.withdrawn.add(shard->options.withdrawn.user, &old->reject);
    }
    guint32 *gone = tl_arena_array(comparison->scratch, guint32, comparison->rows->len);
    size_t count = 0;
    for (guint32 number = 0; writing != TL_WRITE_ADDITIONS && number < comparison->rows->len; number++)
        if (!g_array_index(comparison->rows, OldRow, number).stays)
            gone[count++] = number;
    return remove_old(comparison, gone, count, error);
}

gboolean
tl_difference_write(TlShard *shard, const TlSide *old, const TlSide *new, TlWindow window, TlDifference how,
                    GError **error)
{
    Comparison comparison = {.shard = shard, .how = how, .old = old, .new = new, .last.time = TL_TIME_MIN};
    TlReceiver keeper = {keep_old_rows, &comparison, {keep_old_reject, &comparison}};
    TlReceiver taker = {take_new_rows, &comparison, {take_new_reject, &comparison}};
    if (old == NULL)
        return tl_side_evaluate(shard, new, window, &taker, error);

    g_autoptr(TlArena) kept = comparison.kept = tl_arena_new();
    g_autoptr(TlArena) scratch = comparison.scratch = tl_arena_new();
    g_autoptr(GString) key = comparison.key = g_string_new(NULL);
    g_autoptr(TlNames) keys = comparison.keys = tl_names_new(FALSE);
    g_autoptr(TlNames) reject_keys = comparison.reject_keys = tl_names_new(FALSE);
    g_autoptr(GArray) batches = comparison.batches = g_array_new(FALSE, FALSE, sizeof(TlRows));
    g_autoptr(GArray) rows = comparison.rows = g_array_new(FALSE, FALSE, sizeof(OldRow));
    g_autoptr(GArray) rejects = comparison.rejects = g_array_new(FALSE, FALSE, sizeof(OldReject));
    if (!tl_side_evaluate(shard, old, window, &keeper, error))
        return FALSE;
    comparison.last.time = TL_TIME_MIN;
    return tl_side_evaluate(shard, new, window, &taker, error) && withdraw_the_rest(&comparison, error);
}
