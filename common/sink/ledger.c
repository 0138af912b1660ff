/* The records are records/SHARD-NUMBER and the staged files staged/SHARD-NUMBER-RANDOM, where NUMBER is that of the
 * record meant to name them.
 *
 * Old records are removed, so a number can be free again for an owner that was frozen for long. A new record therefore
 * counts only if a listing then shows it as the newest, with the one before it still there. */
#include "common/sink/ledger.h"

#include "common/base/error.h"

enum {
    RECORD_VERSION = 1,
    ID_DIGITS = 12
};

typedef struct {
    guint number;
    guint64 record;     /* The newest, which this ledger made. */
    json_t *checkpoint; /* In base64, or null. */
    json_t *recorded;   /* The files that the newest record names. */
    json_t *staged;     /* Those for the next. */
} Shard;

struct TlLedger {
    TlFileStore *store;
    char *id, *folder, *records, *staged;
    GHashTable *shards; /* By number: those claimed. */
};

static void
free_shard(void *data)
{
    Shard *shard = data;
    json_decref(shard->checkpoint);
    json_decref(shard->recorded);
    json_decref(shard->staged);
    g_free(shard);
}

TlLedger *
tl_ledger_new(TlFileStore *store, const TlSinkOptions *options)
{
    TlLedger *ledger = g_new0(TlLedger, 1);
    g_autofree char *owner = g_strjoin("\n", options->config->cluster, options->plan->name, options->incarnation, NULL);
    ledger->store = store;
    ledger->id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, owner, -1);
    ledger->id[ID_DIGITS] = '\0';
    ledger->folder = g_build_path("/", TL_STATE_FOLDER, ledger->id, NULL);
    ledger->records = g_build_path("/", ledger->folder, "records", NULL);
    ledger->staged = g_build_path("/", ledger->folder, "staged", NULL);
    ledger->shards = g_hash_table_new_full(NULL, NULL, NULL, free_shard);
    return ledger;
}

void
tl_ledger_free(TlLedger *ledger)
{
    g_free(ledger->id);
    g_free(ledger->folder);
    g_free(ledger->records);
    g_free(ledger->staged);
    g_hash_table_unref(ledger->shards);
    g_free(ledger);
}

static Shard *
claimed(const TlLedger *ledger, guint number)
{
    Shard *shard = g_hash_table_lookup(ledger->shards, GUINT_TO_POINTER(number));
    g_assert(shard != NULL);
    return shard;
}

static char *
numbered_key(const char *folder, guint shard, guint64 number, const char *suffix)
{
    return g_strdup_printf("%s/%u-%" G_GUINT64_FORMAT "%s", folder, shard, number, suffix);
}

/* 0 if the name is not the shard's. */
static guint64
number_in(const char *name, guint shard)
{
    char *end;
    gboolean matches = g_ascii_strtoull(name, &end, 10) == shard && end > name && *end == '-';
    return matches ? g_ascii_strtoull(end + 1, NULL, 10) : 0;
}

static GPtrArray *
list(TlLedger *ledger, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    return ledger->store->ops->list(ledger->store, folder, names, error) ? g_steal_pointer(&names) : NULL;
}

static guint64
newest_below(const GPtrArray *names, guint shard, guint64 limit)
{
    guint64 newest = 0;
    for (guint i = 0; i < names->len; i++) {
        guint64 number = number_in(names->pdata[i], shard);
        newest = number < limit ? MAX(newest, number) : newest;
    }
    return newest;
}

static gboolean
remove_below(TlLedger *ledger, const char *folder, const GPtrArray *names, guint shard, guint64 limit, GError **error)
{
    for (guint i = 0; i < names->len; i++) {
        guint64 number = number_in(names->pdata[i], shard);
        g_autofree char *key = g_build_path("/", folder, names->pdata[i], NULL);
        if (number > 0 && number < limit && !ledger->store->ops->remove(ledger->store, key, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
fenced(const TlLedger *ledger, guint shard, GError **error)
{
    return tl_fail(error, TL_ERROR_TRANSIENT, "another worker has claimed shard %u in %s", shard,
                   ledger->store->location);
}

static gboolean
create_record(TlLedger *ledger, Shard *shard, GError **error)
{
    g_autoptr(json_t) record =
        json_pack("{sisOsO}", "version", RECORD_VERSION, "checkpoint", shard->checkpoint, "files", shard->recorded);
    g_autofree char *text = json_dumps(record, JSON_COMPACT);
    g_autofree char *key = numbered_key(ledger->records, shard->number, ++shard->record, "");
    gboolean taken = FALSE;
    return tl_file_store_put_text(ledger->store, key, tl_text(text), &taken, error) &&
           (!taken || fenced(ledger, shard->number, error));
}

/* Gives each shard its next record. */
static gboolean
advance(TlLedger *ledger, Shard *const *shards, guint count, GError **error)
{
    for (guint i = 0; i < count; i++)
        if (!create_record(ledger, shards[i], error))
            return FALSE;
    g_autoptr(GPtrArray) names = list(ledger, ledger->records, error);
    for (guint i = 0; names != NULL && i < count; i++) {
        const Shard *shard = shards[i];
        if (newest_below(names, shard->number, G_MAXUINT64) != shard->record ||
            newest_below(names, shard->number, shard->record) != shard->record - 1)
            return fenced(ledger, shard->number, error);
        if (!remove_below(ledger, ledger->records, names, shard->number, shard->record, error))
            return FALSE;
    }
    return names != NULL;
}

static const char *
text_field(const json_t *file, const char *key)
{
    return json_string_value(json_object_get(file, key));
}

static gboolean
publish(TlLedger *ledger, const Shard *shard, json_t *published, GError **error)
{
    size_t i;
    json_t *file;
    json_array_foreach (shard->recorded, i, file)
        if (!ledger->store->ops->move(ledger->store, text_field(file, "staged"), text_field(file, "key"), error))
            return FALSE;
    json_array_extend(published, shard->recorded);
    return TRUE;
}

static gboolean
is_inside(const char *key)
{
    return key != NULL && key[0] != '/' && !g_str_has_prefix(key, "../") && strstr(key, "/../") == NULL;
}

static gboolean
read_record(TlLedger *ledger, Shard *shard, GError **error)
{
    g_autofree char *key = numbered_key(ledger->records, shard->number, shard->record, "");
    g_autoptr(GBytes) bytes = NULL;
    if (!ledger->store->ops->get(ledger->store, key, FALSE, &bytes, error))
        return FALSE;
    if (bytes == NULL)
        return fenced(ledger, shard->number, error);
    g_autoptr(json_t) record = json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
    int version;
    json_t *checkpoint, *files;
    gboolean sound =
        json_unpack(record, "{sisoso}", "version", &version, "checkpoint", &checkpoint, "files", &files) == 0 &&
        version == RECORD_VERSION;
    for (size_t i = 0; sound && i < json_array_size(files); i++)
        sound = is_inside(text_field(json_array_get(files, i), "staged")) &&
                is_inside(text_field(json_array_get(files, i), "key"));
    if (!sound)
        return tl_fail(error, TL_ERROR_FATAL,
                       "the checkpoint %s in %s is damaged, or is from a newer version of tagloom", key,
                       ledger->store->location);
    shard->checkpoint = json_incref(checkpoint);
    json_array_extend(shard->recorded, files);
    return TRUE;
}

gboolean
tl_ledger_claim(TlLedger *ledger, guint number, GBytes **checkpoint, json_t *published, GError **error)
{
    g_autoptr(GPtrArray) records = list(ledger, ledger->records, error);
    if (records == NULL)
        return FALSE;
    Shard *shard = g_new0(Shard, 1);
    *shard = (Shard){number, newest_below(records, number, G_MAXUINT64), json_null(), json_array(), json_array()};
    g_hash_table_insert(ledger->shards, GUINT_TO_POINTER(number), shard);
    if ((shard->record > 0 && !read_record(ledger, shard, error)) || !advance(ledger, &shard, 1, error) ||
        !publish(ledger, shard, published, error))
        return FALSE;
    /* Files staged for a later record than this claim's belong to a later owner. */
    g_autoptr(GPtrArray) staged = list(ledger, ledger->staged, error);
    if (staged == NULL || !remove_below(ledger, ledger->staged, staged, number, shard->record + 1, error))
        return FALSE;
    size_t size = 0;
    guchar *data =
        json_is_string(shard->checkpoint) ? g_base64_decode(json_string_value(shard->checkpoint), &size) : NULL;
    *checkpoint = data != NULL ? g_bytes_new_take(data, size) : NULL;
    return TRUE;
}

char *
tl_ledger_part_name(const TlLedger *ledger, guint shard)
{
    return g_strdup_printf("part-%s-%04u-%010" G_GUINT64_FORMAT, ledger->id, shard, claimed(ledger, shard)->record + 1);
}

gboolean
tl_ledger_stage(TlLedger *ledger, guint number, TlSpool *content, const char *key, const char *dataset, GError **error)
{
    Shard *shard = claimed(ledger, number);
    g_autofree char *random = g_uuid_string_random(), *suffix = g_strconcat("-", random, NULL);
    g_autofree char *staged = numbered_key(ledger->staged, number, shard->record + 1, suffix);
    if (json_array_append_new(shard->staged,
                              json_pack("{ssssss*}", "staged", staged, "key", key, "dataset", dataset)) != 0)
        return tl_fail(error, TL_ERROR_FATAL, "the name of a target is not UTF-8");
    return ledger->store->ops->put(ledger->store, staged, content, NULL, error);
}

gboolean
tl_ledger_commit(TlLedger *ledger, const TlCheckpoint *checkpoints, guint count, json_t *published, GError **error)
{
    g_autofree Shard **shards = g_new(Shard *, count);
    for (guint i = 0; i < count; i++) {
        Shard *shard = shards[i] = claimed(ledger, checkpoints[i].shard);
        TlText bytes = tl_bytes_text(checkpoints[i].bytes);
        g_autofree char *text = g_base64_encode((const guchar *)bytes.data, bytes.length);
        json_decref(shard->checkpoint);
        json_decref(shard->recorded);
        *shard = (Shard){shard->number, shard->record, json_string(text), shard->staged, json_array()};
    }
    if (count > 0 && !advance(ledger, shards, count, error))
        return FALSE;
    for (guint i = 0; i < count; i++)
        if (!publish(ledger, shards[i], published, error))
            return FALSE;
    return TRUE;
}

gboolean
tl_ledger_settle(TlLedger *ledger, GError **error)
{
    g_autoptr(GPtrArray) unsettled = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ledger->shards);
    for (void *shard; g_hash_table_iter_next(&iterator, NULL, &shard);) {
        if (json_array_size(((Shard *)shard)->recorded) > 0)
            g_ptr_array_add(unsettled, shard);
        json_array_clear(((Shard *)shard)->recorded);
    }
    return unsettled->len == 0 || advance(ledger, (Shard **)unsettled->pdata, unsettled->len, error);
}

gboolean
tl_ledger_forget(TlLedger *ledger, GError **error)
{
    TlFileStore *store = ledger->store;
    const char *folders[] = {ledger->records, ledger->staged};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autoptr(GPtrArray) names = list(ledger, folders[i], error);
        if (names == NULL)
            return FALSE;
        for (guint j = 0; j < names->len; j++) {
            g_autofree char *key = g_build_path("/", folders[i], names->pdata[j], NULL);
            if (!store->ops->remove(store, key, error))
                return FALSE;
        }
        /* Only some stores have folders to remove. */
        store->ops->remove(store, folders[i], NULL);
    }
    store->ops->remove(store, ledger->folder, NULL);
    return TRUE;
}
