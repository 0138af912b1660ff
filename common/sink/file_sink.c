/* Each target's rows go into a draft in a scratch folder. A commit finishes all the drafts before it moves any into
 * place: directly in a bounded run, and through the ledger in the cluster. A lakehouse then loads them. */
#include "common/sink/file_sink.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/sink/draft.h"
#include "common/sink/lake.h"
#include "common/sink/ledger.h"
#include "common/sink/targets.h"

enum {
    CONTENT_HASH_DIGITS = 24
};

typedef struct {
    char *path; /* Of the file without its extension, or of the folder of parts. */
    guint shard;
    const TlPlan *plan;
    char *dataset; /* NULL but in a lakehouse. */
    TlDraft *draft;
    char *key; /* These two are set by the commit. The draft owns content, which is NULL if nothing is to change. */
    TlSpool *content;
} Target;

typedef struct {
    TlSink sink;
    TlSinkOptions options;
    TlFileStore *store;
    TlLedger *ledger;      /* NULL in a bounded run. */
    TlLake *lake;          /* NULL but in a lakehouse. */
    gboolean single;       /* Whether one file or stream takes every row. */
    char *single_key;      /* That file's, if it is one. */
    GPtrArray *targets;    /* In order of first appearance. */
    GHashTable *by_name;   /* The same, as a set. */
    GHashTable *part_keys; /* Those given out since the last commit. */
    const TlPlan *newest_plan;
} FileSink;

typedef struct {
    char *path;
    TlPiece piece;
} Delivery;

typedef struct {
    TlArena *arena;
    guint shard, count;
    const TlPlan *plan;
    const char *dataset;
    Delivery *deliveries;
} Encoded;

static guint
hash_target(const void *data)
{
    const Target *target = data;
    return g_str_hash(target->path) + target->shard;
}

static gboolean
same_target(const void *first, const void *second)
{
    const Target *a = first, *b = second;
    return a->shard == b->shard && a->plan == b->plan && g_str_equal(a->path, b->path);
}

static void
free_target(void *data)
{
    Target *target = data;
    tl_draft_free(target->draft);
    g_free(target->path);
    g_free(target->dataset);
    g_free(target->key);
    g_free(target);
}

static gboolean
writes_parts(const FileSink *self)
{
    return self->lake != NULL || (self->ledger != NULL && !self->options.scheduled);
}

static char *
target_path(const FileSink *self, TlText name)
{
    return self->single ? g_strdup("") : writes_parts(self) ? tl_target_folder(name) : tl_target_path(name);
}

static void *
encode(TlSink *sink, const TlWrite *write, G_GNUC_UNUSED const TlRejects *rejects)
{
    const FileSink *self = (FileSink *)sink;
    g_assert(write->change != TL_REMOVE);
    Encoded *encoded = g_new0(Encoded, 1);
    *encoded = (Encoded){tl_arena_new(), self->ledger != NULL ? write->shard : 0, .plan = write->plan};
    g_autoptr(TlArena) scratch = tl_arena_new();
    TlRows rows = self->lake != NULL ? tl_lake_route(write, scratch) : *write->rows;
    TlWrite routed = {write->plan, &rows, .target = self->single ? "" : self->lake != NULL ? NULL : write->target};
    if (self->lake != NULL) {
        const char *dataset = tl_lake_dataset(write->plan, write->target);
        encoded->dataset = tl_arena_copy(encoded->arena, dataset, strlen(dataset));
    }
    const TlTargetRows *groups = tl_targets_group(&routed, scratch, &encoded->count);
    encoded->deliveries = g_new(Delivery, encoded->count);
    for (guint i = 0; i < encoded->count; i++)
        encoded->deliveries[i] =
            (Delivery){target_path(self, groups[i].name),
                       tl_piece_encode(self->options.destination.format, write->plan, &groups[i].rows, encoded->arena)};
    return encoded;
}

static void
discard(void *data)
{
    Encoded *encoded = data;
    for (guint i = 0; i < encoded->count; i++) {
        g_free(encoded->deliveries[i].path);
        tl_piece_clear(&encoded->deliveries[i].piece);
    }
    g_free(encoded->deliveries);
    tl_arena_free(encoded->arena);
    g_free(encoded);
}

/* Takes stream, which may be NULL. */
static Target *
add_target(FileSink *self, const Target *like, TlSpool *stream)
{
    Target *target = g_new0(Target, 1);
    *target =
        (Target){g_strdup(like->path), like->shard, like->plan, g_strdup(like->dataset),
                 .draft = tl_draft_new(self->options.destination.format, like->plan, self->store->scratch, stream)};
    g_ptr_array_add(self->targets, target);
    g_hash_table_add(self->by_name, target);
    return target;
}

/* A run that is repeated lands the same names, which a table does not load again. */
static char *
name_by_content(const FileSink *self, TlSpool *content, GError **error)
{
    g_autoptr(GBytes) bytes = tl_spool_map(content, error);
    if (bytes == NULL)
        return NULL;
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hash, (const guchar *)self->options.plan->name, -1);
    g_checksum_update(hash, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    return g_strdup_printf("part-%.*s", CONTENT_HASH_DIGITS, g_checksum_get_string(hash));
}

/* One commit can have several parts in a folder: from two versions of the task, or after make_room. */
static gboolean
finish_part(FileSink *self, Target *target, GError **error)
{
    target->content = tl_draft_finish(target->draft, NULL, NULL, error);
    if (target->content == NULL)
        return FALSE;
    g_autofree char *name = self->ledger != NULL ? tl_ledger_part_name(self->ledger, target->shard)
                                                 : name_by_content(self, target->content, error);
    if (name == NULL)
        return FALSE;
    const char *extension = tl_format_names[self->options.destination.format];
    target->key = g_strdup_printf("%s/%s.%s", target->path, name, extension);
    for (guint number = 2; g_hash_table_contains(self->part_keys, target->key); number++) {
        g_free(target->key);
        target->key = g_strdup_printf("%s/%s_%04u.%s", target->path, name, number, extension);
    }
    return g_hash_table_add(self->part_keys, g_strdup(target->key));
}

static gboolean
finish_file(FileSink *self, Target *target, GError **error)
{
    const TlDestination *destination = &self->options.destination;
    target->key = self->single ? g_strdup(self->single_key)
                               : g_strconcat(target->path, ".", tl_format_names[destination->format], NULL);
    if (target->key == NULL)
        return tl_draft_finish(target->draft, NULL, NULL, error) != NULL;
    g_autoptr(GBytes) existing = NULL;
    if (destination->mode == TL_MODE_APPEND && !self->store->ops->get(self->store, target->key, TRUE, &existing, error))
        return FALSE;
    if (existing != NULL && tl_draft_is_empty(target->draft))
        return TRUE;
    g_autofree char *name = g_build_path("/", self->store->location, target->key, NULL);
    target->content = tl_draft_finish(target->draft, existing, name, error);
    return target->content != NULL;
}

static gboolean
place(FileSink *self, const Target *target, json_t *published, GError **error)
{
    if (target->content == NULL)
        return TRUE;
    if (self->ledger != NULL)
        return tl_ledger_stage(self->ledger, target->shard, target->content, target->key, target->dataset, error);
    if (self->lake != NULL)
        json_array_append_new(published, json_pack("{ssss}", "key", target->key, "dataset", target->dataset));
    return self->store->ops->put(self->store, target->key, target->content, NULL, error);
}

/* Finishes every open file before it places any. */
static gboolean
close_targets(FileSink *self, json_t *published, GError **error)
{
    g_autoptr(GPtrArray) targets = g_steal_pointer(&self->targets);
    self->targets = g_ptr_array_new_with_free_func(free_target);
    g_hash_table_remove_all(self->by_name);
    for (guint i = 0; i < targets->len; i++)
        if (!(writes_parts(self) ? finish_part : finish_file)(self, targets->pdata[i], error))
            return FALSE;
    for (guint i = 0; i < targets->len; i++)
        if (!place(self, targets->pdata[i], published, error))
            return FALSE;
    return TRUE;
}

/* A live task, which may be working through years of dated folders, can close its parts and start others. */
static gboolean
make_room(FileSink *self, GError **error)
{
    if (self->targets->len == TL_TARGETS_MAX && self->ledger != NULL && writes_parts(self))
        return close_targets(self, NULL, error);
    return tl_targets_admit(self->targets->len, error);
}

static gboolean
deliver(FileSink *self, const Encoded *encoded, Delivery *delivery, GError **error)
{
    const Target like = {delivery->path, encoded->shard, encoded->plan, .dataset = (char *)encoded->dataset};
    Target *target = g_hash_table_lookup(self->by_name, &like);
    if (target == NULL && !make_room(self, error))
        return FALSE;
    return tl_draft_add((target != NULL ? target : add_target(self, &like, NULL))->draft, &delivery->piece, error);
}

static gboolean
stage(TlSink *sink, void *data, G_GNUC_UNUSED const TlRejects *rejects, GError **error)
{
    FileSink *self = (FileSink *)sink;
    Encoded *encoded = data;
    gboolean staged = TRUE;
    for (guint i = 0; staged && i < encoded->count; i++)
        staged = deliver(self, encoded, &encoded->deliveries[i], error);
    if (encoded->plan->bundle->now > self->newest_plan->bundle->now)
        self->newest_plan = encoded->plan;
    discard(encoded);
    return staged;
}

static gboolean
flush(G_GNUC_UNUSED TlSink *sink, G_GNUC_UNUSED const TlRejects *rejects, G_GNUC_UNUSED GError **error)
{
    return TRUE;
}

static gboolean
load(FileSink *self, const json_t *published, GError **error)
{
    if (self->lake == NULL || json_array_size(published) == 0)
        return TRUE;
    g_autoptr(GHashTable) datasets =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    size_t i;
    json_t *file;
    json_array_foreach (published, i, file) {
        char *dataset = (char *)json_string_value(json_object_get(file, "dataset"));
        if (dataset != NULL && !g_hash_table_contains(datasets, dataset))
            g_hash_table_insert(datasets, dataset, g_ptr_array_new());
        if (dataset != NULL)
            g_ptr_array_add(g_hash_table_lookup(datasets, dataset),
                            (char *)json_string_value(json_object_get(file, "key")));
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, datasets);
    for (void *dataset, *keys; g_hash_table_iter_next(&iterator, &dataset, &keys);)
        if (!tl_lake_load(self->lake, self->newest_plan, dataset, keys, error))
            return FALSE;
    return self->ledger == NULL || tl_ledger_settle(self->ledger, error);
}

static gboolean
commit(TlSink *sink, const TlCheckpoint *checkpoints, guint count, GError **error)
{
    FileSink *self = (FileSink *)sink;
    g_autoptr(json_t) published = json_array();
    if (!close_targets(self, published, error))
        return FALSE;
    g_hash_table_remove_all(self->part_keys);
    return (self->ledger == NULL || tl_ledger_commit(self->ledger, checkpoints, count, published, error)) &&
           load(self, published, error);
}

static gboolean
claim(TlSink *sink, guint shard, GBytes **checkpoint, GError **error)
{
    FileSink *self = (FileSink *)sink;
    g_assert(self->ledger != NULL);
    g_autoptr(json_t) published = json_array();
    g_autoptr(GBytes) found = NULL;
    if (!tl_ledger_claim(self->ledger, shard, &found, published, error) || !load(self, published, error))
        return FALSE;
    *checkpoint = g_steal_pointer(&found);
    return TRUE;
}

static void
free_file_sink(TlSink *sink)
{
    FileSink *self = (FileSink *)sink;
    g_hash_table_unref(self->by_name);
    g_hash_table_unref(self->part_keys);
    g_ptr_array_unref(self->targets);
    g_clear_pointer(&self->ledger, tl_ledger_free);
    g_clear_pointer(&self->lake, tl_lake_free);
    g_clear_pointer(&self->store, tl_file_store_free);
    g_free(self->single_key);
    g_free(self);
}

static gboolean
open_stream(FileSink *self, int fd, const char *name, GError **error)
{
    if (fd < 0)
        return tl_fail_errno(error, "write to", name);
    self->store = tl_folder_store_new(g_get_tmp_dir(), FALSE);
    add_target(self, &(Target){"", .plan = self->options.plan}, tl_spool_stream(fd, name));
    TlFormat format = self->options.destination.format;
    if ((format == TL_FORMAT_AVRO || format == TL_FORMAT_PARQUET) && isatty(fd))
        return tl_fail(error, TL_ERROR_INVALID, "%s is not text to show on a terminal; add --output FILE",
                       tl_format_names[format]);
    return TRUE;
}

/* A device, a pipe, or a name for a descriptor such as /dev/stdout, is written in place. */
static gboolean
open_single(FileSink *self, const char *path, GError **error)
{
    if (path == NULL || g_str_equal(path, "-"))
        return open_stream(self, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "standard output", error);
    struct stat status;
    if (g_str_has_suffix(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return tl_fail(error, TL_ERROR_INVALID, "--output %s is a folder; name a file", path);
    if (g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return open_stream(self, open(path, O_WRONLY | O_APPEND | O_CLOEXEC), path, error);
    g_autofree char *real = realpath(path, NULL), *folder = g_path_get_dirname(real != NULL ? real : path);
    self->single_key = g_path_get_basename(real != NULL ? real : path);
    self->store = tl_folder_store_new(folder, FALSE);
    add_target(self, &(Target){"", .plan = self->options.plan}, NULL);
    return TRUE;
}

static TlFileStore *
open_store(const TlSinkOptions *options, GError **error)
{
    gboolean on_worker = options->confined || options->incarnation != NULL;
    return tl_file_store_open(options->config, options->destination.endpoint,
                              on_worker ? NULL : options->plan->bundle->folder, on_worker, error);
}

static gboolean
open_endpoint(FileSink *self, GError **error)
{
    const TlSinkOptions *options = &self->options;
    self->store = open_store(options, error);
    if (self->store == NULL)
        return FALSE;
    if (options->incarnation != NULL)
        self->ledger = tl_ledger_new(self->store, options);
    if (tl_is_lake(options->destination.endpoint))
        self->lake = tl_lake_new(options->destination.endpoint, self->store);
    /* A run with no rows still replaces its one file. */
    if (options->plan->target != NULL && !writes_parts(self)) {
        g_autofree char *path = target_path(self, tl_text(options->plan->target));
        add_target(self, &(Target){path, .plan = options->plan}, NULL);
    }
    return TRUE;
}

TlSink *
tl_file_sink_open(const TlSinkOptions *options, GError **error)
{
    static const TlSinkOps ops = {.encode = encode,
                                  .stage = stage,
                                  .flush = flush,
                                  .commit = commit,
                                  .claim = claim,
                                  .discard = discard,
                                  .free = free_file_sink};
    gboolean single = options->path != NULL || options->destination.endpoint->type == TL_ENDPOINT_STDOUT;
    if (single && (options->confined || options->incarnation != NULL)) {
        tl_fail(error, TL_ERROR_INVALID, "a task in the cluster has no standard output; set output.endpoint");
        return NULL;
    }
    FileSink *self = g_new0(FileSink, 1);
    *self = (FileSink){.sink = {&ops},
                       .options = *options,
                       .single = single,
                       .targets = g_ptr_array_new_with_free_func(free_target),
                       .by_name = g_hash_table_new(hash_target, same_target),
                       .part_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .newest_plan = options->plan};
    if (single ? open_single(self, options->path, error) : open_endpoint(self, error))
        return &self->sink;
    free_file_sink(&self->sink);
    return NULL;
}

gboolean
tl_file_sink_forget(const TlSinkOptions *options, GError **error)
{
    g_autoptr(TlFileStore) store = open_store(options, error);
    g_autoptr(TlLedger) ledger = store != NULL ? tl_ledger_new(store, options) : NULL;
    return ledger != NULL && tl_ledger_forget(ledger, error);
}
